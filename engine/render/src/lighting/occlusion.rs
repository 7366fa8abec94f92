//! Ambient occlusion, from the camera's depth.

use sastrugi_graph::Buffer;

use super::Subject;
use crate::Result;
use crate::context::{Context, With, bytes_of};
use crate::programs::Shader;

pub const HORIZONS: Shader = Shader::new(&["lighting/horizons.comp"]);
pub const SMOOTH: Shader = Shader::new(&["lighting/smooth_occlusion.comp"]);

/// At half resolution, as `lighting/occlusion.glsl` reads it.
pub fn find(context: &mut Context, subject: &Subject, radius: f32) -> Result<Buffer> {
    let size = (subject.seen.size + 1) / 2;
    let [mut noisy, mut smooth] = ["lighting/noisy-occlusion", "lighting/occlusion"]
        .map(|name| context.graph.buffer(name, bytes_of::<u32>(size.element_product())));
    context
        .compute("lighting/horizons", HORIZONS)?
        .with(|pass| subject.read(pass))
        .write("result", &mut noisy)
        .constants(radius)
        .dispatch_over(size.extend(1).into());
    context
        .compute("lighting/smooth-occlusion", SMOOTH)?
        .with(|pass| subject.read(pass))
        .read("occlusion", &noisy)
        .write("result", &mut smooth)
        .dispatch_over(size.extend(1).into());
    Ok(smooth)
}
