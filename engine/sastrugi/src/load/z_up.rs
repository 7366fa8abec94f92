//! Stands up a model whose Z axis points up.

use glam::{DAffine3, DMat3, DVec3, Quat};
use sastrugi_geometry::wind::Skeleton;
use sastrugi_geometry::{Bounds, Model};

/// A quarter turn about X, which takes Z to Y and Y to -Z.
const Y_UP_FROM_Z_UP: DMat3 = DMat3::from_cols(DVec3::X, DVec3::NEG_Z, DVec3::Y);

pub(crate) fn stand_up(model: &mut Model) {
    for placement in &mut model.placements {
        placement.model_from_mesh = DAffine3::from_mat3(Y_UP_FROM_Z_UP) * placement.model_from_mesh;
    }
    for node in &mut model.nodes {
        node.model_from_node = DAffine3::from_mat3(Y_UP_FROM_Z_UP) * node.model_from_node;
    }
    for light in &mut model.lights {
        light.position = Y_UP_FROM_Z_UP * light.position;
        light.direction = Y_UP_FROM_Z_UP.as_mat3() * light.direction;
    }
    for camera in &mut model.cameras {
        camera.position = Y_UP_FROM_Z_UP * camera.position;
        camera.rotation = Quat::from_mat3(&Y_UP_FROM_Z_UP.as_mat3()) * camera.rotation;
    }
    if let Some(rig) = model.rig.as_mut().map(std::sync::Arc::make_mut) {
        rig.model_from_rig = DAffine3::from_mat3(Y_UP_FROM_Z_UP) * rig.model_from_rig;
    }
    let [a, b] = [model.bounds.min, model.bounds.max].map(|corner| Y_UP_FROM_Z_UP * corner);
    model.bounds = Bounds { min: a.min(b), max: a.max(b) };
}

pub(super) fn stand_up_skeleton(skeleton: &mut Skeleton) {
    let turn = DAffine3::from_mat3(Y_UP_FROM_Z_UP);
    skeleton.joints.iter_mut().for_each(|joint| joint.pivot = Y_UP_FROM_Z_UP * joint.pivot);
    skeleton.frames.iter_mut().flatten().for_each(|it| *it = turn * *it * turn.inverse());
}
