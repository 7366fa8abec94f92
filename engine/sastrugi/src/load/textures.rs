//! Compresses a model's images into BC7, a quarter of their size on the device.

use intel_tex_2::{RgbaSurface, bc7};
use rayon::prelude::*;
use sastrugi_geometry::{CookedImage, CookedTexture, Stored};
use sastrugi_scene::{TexelFormat, TextureData};

use crate::{ColorSpace, Texture};

/// An image that is no larger is often a palette, which blocks would smear, and saves little.
const MAX_EXACT_SIDE: u32 = 64;

/// `None` for a small image or one with more than 8 bits, which are left exact. One that cannot be
/// decoded gets its warning when the model's materials are made.
pub(super) fn compress(image: &CookedImage, space: ColorSpace) -> Option<CookedTexture> {
    compress_chain(&Texture::of_image(image, space).ok()?.data())
}

fn compress_chain(data: &TextureData) -> Option<CookedTexture> {
    let [width, height, depth] = data.size;
    let is_srgb = data.format == TexelFormat::Rgba8Srgb;
    let has_bytes = is_srgb || data.format == TexelFormat::Rgba8;
    if !has_bytes || depth > 1 || width.max(height) <= MAX_EXACT_SIDE {
        return None;
    }
    let level = |(level, texels): (usize, &Vec<u8>)| {
        Stored::new(compress_level(texels, (width >> level).max(1) as usize))
    };
    let levels = data.levels.iter().enumerate().map(level).collect();
    Some(CookedTexture { is_srgb, size: [width, height], levels })
}

fn compress_level(texels: &[u8], width: usize) -> Vec<u8> {
    let (row_bytes, padded_bytes) = (4 * width, 4 * width.next_multiple_of(4));
    let row_of_blocks = |rows: &[u8]| {
        // The last row and column repeat, to fill whole blocks.
        let mut data = Vec::with_capacity(4 * padded_bytes);
        for y in 0..4 {
            let row = &rows[(y * row_bytes).min(rows.len() - row_bytes)..][..row_bytes];
            data.extend_from_slice(row);
            data.extend(row[row_bytes - 4..].repeat((padded_bytes - row_bytes) / 4));
        }
        let is_opaque = data.as_chunks::<4>().0.iter().all(|texel| texel[3] == u8::MAX);
        let settings = if is_opaque {
            bc7::opaque_very_fast_settings()
        } else {
            bc7::alpha_very_fast_settings()
        };
        let (width, stride) = (padded_bytes as u32 / 4, padded_bytes as u32);
        bc7::compress_blocks(&settings, &RgbaSurface { data: &data, width, height: 4, stride })
    };
    texels.par_chunks(4 * row_bytes).map(row_of_blocks).collect::<Vec<_>>().concat()
}
