//! `[camera]`, and the camera of each of `[[views]]`.

use glam::{DVec3, Vec3};
use sastrugi_scene::names;

use super::SceneFile;
use super::node::Node;
use super::tracks::{self, Keys};
use crate::animation::{CameraTracks, Follower, Track};
use crate::framing::Lens;
use crate::{Camera, FrameOptions, Result, ViewId};

/// `view` is `None` for the scene's own camera.
pub(super) fn read(node: Node, view: Option<ViewId>, file: &mut SceneFile) -> Result<()> {
    let table = node.table(&[
        "position",
        "target",
        "up",
        "fov_y",
        "ortho_height",
        "clip_from_view",
        "near",
        "keys",
        "interpolation",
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
    let mut camera = tracks.at(0.0).map_err(|error| table.place(error))?;
    if let Some(node) = table.get("clip_from_view") {
        let others = ["fov_y", "ortho_height", "keys"].map(|key| table.get(key));
        if others.iter().any(Option::is_some) || table.get("position").is_none() {
            return Err(node.invalid(
                "`clip_from_view` needs a `position`, and no `fov_y`, `ortho_height` or `keys`",
            ));
        }
        let clip_from_view = glam::Mat4::from_cols_array(&node.array(Node::float)?);
        let lens = Camera::from_matrices(glam::DMat4::IDENTITY, clip_from_view)
            .map_err(|error| node.place(error))?;
        (camera.projection, camera.near) =
            (lens.projection, table.get("near").map_or(lens.near, |_| camera.near));
    }
    if keys.find("position").or(keys.find("target")).is_some() {
        place(camera, tracks.target.at(0.0), view, file)?;
    } else if view.is_some() {
        return Err(node.invalid("a view's camera needs a `position`, a `target` or a `model`"));
    } else {
        file.scene.set_camera(camera)?;
        file.scene.lens = Lens {
            projection: keys.find("fov_y").or(keys.find("ortho_height")).map(|_| camera.projection),
            up: keys.find("up").map(|_| tracks.up.at(0.0).as_vec3()),
            near: table.get("near").map(|_| camera.near),
        };
    }
    file.scene.animation.cameras.extend((!keys.keys.is_empty()).then_some((view, tracks)));
    Ok(())
}

fn place(camera: Camera, target: DVec3, view: Option<ViewId>, file: &mut SceneFile) -> Result<()> {
    if view == file.scene.tables.main_view() {
        file.camera_target = Some(target);
    }
    file.scene.tables.set_camera(view, camera)
}

/// Aims a camera that the file has not placed. One whose lens has keys then stays where it is.
pub(super) fn frame(file: &mut SceneFile) -> Result<()> {
    let tracks = file.scene.animation.cameras.remove(&None);
    file.scene.frame_all(FrameOptions::default().size)?;
    if let Some((tracks, [min, max])) = tracks.zip(file.scene.bounds()) {
        let fixed = Track::constant;
        let (position, target) = (fixed(file.scene.camera().position), fixed(min.midpoint(max)));
        file.camera_target = Some(min.midpoint(max));
        file.scene.animation.cameras.insert(None, CameraTracks { position, target, ..tracks });
    }
    Ok(())
}

/// Takes a model's camera, if that is asked for. It follows the clip of the model's first instance.
pub(super) fn take_from_model(
    node: Node,
    view: Option<ViewId>,
    file: &mut SceneFile,
) -> Result<()> {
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
    let target = camera.position - (camera.rotation * Vec3::Z).as_dvec3() * distance;
    let (last, mut copies) = (model.cameras[number as usize], file.instances.iter().flatten());
    let first = copies.find(|&&it| file.scene.instance(it).is_some_and(|it| it.model == *id));
    let follower =
        first.map(|&first| Follower::Camera { of: (first, number as usize), last, view });
    file.scene.animation.followers.extend(follower);
    place(camera, target, view, file).map_err(|error| reference.place(error))
}
