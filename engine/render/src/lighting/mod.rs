//! Lights the camera's pixels.
//!
//! In: the surfaces that shading found. Out: radiance, times the exposure.

pub mod layout;

use sastrugi_graph::Image;

use crate::Result;
use crate::context::{Context, With};
use crate::materials::{Surfaces, radiance_image};
use crate::programs::Shader;
use crate::scene::SceneBuffers;
use crate::visibility::CameraVisibility;

const LIGHT: Shader = Shader::new(&["lighting/light.comp"]);
#[cfg(test)]
pub const SHADERS: &[Shader] = &[LIGHT];

pub fn light(
    context: &mut Context,
    scene: &SceneBuffers,
    seen: &CameraVisibility,
    surfaces: &Surfaces,
) -> Result<Image> {
    let mut radiance = radiance_image(context, "lighting/radiance", seen.size);
    context
        .compute("lighting/light", LIGHT)?
        .with(|pass| seen.read(pass))
        .read("globals", &scene.globals)
        .read("gbuffer", &surfaces.gbuffer)
        .write("radiance", &mut radiance)
        .dispatch_over(seen.threads());
    Ok(radiance)
}
