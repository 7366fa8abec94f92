//! Places views in the world.

use glam::{DQuat, DVec3, Mat3, Mat4, UVec2, Vec2};
use sastrugi_scene::{Camera, Lens, Projection};

use super::layout::{Pose, split_position};

impl Pose {
    /// A view that looks along its own -Z with its +Y up, as cameras and lights do.
    pub fn new(
        position: DVec3,
        rotation: DQuat,
        projection: Projection,
        near: f32,
        size: UVec2,
    ) -> Self {
        let [right, down, forward] =
            [DVec3::X, DVec3::NEG_Y, DVec3::NEG_Z].map(|axis| (rotation * axis).as_vec3());
        let (cell, offset) = split_position(position);
        let centred = |perspective, height: f32| {
            (perspective, Vec2::splat(size.y as f32 / height), size.as_vec2() / 2.0)
        };
        let (perspective, focal_px, center_px) = match projection {
            Projection::Orthographic { height } => centred(false, height),
            Projection::Perspective { fov_y } => {
                centred(true, 2.0 * (fov_y.to_radians() / 2.0).tan())
            }
            Projection::Matrix { clip_from_view } => {
                let Lens { is_perspective, scale, center } = Lens::of(clip_from_view);
                (is_perspective, scale * size.as_vec2(), center * size.as_vec2())
            }
            _ => unreachable!("the scene has no other projection"),
        };
        Self {
            view_from_world: Mat4::from_mat3(Mat3::from_cols(right, down, forward).transpose()),
            cell,
            perspective: perspective.into(),
            offset,
            near,
            focal_px,
            center_px,
        }
    }

    /// The same view with `to` pixels in place of `from`.
    pub fn resized(self, from: UVec2, to: UVec2) -> Self {
        let scale = to.as_vec2() / from.as_vec2();
        Self { focal_px: self.focal_px * scale, center_px: self.center_px * scale, ..self }
    }

    pub fn of_camera(camera: &Camera, size: UVec2) -> Self {
        Self::new(
            camera.position,
            camera.rotation.as_dquat().normalize(),
            camera.projection,
            camera.near,
            size,
        )
    }
}
