//! Textures, decoded and mipmapped on the host.

mod changing;
mod cooked;
mod decode;
mod file;
mod ktx;
mod mips;
mod shared;
mod texel_box;

use std::sync::Arc;

use sastrugi_geometry::{Filter, Sampler, Wrap};
use sastrugi_image::{MAX_BYTES, MAX_SIDE, MAX_SIDE_3D};

use self::changing::Changing;
pub use self::changing::TexelPatch;
use self::cooked::Cooked;
pub use self::file::TextureFile;
pub(crate) use self::shared::SharedTextures;
pub use self::texel_box::TexelBox;
use crate::{Error, ErrorKind, Result};

/// What an image's integers mean.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum ColorSpace {
    /// Colours as a paint program saves them. Alpha is linear.
    #[default]
    Srgb,
    /// Data, such as normals, masks and heights.
    Linear,
}

/// How texels are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TexelFormat {
    /// Four bytes, of which the first three are sRGB.
    Rgba8Srgb,
    /// Four bytes.
    Rgba8,
    /// Four halves.
    Rgba16Float,
    /// Four floats.
    Rgba32Float,
}

impl TexelFormat {
    /// The size of one texel.
    pub fn bytes(self) -> usize {
        match self {
            Self::Rgba8Srgb | Self::Rgba8 => 4,
            Self::Rgba16Float => 8,
            Self::Rgba32Float => 16,
        }
    }
}

/// A texture's texels.
#[derive(Clone)]
pub struct TextureData {
    /// For messages and debug labels.
    pub name: String,
    /// Width, height and depth. A depth above 1 makes it 3D.
    pub size: [u32; 3],
    /// How texels are stored.
    pub format: TexelFormat,
    /// The whole mip chain, finest first and tightly packed. Each side halves, rounding down.
    pub levels: Vec<Vec<u8>>,
    /// A hash of its size, format and texels; 0 for the white that stands in for a damaged image.
    pub content: u128,
}

impl std::fmt::Debug for TextureData {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:?} {:?} {:?}", self.name, self.size, self.format)
    }
}

/// A mipmapped 2D or 3D image and the way it is sampled. Clones share their texels.
///
/// It repeats and is filtered linearly unless told otherwise. A side is at most 16,384 texels (2,048
/// in 3D), and the finest level at most 1 GiB.
#[derive(Clone, Debug)]
pub struct Texture {
    /// Without levels in a cooked or an editable texture.
    data: Arc<TextureData>,
    cooked: Option<Arc<Cooked>>,
    changing: Option<Arc<Changing>>,
    file: Option<Arc<TextureFile>>,
    sampler: Sampler,
}

/// Textures are equal when one is a clone of the other, or both show one view at one size. Texels are
/// not compared.
impl PartialEq for Texture {
    fn eq(&self, other: &Self) -> bool {
        let show_one_view = self.view().is_some() && self.content() == other.content();
        (Arc::ptr_eq(&self.data, &other.data) || show_one_view) && self.sampler == other.sampler
    }
}

/// Returns how messages name such a texture, and the number of its texels.
fn check_size(name: &str, size: [u32; 3], format: TexelFormat) -> Result<(String, u64)> {
    let [width, height, depth] = size;
    let shape = format!("{name}: a texture of {width}x{height}x{depth}");
    let max_side = if depth > 1 { MAX_SIDE_3D } else { MAX_SIDE };
    if size.contains(&0) {
        return Err(Error::invalid(format!("{shape} has no texels")));
    }
    let count = size.iter().fold(1u64, |count, &side| count.saturating_mul(side.into()));
    if size.iter().any(|&side| side > max_side) || count * format.bytes() as u64 > MAX_BYTES {
        let message = format!("{shape} is over the limit of {max_side} a side and 1 GiB");
        return Err(Error::new(ErrorKind::Limit, message));
    }
    Ok((shape, count))
}

impl Texture {
    /// From RGBA bytes: rows from the top, then slices. `size` is width, height and depth; a depth
    /// of 1 makes a 2D texture.
    pub fn from_rgba8(
        name: &str,
        size: [u32; 3],
        texels: Vec<u8>,
        color_space: ColorSpace,
    ) -> Result<Self> {
        let format = match color_space {
            ColorSpace::Srgb => TexelFormat::Rgba8Srgb,
            ColorSpace::Linear => TexelFormat::Rgba8,
        };
        Self::new(name, size, format, texels)
    }

