//! How large a picture and a buffer can be on a device.

use glam::UVec2;
use sastrugi_gpu::Caps;

use super::tuning::{TargetKind, Tuning};
use crate::{Error, Result};

/// How far the hardware's viewport reaches past the target; more than any small triangle spans.
pub const GUARD_BAND_PX: u32 = 128;

/// What a pixel takes in the largest buffer: with the G-buffer in one, and with it in an image.
const PIXEL_BYTES_IN_BUFFERS: u64 = 16;
const PIXEL_BYTES_IN_IMAGES: u64 = 4;

/// Targets are whole tiles.
fn padded_pixels(size: UVec2) -> u64 {
    size.as_u64vec2().map(|side| side.next_multiple_of(4)).element_product()
}

/// Images, where the tuning asks for them or a buffer would be beyond the device's range.
pub fn target_for(size: UVec2, caps: &Caps, tuning: &Tuning) -> TargetKind {
    let fits = padded_pixels(size) * PIXEL_BYTES_IN_BUFFERS <= caps.max_storage_buffer_bytes;
    if fits { tuning.target } else { TargetKind::Image }
}

pub fn check_picture(size: UVec2, caps: &Caps) -> Result<()> {
    let side =
        caps.max_image_size.min(caps.max_viewport_size - 2 * GUARD_BAND_PX).min(i16::MAX as u32);
    let bytes = if caps.image_atomics_64 { PIXEL_BYTES_IN_IMAGES } else { PIXEL_BYTES_IN_BUFFERS };
    // The rest of the range is for the workgroups that materials leave partly empty.
    let in_range = (caps.max_storage_buffer_bytes - (1 << 20)) / bytes;
    // The G-buffer is one allocation, and a driver pads an image.
    let pixels = in_range.min(caps.max_allocation_bytes / PIXEL_BYTES_IN_BUFFERS / 8 * 7);
    if size.min_element() == 0 || size.max_element() > side || padded_pixels(size) > pixels {
        return Err(Error::Unsupported(format!(
            "a picture of {}x{} cannot be drawn: {} takes 1 to {side} pixels along a side, and {pixels} in all",
            size.x, size.y, caps.name
        )));
    }
    Ok(())
}

/// The size of each part of a table that is split: what one descriptor and one allocation hold.
pub fn chunk_bytes(caps: &Caps) -> u64 {
    1 << caps.max_storage_buffer_bytes.ilog2().min(31)
}
