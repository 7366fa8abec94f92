//! Operators written in Rust.

use glam::IVec3;

use super::{Cover, Site};
use crate::random::Random;
use crate::shape::Shape;

pub(crate) struct Operator {
    /// The keys that hold rules.
    pub branches: Vec<String>,
    /// The keys that hold numbers.
    pub numbers: Vec<String>,
    pub run: Box<dyn Fn(&mut RuleContext) + Send + Sync>,
}

/// One use of an operator on one box.
///
/// Sizes and directions are in cells, in the box's own frame: X to its right, Y up, and Z from its
/// front to its back.
pub struct RuleContext<'a> {
    operator: &'a Operator,
    numbers: &'a [f64],
    shape: Shape,
    site: Site<'a>,
    random: Random,
    parts: Vec<(usize, Shape)>,
}

impl<'a> RuleContext<'a> {
    /// The parts that `operator` hands on, each with its branch's index.
    pub(super) fn run(
        operator: &'a Operator,
        numbers: &'a [f64],
        salt: u64,
        shape: Shape,
        site: Site<'a>,
    ) -> Vec<(usize, Shape)> {
        let random = site.random(salt, shape.min, shape.turns);
        let mut context = Self { operator, numbers, shape, site, random, parts: Vec::new() };
        (operator.run)(&mut context);
        context.parts
    }

    /// The box's width, height and depth.
    pub fn size(&self) -> IVec3 {
        self.shape.size()
    }

    /// The box's lowest cell in the zone.
    pub fn cell(&self) -> IVec3 {
        self.shape.min
    }

    /// Which way the box faces: clockwise quarter turns from −Z, seen from above.
    pub fn turns(&self) -> u8 {
        self.shape.turns
    }

    /// Whether solid voxels or the ground cover all of the face, edge or corner that lies `toward`
    /// there. Only the signs of `toward` count.
    pub fn is_covered(&self, toward: IVec3) -> bool {
        !self.site.coverage(self.shape, toward.signum(), Cover::Solid).1
    }

    /// The next number, at least 0 and below 1, of a stream that follows from the zone's seed, the
    /// rule and the box.
    pub fn random(&mut self) -> f64 {
        self.random.unit()
    }

    /// What the rule says for `key`.
    ///
    /// # Panics
    /// If the operator has no such number.
    pub fn number(&self, key: &str) -> f64 {
        self.numbers[index_of(key, &self.operator.numbers)]
    }

    /// Hands a part of the box to the rule under the key `branch`, turned by `turns`. The part is
    /// cut to the box, and dropped if nothing is left of it.
    ///
    /// # Panics
    /// If the operator has no such branch.
    pub fn emit(&mut self, branch: &str, start: IVec3, size: IVec3, turns: u8) {
        let branch = index_of(branch, &self.operator.branches);
        let end = start.saturating_add(size).min(self.size());
        let start = start.max(IVec3::ZERO);
        if start.cmplt(end).all() {
            self.parts.push((branch, self.shape.part(start, end - start).turned(turns)));
        }
    }
}

fn index_of(key: &str, keys: &[String]) -> usize {
    let index = keys.iter().position(|known| known == key);
    index.unwrap_or_else(|| panic!("the operator was added with {keys:?}, and not with {key:?}"))
}