    /// From linear RGBA floats, which are kept exactly; otherwise as [`Self::from_rgba8`].
    pub fn from_rgba32f(name: &str, size: [u32; 3], texels: &[f32]) -> Result<Self> {
        if let Some(at) = texels.iter().position(|value| !value.is_finite()) {
            return Err(Error::invalid(format!("{name}: texel {} is not finite", at / 4)));
        }
        Self::new(name, size, TexelFormat::Rgba32Float, bytemuck::cast_slice(texels).to_vec())
    }

    /// From the bits of linear RGBA halves.
    #[doc(hidden)]
    pub fn from_rgba16f(name: &str, size: [u32; 3], texels: &[[u16; 4]]) -> Result<Self> {
        Self::new(name, size, TexelFormat::Rgba16Float, bytemuck::cast_slice(texels).to_vec())
    }

    fn new(name: &str, size: [u32; 3], format: TexelFormat, texels: Vec<u8>) -> Result<Self> {
        let (shape, count) = check_size(name, size, format)?;
        if texels.len() != count as usize * format.bytes() {
            let given = texels.len() * 4 / format.bytes();
            return Err(Error::invalid(format!("{shape} takes {} values, not {given}", count * 4)));
        }
        let shape = size.into_iter().fold(format as u64, |bits, side| bits << 16 | u64::from(side));
        let content = xxhash_rust::xxh3::xxh3_128_with_seed(&texels, shape);
        let levels = mips::chain(texels, size, format);
        let data = Arc::new(TextureData { name: name.to_owned(), size, format, levels, content });
        Ok(Self { data, cooked: None, file: None, changing: None, sampler: Sampler::default() })
    }

    /// Cuts a 2D sheet into `columns` × `rows` slices and stacks them into a 3D texture, in reading
    /// order.
    pub fn to_volume(&self, columns: u32, rows: u32) -> Result<Self> {
        let TextureData { name, size: [width, height, depth], format, levels, .. } = &*self.data();
        if *depth > 1 || !width.is_multiple_of(columns) || !height.is_multiple_of(rows) {
            return Err(Error::invalid(format!(
                "{name}: {width}x{height}x{depth} texels are no sheet of {columns}x{rows} slices"
            )));
        }
        let size = [width / columns, height / rows, columns * rows];
        let strips: Vec<_> = levels[0].chunks(size[0] as usize * format.bytes()).collect();
        let mut texels = Vec::with_capacity(levels[0].len());
        for slice in 0..size[2] {
            for y in 0..size[1] {
                let sheet_row = slice / columns * size[1] + y;
                texels.extend_from_slice(strips[(sheet_row * columns + slice % columns) as usize]);
            }
        }
        let file =
            self.file().map(|file| TextureFile { slices: Some([columns, rows]), ..file.clone() });
        Ok(Self {
            file: file.map(Arc::new),
            sampler: self.sampler,
            ..Self::new(name, size, *format, texels)?
        })
    }

    /// With this behaviour outside 0 to 1, on every axis.
    #[must_use]
    pub fn with_wrap(mut self, wrap: Wrap) -> Self {
        self.sampler.wrap = [wrap; 2];
        self
    }

    /// With this filter. [`Filter::Nearest`] also reads only the finest level, as data needs.
    #[must_use]
    pub fn with_filter(self, filter: Filter) -> Self {
        let mip = (filter != Filter::Nearest).then_some(filter);
        Self { sampler: Sampler { mag: filter, min: filter, mip, ..self.sampler }, ..self }
    }

    /// Width, height and depth.
    pub fn size(&self) -> [u32; 3] {
        self.data.size
    }

    #[doc(hidden)]
    pub fn with_sampler(self, sampler: Sampler) -> Self {
        Self { sampler, ..self }
    }

    #[doc(hidden)]
    pub fn sampler(&self) -> Sampler {
        self.sampler
    }

    /// Its exact texels as they are now. For a cooked texture, the first call decodes them from its image.
    #[doc(hidden)]
    pub fn data(&self) -> Arc<TextureData> {
        let fixed = || self.cooked.as_ref().map_or(&self.data, |cooked| cooked.decoded(&self.data));
        self.canvas().map_or_else(|| fixed().clone(), |canvas| canvas.data.clone())
    }

    /// Whether a shader gets its bytes as they are, and not linear light.
    #[doc(hidden)]
    pub fn is_sampled_as_bytes(&self) -> bool {
        self.data.format == TexelFormat::Rgba8
    }

    #[doc(hidden)]
    pub fn name(&self) -> &str {
        &self.data.name
    }

    /// The same for all textures that have the same texels, and always will.
    #[doc(hidden)]
    pub fn content(&self) -> u128 {
        self.data.content
    }

    /// The same for all its clones, and for no other texture while one of them lives.
    #[doc(hidden)]
    pub fn id(&self) -> usize {
        Arc::as_ptr(&self.data).addr()
    }
}
