//! The glow around bright pixels: the mean of ever wider blurs, which keeps the picture's energy.

use glam::UVec2;
use sastrugi_graph::Image;

use super::layout::{BLOOM_FALLOFF, BloomConstants, BloomTipConstants};
use super::size_of_image;
use crate::core::context::{Context, bytes_of};
use crate::core::programs::Shader;
use crate::view::taa::BILINEAR;

pub const DOWNSAMPLE: Shader = Shader::new(&["view/post/bloom.comp"]);
pub const UPSAMPLE: Shader = DOWNSAMPLE.with("UPSAMPLE");
pub const TIP: Shader = Shader::new(&["view/post/bloom_tip.comp"]);

/// Halving stops at this height, so that the glow spans the same share of any picture.
const COARSEST_ROWS: u32 = 12;
/// From a level of at most this many texels on, one workgroup makes them all.
const TIP_TEXELS: u32 = 2048;

/// The pixels along a side of a texel of the glow.
pub const GLOW_TEXEL_PX: f32 = 4.0;

pub fn glow(cx: &mut Context, radiance: &Image) -> Image {
    let mut sizes = vec![half_of(half_of(size_of_image(radiance)))];
    while let Some(&last) = sizes.last().filter(|last| last.y > COARSEST_ROWS) {
        sizes.push(half_of(last));
    }
    let large_levels = sizes.partition_point(|size| size.element_product() > TIP_TEXELS);
    let (large, small) = sizes.split_at(large_levels.min(sizes.len() - 1));

    let mut levels = vec![halve(cx, radiance)];
    for finer in 0..large.len() {
        let level = halve(cx, &levels[finer]);
        levels.push(level);
    }
    let mut glow = tip(cx, &levels[large.len()], small);
    let mut weight = small[1..].iter().fold(1.0, |weight, _| 1.0 + BLOOM_FALLOFF * weight);
    for mut level in levels.into_iter().skip(1).rev() {
        weight = 1.0 + BLOOM_FALLOFF * weight;
        let size = size_of_image(&level);
        let source_texel = 1.0 / size_of_image(&glow).as_vec2();
        cx.compute("post/bloom-up", UPSAMPLE)
            .sample("source", &glow, BILINEAR)
            .write("level", &mut level)
            .constants(BloomConstants { size, source_texel, own_share: 1.0 / weight })
            .dispatch_over(size.extend(1).into());
        glow = level;
    }
    glow
}

fn half_of(size: UVec2) -> UVec2 {
    (size + 1) / 2
}

/// The first of the levels of these sizes, with the glow of the others in it.
fn tip(cx: &mut Context, source: &Image, sizes: &[UVec2]) -> Image {
    let texels = sizes.iter().map(|size| size.element_product()).sum();
    let mut levels = cx.graph.buffer("post/bloom-tip", bytes_of::<UVec2>(texels));
    let mut level = cx.color_image("post/bloom", sizes[0]);
    let source_texel = 1.0 / size_of_image(source).as_vec2();
    cx.compute("post/bloom-tip", TIP)
        .sample("source", source, BILINEAR)
        .write("levels", &mut levels)
        .write("level", &mut level)
        .constants(BloomTipConstants {
            size: sizes[0],
            source_texel,
            level_count: sizes.len() as u32,
        })
        .dispatch([1; 3]);
    level
}

fn halve(cx: &mut Context, source: &Image) -> Image {
    let size = half_of(size_of_image(source));
    let source_texel = 1.0 / size_of_image(source).as_vec2();
    let mut level = cx.color_image("post/bloom", size);
    cx.compute("post/bloom-down", DOWNSAMPLE)
        .sample("source", source, BILINEAR)
        .write("level", &mut level)
        .constants(BloomConstants { size, source_texel, own_share: 0.0 })
        .dispatch_over(size.extend(1).into());
    level
}
