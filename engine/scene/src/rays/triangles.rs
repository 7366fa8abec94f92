//! The BVH over a mesh's triangles. A leaf's eight are sieved at once in `f32`, and those that the line
//! may meet are then tested in `f64`.

use fearless_simd::f32x8;
use fearless_simd::prelude::*;
use glam::{DVec3, Vec3};
use obvhs::BvhBuildParams;
use obvhs::aabb::Aabb;

use super::bvh::{Line, Walk, build};
use super::collapse::WIDTH;
use super::model::Contact;
use super::wide::WideBvh;

/// A triangle reaches this share of its size beyond its edges, so that rounding opens no gap.
const OVERLAP: f64 = 1e-7;
/// More than rounding moves a corner in the sieve, as a share of the largest coordinate.
const SIEVE_SLACK: f32 = 16.0 * f32::EPSILON;

#[repr(align(64))]
struct Leaf {
    /// By axis and corner. Lanes without a triangle hold NaN, which fails every test.
    corners: [[[f32; WIDTH]; 3]; 3],
    materials: [u32; WIDTH],
}

pub(super) struct TriangleBvh {
    leaves: WideBvh<Leaf>,
    slack: f32,
}

impl TriangleBvh {
    /// Each triangle comes with its material.
    pub fn new(triangles: &[([Vec3; 3], u32)]) -> Self {
        let boxes =
            triangles.iter().map(|(corners, _)| Aabb::from_points(&corners.map(Into::into)));
        let leaf = |own: &[u32]| {
            let mut leaf = Leaf { corners: [[[f32::NAN; WIDTH]; 3]; 3], materials: [0; WIDTH] };
            for (lane, &index) in own.iter().enumerate() {
                let (corners, material) = triangles[index as usize];
                leaf.materials[lane] = material;
                (0..9).for_each(|at| leaf.corners[at / 3][at % 3][lane] = corners[at % 3][at / 3]);
            }
            leaf
        };
        let sizes = triangles.iter().flat_map(|it| it.0).map(|it| it.abs().max_element());
        Self {
            leaves: WideBvh::of_binary(
                &build(boxes.collect(), BvhBuildParams::medium_build()),
                WIDTH as u32,
                leaf,
            ),
            slack: SIEVE_SLACK * sizes.fold(0.0, f32::max),
        }
    }

    /// The nearest contact within the walk's reach, which it shortens.
    #[inline(always)]
    pub fn cast<S: Simd>(&self, simd: S, line: &Line, walk: &mut Walk) -> Option<Contact> {
        // A shear along the line's longest axis makes it a point, which corners are measured from.
        let (origin, direction) = (line.origin.to_array(), line.direction.to_array());
        let along = line.direction.abs().max_position().min(2);
        let (across, run) = ([(along + 1) % 3, (along + 2) % 3], direction[along].recip());
        let slopes = [direction[across[0]] * run, direction[across[1]] * run];
        let starts = [0, 1].map(|it| (origin[across[it]] - slopes[it] * origin[along]) as f32);
        let slopes = slopes.map(|it| -it as f32);

        let mut nearest = None;
        self.leaves.walk(
            simd,
            line,
            walk,
            #[inline(always)]
            |leaf, walk| {
                let mut flat = [[f32x8::splat(simd, 0.0); 2]; 3];
                let mut size = f32x8::splat(simd, self.slack);
                for (corner, flat) in flat.iter_mut().enumerate() {
                    let depth = f32x8::load_array_ref(simd, &leaf.corners[along][corner]);
                    for (side, flat) in flat.iter_mut().enumerate() {
                        let own = f32x8::load_array_ref(simd, &leaf.corners[across[side]][corner]);
                        *flat = depth.mul_add(slopes[side], own - starts[side]);
                        size += flat.abs();
                    }
                }
                let ([[ax, ay], [bx, by], [cx, cy]], slack) = (flat, size * self.slack);
                let (u, v, w) = (bx * cy - by * cx, cx * ay - cy * ax, ax * by - ay * bx);
                let is_near = u.min(v).min(w).simd_ge(-slack) | u.max(v).max(w).simd_le(slack);
                let mut lanes = is_near.to_bitmask();
                while lanes != 0 {
                    let lane = lanes.trailing_zeros() as usize % WIDTH;
                    lanes &= lanes - 1;
                    if let Some((distance, normal)) = meet(
                        line,
                        [leaf.corner(0, lane), leaf.corner(1, lane), leaf.corner(2, lane)],
                    ) && (0.0..=walk.reach).contains(&distance)
                    {
                        walk.reach = distance;
                        nearest = Some(Contact { material: leaf.materials[lane] as usize, normal });
                    }
                }
            },
        );
        nearest
    }
}

impl Leaf {
    #[inline(always)]
    fn corner(&self, corner: usize, lane: usize) -> DVec3 {
        let [x, y, z] = &self.corners;
        Vec3::new(x[corner][lane], y[corner][lane], z[corner][lane]).as_dvec3()
    }
}

/// The distance at which a line meets a triangle, and that triangle's normal, after Möller and Trumbore.
#[inline(always)]
pub(super) fn meet(line: &Line, [a, b, c]: [DVec3; 3]) -> Option<(f64, DVec3)> {
    let (ab, ac, to_a) = (b - a, c - a, a - line.origin);
    let (normal, across) = (ab.cross(ac), to_a.cross(line.direction));
    // For a line along the triangle this is infinite, and the tests below fail.
    let scale = normal.dot(line.direction).recip();
    let (u, v) = (ac.dot(across) * scale, -ab.dot(across) * scale);
    let is_inside = u >= -OVERLAP && v >= -OVERLAP && u + v <= 1.0 + OVERLAP;
    is_inside.then(|| (normal.dot(to_a) * scale, normal))
}
