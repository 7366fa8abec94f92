//! A bounding volume hierarchy in `f64`, split at the median.

use glam::DVec3;

use crate::Ray;

const LEAF_ITEMS: usize = 4;

/// The lowest and the highest corner.
pub type Aabb = [DVec3; 2];

pub fn enclose(points: impl IntoIterator<Item = DVec3>) -> Aabb {
    let empty = [DVec3::INFINITY, DVec3::NEG_INFINITY];
    points.into_iter().fold(empty, |[min, max], point| [min.min(point), max.max(point)])
}

/// A complete binary tree: node `n` has children `2n + 1` and `2n + 2`, each over half its items.
pub struct Bvh {
    boxes: Vec<Aabb>,
    items: Vec<u32>,
}

impl Bvh {
    pub fn new(boxes: &[Aabb]) -> Self {
        let mut items: Vec<u32> = (0..boxes.len() as u32).collect();
        let leaves = boxes.len().div_ceil(LEAF_ITEMS).next_power_of_two();
        let mut nodes = vec![enclose([]); 2 * leaves];
        build(&mut nodes, 0, &mut items, boxes);
        Self { boxes: nodes, items }
    }

    pub fn bounds(&self) -> Aabb {
        self.boxes[0]
    }

    /// Offers `visit` every item that the ray may meet between `near` and `far`. It may lower `far`.
    pub fn traverse(
        &self,
        ray: &Ray,
        near: f64,
        far: &mut f64,
        mut visit: impl FnMut(u32, &mut f64),
    ) {
        let origin = ray.origin.to_array();
        let inverse = ray.direction.recip().to_array();
        let entry = |node: usize, far: f64| {
            let [min, max] = self.boxes[node].map(|corner| corner.to_array());
            let (mut enter, mut leave) = (near, far);
            for axis in 0..3 {
                let a = (min[axis] - origin[axis]) * inverse[axis];
                let b = (max[axis] - origin[axis]) * inverse[axis];
                let (a, b) = if inverse[axis] < 0.0 { (b, a) } else { (a, b) };
                // These ignore the NaN of a ray that lies in a box's face.
                (enter, leave) = (enter.max(a), leave.min(b));
            }
            if enter <= leave * (1.0 + 1e-12) { enter } else { f64::NAN }
        };
        let mut stack = [(0, &self.items[..], near); 40];
        let mut depth = 1;
        while depth > 0 {
            depth -= 1;
            let (node, items, enter) = stack[depth];
            if enter > *far {
                continue;
            }
            if items.len() <= LEAF_ITEMS {
                items.iter().for_each(|&item| visit(item, far));
                continue;
            }
            let (low, high) = items.split_at(items.len() / 2);
            let a = (2 * node + 1, low, entry(2 * node + 1, *far));
            let b = (2 * node + 2, high, entry(2 * node + 2, *far));
            for child in if a.2 < b.2 { [b, a] } else { [a, b] } {
                if !child.2.is_nan() {
                    stack[depth] = child;
                    depth += 1;
                }
            }
        }
    }
}

fn build(nodes: &mut [Aabb], node: usize, items: &mut [u32], boxes: &[Aabb]) {
    if items.len() <= LEAF_ITEMS {
        nodes[node] = enclose(items.iter().flat_map(|&item| boxes[item as usize]));
        return;
    }
    let center = |item: &u32| boxes[*item as usize][0] + boxes[*item as usize][1];
    let [min, max] = enclose(items.iter().step_by(items.len() / 64 + 1).map(center));
    let axis = (max - min).max_position();
    let middle = items.len() / 2;
    items.select_nth_unstable_by(middle, |a, b| center(a)[axis].total_cmp(&center(b)[axis]));
    let (low, high) = items.split_at_mut(middle);
    build(nodes, 2 * node + 1, low, boxes);
    build(nodes, 2 * node + 2, high, boxes);
    nodes[node] = enclose(nodes[2 * node + 1].into_iter().chain(nodes[2 * node + 2]));
}
