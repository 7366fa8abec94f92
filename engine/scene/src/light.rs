//! The sun, the sky and lamps.

use glam::{DVec3, Quat, Vec3};

use sastrugi_geometry::{CookedModel, ModelLight, ModelLightKind};

use crate::error::{require, require_amount, require_color};
use crate::instance::{check_pose, unit};
use crate::{IesProfile, Result, Texture};

/// The directional light that the sky follows. Others are [`LightKind::Directional`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Sun {
    /// The way the light travels. Normalized when it enters a scene.
    pub direction: Vec3,
    /// In lux: white Lambertian paint that faces the sun has a radiance of `intensity / π`.
    pub intensity: f32,
    /// Linear RGB, which multiplies the intensity.
    pub color: Vec3,
    /// The apparent diameter in degrees; 0 gives hard shadows.
    pub angle: f32,
    /// As [`Light::mask`].
    pub mask: u8,
}

impl Default for Sun {
    fn default() -> Self {
        let direction = Vec3::new(-1.0, -2.0, -1.0).normalize();
        Self { direction, intensity: 3.0, color: Vec3::ONE, angle: 0.53, mask: u8::MAX }
    }
}

impl Sun {
    /// How bright it is, for comparing it with another.
    #[doc(hidden)]
    pub fn power(&self) -> f32 {
        self.intensity * self.color.element_sum()
    }

    /// A model's directional lights.
    #[doc(hidden)]
    pub fn of_model(model: &CookedModel) -> impl Iterator<Item = Self> {
        let directional = model.lights.iter().filter(|own| own.kind == ModelLightKind::Directional);
        directional.map(|&ModelLight { direction, intensity, color, .. }| Self {
            direction,
            intensity,
            color,
            ..Self::default()
        })
    }

    #[doc(hidden)]
    pub fn checked(self) -> Result<Self> {
        let direction = unit_direction(self.direction)?;
        require_amount("intensity", self.intensity)?;
        require_color("color", self.color)?;
        require((0.0..=90.0).contains(&self.angle), "angle", "0 to 90 degrees", self.angle)?;
        Ok(Self { direction, ..self })
    }
}

/// Leaves a unit vector's bits alone, so that writing back what was read is no change.
fn unit_direction(direction: Vec3) -> Result<Vec3> {
    let unit = direction.as_dvec3().normalize_or_zero().as_vec3();
    require(unit != Vec3::ZERO, "direction", "finite and not zero", direction)?;
    Ok(if unit.abs_diff_eq(direction, 1e-6) { direction } else { unit })
}

/// The background, and the light that it gives.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Sky {
    /// Scales both; 0 removes them.
    pub intensity: f32,
    /// An equirectangular image in nits, in place of the sky that follows the sun.
    pub environment: Option<Texture>,
    /// Turns that image about the Y axis, in degrees.
    pub rotation: f32,
    /// The sky that follows the sun is lit as if that stood at least this many degrees above the
    /// horizon; -90 by default.
    pub lowest_sun: f32,
}

impl Default for Sky {
    fn default() -> Self {
        Self { intensity: 1.0, environment: None, rotation: 0.0, lowest_sun: -90.0 }
    }
}

impl Sky {
    #[doc(hidden)]
    pub fn checked(self) -> Result<Self> {
        require_amount("intensity", self.intensity)?;
        require(self.rotation.is_finite(), "rotation", "finite", self.rotation)?;
        let lowest = self.lowest_sun;
        require((-90.0..=90.0).contains(&lowest), "lowest_sun", "-90 to 90 degrees", lowest)?;
        let flat = self.environment.as_ref().is_none_or(|image| image.size()[2] == 1);
        require(flat, "environment", "2D", "3D")?;
        Ok(self)
    }
}

/// Where a light shines.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum LightKind {
    /// Everywhere.
    Point,
    /// Into a cone.
    Spot {
        /// The cone's axis. Normalized when it enters a scene.
        direction: Vec3,
        /// The angle from the axis at which the light starts to fade, in degrees.
        inner_cone: f32,
        /// The angle from the axis at which it ends, up to 90 degrees.
        outer_cone: f32,
    },
    /// One way everywhere, as the sun does. Its intensity is in lux, and it has no position, range,
    /// radius or profile.
    Directional {
        /// The way the light travels. Normalized when it enters a scene.
        direction: Vec3,
    },
}

