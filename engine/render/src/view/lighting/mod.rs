//! Deferred lighting.
//!
//! In: a view's G-buffer, lights, shadows and fog. Out: radiance, times the exposure. One pass lights
//! a pixel, puts the fog in front of it and, if nothing else reads its radiance, tone-maps it.

mod occlusion;

use sastrugi_graph::Image;
use sastrugi_scene::LightKind;

use super::fog::IntegratedFog;
use super::gbuffer::GBuffer;
use super::lights::Lights;
use super::post;
use crate::core::context::{Context, With};
use crate::core::programs::Shader;
use crate::raster::Visibility;
use crate::shadows::Shadows;

const LIGHT: Shader = Shader::new(&["view/lighting/light.comp"]);
#[cfg(test)]
pub const SHADERS: &[Shader] = &[
    LIGHT,
    LIGHT.with("WITH_OCCLUSION").with("WITH_DIRECTIONAL").with("WITH_FOG").with("WRITE_DISPLAY"),
    LIGHT.with("WITH_MASKS"),
    occlusion::HORIZONS,
    occlusion::SMOOTH,
];

/// Returns the radiance, and the picture for a display if that was written in its place.
pub fn apply(
    cx: &mut Context,
    visibility: &Visibility,
    gbuffer: &GBuffer,
    lights: &Lights,
    shadows: &Shadows,
    fog: Option<&IntegratedFog>,
) -> (Image, Option<Image>) {
    let (scene, view) = (lights.world.scene, visibility.view);
    // Ambient occlusion only darkens the sky's light.
    let occlusion = (view.settings.ambient_occlusion.enabled && scene.sky.intensity > 0.0)
        .then(|| occlusion::find(cx, visibility, gbuffer));
    // Only a scene with directional lights beside the sun pays for telling their shadows from a lamp's.
    let has_directional =
        scene.lights().any(|(_, light)| matches!(light.kind, LightKind::Directional { .. }));
    let mut radiance = cx.color_image("lighting/radiance", view.size);
    let mut display = post::only_tone_maps(view).then(|| post::display_image(cx, view));
    let shader = (LIGHT.with_if(occlusion.is_some(), "WITH_OCCLUSION"))
        .with_if(has_directional, "WITH_DIRECTIONAL")
        .with_if(fog.is_some(), "WITH_FOG")
        .with_if(display.is_some(), "WRITE_DISPLAY");
    // Only a scene in which a light leaves instances out pays for looking up each pixel's instance.
    let has_masks = scene.sun.mask != u8::MAX || scene.lights().any(|(_, it)| it.mask != u8::MAX);
    if view.frame.compiles_unused_materials && view.is_lit() {
        // A failure shows in the frame that runs it.
        drop(cx.program(shader.with("WITH_MASKS")).wait());
    }
    cx.compute("lighting/light", shader.with_if(has_masks, "WITH_MASKS"))
        .read("instances", &visibility.world.infos[0])
        .with(|pass| shadows.read(lights.read(gbuffer.read(visibility.read_with_globals(pass)))))
        .with_some(occlusion.as_ref(), |pass, occlusion| pass.read("occlusion", occlusion))
        .with_some(fog, |pass, fog| fog.read(pass))
        .write("result", display.as_mut().unwrap_or(&mut radiance))
        .constants(post::tone_mapper(view))
        .dispatch_over(view.threads());
    (radiance, display)
}
