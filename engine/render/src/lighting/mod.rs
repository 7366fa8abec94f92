//! Lights the camera's pixels.
//!
//! In: the scene's lamps, sun and sky, from which [`Lighting::prepare`] makes the [`Lights`] that any
//! pass can read; and the surfaces that shading found. Out: radiance, times the exposure.

mod lamps;
pub mod layout;
mod occlusion;
mod profiles;
mod sky;

use glam::UVec2;
use sastrugi_graph::{Buffer, Image, Pass};
use sastrugi_scene::{LightId, LightKind, Scene, Settings};

use self::lamps::Lamps;
pub use self::lamps::Shadowing;
use self::layout::LightingFrame;
use self::profiles::Profiles;
use self::sky::{SkyCache, SkyLight};
use crate::Result;
use crate::context::{Context, With};
use crate::materials::{Surfaces, radiance_image};
use crate::programs::Shader;
use crate::scene::SceneBuffers;
use crate::shadows::Shadows;
use crate::visibility::CameraVisibility;
use crate::visibility::layout::Pose;

const LIGHT: Shader = Shader::new(&["lighting/light.comp"]);
const LIGHT_WITH_OCCLUSION: Shader = LIGHT.with("WITH_OCCLUSION");
const LIGHT_WITH_DIRECTIONAL: Shader = LIGHT.with("WITH_DIRECTIONAL");
const LIGHT_WITH_BOTH: Shader = LIGHT.with("WITH_DIRECTIONAL_AND_OCCLUSION");
#[cfg(test)]
pub const SHADERS: &[Shader] = &[
    LIGHT,
    LIGHT_WITH_OCCLUSION,
    LIGHT_WITH_DIRECTIONAL,
    LIGHT_WITH_BOTH,
    lamps::CLUSTER,
    occlusion::HORIZONS,
    occlusion::SMOOTH,
    sky::ATMOSPHERE,
    sky::HARMONICS,
    sky::REFLECTIONS,
];

/// A smaller disc would be too bright for half floats, and could fall between pixels.
const MIN_DRAWN_SUN_DEGREES: f32 = 0.53;

/// What lighting keeps from one frame to the next.
#[derive(Default)]
pub struct Lighting {
    sky: SkyCache,
    profiles: Profiles,
}

/// A frame's lamps and sky.
pub struct Lights {
    frame: Buffer,
    lamps: Buffer,
    masks: Buffer,
    profiles: Buffer,
    sky: SkyLight,
}

impl Lighting {
    /// Uploads the lamps that may reach into the camera's view, lists them by cluster, and brings the
    /// sky's light up to date. It reads nothing that raster writes.
    pub fn prepare(
        &mut self,
        context: &mut Context,
        scene: &Scene,
        size: UVec2,
        shadowing: &dyn Fn(LightId) -> Shadowing,
    ) -> Result<Lights> {
        let pose = Pose::of_camera(&scene.camera, size);
        let lamps = Lamps::in_view(scene, &pose, size, shadowing, &mut self.profiles);
        let sky = self.sky.update(context, scene)?;
        let size2 = |degrees: f32| (degrees / 2.0).to_radians().sin().powi(2);
        let frame = LightingFrame {
            sky_turn: sky::turn(scene),
            backdrop_level: sky.backdrop_level(&pose),
            last_reflection_level: sky.last_reflection_level(),
            sun_size2: size2(scene.sun.angle),
            drawn_sun_size2: match scene.sky.environment {
                Some(_) => 0.0,
                None => size2(scene.sun.angle.max(MIN_DRAWN_SUN_DEGREES)),
            },
            ..lamps.grid
        };
        let frame = context.graph.upload("lighting/frame", &[frame]);
        let (lamps, masks) = lamps.cluster(context, &frame, &pose)?;
        Ok(Lights { frame, lamps, masks, profiles: self.profiles.flush(context)?, sky })
    }
}

impl Lights {
    /// Declares what `lighting/lights.glsl` and `lighting/sky.glsl` read, apart from `globals`.
    pub fn read<'g>(&self, pass: Pass<'g>) -> Pass<'g> {
        self.sky
            .read(pass)
            .read("lighting", &self.frame)
            .read("lights", &self.lamps)
            .read("light_masks", &self.masks)
            .read("light_profiles", &self.profiles)
    }
}

/// Ambient occlusion only darkens the sky's light.
fn wants_occlusion(scene: &Scene, settings: &Settings) -> bool {
    settings.ambient_occlusion.enabled && scene.sky.intensity > 0.0
}

/// Only a scene with directional lights beside the sun pays for telling their shadows from a lamp's.
fn light_shader(scene: &Scene, settings: &Settings) -> Shader {
    let mut kinds = scene.lights().map(|(_, light)| light.kind);
    let has_directional = kinds.any(|kind| matches!(kind, LightKind::Directional { .. }));
    match (has_directional, wants_occlusion(scene, settings)) {
        (false, false) => LIGHT,
        (false, true) => LIGHT_WITH_OCCLUSION,
        (true, false) => LIGHT_WITH_DIRECTIONAL,
        (true, true) => LIGHT_WITH_BOTH,
    }
}

/// The shaders that a lit frame is sure to run, or nearly.
pub fn shaders(scene: &Scene, settings: &Settings) -> Vec<Shader> {
    let mut shaders = vec![light_shader(scene, settings)];
    if wants_occlusion(scene, settings) {
        shaders.extend([occlusion::HORIZONS, occlusion::SMOOTH]);
    }
    shaders.extend([sky::ATMOSPHERE, sky::HARMONICS, sky::REFLECTIONS]);
    shaders
}

/// What the camera's surfaces are, for [`light`].
pub struct Subject<'a> {
    pub buffers: &'a SceneBuffers,
    pub seen: &'a CameraVisibility,
    pub surfaces: &'a Surfaces,
    pub shadows: &'a Shadows,
}

impl Subject<'_> {
    fn read<'g>(&self, pass: Pass<'g>) -> Pass<'g> {
        self.seen
            .read(pass)
            .read("globals", &self.buffers.globals)
            .with(|pass| self.surfaces.gbuffer.read(pass))
    }
}

pub fn light(
    context: &mut Context,
    scene: &Scene,
    settings: &Settings,
    subject: &Subject,
    lights: &Lights,
) -> Result<Image> {
    let occlusion = wants_occlusion(scene, settings)
        .then(|| occlusion::find(context, subject, settings.ambient_occlusion.radius))
        .transpose()?;
    let mut radiance = radiance_image(context, "lighting/radiance", subject.seen.size);
    context
        .compute("lighting/light", light_shader(scene, settings))?
        .with(|pass| subject.shadows.read(lights.read(subject.read(pass))))
        .with(|pass| match &occlusion {
            Some(occlusion) => pass.read("occlusion", occlusion),
            None => pass,
        })
        .write("radiance", &mut radiance)
        .dispatch_over(subject.seen.threads());
    Ok(radiance)
}
