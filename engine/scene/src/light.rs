//! The sun and the sky.

use glam::Vec3;

use crate::Result;
use crate::error::{require, require_amount, require_color};

/// The directional light.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Sun {
    /// The way the light travels. Normalized when it enters a scene.
    pub direction: Vec3,
    /// In lux: white Lambertian paint that faces the sun has a radiance of `intensity / π`.
    pub intensity: f32,
    /// Linear RGB, which multiplies the intensity.
    pub color: Vec3,
    /// The apparent diameter in degrees.
    pub angle: f32,
}

impl Default for Sun {
    fn default() -> Self {
        let direction = Vec3::new(-1.0, -2.0, -1.0).normalize();
        Self { direction, intensity: 3.0, color: Vec3::ONE, angle: 0.53 }
    }
}

impl Sun {
    #[doc(hidden)]
    pub fn checked(self) -> Result<Self> {
        let direction = self.direction.as_dvec3().normalize_or_zero().as_vec3();
        require(direction != Vec3::ZERO, "direction", "finite and not zero", self.direction)?;
        require_amount("intensity", self.intensity)?;
        require_color("color", self.color)?;
        require((0.0..=90.0).contains(&self.angle), "angle", "0 to 90 degrees", self.angle)?;
        Ok(Self { direction, ..self })
    }
}

/// The background, and the light that it gives.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Sky {
    /// Scales both; 0 removes them.
    pub intensity: f32,
}

impl Default for Sky {
    fn default() -> Self {
        Self { intensity: 1.0 }
    }
}

impl Sky {
    #[doc(hidden)]
    pub fn checked(self) -> Result<Self> {
        require_amount("intensity", self.intensity).map(|()| self)
    }
}
