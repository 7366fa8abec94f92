//! The sun, the sky and lamps.

use std::ffi::c_char;

use sastrugi::glam::{DVec3, Quat, Vec3};
use sastrugi::{Light, LightId, LightKind, Loader, Sky, Sun};

use crate::handles::{Handle, scene_id, stale};
use crate::instance::SastrugiInstanceId;
use crate::pointers::*;
use crate::scene::{SastrugiScene, about, ids};
use crate::status::{SastrugiBool, SastrugiStatus, call};
use crate::texture::SastrugiTexture;

#[repr(C)]
#[derive(Clone, Copy)]
pub struct SastrugiSunDesc {
    pub struct_size: usize,
    /// The way the light travels.
    pub direction: [f32; 3],
    /// In lux.
    pub intensity: f32,
    pub color: [f32; 3],
    /// The apparent diameter; 0 gives hard shadows.
    pub angle: f32,
    /// As a light's.
    pub mask: u8,
}

impl Default for SastrugiSunDesc {
    fn default() -> Self {
        Sun::default().into()
    }
}

impl From<Sun> for SastrugiSunDesc {
    fn from(Sun { direction, intensity, color, angle, mask, .. }: Sun) -> Self {
        Self {
            struct_size: 0,
            direction: direction.into(),
            intensity,
            color: color.into(),
            angle,
            mask,
        }
    }
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct SastrugiSkyDesc {
    pub struct_size: usize,
    /// Scales the background and its light; 0 removes them.
    pub intensity: f32,
    /// Turns the environment about the Y axis.
    pub rotation: f32,
    /// The sky that follows the sun is lit as if that stood at least this many degrees high.
    pub lowest_sun: f32,
}

impl Default for SastrugiSkyDesc {
    fn default() -> Self {
        Sky::default().into()
    }
}

impl From<Sky> for SastrugiSkyDesc {
    fn from(Sky { intensity, rotation, lowest_sun, .. }: Sky) -> Self {
        Self { struct_size: 0, intensity, rotation, lowest_sun }
    }
}

#[repr(C)]
#[derive(Clone, Copy, Default, PartialEq)]
pub struct SastrugiLightId {
    pub id: u64,
}
scene_id!(SastrugiLightId, LightId);

/// A point, spot or directional light, in glTF's units.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct SastrugiLightDesc {
    pub struct_size: usize,
    pub position: [f64; 3],
    /// In candela; 1 by default.
    pub intensity: f32,
    pub color: [f32; 3],
    /// Where it has faded to nothing; infinite by default.
    pub range: f32,
    /// The size of the source; 0 gives hard shadows.
    pub radius: f32,
    /// Whether it shines only into a cone around `direction`.
    pub is_spot: SastrugiBool,
    pub direction: [f32; 3],
    /// The angles from the axis at which a spot light starts to fade, and ends.
    pub inner_cone: f32,
    pub outer_cone: f32,
    pub casts_shadow: SastrugiBool,
    /// Whether fog shadows itself from this light.
    pub fog_self_shadow: SastrugiBool,
    /// Turns its IES profile.
    pub ies_rotation: [f32; 4],
    /// Whether it shines along `direction` everywhere, with an `intensity` in lux.
    pub is_directional: SastrugiBool,
    /// It lights, and is blocked by, the instances whose mask shares a bit with this; all by default.
    pub mask: u8,
}
growable!(SastrugiSunDesc since mask, SastrugiSkyDesc since lowest_sun, SastrugiLightDesc since is_directional);

impl Default for SastrugiLightDesc {
    fn default() -> Self {
        (&Light::point(DVec3::ZERO, 1.0)).into()
    }
}

impl From<&Light> for SastrugiLightDesc {
    fn from(light: &Light) -> Self {
        let (is_spot, direction, inner_cone, outer_cone) = match light.kind {
            LightKind::Spot { direction, inner_cone, outer_cone } => {
                (1, direction, inner_cone, outer_cone)
            }
            LightKind::Directional { direction } => (0, direction, 0.0, 45.0),
            _ => (0, Vec3::NEG_Y, 0.0, 45.0),
        };
        Self {
            struct_size: 0,
            position: light.position.into(),
            intensity: light.intensity,
            color: light.color.into(),
            range: light.range,
            radius: light.radius,
            is_spot,
            direction: direction.into(),
            inner_cone,
            outer_cone,
            casts_shadow: light.casts_shadow.into(),
            fog_self_shadow: light.fog_self_shadow.into(),
            ies_rotation: light.ies_rotation.into(),
            is_directional: matches!(light.kind, LightKind::Directional { .. }).into(),
            mask: light.mask,
        }
    }
}

