//! Builds a binary BVH with `obvhs`, and walks it.
//!
//! Boxes are `f32` and rays `f64`. The walk is our own, since it must round outward: a ray must not
//! slip between the boxes of two triangles that share an edge.

use glam::{DAffine3, DVec3, Vec3A};
use obvhs::BvhBuildParams;
use obvhs::aabb::Aabb;
use obvhs::bvh2::Bvh2;
use obvhs::bvh2::builder::build_bvh2;

use super::wide::Waiting;
use crate::Error;
use crate::random::Random;

/// Boxes are cut off here, so that their areas stay finite.
const FARTHEST: f32 = 1e15;
/// Takes more off a distance than rounding in a box test can add.
pub(super) const ROUND_DOWN: f32 = 1.0 - 8.0 * f32::EPSILON;

/// A ray in any space. Its direction is as long as one metre is there, so distances are the world's.
pub(super) struct Line {
    pub origin: DVec3,
    pub direction: DVec3,
}

impl Line {
    /// The same line in another space.
    #[inline(always)]
    pub fn seen_from(&self, to_there: &DAffine3) -> Self {
        Self {
            origin: to_there.transform_point3(self.origin),
            direction: to_there.transform_vector3(self.direction),
        }
    }
}

/// What the levels of one ray's search share.
#[derive(Default)]
pub(super) struct Walk {
    /// The distance of the nearest hit so far, or else the ray's end.
    pub reach: f64,
    /// A page that could not be read.
    pub fault: Option<Error>,
    /// The binary BVH's nodes that are put off, each with the distance at which the ray enters it.
    stack: Vec<(u32, f32)>,
    /// The same for the wide ones, of which the first `height` are in use.
    pub waiting: Vec<Waiting>,
    pub height: usize,
}

/// More than rounding to `f32` moves a point.
fn slack(point: Vec3A) -> Vec3A {
    point.abs() * (2.0 * f32::EPSILON) + 1e-6
}

/// A box that holds these corners.
pub(crate) fn enclose(corners: [DVec3; 2]) -> Aabb {
    let [min, max] = corners
        .map(|corner| corner.as_vec3a().max(Vec3A::splat(-FARTHEST)).min(Vec3A::splat(FARTHEST)));
    Aabb::new(min - slack(min), max + slack(max))
}

/// Each leaf has one primitive.
pub(crate) fn build(mut boxes: Vec<Aabb>, effort: BvhBuildParams) -> Bvh2 {
    // Of many equal boxes, the builder would join one pair in each round, and take quadratic time.
    let mut random = Random::new(0);
    for Aabb { min, max } in &mut boxes {
        let most = (*max - *min) / 1024.0;
        *min -= most * random.unit() as f32;
        *max += most * random.unit() as f32;
    }
    let params = BvhBuildParams { max_prims_per_leaf: 1, ..effort };
    build_bvh2(&boxes, params, &mut Default::default())
}

/// A line as box tests take it.
pub(super) struct Slabs {
    /// Its origin lies between these.
    pub low: Vec3A,
    pub high: Vec3A,
    pub inverse: Vec3A,
}

impl Slabs {
    /// `None` for a line that is not finite, as in an instance with a scale of 0.
    #[inline(always)]
    pub fn new(line: &Line) -> Option<Self> {
        let (origin, direction) = (line.origin.as_vec3a(), line.direction.as_vec3a());
        // An infinity would make NaN of a box's side that the line lies in.
        let inverse = direction.recip().max(Vec3A::splat(-1e30)).min(Vec3A::splat(1e30));
        let (low, high) = (origin - slack(origin), origin + slack(origin));
        (origin + direction).is_finite().then_some(Self { low, high, inverse })
    }

    /// No more than the distance at which the line enters the box; infinite if it does not.
    #[inline(always)]
    fn enter(&self, aabb: &Aabb) -> f32 {
        let a = (aabb.min - self.high) * self.inverse;
        let b = (aabb.max - self.low) * self.inverse;
        let near = a.min(b).max(Vec3A::ZERO).max_element() * ROUND_DOWN;
        if near <= a.max(b).min_element() { near } else { f32::INFINITY }
    }
}

impl Walk {
    /// Its reach, which no box that is missed lies within.
    #[inline(always)]
    pub fn limit(&self) -> f32 {
        (self.reach as f32).min(f32::MAX)
    }

    #[cold]
    pub fn make_room(&mut self) {
        self.waiting.resize(2 * self.waiting.len() + 16, Waiting::default());
    }

    /// The last node that was put off, and is still within reach.
    #[inline(always)]
    fn resume(&mut self, reach: f32) -> Option<u32> {
        std::iter::from_fn(|| self.stack.pop()).find(|&(_, near)| near <= reach).map(|it| it.0)
    }

    /// Calls `visit` for the primitives in the leaves that the line passes within reach, roughly from
    /// near to far.
    #[inline(always)]
    pub fn through(&mut self, bvh: &Bvh2, line: &Line, mut visit: impl FnMut(u32, &mut Self)) {
        let Some(slabs) = Slabs::new(line).filter(|_| !bvh.nodes.is_empty()) else { return };
        let (mut next, mut reach) = (0, self.limit());
        loop {
            let node = &bvh.nodes[next as usize];
            let first = node.first_index;
            if node.is_leaf() {
                let primitives =
                    &bvh.primitive_indices[first as usize..][..node.prim_count as usize];
                primitives.iter().for_each(|&primitive| visit(primitive, self));
                reach = self.limit();
            } else {
                let enter = |child: u32| (child, slabs.enter(bvh.nodes[child as usize].aabb()));
                let (left, right) = (enter(first), enter(first + 1));
                let (near, far) = if left.1 <= right.1 { (left, right) } else { (right, left) };
                if far.1 <= reach {
                    self.stack.push(far);
                }
                if near.1 <= reach {
                    next = near.0;
                    continue;
                }
            }
            let Some(put_off) = self.resume(reach) else { return };
            next = put_off;
        }
    }
}
