//! Textures that were compressed when their model was cooked, and stay in its file until needed.

use std::sync::{Arc, OnceLock};

use sastrugi_geometry::{CookedImage, CookedTexture, Sampler, Stored};

use super::{ColorSpace, TexelFormat, Texture, TextureData, mips};
use crate::{Error, Result};

#[derive(Debug)]
pub(super) struct Cooked {
    blocks: CookedTexture,
    file: Stored,
    decoded: OnceLock<Arc<TextureData>>,
}

impl Cooked {
    /// Equal for copies of one image, and found without reading any.
    pub fn fingerprint(&self) -> Vec<u32> {
        let CookedTexture { is_srgb, size: [width, height], ref levels } = self.blocks;
        let checksums = levels.iter().chain([&self.file]).map(Stored::checksum);
        [is_srgb.into(), width, height].into_iter().chain(checksums).collect()
    }

    /// The image's texels. If it has been damaged since cooking, they are white.
    pub fn decoded(&self, shape: &TextureData) -> &Arc<TextureData> {
        self.decoded.get_or_init(|| {
            let TextureData { ref name, size, format, .. } = *shape;
            let space = if self.blocks.is_srgb { ColorSpace::Srgb } else { ColorSpace::Linear };
            match decode(name, &self.file, space) {
                Ok(texture) if texture.size() == size => return texture.data,
                Ok(_) => log::warn!("{name} is damaged: its size is not that of its texture"),
                Err(error) => log::warn!("{error}"),
            }
            let white = vec![0xff; 4 * size[0] as usize * size[1] as usize];
            let levels = mips::chain(white, size, format);
            Arc::new(TextureData { name: name.clone(), size, format, levels, content: 0 })
        })
    }
}

fn decode(name: &str, file: &Stored, space: ColorSpace) -> Result<Texture> {
    let bytes =
        file.read().map_err(|cause| Error::invalid(format!("{name} is damaged: {cause}")))?;
    super::shared::decode_once(name, &bytes, space)
}

impl Texture {
    /// From a model's image. Nothing is read yet if it was compressed in this colour space.
    #[doc(hidden)]
    pub fn of_image(image: &CookedImage, space: ColorSpace) -> Result<Self> {
        let is_srgb = space == ColorSpace::Srgb;
        let Some(blocks) = image.textures.iter().find(|blocks| blocks.is_srgb == is_srgb) else {
            return decode(&image.name, &image.file, space);
        };
        let cooked =
            Cooked { blocks: blocks.clone(), file: image.file.clone(), decoded: OnceLock::new() };
        let data = TextureData {
            name: image.name.clone(),
            size: [blocks.size[0], blocks.size[1], 1],
            format: if is_srgb { TexelFormat::Rgba8Srgb } else { TexelFormat::Rgba8 },
            levels: Vec::new(),
            content: xxhash_rust::xxh3::xxh3_128(bytemuck::cast_slice(&cooked.fingerprint())),
        };
        Ok(Self {
            data: data.into(),
            cooked: Some(cooked.into()),
            file: None,
            changing: None,
            sampler: Sampler::default(),
        })
    }

    /// Its compressed form, if it has one.
    #[doc(hidden)]
    pub fn blocks(&self) -> Option<&CookedTexture> {
        self.cooked.as_ref().map(|cooked| &cooked.blocks)
    }
}
