//! The cameras that come with a model.

use glam::{DAffine3, DMat3, DQuat, DVec3, Quat};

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
    /// A file's orthographic camera may have its near plane at 0, and ours may not.
    pub const MIN_NEAR: f32 = 1e-4;

    /// The same lens on a node, whose scale does not count.
    pub fn on_node(self, model_from_node: &DAffine3) -> Self {
        let back = model_from_node.z_axis.normalize();
        let right = model_from_node.y_axis.cross(back).normalize();
        let rotation = DQuat::from_mat3(&DMat3::from_cols(right, back.cross(right), back));
        Self { position: model_from_node.translation, rotation: rotation.as_quat(), ..self }
    }

    /// Whether every number is finite and in its range.
    pub fn is_sound(&self) -> bool {
        let most = if self.is_orthographic { f32::INFINITY } else { 180.0 };
        self.position.is_finite()
            && self.rotation.is_normalized()
            && (self.height > 0.0 && self.height < most)
            && (self.near > 0.0 && self.near.is_finite())
    }
}
