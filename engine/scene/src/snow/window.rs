//! Places the window in which trails are drawn, which is of a fixed size.

use glam::{DVec2, DVec3, UVec2, Vec3Swizzles};

use super::cover::Cover;
use super::tile::{CHUNK_BITS, TILE_SIDE};
use super::{Snow, WINDOW_REACH};
use crate::camera::Lens;
use crate::{MAX_POSITION, PlacedView, Scene};

/// A ray looks for the ground at 1 m and then in steps of this factor, so many times.
const STEP_GROWTH: f64 = 1.1;
const STEPS: i32 = 120;

/// The camera, unless all the ground that it sees is far away, as through a long lens.
pub(super) fn center(scene: &Scene, snow: &Snow, view: &PlacedView) -> DVec3 {
    let (camera, cover) = (&view.camera, Cover::new(scene, snow));
    let lens = Lens::of(camera.clip_from_view(view.detail_size.max(UVec2::ONE).into()));
    let ground_behind = |share: DVec2| {
        let aside = (share - lens.center.as_dvec2()) / lens.scale.as_dvec2();
        let aside = camera.rotation.as_dquat() * DVec3::new(aside.x, -aside.y, 0.0);
        let at = |depth: f64| {
            let widening = if lens.is_perspective { depth } else { 1.0 };
            camera.position + camera.forward().as_dvec3() * depth + aside * widening
        };
        let height = |depth: f64| at(depth).y - cover.ground(cover.clamp(at(depth).xz()));
        let far = (0..STEPS).map(|step| STEP_GROWTH.powi(step)).find(|&far| height(far) <= 0.0)?;
        let (near, above) = (far / STEP_GROWTH, height(far / STEP_GROWTH).max(1e-9));
        Some(at(near + (far - near) * above / (above - height(far))))
    };
    let reach = ((WINDOW_REACH << CHUNK_BITS) * TILE_SIDE) as f64 * cover.texel_size;
    let distance = |point: &DVec3| point.xz().distance(camera.position.xz());
    let shares = (0..9).map(|ray| DVec2::new(f64::from(ray % 3), f64::from(ray / 3)) / 2.0);
    let nearest =
        shares.filter_map(ground_behind).min_by(|a, b| distance(a).total_cmp(&distance(b)));
    let Some(nearest) = nearest.filter(|nearest| distance(nearest) > reach / 3.0) else {
        return camera.position;
    };
    let middle = ground_behind(DVec2::splat(0.5)).unwrap_or(nearest);
    let center = nearest + (middle - nearest).clamp_length_max(0.8 * reach);
    center.clamp(DVec3::splat(-MAX_POSITION), DVec3::splat(MAX_POSITION))
}
