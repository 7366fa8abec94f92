//! What the formats that have cameras do with them.

use glam::{DAffine3, DMat3, DQuat};
use sastrugi_geometry::ModelCamera;

use crate::Read;

/// An orthographic camera may have its near plane at 0, and ours may not.
const MIN_NEAR: f32 = 1e-4;

/// A camera that looks along a node's -Z. The node's scale does not count.
pub fn place(
    model_from_node: &DAffine3,
    is_orthographic: bool,
    height: f32,
    near: f32,
) -> Read<ModelCamera> {
    let back = model_from_node.z_axis.normalize();
    let right = model_from_node.y_axis.cross(back).normalize();
    let camera = ModelCamera {
        position: model_from_node.translation,
        rotation: DQuat::from_mat3(&DMat3::from_cols(right, back.cross(right), back)).as_quat(),
        is_orthographic,
        height,
        near: near.max(MIN_NEAR),
    };
    camera.is_sound().then_some(camera).ok_or_else(|| "one of its numbers is out of range".into())
}
