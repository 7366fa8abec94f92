//! KTX2 images that hold Basis Universal data, as `KHR_texture_basisu` names them.

use basisu::{DecodeFlags, TargetFormat, Transcoder};
use image::RgbaImage;

use crate::Read;

/// Every supported codec takes at most this for a block of 4x4 texels.
const BLOCK_BYTES: u64 = 16;

/// An image whose header has been checked. Errors follow the image's name.
pub struct Basis<'a> {
    bytes: &'a [u8],
    header: ktx2::Header,
    finest: ktx2::LevelIndex,
}

impl<'a> Basis<'a> {
    pub fn open(bytes: &'a [u8]) -> Read<Self> {
        let (header, finest, _) = sastrugi_geometry::ktx::finest_level(bytes)
            .map_err(|error| format!("is damaged: {error}"))?;
        if let Some(format) = header.format {
            return Err(format!("is KTX2 in the format {format:?}, not in Basis Universal"));
        }
        Ok(Self { bytes, header, finest })
    }

    pub fn size(&self) -> (u32, u32) {
        (self.header.pixel_width, self.header.pixel_height)
    }

    /// The finest level of the first layer.
    pub fn decode(&self) -> Read<RgbaImage> {
        let (width, height) = self.size();
        // The transcoder would allocate whatever the level's index asks for.
        let blocks = u64::from(width.div_ceil(4)) * u64::from(height.div_ceil(4));
        let layers = u64::from(self.header.layer_count.max(1));
        if layers > 1 || self.finest.uncompressed_byte_length > blocks * BLOCK_BYTES {
            return Err(format!("is damaged, or is more than one image of {width}x{height}"));
        }
        let texels = Transcoder::new(self.bytes)
            .and_then(|image| image.transcode(0, TargetFormat::Rgba32, DecodeFlags::NONE))
            .map_err(|error| format!("is damaged, or is neither ETC1S nor UASTC ({error:?})"))?;
        Ok(RgbaImage::from_raw(width, height, texels).expect("the size is the header's"))
    }
}
