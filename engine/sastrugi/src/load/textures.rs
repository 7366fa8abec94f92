//! Compresses a model's images into BC7, a quarter of their size on the device.

use std::collections::BTreeSet;

use intel_tex_2::{RgbaSurface, bc7};
use rayon::prelude::*;
use sastrugi_geometry::{CookedModel, CookedTexture, Stored};
use sastrugi_scene::{TexelFormat, TextureData};

use crate::{ColorSpace, Filter, Material, Texture};

/// An image that is no larger is often a palette, which blocks would smear, and saves little.
const MAX_EXACT_SIDE: u32 = 64;

/// Gives each image a texture for each colour space that it is used in, and reports a share that
/// rises to 1. Small and unfiltered images, and those with more than 8 bits, are left exact.
pub(super) fn compress(model: &mut CookedModel, progress: &dyn Fn(f32)) {
    let filtered = Material::image_uses(model).filter(|(it, _)| it.sampler.mag != Filter::Nearest);
    let wanted = BTreeSet::from_iter(filtered.map(|(it, space)| (it.image as usize, space)));
    let (wanted, mut done) = (Vec::from_iter(wanted), 0);
    // In batches, since each is decoded by one thread and takes much memory meanwhile.
    for batch in wanted.chunks(rayon::current_num_threads()) {
        // An image that cannot be decoded gets its warning when the model's materials are made.
        let cook = |&(index, space): &(usize, ColorSpace)| {
            compress_chain(Texture::of_image(&model.images[index], space).ok()?.data())
        };
        let textures: Vec<_> = batch.par_iter().map(cook).collect();
        for (&(index, _), texture) in batch.iter().zip(textures) {
            model.images[index].textures.extend(texture);
        }
        done += batch.len();
        progress(done as f32 / wanted.len() as f32);
    }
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
