//! The lights that come with a model, in glTF's units.

use glam::{DVec3, Vec3};

/// Where a model's light shines.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ModelLightKind {
    /// Everywhere, from its position.
    Point,
    /// Into a cone around its direction.
    Spot {
        /// The angle from the axis at which the light starts to fade, in degrees.
        inner_cone: f32,
        /// The angle from the axis at which it ends: above 0, and at most 90.
        outer_cone: f32,
    },
    /// Along its direction, from infinitely far away.
    Directional,
}

/// A light in the model's space.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ModelLight {
    /// Where it shines.
    pub kind: ModelLightKind,
    /// Where it stands.
    pub position: DVec3,
    /// The way the light travels, of unit length.
    pub direction: Vec3,
    /// Linear RGB, which multiplies the intensity.
    pub color: Vec3,
    /// In candela, or in lux for a directional light.
    pub intensity: f32,
    /// The distance at which it has faded to nothing, if there is one.
    pub range: Option<f32>,
}

impl ModelLight {
    /// Whether every number is finite and in its range.
    pub fn is_sound(&self) -> bool {
        let has_cone = match self.kind {
            ModelLightKind::Spot { inner_cone, outer_cone } => {
                outer_cone > 0.0 && outer_cone <= 90.0 && (0.0..=outer_cone).contains(&inner_cone)
            }
            _ => true,
        };
        let power = self.color.extend(self.intensity);
        has_cone
            && self.position.is_finite()
            && self.direction.is_normalized()
            && power.is_finite()
            && power.min_element() >= 0.0
            && self.range.is_none_or(|range| range.is_finite() && range > 0.0)
    }
}