impl SastrugiLightDesc {
    fn lay_over(self, light: &mut Light) {
        let Self { direction, inner_cone, outer_cone, .. } = self;
        let spot = LightKind::Spot { direction: direction.into(), inner_cone, outer_cone };
        light.kind = match (self.is_directional, self.is_spot) {
            (0, 0) => LightKind::Point,
            (0, _) => spot,
            _ => LightKind::Directional { direction: direction.into() },
        };
        light.position = self.position.into();
        light.intensity = self.intensity;
        light.color = self.color.into();
        light.range = self.range;
        light.radius = self.radius;
        light.mask = self.mask;
        light.casts_shadow = self.casts_shadow != 0;
        light.fog_self_shadow = self.fog_self_shadow != 0;
        light.ies_rotation = Quat::from_array(self.ies_rotation);
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_sun_desc_init(
    desc: *mut SastrugiSunDesc,
    size: usize,
) -> SastrugiStatus {
    init(desc, size)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_get_sun(
    scene: SastrugiScene,
    out: *mut SastrugiSunDesc,
) -> SastrugiStatus {
    fill(out, || scene.edit(|scene| Ok(scene.sun().into())))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_set_sun(
    scene: SastrugiScene,
    desc: *const SastrugiSunDesc,
) -> SastrugiStatus {
    call(|| {
        let (desc, mut sun) = (read(desc)?, Sun::default());
        (sun.direction, sun.color) = (desc.direction.into(), desc.color.into());
        (sun.intensity, sun.angle, sun.mask) = (desc.intensity, desc.angle, desc.mask);
        scene.edit(|scene| scene.set_sun(sun))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_sky_desc_init(
    desc: *mut SastrugiSkyDesc,
    size: usize,
) -> SastrugiStatus {
    init(desc, size)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_get_sky(
    scene: SastrugiScene,
    out: *mut SastrugiSkyDesc,
) -> SastrugiStatus {
    fill(out, || scene.edit(|scene| Ok(scene.sky().into())))
}

/// It keeps its environment.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_set_sky(
    scene: SastrugiScene,
    desc: *const SastrugiSkyDesc,
) -> SastrugiStatus {
    call(|| {
        scene.edit(|scene| {
            let (desc, mut sky) = (read(desc)?, scene.sky());
            (sky.intensity, sky.rotation) = (desc.intensity, desc.rotation);
            sky.lowest_sun = desc.lowest_sun;
            scene.set_sky(sky)
        })
    })
}

/// An equirectangular image in nits, or with none the sky that follows the sun. Under an image, only a
/// sun that has been set shines.
#[unsafe(no_mangle)]
pub extern "C" fn sastrugi_scene_set_environment(
    scene: SastrugiScene,
    image: SastrugiTexture,
) -> SastrugiStatus {
    call(|| {
        let image = image.cloned_if_any()?;
        scene.edit(|scene| {
            let mut sky = scene.sky();
            sky.environment = image;
            scene.set_sky(sky)
        })
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_light_desc_init(
    desc: *mut SastrugiLightDesc,
    size: usize,
) -> SastrugiStatus {
    init(desc, size)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_add_light(
    scene: SastrugiScene,
    desc: *const SastrugiLightDesc,
    out: *mut SastrugiLightId,
) -> SastrugiStatus {
    give(out, || {
        let mut light = Light::point(DVec3::ZERO, 0.0);
        read(desc)?.lay_over(&mut light);
        Ok(scene.edit(|scene| scene.add_light(light))?.into())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_get_light(
    scene: SastrugiScene,
    light: SastrugiLightId,
    out: *mut SastrugiLightDesc,
) -> SastrugiStatus {
    fill(out, || {
        scene.edit(|scene| Ok(scene.light(light.into()).ok_or_else(|| stale("light"))?.into()))
    })
}

/// It keeps its profile.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_set_light(
    scene: SastrugiScene,
    light: SastrugiLightId,
    desc: *const SastrugiLightDesc,
) -> SastrugiStatus {
    call(|| {
        let desc = read(desc)?;
        scene.edit(|scene| scene.edit_light(light.into(), |light| desc.lay_over(light)))
    })
}

/// Shapes `count` lights by an .ies file, or with a null `path` by none. `peak_candela`, unless it is
/// null, gets the intensity that gives the lamp as it was measured.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_set_light_profile(
    scene: SastrugiScene,
    lights: *const SastrugiLightId,
    count: usize,
    path: *const c_char,
    peak_candela: *mut f32,
) -> SastrugiStatus {
    call(|| {
        let mut lights = slice(lights, count, "lights")?.iter().map(|&id| LightId::from(id));
        let path = optional_text(path, "path")?;
        let profile = path.map(|path| Loader::new().ies_profile(path)).transpose()?;
        let peak = profile.as_ref().map_or(0.0, sastrugi::IesProfile::peak_candela);
        put_if_wanted(peak_candela, "peak_candela", peak)?;
        scene.edit(|scene| {
            for (index, id) in lights.clone().enumerate() {
                let refusal = match scene.light(id).map(|light| light.kind) {
                    None => stale("light"),
                    Some(LightKind::Directional { .. }) if profile.is_some() => {
                        sastrugi::Error::invalid("a directional light has no profile")
                    }
                    Some(_) => continue,
                };
                return Err(refusal.at(format!("light {index}")));
            }
            lights.try_for_each(|id| scene.edit_light(id, |light| light.ies = profile.clone()))
        })
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn sastrugi_scene_remove_light(
    scene: SastrugiScene,
    light: SastrugiLightId,
) -> SastrugiStatus {
    call(|| scene.edit(|scene| scene.remove_light(light.into())))
}

/// The lights that came with an instance's model, or with none all lights.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_list_lights(
    scene: SastrugiScene,
    instance: SastrugiInstanceId,
    out: *mut *const SastrugiLightId,
    count: *mut usize,
) -> SastrugiStatus {
    give_all(out, count, || {
        let exists = move |scene: &sastrugi::Scene| {
            instance.id == 0 || scene.instance(instance.into()).is_some()
        };
        scene.list(about(format!("lights of {}", instance.id), exists), |scene| {
            match instance.into() {
                Some(id) if scene.instance(id).is_none() => Err(stale("instance")),
                Some(id) => Ok(ids(scene.instance_lights(id))),
                None => Ok(scene.lights().map(|(id, _)| id.into()).collect()),
            }
        })
    })
}