/// A point, spot or directional light, in glTF's units.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Light {
    /// In metres.
    pub position: DVec3,
    /// Where it shines.
    pub kind: LightKind,
    /// In candela: a surface that faces it from `d` metres gets `intensity / d²` lux.
    pub intensity: f32,
    /// Linear RGB, which multiplies the intensity.
    pub color: Vec3,
    /// The distance at which it has faded to nothing, in metres; infinite by default.
    pub range: f32,
    /// The size of the source in metres, 0.05 by default; 0 gives hard shadows.
    pub radius: f32,
    /// Whether it casts shadows.
    pub casts_shadow: bool,
    /// It lights, and is blocked by, the instances whose [`mask`](crate::Instance::mask) shares a bit
    /// with this; all by default.
    pub mask: u8,
    /// Whether fog shadows itself from this light; `false` by default.
    pub fog_self_shadow: bool,
    /// Shapes its light. `intensity` is then that of the brightest direction.
    pub ies: Option<IesProfile>,
    /// Turns the profile, whose nadir points down and whose plane at 0 degrees lies along +X. A spot
    /// light then tilts the nadir onto its direction. Normalized when it enters a scene.
    pub ies_rotation: Quat,
}

impl Light {
    /// A white point light.
    pub fn point(position: DVec3, intensity: f32) -> Self {
        Self {
            position,
            kind: LightKind::Point,
            intensity,
            color: Vec3::ONE,
            range: f32::INFINITY,
            radius: 0.05,
            casts_shadow: true,
            mask: u8::MAX,
            fog_self_shadow: false,
            ies: None,
            ies_rotation: Quat::IDENTITY,
        }
    }

    /// A white spot light that ends `cone` degrees from its axis, and fades over the last quarter.
    pub fn spot(position: DVec3, direction: Vec3, cone: f32, intensity: f32) -> Self {
        let kind = LightKind::Spot { direction, inner_cone: 0.75 * cone, outer_cone: cone };
        Self { kind, ..Self::point(position, intensity) }
    }

    /// A white directional light, beside the sun.
    pub fn directional(direction: Vec3, lux: f32) -> Self {
        Self { kind: LightKind::Directional { direction }, ..Self::point(DVec3::ZERO, lux) }
    }

    /// A model's point and spot lights, in its own space.
    #[doc(hidden)]
    pub fn of_model(model: &CookedModel) -> Vec<Self> {
        model.lights.iter().filter_map(Self::of_lamp).collect()
    }

    /// `None` for a directional light.
    pub(crate) fn of_lamp(own: &ModelLight) -> Option<Self> {
        let kind = match own.kind {
            ModelLightKind::Point => LightKind::Point,
            ModelLightKind::Spot { inner_cone, outer_cone } => {
                LightKind::Spot { direction: own.direction, inner_cone, outer_cone }
            }
            ModelLightKind::Directional => return None,
        };
        let range = own.range.unwrap_or(f32::INFINITY);
        Some(Self { kind, color: own.color, range, ..Self::point(own.position, own.intensity) })
    }

    pub(crate) fn checked(mut self) -> Result<Self> {
        check_pose(self.position, self.ies_rotation)?;
        self.ies_rotation = unit(self.ies_rotation);
        require_amount("intensity", self.intensity)?;
        require_color("color", self.color)?;
        require(self.range > 0.0, "range", "above 0", self.range)?;
        require_amount("radius", self.radius)?;
        if let LightKind::Directional { direction } = &mut self.kind {
            *direction = unit_direction(*direction)?;
            require(self.ies.is_none(), "ies", "left out of a directional light", "a profile")?;
            (self.range, self.fog_self_shadow) = (f32::INFINITY, false);
        }
        if let LightKind::Spot { direction, inner_cone: inner, outer_cone: outer } = &mut self.kind
        {
            *direction = unit_direction(*direction)?;
            let rule = "above 0 and at most 90 degrees from the axis";
            require(*outer > 0.0 && *outer <= 90.0, "cone", rule, *outer)?;
            let rule = "an inner angle from 0 up to the outer one";
            require((0.0..=*outer).contains(inner), "cone", rule, *inner)?;
        }
        Ok(self)
    }
}
