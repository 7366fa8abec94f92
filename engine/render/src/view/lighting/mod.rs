//! Deferred lighting.
//!
//! In: the scene's lamps, sun and sky, from which [`cull`] makes the [`Lights`] that any pass can read;
//! and a view's G-buffer and shadows. Out: radiance, times the exposure.

mod clusters;
pub mod layout;
mod occlusion;

use sastrugi_graph::{Buffer, Image, Pass};
use sastrugi_scene::{LightId, LightKind};

use self::clusters::{Lamps, Shadowing};
use self::layout::LightingFrame;
use super::gbuffer::GBuffer;
use crate::core::context::{Context, With};
use crate::core::frame_view::FrameView;
use crate::core::programs::Shader;
use crate::raster::Visibility;
use crate::shadows::Shadows;
use crate::world::{WorldFrame, sky};

const LIGHT: Shader = Shader::new(&["view/lighting/light.comp"]);
const LIGHT_WITH_OCCLUSION: Shader = LIGHT.with("WITH_OCCLUSION");
const LIGHT_WITH_DIRECTIONAL: Shader = LIGHT.with("WITH_DIRECTIONAL");
const LIGHT_WITH_BOTH: Shader = LIGHT.with("WITH_DIRECTIONAL_AND_OCCLUSION");
#[cfg(test)]
pub const SHADERS: &[Shader] = &[
    LIGHT,
    LIGHT_WITH_OCCLUSION,
    LIGHT_WITH_DIRECTIONAL,
    LIGHT_WITH_BOTH,
    clusters::CLUSTER,
    occlusion::HORIZONS,
    occlusion::SMOOTH,
];

/// A smaller disc would be too bright for half floats, and could fall between pixels.
const MIN_DRAWN_SUN_DEGREES: f32 = 0.53;

/// The lamps that reach into one view, and the sky.
pub struct Lights<'a> {
    world: &'a WorldFrame<'a>,
    frame: Buffer,
    lamps: Buffer,
    masks: Buffer,
}

/// Uploads the lamps that may reach into a view, and lists them by cluster. `fog_slot` gives a lamp's
/// place in the fog's shadow grids. It reads nothing that raster writes.
pub fn cull<'a>(
    cx: &mut Context,
    world: &'a WorldFrame,
    view: &FrameView,
    shadows: &Shadows,
    fog_slot: impl Fn(LightId) -> Option<u32>,
) -> Lights<'a> {
    let (scene, shadowing) =
        (world.scene, |lamp| Shadowing { map: shadows.map_of(lamp), fog_slot: fog_slot(lamp) });
    let lamps = Lamps::in_view(scene, view, &shadowing, world.profiles.0);
    let size2 = |degrees: f32| (degrees / 2.0).to_radians().sin().powi(2);
    let frame = LightingFrame {
        sky_turn: sky::turn(scene),
        backdrop_level: world.sky.backdrop_level(&view.pose),
        last_reflection_level: world.sky.last_reflection_level(),
        sun_size2: size2(scene.sun.angle),
        drawn_sun_size2: match scene.sky.environment {
            Some(_) => 0.0,
            None => size2(scene.sun.angle.max(MIN_DRAWN_SUN_DEGREES)),
        },
        ..lamps.grid
    };
    let frame = cx.graph.upload("lighting/frame", &[frame]);
    let (lamps, masks) = lamps.cluster(cx, &frame, &view.pose);
    Lights { world, frame, lamps, masks }
}

impl Lights<'_> {
    /// Declares what `view/lighting/lights.glsl` and `view/lighting/sky.glsl` read, apart from `globals`.
    pub fn read<'g>(&self, pass: Pass<'g>) -> Pass<'g> {
        (self.world.sky.read(pass))
            .read("lighting", &self.frame)
            .read("lights", &self.lamps)
            .read("light_masks", &self.masks)
            .read("light_profiles", &self.world.profiles.1)
    }
}

pub fn apply(
    cx: &mut Context,
    visibility: &Visibility,
    gbuffer: &GBuffer,
    lights: &Lights,
    shadows: &Shadows,
) -> Image {
    let (scene, view) = (lights.world.scene, visibility.view);
    // Ambient occlusion only darkens the sky's light.
    let occlusion = (view.settings.ambient_occlusion.enabled && scene.sky.intensity > 0.0)
        .then(|| occlusion::find(cx, visibility, gbuffer));
    // Only a scene with directional lights beside the sun pays for telling their shadows from a lamp's.
    let has_directional =
        scene.lights().any(|(_, light)| matches!(light.kind, LightKind::Directional { .. }));
    let shader = match (has_directional, occlusion.is_some()) {
        (false, false) => LIGHT,
        (false, true) => LIGHT_WITH_OCCLUSION,
        (true, false) => LIGHT_WITH_DIRECTIONAL,
        (true, true) => LIGHT_WITH_BOTH,
    };
    let mut radiance = cx.color_image("lighting/radiance", view.size);
    cx.compute("lighting/light", shader)
        .with(|pass| shadows.read(lights.read(gbuffer.read(visibility.read_with_globals(pass)))))
        .with(|pass| match &occlusion {
            Some(occlusion) => pass.read("occlusion", occlusion),
            None => pass,
        })
        .write("radiance", &mut radiance)
        .dispatch_over(view.threads());
    radiance
}
