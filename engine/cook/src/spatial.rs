//! Boxes, spheres and spatial order.

use glam::{Vec3, Vec3A, Vec4};
use rayon::prelude::*;

/// The lowest and highest corner of the box around some points.
pub(crate) fn bounds(points: impl IntoIterator<Item = Vec3>) -> (Vec3, Vec3) {
    let grow =
        |(min, max): (Vec3A, Vec3A), point: Vec3| (min.min(point.into()), max.max(point.into()));
    let (min, max) = points.into_iter().fold((Vec3A::MAX, Vec3A::MIN), grow);
    (min.into(), max.into())
}

/// The same in parallel, if there are many.
pub(crate) fn par_bounds<T: Sync>(
    items: &[T],
    position: impl Fn(&T) -> Vec3 + Sync,
) -> (Vec3, Vec3) {
    let boxes = items.par_chunks(1 << 16).map(|chunk| bounds(chunk.iter().map(&position)));
    boxes.reduce(|| (Vec3::MAX, Vec3::MIN), |a, b| (a.0.min(b.0), a.1.max(b.1)))
}

/// A sphere around at least one other, with room for a shader's rounding.
pub(crate) fn enclosing_sphere(spheres: &[Vec4]) -> Vec4 {
    let (min, max) = bounds(spheres.iter().flat_map(|s| [s.truncate() - s.w, s.truncate() + s.w]));
    let mut center = (min + max) / 2.0;
    let mut best = center.extend(f32::INFINITY);
    // Bădoiu and Clarkson: ever shorter steps towards the farthest point.
    for step in 8..32 {
        let reach = |sphere: &Vec4| sphere.truncate().distance(center) + sphere.w;
        let farthest = spheres.iter().max_by(|a, b| reach(a).total_cmp(&reach(b)));
        let Some(farthest) = farthest else { break };
        let radius = reach(farthest);
        if radius < best.w {
            best = center.extend(radius);
        }
        center += (farthest.truncate() - center).normalize_or_zero() * radius / (2 * step) as f32;
    }
    best.with_w(best.w * (1.0 + 1.0 / 8192.0) + 1.0)
}

/// Splits items across the longest side of their box, with `count` of them on the lower side.
pub(crate) fn split<T>(
    items: &mut [T],
    count: usize,
    position: impl Fn(&T) -> Vec3,
) -> (&mut [T], &mut [T]) {
    // A sample tells which side is longest.
    let (min, max) = bounds(items.iter().step_by((items.len() >> 12) | 1).map(&position));
    let axis = (max - min).max_position();
    items.select_nth_unstable_by(count, |a, b| position(a)[axis].total_cmp(&position(b)[axis]));
    items.split_at_mut(count)
}

/// Orders items so that every aligned run whose length is a power of two is compact.
pub(crate) fn sort<T>(items: &mut [T], position: impl Fn(&T) -> Vec3 + Copy) {
    if items.len() > 2 {
        let (low, high) = split(items, items.len().next_power_of_two() / 2, position);
        sort(low, position);
        sort(high, position);
    }
}

/// The place along a Z-order curve, in 60 bits, of a position from 0 to 1.
pub(crate) fn morton(position: Vec3) -> u64 {
    let spread = |value: f32| {
        let mut bits = u64::from((value * (1 << 20) as f32) as u32).min((1 << 20) - 1);
        for (shift, mask) in [
            (32, 0x001f_0000_0000_ffff),
            (16, 0x001f_0000_ff00_00ff),
            (8, 0x100f_00f0_0f00_f00f),
            (4, 0x10c3_0c30_c30c_30c3),
            (2, 0x1249_2492_4924_9249),
        ] {
            bits = (bits | bits << shift) & mask;
        }
        bits
    };
    spread(position.x) | spread(position.y) << 1 | spread(position.z) << 2
}
