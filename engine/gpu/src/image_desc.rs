//! The shape of an image, and the size of its data.

use ash::vk;

use crate::Format;

/// An image's format and size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ImageDesc {
    /// The format of a texel.
    pub format: Format,
    /// Width, height and depth. A depth above 1 makes it a 3D image.
    pub size: [u32; 3],
    /// The number of levels, at least 1.
    pub mip_levels: u32,
}

impl ImageDesc {
    /// A 2D image with one level.
    pub fn new_2d(format: Format, [width, height]: [u32; 2]) -> Self {
        Self { format, size: [width, height, 1], mip_levels: 1 }
    }

    /// Whether shaders see it as 3D.
    pub fn is_3d(&self) -> bool {
        self.size[2] > 1
    }

    /// Whether it is a depth buffer.
    pub fn is_depth(&self) -> bool {
        matches!(self.format, Format::D16_UNORM | Format::D32_SFLOAT)
    }

    /// Whether it is stored in compressed blocks.
    pub fn is_compressed(&self) -> bool {
        block(self.format).is_some_and(|(side, _)| side > 1)
    }

    /// The size of a level in texels.
    pub fn level_size(&self, level: u32) -> [u32; 3] {
        self.size.map(|side| side.checked_shr(level).unwrap_or(0).max(1))
    }

    /// The bytes of a level with tightly packed rows, or `None` for a format that Sastrugi does not use.
    pub fn level_bytes(&self, level: u32) -> Option<u64> {
        let (side, bytes) = block(self.format)?;
        let [width, height, depth] = self.level_size(level);
        let blocks = [width.div_ceil(side), height.div_ceil(side), depth];
        Some(blocks.into_iter().fold(bytes, |total, count| total.saturating_mul(count.into())))
    }

    /// Every level of the image.
    pub fn whole_range(&self) -> vk::ImageSubresourceRange {
        let aspect =
            if self.is_depth() { vk::ImageAspectFlags::DEPTH } else { vk::ImageAspectFlags::COLOR };
        vk::ImageSubresourceRange::default()
            .aspect_mask(aspect)
            .level_count(self.mip_levels)
            .layer_count(1)
    }
}

/// The side in texels and the bytes of a format's block. Vulkan numbers formats in runs of one size.
fn block(format: Format) -> Option<(u32, u64)> {
    const RUNS: [(Format, Format, u32, u64); 16] = [
        (Format::R8_UNORM, Format::R8_SRGB, 1, 1),
        (Format::R8G8_UNORM, Format::R8G8_SRGB, 1, 2),
        (Format::R8G8B8A8_UNORM, Format::A2B10G10R10_SINT_PACK32, 1, 4),
        (Format::R16_UNORM, Format::R16_SFLOAT, 1, 2),
        (Format::R16G16_UNORM, Format::R16G16_SFLOAT, 1, 4),
        (Format::R16G16B16A16_UNORM, Format::R16G16B16A16_SFLOAT, 1, 8),
        (Format::R32_UINT, Format::R32_SFLOAT, 1, 4),
        (Format::R32G32_UINT, Format::R32G32_SFLOAT, 1, 8),
        (Format::R32G32B32A32_UINT, Format::R32G32B32A32_SFLOAT, 1, 16),
        (Format::R64_UINT, Format::R64_SINT, 1, 8),
        (Format::B10G11R11_UFLOAT_PACK32, Format::E5B9G9R9_UFLOAT_PACK32, 1, 4),
        (Format::D16_UNORM, Format::D16_UNORM, 1, 2),
        (Format::D32_SFLOAT, Format::D32_SFLOAT, 1, 4),
        (Format::BC1_RGB_UNORM_BLOCK, Format::BC1_RGBA_SRGB_BLOCK, 4, 8),
        (Format::BC4_UNORM_BLOCK, Format::BC4_SNORM_BLOCK, 4, 8),
        // BC4 lies inside this run, and is found first.
        (Format::BC2_UNORM_BLOCK, Format::BC7_SRGB_BLOCK, 4, 16),
    ];
    RUNS.iter()
        .find(|(first, last, ..)| (*first..=*last).contains(&format))
        .map(|&(_, _, side, bytes)| (side, bytes))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn level_bytes_round_up_to_whole_blocks() {
        let bytes = |format, level| ImageDesc::new_2d(format, [10, 5]).level_bytes(level);
        assert_eq!(bytes(Format::R16G16B16A16_SFLOAT, 0), Some(400));
        assert_eq!(bytes(Format::B8G8R8A8_SRGB, 3), Some(4));
        assert_eq!(bytes(Format::BC4_UNORM_BLOCK, 0), Some(48));
        assert_eq!(bytes(Format::BC5_UNORM_BLOCK, 1), Some(32));
        assert_eq!(bytes(Format::R8G8B8_UNORM, 0), None);
    }
}
