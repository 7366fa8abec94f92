//! The cameras that come with a model.

use glam::{DVec3, Quat};

/// A camera in the model's space. It looks along its own -Z.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ModelCamera {
    /// Where it stands.
    pub position: DVec3,
    /// Of unit length.
    pub rotation: Quat,
    /// Whether its rays are parallel.
    pub is_orthographic: bool,
    /// Its vertical field of view in degrees, or else the picture's full height.
    pub height: f32,
    /// The distance of its near plane.
    pub near: f32,
}

impl ModelCamera {
    /// Whether every number is finite and in its range.
    pub fn is_sound(&self) -> bool {
        let most = if self.is_orthographic { f32::INFINITY } else { 180.0 };
        self.position.is_finite()
            && self.rotation.is_normalized()
            && (self.height > 0.0 && self.height < most)
            && (self.near > 0.0 && self.near.is_finite())
    }
}
