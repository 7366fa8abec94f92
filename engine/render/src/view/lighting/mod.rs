//! Deferred lighting.
//!
//! In: a view's G-buffer, lights, shadows, indirect light and fog. Out: radiance, times the exposure. One pass lights
//! a pixel, puts the fog in front of it and, if nothing else reads its radiance, tone-maps it.

mod occlusion;

use sastrugi_graph::Image;
use sastrugi_scene::{Light, LightKind, Scene};

use super::fog::IntegratedFog;
use super::gbuffer::GBuffer;
use super::indirect::{self, Gathered};
use super::lights::Lights;
use super::post;
use crate::core::context::{Context, With};
use crate::core::frame_view::FrameView;
use crate::core::programs::Shader;
use crate::raster::Visibility;
use crate::shadows::{self, Shadows};
use crate::world::materials::Lobes;

const LIGHT: Shader = Shader::new(&["view/lighting/light.comp"]);
#[cfg(test)]
pub const SHADERS: &[Shader] = &[
    LIGHT,
    LIGHT.with("WITH_OCCLUSION").with("WITH_ANY_LIGHT").with("WITH_FOG").with("WRITE_DISPLAY"),
    LIGHT
        .with("WITH_OCCLUSION")
        .with("WITH_LOBES")
        .with("WITH_FOG")
        .with("WITH_FILTER")
        .with("WITH_RAYS"),
    occlusion::HORIZONS,
    occlusion::SMOOTH,
];

/// What a view's pixels and layers are lit by.
#[derive(Clone, Copy)]
pub struct Lighting<'a> {
    pub lights: &'a Lights<'a>,
    pub shadows: &'a Shadows,
    pub gathered: Option<&'a Gathered>,
    pub fog: Option<&'a IntegratedFog>,
}

/// Traced light has its corners darkened already.
fn has_occlusion(view: &FrameView) -> bool {
    view.settings.ambient_occlusion.enabled && !view.has_gi()
}

/// The variants with lobes or filters also take any light.
fn light_shader(view: &FrameView, [occlusion, any_light, fog, lobes]: [bool; 4]) -> Shader {
    indirect::reader(view, shadows::reader(view, LIGHT))
        .with_if(occlusion, "WITH_OCCLUSION")
        .with_if(any_light && !lobes && !view.filters_light(), "WITH_ANY_LIGHT")
        .with_if(lobes, "WITH_LOBES")
        .with_if(fog, "WITH_FOG")
        .with_if(post::only_tone_maps(view), "WRITE_DISPLAY")
}

/// All that a view may run under its settings and with a scene's materials, whatever else that holds.
pub fn possible_shaders(scene: &Scene, view: &FrameView) -> impl Iterator<Item = Shader> {
    let has_lobes = scene.materials().any(|(_, material)| Lobes::may_be_in(material));
    let (occludes, has_fog) = (has_occlusion(view), view.settings.fog.enabled);
    let light = move |bits: u32| {
        let may_be_on = [occludes, true, has_fog, has_lobes];
        light_shader(view, std::array::from_fn(|at| may_be_on[at] && bits >> at & 1 != 0))
    };
    let occlusion = occludes.then_some([occlusion::HORIZONS, occlusion::SMOOTH]);
    (0..16).map(light).chain(occlusion.into_iter().flatten())
}

/// Returns the radiance, and the picture for a display if that was written in its place.
pub fn apply(
    cx: &mut Context,
    visibility: &Visibility,
    gbuffer: &GBuffer,
    Lighting { lights, shadows, gathered, fog }: Lighting,
) -> (Image, Option<Image>) {
    let (scene, view) = (lights.world.scene, visibility.view);
    // Ambient occlusion only darkens the sky's light.
    let occlusion = (has_occlusion(view) && scene.sky.intensity > 0.0)
        .then(|| occlusion::find(cx, visibility, gbuffer));
    // Only a scene with masks on its lights, or with directional ones beside the sun, pays for those.
    let is_special =
        |it: &Light| it.mask != u8::MAX || matches!(it.kind, LightKind::Directional { .. });
    let any_light = scene.sun.mask != u8::MAX || scene.lights().any(|(_, it)| is_special(it));
    let mut radiance = cx.color_image("lighting/radiance", view.size);
    let mut display = post::only_tone_maps(view).then(|| post::display_image(cx, view));
    let shader =
        light_shader(view, [occlusion.is_some(), any_light, fog.is_some(), gbuffer.has_lobes()]);
    cx.compute("lighting/light", shader)
        .read("instances", &visibility.world.infos[0])
        .with(|pass| shadows.read(lights.read(gbuffer.read(visibility.read_with_globals(pass)))))
        .with(|pass| gbuffer.read_lobes(pass))
        .with_some(occlusion.as_ref(), |pass, occlusion| pass.read("occlusion", occlusion))
        .with_some(gathered, |pass, gathered| gathered.read(pass))
        .with_some(fog, |pass, fog| fog.read(pass))
        .write("result", display.as_mut().unwrap_or(&mut radiance))
        .constants(post::tone_mapper(view))
        .dispatch_over(view.threads());
    (radiance, display)
}
