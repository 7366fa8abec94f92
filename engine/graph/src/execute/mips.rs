//! Filters an image's levels from its first. The scheduler knows only whole images, so this puts
//! barriers of its own between the levels, and leaves all of them in the layout that it found.

use std::ops::Range;

use ash::vk::{self, AccessFlags2 as Access, ImageLayout as Layout, PipelineStageFlags2 as Stage};
use sastrugi_gpu::{Device, DeviceImage};

const SOURCE: (Layout, Access) = (Layout::TRANSFER_SRC_OPTIMAL, Access::TRANSFER_READ);
const TARGET: (Layout, Access) = (Layout::TRANSFER_DST_OPTIMAL, Access::TRANSFER_WRITE);

/// # Safety
///
/// `commands` is being recorded for the graphics queue, outside any rendering. `image` is a 2D colour
/// image that blits can filter, with all its levels in the layout of a transfer's target.
pub(super) unsafe fn filter_levels(
    device: &Device,
    commands: vk::CommandBuffer,
    image: &DeviceImage,
) {
    let (desc, raw) = (image.desc(), image.raw());
    let turn = |levels: Range<u32>, from: (Layout, Access), to: (Layout, Access)| {
        let range =
            desc.whole_range().base_mip_level(levels.start).level_count(levels.len() as u32);
        let barrier = [(vk::ImageMemoryBarrier2::default().image(raw).subresource_range(range))
            .src_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
            .dst_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
            .old_layout(from.0)
            .src_stage_mask(Stage::ALL_TRANSFER)
            .src_access_mask(from.1)
            .new_layout(to.0)
            .dst_stage_mask(Stage::ALL_TRANSFER)
            .dst_access_mask(to.1)];
        let info = vk::DependencyInfo::default().image_memory_barriers(&barrier);
        // SAFETY: the caller's promise.
        unsafe { device.vk().sync.cmd_pipeline_barrier2(commands, &info) };
    };
    let whole = |level: u32| {
        let [x, y, z] = desc.level_size(level).map(|side| side as i32);
        let layers = vk::ImageSubresourceLayers::default().aspect_mask(vk::ImageAspectFlags::COLOR);
        (
            layers.mip_level(level).layer_count(1),
            [vk::Offset3D::default(), vk::Offset3D { x, y, z }],
        )
    };
    let last = desc.mip_levels - 1;
    for level in 0..last {
        turn(level..level + 1, TARGET, SOURCE);
        let ((src_subresource, src_offsets), (dst_subresource, dst_offsets)) =
            (whole(level), whole(level + 1));
        let blit = [vk::ImageBlit { src_subresource, src_offsets, dst_subresource, dst_offsets }];
        // SAFETY: the two levels differ, and each is in the layout that is named for it.
        unsafe {
            device.vk().core.cmd_blit_image(
                commands,
                raw,
                SOURCE.0,
                raw,
                TARGET.0,
                &blit,
                vk::Filter::LINEAR,
            );
        }
    }
    if last > 0 {
        turn(0..last, SOURCE, TARGET);
    }
}
