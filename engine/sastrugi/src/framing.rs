//! A camera for a scene that brings none.

use glam::{BVec3, DQuat, DVec3, Vec3};

use crate::{Camera, Projection};

/// A longer lens than the default distorts a single object less.
const FOV_Y: f32 = 35.0;
/// From the front, a little to the right and above: the side that the default sun lights.
const TOWARDS_CAMERA: DVec3 = DVec3::new(0.55, 0.45, 1.0);
/// The share of the picture's width or height that the box may span.
const FILL: f64 = 0.94;

/// What a scene file says about a camera that it does not place.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Lens {
    pub projection: Option<Projection>,
    pub up: Option<Vec3>,
    pub near: Option<f32>,
}

/// The nearest camera that sees the whole box in a picture `aspect` times as wide as high. An
/// orthographic lens keeps its height.
pub(crate) fn camera([min, max]: [DVec3; 2], aspect: f64, lens: Lens) -> Camera {
    let projection = lens.projection.unwrap_or(Projection::Perspective { fov_y: FOV_Y });
    let fov_y = if let Projection::Perspective { fov_y } = projection { fov_y } else { FOV_Y };
    let vertical = lens.up.and_then(|up| up.as_dvec3().try_normalize()).unwrap_or(DVec3::Y);
    let center = min.midpoint(max);
    let extent = if min == max { DVec3::ONE } else { (max - min) / 2.0 };
    let back = DQuat::from_rotation_arc(DVec3::Y, vertical) * TOWARDS_CAMERA.normalize();
    let right = vertical.cross(back).normalize();
    let up = back.cross(right);
    let tan_y = (f64::from(fov_y) / 2.0).to_radians().tan() * FILL;

    let needed = |corner: u8| {
        let side = BVec3::new(corner & 1 != 0, corner & 2 != 0, corner & 4 != 0);
        let at = DVec3::select(side, extent, -extent);
        at.dot(back) + (at.dot(up).abs() / tan_y).max(at.dot(right).abs() / (tan_y * aspect))
    };
    let distance = (0..8).map(needed).fold(0.0, f64::max);
    let mut camera = Camera::look_at(center + back * distance, center, vertical.as_vec3());
    camera.projection = projection;
    // A model a few millimetres across would lie before the usual near plane.
    camera.near = lens.near.unwrap_or(camera.near.min(distance as f32 / 20.0));
    camera
}
