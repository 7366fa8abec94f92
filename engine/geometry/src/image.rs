//! A cooked model's images.

use crate::source::WeakStored;
use crate::{EncodedImage, Stored};

/// The longest side of a cooked texture.
pub(crate) const MAX_SIDE: u32 = 16_384;

/// An image's file, and the textures that were compressed from it.
#[derive(Clone, Debug)]
pub struct CookedImage {
    /// For messages and debug labels.
    pub name: String,
    /// As in [`EncodedImage`].
    pub file: Stored,
    /// At most one for each colour space. Without one, the file is decoded.
    pub textures: Vec<CookedTexture>,
}

impl From<EncodedImage> for CookedImage {
    fn from(EncodedImage { name, bytes }: EncodedImage) -> Self {
        Self { name, file: Stored::new(bytes), textures: Vec::new() }
    }
}

impl CookedImage {
    /// Reads its file and textures, and fails if one does not match its checksum.
    pub fn check_sums(&self) -> Result<(), String> {
        let levels = self.textures.iter().flat_map(|texture| &texture.levels);
        let checked = levels.chain([&self.file]).try_for_each(|stored| stored.read().map(drop));
        checked.map_err(|cause| format!("{} is damaged: {cause}", self.name))
    }

    /// A way back to it, for as long as a clone lives.
    pub fn downgrade(&self) -> WeakImage {
        let texture = |it: &CookedTexture| {
            (it.is_srgb, it.size, it.levels.iter().map(Stored::downgrade).collect())
        };
        let (name, file) = (self.name.clone(), self.file.downgrade());
        WeakImage { name, file, textures: self.textures.iter().map(texture).collect() }
    }
}

/// A [`CookedImage`] that keeps no bytes in memory and no file open.
pub struct WeakImage {
    name: String,
    file: WeakStored,
    textures: Vec<(bool, [u32; 2], Vec<WeakStored>)>,
}

impl WeakImage {
    /// `None` once the last clone of the image has gone.
    pub fn upgrade(&self) -> Option<CookedImage> {
        let texture = |&(is_srgb, size, ref levels): &(_, _, Vec<WeakStored>)| {
            let levels = levels.iter().map(WeakStored::upgrade).collect::<Option<_>>()?;
            Some(CookedTexture { is_srgb, size, levels })
        };
        let textures = self.textures.iter().map(texture).collect::<Option<_>>()?;
        Some(CookedImage { name: self.name.clone(), file: self.file.upgrade()?, textures })
    }
}

/// A mip chain in BC7 blocks.
#[derive(Clone, Debug)]
pub struct CookedTexture {
    /// Whether its colours are sRGB, and were filtered as such.
    pub is_srgb: bool,
    /// Width and height in texels.
    pub size: [u32; 2],
    /// From the finest down to one texel. Each side halves, rounding down.
    pub levels: Vec<Stored>,
}

impl CookedTexture {
    /// The bytes of each level of a texture of this size, which is not empty.
    pub fn level_bytes(size: [u32; 2]) -> impl Iterator<Item = usize> {
        (0..=size[0].max(size[1]).ilog2()).map(move |level| {
            let [across, down] = size.map(|side| (side >> level).max(1).div_ceil(4) as usize);
            16 * across * down
        })
    }
}
