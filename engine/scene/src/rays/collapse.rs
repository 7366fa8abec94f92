//! Chooses which nodes of a binary BVH remain, for the least sum of areas: a node and a leaf cost
//! about the same to test, however full they are. After Ylitie, Karras and Laine, 2017.

use obvhs::bvh2::Bvh2;

/// The children of a wide node.
pub(super) const WIDTH: usize = 8;

pub(super) struct Collapse<'a> {
    binary: &'a Bvh2,
    per_leaf: u32,
    /// For each node, the primitives below it,
    counts: Vec<u32>,
    /// and its least cost as up to 1, 2, … children of a wide node.
    costs: Vec<[f32; WIDTH]>,
}

impl<'a> Collapse<'a> {
    pub fn new(binary: &'a Bvh2, per_leaf: u32) -> Self {
        let (counts, costs) = (vec![0; binary.nodes.len()], vec![[0.0; WIDTH]; binary.nodes.len()]);
        let mut this = Self { binary, per_leaf, counts, costs };
        for index in this.descendants(0).into_iter().rev() {
            let node = &binary.nodes[index];
            let first = node.first_index as usize;
            this.counts[index] = match node.is_leaf() {
                true => node.prim_count,
                false => this.counts[first] + this.counts[first + 1],
            };
            let below = if this.is_leaf(index) { 0.0 } else { this.divide(index, WIDTH).0 };
            let whole = node.aabb().half_area() + below;
            this.costs[index] = std::array::from_fn(|more| match more == 0 || node.is_leaf() {
                true => whole,
                false => whole.min(this.divide(index, more + 1).0),
            });
        }
        this
    }

    /// With the node itself, and each before its children.
    fn descendants(&self, index: usize) -> Vec<usize> {
        let (mut found, mut done) = (Vec::from_iter(self.binary.nodes.first().map(|_| index)), 0);
        while let Some(node) = found.get(done).map(|&it| &self.binary.nodes[it]) {
            let first = node.first_index as usize;
            found.extend((first..first + 2).filter(|_| !node.is_leaf()));
            done += 1;
        }
        found
    }

    pub fn is_leaf(&self, index: usize) -> bool {
        self.counts[index] <= self.per_leaf || self.binary.nodes[index].is_leaf()
    }

    /// The least cost of a node's two children in so many lanes, and the lanes that the first takes.
    fn divide(&self, index: usize, lanes: usize) -> (f32, usize) {
        let first = self.binary.nodes[index].first_index as usize;
        let (left, right) = (&self.costs[first], &self.costs[first + 1]);
        let ways = (1..lanes).map(|taken| (left[taken - 1] + right[lanes - taken - 1], taken));
        ways.reduce(|a, b| if b.0 < a.0 { b } else { a }).unwrap_or((f32::INFINITY, 1))
    }

    /// Lists what stands for a node's children in so many lanes.
    pub fn open(&self, index: usize, lanes: usize, found: &mut Vec<usize>) {
        let (first, taken) = (self.binary.nodes[index].first_index, self.divide(index, lanes).1);
        for (child, lanes) in [(first as usize, taken), (first as usize + 1, lanes - taken)] {
            match self.costs[child][lanes - 1] < self.costs[child][0] {
                true => self.open(child, lanes, found),
                false => found.push(child),
            }
        }
    }

    pub fn primitives(&self, index: usize) -> Vec<u32> {
        let nodes = self.descendants(index).into_iter().map(|it| &self.binary.nodes[it]);
        let own = |first: u32| self.binary.primitive_indices[first as usize];
        nodes.filter(|it| it.is_leaf()).map(|it| own(it.first_index)).collect()
    }
}
