//! `[camera]`.

use glam::DVec3;

use super::SceneFile;
use super::node::Node;
use super::tracks::{self, Keys};
use crate::animation::CameraTracks;
use crate::{Camera, Result};

pub(super) fn read(node: Node, file: &mut SceneFile) -> Result<()> {
    let table =
        node.table(&["position", "target", "up", "fov_y", "ortho_height", "near", "keys"])?;
    let keys = Keys::read(&table, &["time", "position", "target", "up", "fov_y", "ortho_height"])?;
    let orthographic = keys.find("ortho_height").is_some();
    if let Some(fov_y) = keys.find("fov_y").filter(|_| orthographic) {
        return Err(fov_y.invalid("a camera has `fov_y` or `ortho_height`, not both"));
    }
    let default = Camera::default();
    let tracks = CameraTracks {
        position: keys.track("position", default.position, tracks::position)?,
        target: keys.track("target", DVec3::Y, tracks::position)?,
        up: keys.track("up", DVec3::Y, Node::dvec3)?,
        zoom: keys.track(
            if orthographic { "ortho_height" } else { "fov_y" },
            50.0,
            Node::number,
        )?,
        orthographic,
        near: table.read("near", Node::float)?.unwrap_or(default.near),
    };
    for (time, key) in &keys.keys {
        tracks.at(*time).map_err(|error| key.place(error))?;
    }
    if keys.keys.is_empty() && tracks.position.at(0.0) == tracks.target.at(0.0) {
        return Err(node.invalid("the camera's `position` and `target` are the same point"));
    }
    file.scene.set_camera(tracks.at(0.0).map_err(|error| table.place(error))?)?;
    file.camera_target = Some(tracks.target.at(0.0));
    file.scene.animation.camera = (!keys.keys.is_empty()).then_some(tracks);
    Ok(())
}
