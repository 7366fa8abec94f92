//! `[camera]`.

use glam::{DVec3, Vec3};
use sastrugi_scene::names;

use super::SceneFile;
use super::node::Node;
use super::tracks::{self, Keys};
use crate::animation::CameraTracks;
use crate::{Camera, Result};

pub(super) fn read(node: Node, file: &mut SceneFile) -> Result<()> {
    let table = node.table(&[
        "position",
        "target",
        "up",
        "fov_y",
        "ortho_height",
        "near",
        "keys",
        "model",
        "number",
    ])?;
    if table.get("model").or(table.get("number")).is_some() {
        return node.table(&["model", "number"])?.require("model").map(drop);
    }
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

/// Takes a model's camera, if that is asked for. The models must have been added.
pub(super) fn take_from_model(node: Node, file: &mut SceneFile) -> Result<()> {
    let Some(table) = node.table(&["model", "number"]).ok().filter(|it| it.get("model").is_some())
    else {
        return Ok(());
    };
    let reference = table.require("model")?;
    let (name, known) = (reference.text()?, file.models.keys().map(String::as_str));
    let id = file
        .models
        .get(name)
        .ok_or_else(|| reference.place(names::unknown("model", name, known)))?;
    let model = &file.scene.tables.model(*id).expect("it has just been added").cooked;
    let number = table.read("number", |node| node.whole(0, i64::MAX))?.unwrap_or(0);
    let cameras = Camera::of_model(model);
    let Some(&camera) = cameras.get(number as usize) else {
        let count = cameras.len();
        return Err(
            reference.invalid(format!("there is no camera {number}: the model has {count}"))
        );
    };
    let distance = camera.position.distance(model.bounds.min.midpoint(model.bounds.max));
    file.camera_target = Some(camera.position - (camera.rotation * Vec3::Z).as_dvec3() * distance);
    file.scene.set_camera(camera).map_err(|error| reference.place(error))
}
