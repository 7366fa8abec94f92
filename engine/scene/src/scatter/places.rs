//! Where a scatter's copies stand.
//!
//! The world is ruled into squares with one candidate each, whose random numbers depend on the seed
//! and the square alone. Rules only keep or drop candidates, so any cell can be worked out by itself,
//! in any order. Saved scenes are rebuilt from this, so its results must stay the same.

use glam::{DVec2, DVec3, I64Vec2, Quat, Vec3, Vec3Swizzles, Vec4};

use super::Scatter;
use crate::random::{Random, mix};
use crate::{Ground, Instance, Transform};

/// A cell has this many squares along a side, which fills one of the renderer's.
pub(super) const CELL_SQUARES: i64 = 8;

/// One copy.
pub(super) struct Place {
    pub prototype: usize,
    /// Which of its cell's squares it stands in, row by row.
    pub square: u8,
    position: DVec3,
    rotation: Quat,
    scale: f32,
    data: Vec4,
}

impl Place {
    /// A hash of what the ground decides about it.
    pub fn footing(&self) -> u32 {
        let turn = self.rotation.to_array().map(|it| u64::from(it.to_bits()));
        turn.into_iter().fold(self.position.y.to_bits(), mix) as u32
    }

    pub fn instance(&self, scatter: &Scatter) -> Instance {
        let mut instance = scatter.prototypes[self.prototype].clone();
        let own = instance.transform;
        let offset = self.rotation.as_dquat() * own.position * f64::from(self.scale);
        instance.transform = Transform {
            position: self.position + offset,
            rotation: self.rotation * own.rotation,
            scale: own.scale * self.scale,
        };
        instance.data += self.data;
        instance
    }
}

/// Row by row, both corners included.
pub(super) fn rectangle([min, max]: [I64Vec2; 2]) -> impl Iterator<Item = I64Vec2> {
    (min.y..=max.y).flat_map(move |y| (min.x..=max.x).map(move |x| I64Vec2::new(x, y)))
}

/// 1 within `range`, and falling to 0 over `fade` beyond it.
fn share_within(value: f32, [low, high]: [f32; 2], fade: f32) -> f32 {
    match (low - value).max(value - high) {
        ..=0.0 => 1.0,
        beyond => (1.0 - beyond / fade).max(0.0),
    }
}

/// A scatter on its ground.
#[derive(Clone, Copy)]
pub(super) struct Field<'a> {
    pub scatter: &'a Scatter,
    ground: Option<&'a Ground>,
    /// What the density map spans.
    mapped: [DVec2; 2],
    /// The part of that which has ground.
    pub area: [DVec2; 2],
    /// A square's side.
    pitch: f64,
}

impl<'a> Field<'a> {
    /// `None` when nothing can grow.
    pub fn new(scatter: &'a Scatter, ground: Option<&'a Ground>) -> Option<Self> {
        let land = ground.map(|it| [it.position.xz(), it.position.xz() + it.extent()]);
        let mapped = scatter.area.or(land)?;
        let area = land.map_or(mapped, |[min, max]| [min.max(mapped[0]), max.min(mapped[1])]);
        let pitch = 1.0 / f64::from(scatter.density).sqrt();
        (pitch.is_finite() && area[0].cmplt(area[1]).all()).then_some(Self {
            scatter,
            ground,
            mapped,
            area,
            pitch,
        })
    }

    /// In metres.
    pub fn cell_side(&self) -> f64 {
        self.pitch * CELL_SQUARES as f64
    }

    /// How many copies it has for certain, if all exist at once and nothing is in their way.
    pub fn least_copies(&self) -> usize {
        let Scatter { density_map, layers, slope, height, .. } = self.scatter;
        let [lowest, highest] = self.ground.map_or([0.0; 2], |_| [f32::MIN, f32::MAX]);
        let steepest = self.ground.map_or(0.0, |_| 90.0);
        let is_even = density_map.is_none()
            && layers.is_empty()
            && (slope[0] <= 0.0 && slope[1] >= steepest)
            && (height[0] <= lowest && height[1] >= highest);
        let squares = ((self.area[1] - self.area[0]) / self.pitch).floor() - 1.0;
        if is_even { squares.max(DVec2::ZERO).element_product() as usize } else { 0 }
    }

