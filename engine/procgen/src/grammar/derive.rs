//! Runs a grammar's rules on one box.

use glam::IVec3;
use sastrugi_scene::{Error, ErrorKind, Result};

use super::{Cover, Grammar, Level, Rule, RuleContext, RuleId};
use crate::piece::{Piece, Prop};
use crate::random::{Random, mix, mix_cell};
use crate::shape::{Shape, cells};
use crate::zone::Voxels;

/// The most rules and props that one box may come to. Rules that each name the next twice would
/// otherwise never end.
const MAX_STEPS: usize = 1 << 20;

/// What a box is built in.
#[derive(Clone, Copy)]
pub(crate) struct Site<'a> {
    pub voxels: &'a Voxels,
    pub pieces: &'a [Piece],
    pub seed: u64,
    /// The value of the box's own voxels.
    pub voxel: u8,
}

impl Site<'_> {
    /// Whether some of the cells beyond a face cover it, and whether some leave it open.
    pub(super) fn coverage(self, shape: Shape, toward: IVec3, by: Cover) -> (bool, bool) {
        let [min, max] = shape.beyond(toward);
        let covers = |cell: IVec3| match by {
            Cover::Solid => cell.y < 0 || self.voxels.is_solid(cell),
            Cover::Same => self.voxels.get(cell) == self.voxel,
            Cover::Surface => self.voxels.is_surface(cell),
            Cover::Ground => cell.y < 0,
        };
        let first = covers(min);
        let is_mixed = min != max && cells(min, max).any(|cell| covers(cell) != first);
        (first || is_mixed, !first || is_mixed)
    }

    /// The numbers of one rule on one box. A box that grows keeps them, as long as its corner stays.
    pub(super) fn random(self, salt: u64, corner: IVec3, turns: u8) -> Random {
        Random::new(mix(mix_cell(mix(self.seed, salt), corner), turns.into()))
    }
}

/// What a box comes to.
#[derive(Clone, Debug, Default)]
pub(crate) struct Output {
    pub props: Vec<Prop>,
    /// Cells for the tile solver, each with an index into the grammar's sets.
    pub tiles: Vec<(usize, IVec3)>,
}

impl Grammar {
    pub fn derive(&self, shape: Shape, site: Site) -> Result<Output> {
        let mut derivation =
            Derivation { grammar: self, site, output: Output::default(), steps: 0 };
        derivation.run(self.start, shape);
        if derivation.is_too_large() {
            let message =
                format!("the box at {} comes to more than {MAX_STEPS} rules and pieces", shape.min);
            return Err(Error::new(ErrorKind::Limit, message));
        }
        Ok(derivation.output)
    }
}

struct Derivation<'a> {
    grammar: &'a Grammar,
    site: Site<'a>,
    output: Output,
    steps: usize,
}

impl Derivation<'_> {
    fn is_too_large(&self) -> bool {
        self.steps + self.output.props.len() + self.output.tiles.len() > MAX_STEPS
    }

    fn run(&mut self, rule: RuleId, shape: Shape) {
        self.steps += 1;
        if shape.extent.min_element() <= 0 || self.is_too_large() {
            return;
        }
        let (grammar, site, size) = (self.grammar, self.site, shape.size());
        match grammar.rules[rule] {
            Rule::All(ref rules) => rules.iter().for_each(|&rule| self.run(rule, shape)),
            Rule::Place(piece) => site.pieces[piece].place(piece, shape, &mut self.output.props),
            Rule::Split { axis, small, .. } if size[axis] < 2 => self.run(small, shape),
            Rule::Split { axis, first, middle, last, .. } => {
                self.run(first, shape.slice(axis, 0, 1));
                self.run(middle, shape.slice(axis, 1, size[axis] - 2));
                self.run(last, shape.slice(axis, size[axis] - 1, 1));
            }
            Rule::Outline { small, .. } if size.x < 2 || size.z < 2 => self.run(small, shape),
            Rule::Outline { corner, wall, center, .. } => {
                for turns in 0..4 {
                    let front = shape.turned(turns).slice(2, 0, 1);
                    self.run(corner, front.slice(0, 0, 1));
                    self.run(wall, front.slice(0, 1, front.size().x - 2));
                }
                self.run(center, shape.slice(0, 1, size.x - 2).slice(2, 1, size.z - 2));
            }
            Rule::Faces { ref faces, then } => {
                faces.iter().for_each(|&face| self.run(then, outermost(shape, face)));
            }
            Rule::Turn { turns, then } => {
                self.run(then, shape.turned(turns.unwrap_or((size.z > size.x).into())));
            }
            Rule::Size { min, max, then, otherwise } => {
                let fits = size.cmpge(min).all() && size.cmple(max).all();
                self.run(if fits { then } else { otherwise }, shape);
            }
            Rule::Covered { toward, by, covered, open, partly } => {
                match (site.coverage(shape, toward, by), partly) {
                    ((_, false), _) => self.run(covered, shape),
                    ((false, _), _) => self.run(open, shape),
                    (_, Some(partly)) => self.run(partly, shape),
                    // Each cell of the face is either covered or open.
                    (_, None) => self.grid(shape, IVec3::ONE - toward.abs(), &[rule], rule),
                }
            }
            Rule::Grid { step, ref pattern, small } => self.grid(shape, step, pattern, small),
            Rule::Choose { salt, along, ref options } => {
                let mut random = match along {
                    Some(mask) => site.random(salt, shape.min * mask, 0),
                    None => site.random(salt, shape.min, shape.turns),
                };
                if let Some(chosen) = random.weighted(options.iter().copied()) {
                    self.run(chosen, shape);
                }
            }
            Rule::Tiles { set, level } => {
                let [min, max] = match level {
                    Level::Top => shape.beyond(IVec3::Y),
                    Level::Bottom => [shape.min, shape.max().with_y(shape.min.y)],
                    Level::Every => [shape.min, shape.max()],
                };
                self.output.tiles.extend(cells(min, max).map(|cell| (set, cell)));
            }
            Rule::Custom { ref operator, salt, ref branches, ref numbers } => {
                for (branch, part) in RuleContext::run(operator, numbers, salt, shape, site) {
                    self.run(branches[branch], part);
                }
            }
        }
    }

    fn grid(&mut self, shape: Shape, step: IVec3, pattern: &[RuleId], small: RuleId) {
        let size = shape.size();
        let step = IVec3::select(step.cmpeq(IVec3::ZERO), size, step);
        for index in cells(IVec3::ZERO, (size - 1) / step) {
            let start = index * step;
            let part = step.min(size - start);
            let rule = pattern[index.element_sum() as usize % pattern.len()];
            self.run(if part == step { rule } else { small }, shape.part(start, part));
        }
    }
}

/// The layer of cells at one face. At a side it faces outwards.
fn outermost(shape: Shape, face: IVec3) -> Shape {
    match face.to_array() {
        [_, 1, _] => shape.slice(1, shape.extent.y - 1, 1),
        [_, -1, _] => shape.slice(1, 0, 1),
        [1, ..] => shape.turned(1).slice(2, 0, 1),
        [.., 1] => shape.turned(2).slice(2, 0, 1),
        [-1, ..] => shape.turned(3).slice(2, 0, 1),
        _ => shape.slice(2, 0, 1),
    }
}
