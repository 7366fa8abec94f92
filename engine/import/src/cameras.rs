//! What the formats that have cameras do with them.

use glam::{DAffine3, DVec3, Quat};
use sastrugi_geometry::ModelCamera;

use crate::Read;

/// A camera that looks along a node's -Z. The node's scale does not count.
pub fn place(
    model_from_node: &DAffine3,
    is_orthographic: bool,
    height: f32,
    near: f32,
) -> Read<ModelCamera> {
    let (position, rotation, near) = (DVec3::ZERO, Quat::IDENTITY, near.max(ModelCamera::MIN_NEAR));
    let camera =
        ModelCamera { position, rotation, is_orthographic, height, near }.on_node(model_from_node);
    camera.is_sound().then_some(camera).ok_or_else(|| "one of its numbers is out of range".into())
}