    /// A square's place, if the rules keep it, and the numbers that are left for it.
    fn candidate(&self, square: I64Vec2) -> Option<(DVec3, Vec3, Random)> {
        let scatter = self.scatter;
        let mut random =
            Random::new(mix(mix(scatter.seed.into(), square.x as u64), square.y as u64));
        let shift = (DVec2::new(random.unit(), random.unit()) - 0.5) * f64::from(scatter.jitter);
        let at = (square.as_dvec2() + 0.5 + shift) * self.pitch;
        if at.cmplt(self.area[0]).any() || at.cmpge(self.area[1]).any() {
            return None;
        }
        let (needed, mut share) = (random.unit() as f32, 1.0);
        if let Some(map) = &scatter.density_map {
            share *= map.weight_at((at - self.mapped[0]) / (self.mapped[1] - self.mapped[0]), 0);
        }
        if !scatter.layers.is_empty() {
            let weight = |&layer: &u32| self.ground?.weight_at(at.x, at.y, layer);
            share *= scatter.layers.iter().filter_map(weight).sum::<f32>().min(1.0);
        }
        if share <= needed {
            return None;
        }
        let (height, normal) = match self.ground {
            Some(ground) => (ground.height(at.x, at.y)?, ground.normal(at.x, at.y)?),
            None => (0.0, Vec3::Y),
        };
        let slope = f64::from(normal.xz().length()).atan2(normal.y.into()).to_degrees() as f32;
        share *= share_within(height as f32, scatter.height, scatter.height_fade);
        share *= share_within(slope, scatter.slope, scatter.slope_fade);
        (share > needed).then_some((DVec3::new(at.x, height, at.y), normal, random))
    }

    /// Whether `at` lies within the clearance of one of its places.
    pub fn is_in_the_way(&self, at: DVec2) -> bool {
        let reach = f64::from(self.scatter.clearance);
        if (at + reach).cmplt(self.area[0]).any() || (at - reach).cmpge(self.area[1]).any() {
            return false;
        }
        let squares = [at - reach, at + reach].map(|at| (at / self.pitch).floor().as_i64vec2());
        let mut near = rectangle(squares).filter_map(|square| self.candidate(square));
        near.any(|(position, ..)| position.xz().distance(at) < reach)
    }

    /// The copies in a cell, apart from those at an X and Z that `is_taken`.
    pub fn places(&self, cell: I64Vec2, is_taken: impl Fn(DVec2) -> bool) -> Vec<Place> {
        let (scatter, first) = (self.scatter, cell * CELL_SQUARES);
        let squares = rectangle([first, first + (CELL_SQUARES - 1)]);
        let candidates =
            squares.zip(0..).filter_map(|(at, index)| Some((index, self.candidate(at)?)));
        let free = candidates.filter(|(_, (at, ..))| !is_taken(at.xz()));
        free.map(|(square, (position, normal, mut random))| {
            let prototype = random.below(scatter.prototypes.len());
            let mut unit = || random.unit() as f32;
            let up = Vec3::Y.lerp(normal, scatter.align).normalize();
            let turn = Quat::from_rotation_y(std::f32::consts::TAU * unit());
            let [least, most] = scatter.scale;
            Place {
                prototype,
                square,
                position,
                rotation: Quat::from_rotation_arc(Vec3::Y, up) * turn,
                scale: least + (most - least) * unit(),
                data: scatter.random_data * Vec4::new(unit(), unit(), unit(), unit()),
            }
        })
        .collect()
    }
}
