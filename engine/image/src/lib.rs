//! Internal to Sastrugi: the one decoder behind every place that takes an image.
//!
//! [`decode`] tells a file's format by its contents, holds its size against the limits before it
//! allocates, and returns upright rows in the file's own precision.

#![forbid(unsafe_code)]

mod common;
mod dds;
mod geotiff;
mod ktx;
mod openexr;
mod picture;
mod primaries;
mod radiance;
mod texels;
mod tiff;

pub use crate::common::{Portable, portable};
pub use crate::geotiff::Survey;
pub use crate::picture::{Image, Samples};

/// The formats that [`decode`] reads, for messages.
pub const FORMATS: &str = "PNG, JPEG, WebP, BMP, TGA, TIFF, DDS, KTX2, OpenEXR or Radiance";

/// Texels along a side of a texture.
pub const MAX_SIDE: u32 = 16_384;
/// The same for a 3D texture.
pub const MAX_SIDE_3D: u32 = 2048;
/// Bytes in a texture's finest level.
pub const MAX_BYTES: u64 = 1 << 30;
/// Samples along a side of a heightmap, which has one more than it has cells.
pub const MAX_HEIGHTS_SIDE: u32 = MAX_SIDE + 1;

/// What an image is read for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// Colours. Those of other primaries are converted to Rec. 709.
    Color,
    /// Numbers such as normals and masks, which stay as they are.
    Data,
    /// As `Data`, with a heightmap's limits and its choice among named channels.
    Heights,
}

/// An image cannot be read. The message does not name its file.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum ImageError {
    /// It is damaged, or of a kind that is not read.
    #[error("{0}")]
    Invalid(String),
    /// It is too large.
    #[error("{0}")]
    Limit(String),
}

type Result<T> = std::result::Result<T, ImageError>;

fn invalid<T>(cause: impl Into<String>) -> Result<T> {
    Err(ImageError::Invalid(cause.into()))
}

fn damaged(format: &str, cause: impl std::fmt::Display) -> ImageError {
    ImageError::Invalid(format!("not a readable {format} file: {cause}"))
}

impl Purpose {
    /// Refuses a header's size. `texel_bytes` is what a texel takes as part of a texture.
    fn admit(self, size: [u32; 3], texel_bytes: u64) -> Result<()> {
        let [width, height, depth] = size;
        let (shape, max_side) = match self {
            _ if depth > 1 => (format!("{width}x{height}x{depth}"), MAX_SIDE_3D),
            Self::Heights => (format!("{width}x{height}"), MAX_HEIGHTS_SIDE),
            _ => (format!("{width}x{height}"), MAX_SIDE),
        };
        if size.contains(&0) {
            return invalid(format!("it is {shape}, and has no texels"));
        }
        if size.iter().any(|&side| side > max_side) {
            let message = format!("it is {shape}, past the limit of {max_side} a side");
            return Err(ImageError::Limit(message));
        }
        let bytes = size.map(u64::from).iter().product::<u64>() * texel_bytes;
        if bytes > MAX_BYTES && (self != Self::Heights || depth > 1) {
            let mib = bytes.div_ceil(1 << 20);
            let message = format!("it is {shape} and takes {mib} MiB, past the limit of 1 GiB");
            return Err(ImageError::Limit(message));
        }
        Ok(())
    }
}

/// Decodes an image file in any of [`FORMATS`].
pub fn decode(bytes: &[u8], purpose: Purpose) -> Result<Image> {
    let read = match bytes {
        [] => return invalid("the file is empty"),
        [0xab, b'K', b'T', b'X', b' ', b'2', ..] => ktx::read,
        [b'D', b'D', b'S', b' ', ..] => dds::read,
        [0x76, 0x2f, 0x31, 0x01, ..] => openexr::read,
        [b'#', b'?', ..] => radiance::read,
        [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..] => tiff::read,
        _ => common::read,
    };
    read(bytes, purpose)
}
