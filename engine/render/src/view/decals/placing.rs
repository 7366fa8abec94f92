//! Finds the decals in a view, and the tiles that each may touch.

use glam::{Mat3, UVec2, Vec2, Vec3, Vec3Swizzles};
use sastrugi_scene::{Decal, Scene};

use super::layout::{DECAL_DEPTH_FADE, DECAL_TILE_SIDE, DecalInfo};
use crate::core::frame_view::FrameView;
use crate::core::layout::Pose;
use crate::world::layout::INSTANCE_MASK_SHIFT;

const MAX_IN_VIEW: usize = 4096;
/// A decal is whole up to this share of its `max_angle`.
const FULL_ANGLE_SHARE: f32 = 0.75;
/// Covers jitter and rounding.
const MARGIN_PX: f32 = 1.5;

pub struct Placed {
    pub info: DecalInfo,
    /// Its first and last tile.
    pub tiles: [UVec2; 2],
    area_px: f32,
}

/// From the bottom up. Where there are too many, the smallest are left out.
pub fn in_view(scene: &Scene, view: &FrameView) -> Vec<Placed> {
    let mut all = Vec::from_iter(scene.decals().filter_map(|(_, decal)| place(decal, view)));
    if all.len() > MAX_IN_VIEW {
        let mut by_size = Vec::from_iter(0..all.len());
        by_size.select_nth_unstable_by(MAX_IN_VIEW, |&a, &b| {
            all[b].area_px.total_cmp(&all[a].area_px).then(b.cmp(&a))
        });
        by_size[MAX_IN_VIEW..].iter().for_each(|&index| all[index].area_px = -1.0);
        all.retain(|it| it.area_px >= 0.0);
    }
    all
}

fn place(decal: &Decal, view: &FrameView) -> Option<Placed> {
    let (pose, view_from_world) = (&view.pose, Mat3::from_mat4(view.pose.view_from_world));
    let from_eye = (decal.position - view.camera.position).as_vec3();
    // A coarser level of a surface lies up to the pixel error from its source, and must stay inside.
    let distance = if pose.perspective != 0 { from_eye.length() } else { 1.0 };
    let error = view.pixel_error * view.detail_px() * distance / pose.focal_px.y;
    let size = decal.size + Vec3::Z * (2.0 * error / (1.0 - 2.0 * DECAL_DEPTH_FADE));

    let axes = Mat3::from_quat(decal.rotation);
    let view_from_box = view_from_world * axes * Mat3::from_diagonal(size);
    let [low, high] = rectangle(pose, view_from_world * from_eye, view_from_box)?;
    let area_px = (high - low).element_product();
    let (low, high) = ((low - MARGIN_PX).max(Vec2::ZERO), high + MARGIN_PX);
    let high = high.min(view.size.as_vec2() - 0.5);
    let row = |axis: usize| axes.col(axis).extend(-axes.col(axis).dot(from_eye)) / size[axis];
    let weights =
        [decal.color_weight, decal.normal_weight, decal.roughness_weight, decal.emissive_weight];
    let [least_facing, full_facing] = match decal.max_angle {
        180.0 => [-3.0, -2.0],
        angle => [angle, angle * FULL_ANGLE_SHARE].map(|angle| angle.to_radians().cos()),
    };
    (low.cmple(high).all() && decal.opacity > 0.0).then(|| Placed {
        info: DecalInfo {
            rows: [0, 1, 2].map(row),
            weights: weights.map(|weight| weight * decal.opacity).into(),
            material: decal.material.index(),
            mask: u32::from(decal.mask) << INSTANCE_MASK_SHIFT,
            least_facing: least_facing.min(full_facing - 1e-4),
            full_facing,
        },
        tiles: [low, high].map(|pixel| pixel.as_uvec2() / DECAL_TILE_SIDE),
        area_px,
    })
}

/// The lowest and highest pixel of the part of a box that lies beyond the near plane, if any does.
fn rectangle(pose: &Pose, center: Vec3, view_from_box: Mat3) -> Option<[Vec2; 2]> {
    let corners: [Vec3; 8] = std::array::from_fn(|corner| {
        center
            + view_from_box
                * Vec3::from([1, 2, 4].map(|bit| (corner & bit != 0) as u8 as f32 - 0.5))
    });
    let (mut low, mut high) = (Vec2::INFINITY, Vec2::NEG_INFINITY);
    let mut enclose = |at: Vec3| {
        let divisor = if pose.perspective != 0 { at.z } else { 1.0 };
        let pixel = at.xy() * pose.focal_px / divisor + pose.center_px;
        (low, high) = (low.min(pixel), high.max(pixel));
    };
    for (index, &corner) in corners.iter().enumerate().filter(|(_, it)| it.z >= pose.near) {
        enclose(corner);
        for other in [1, 2, 4].map(|bit| corners[index ^ bit]) {
            if other.z < pose.near {
                let share = (corner.z - pose.near) / (corner.z - other.z);
                enclose(corner.lerp(other, share).with_z(pose.near));
            }
        }
    }
    low.cmple(high).all().then_some([low, high])
}
