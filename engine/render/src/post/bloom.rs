//! The glow around bright pixels: the mean of ever wider blurs, which keeps the picture's energy.

use sastrugi_graph::Image;

use super::layout::BloomConstants;
use super::{BILINEAR, size_of_image};
use crate::Result;
use crate::context::Context;
use crate::materials::radiance_image;
use crate::programs::Shader;

pub const DOWNSAMPLE: Shader = Shader::new(&["post/bloom.comp"]);
pub const UPSAMPLE: Shader = DOWNSAMPLE.with("UPSAMPLE");

/// Halving stops at this height, so that the glow spans the same share of any picture.
const COARSEST_ROWS: u32 = 12;
/// Each level weighs this much less than the one before it.
const FALLOFF: f32 = 0.7;

/// The pixels along a side of a texel of the glow.
pub const GLOW_TEXEL_PX: f32 = 4.0;

pub fn glow(context: &mut Context, radiance: &Image) -> Result<Image> {
    let half = halve(context, radiance)?;
    let mut levels = Vec::new();
    let mut coarsest = halve(context, &half)?;
    while size_of_image(&coarsest).y > COARSEST_ROWS {
        let coarser = halve(context, &coarsest)?;
        levels.push(std::mem::replace(&mut coarsest, coarser));
    }
    let (mut glow, mut weight) = (coarsest, 1.0);
    for mut level in levels.into_iter().rev() {
        weight = 1.0 + FALLOFF * weight;
        let size = size_of_image(&level);
        let source_texel = 1.0 / size_of_image(&glow).as_vec2();
        context
            .compute("post/bloom-up", UPSAMPLE)?
            .sample("source", &glow, BILINEAR)
            .write("level", &mut level)
            .constants(BloomConstants { size, source_texel, own_share: 1.0 / weight })
            .dispatch_over(size.extend(1).into());
        glow = level;
    }
    Ok(glow)
}

fn halve(context: &mut Context, source: &Image) -> Result<Image> {
    let size = (size_of_image(source) + 1) / 2;
    let source_texel = 1.0 / size_of_image(source).as_vec2();
    let mut level = radiance_image(context, "post/bloom", size);
    context
        .compute("post/bloom-down", DOWNSAMPLE)?
        .sample("source", source, BILINEAR)
        .write("level", &mut level)
        .constants(BloomConstants { size, source_texel, own_share: 0.0 })
        .dispatch_over(size.extend(1).into());
    Ok(level)
}
