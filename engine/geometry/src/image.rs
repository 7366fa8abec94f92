//! A cooked model's images.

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
