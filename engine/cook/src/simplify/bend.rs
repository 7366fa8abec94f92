//! What moving a point costs in a trial pose, beyond its cost at rest. That is nothing where the pose
//! moves a surface as a whole, and much across a joint.

use glam::{Mat3A, Vec3A, Vec4};

use super::metric::larger;
use super::patch::Patch;
use super::quadric::Fields;

/// In square grid steps. A smaller triangle has no direction.
const LEAST_AREA: f32 = 1.0;

pub(super) struct Bend {
    /// How far the pose moves each point, and the linear fields of that around it.
    moves: Vec<Vec4>,
    fields: Vec<Fields>,
}

impl Bend {
    /// `moves` are those of all the mesh's points.
    pub fn new(patch: &Patch, moves: &[Vec3A]) -> Self {
        let moves = Vec::from_iter(patch.numbers.iter().map(|&number| moves[number as usize]));
        let mut fields = vec![Fields::default(); moves.len()];
        for (triangle, points) in patch.triangles().iter().enumerate() {
            let ([a, b, c], by) =
                (patch.wide_triangle(triangle), points.map(|it| moves[it as usize]));
            let (rest, apart) = ([b - a, c - a], [by[1] - by[0], by[2] - by[0]]);
            // A third axis that grows as the edges do makes a turn about any axis cost nothing.
            let upright = |u: Vec3A, v: Vec3A| u.cross(v) / u.cross(v).length().sqrt().max(1e-9);
            let (up, area) = (upright(rest[0], rest[1]), patch.area(triangle));
            if area >= LEAST_AREA {
                let turned = upright(rest[0] + apart[0], rest[1] + apart[1]);
                let slopes = Mat3A::from_cols(apart[0], apart[1], turned - up)
                    * Mat3A::from_cols(rest[0], rest[1], up).inverse();
                let slopes = [0, 1, 2].map(|axis| slopes.col(axis).extend(0.0));
                let own = Fields::new(slopes, Vec4::splat(area), area);
                points.iter().for_each(|&point| fields[point as usize] += &own);
            }
        }
        Self { moves: moves.into_iter().map(|by| by.extend(0.0)).collect(), fields }
    }

    fn change(&self, from: u32, to: u32) -> Vec4 {
        self.moves[to as usize] - self.moves[from as usize]
    }

    /// As a mean squared distance.
    pub fn cost(&self, from: u32, to: u32, offset: Vec3A) -> f32 {
        let fields = &self.fields[from as usize];
        larger(fields.sum_at(offset, self.change(from, to)), 0.0) / larger(fields.area(), 1e-9)
    }

    pub fn merge(&mut self, from: u32, to: u32, offset: Vec3A) {
        let moved = self.fields[from as usize].moved(offset, self.change(from, to));
        self.fields[to as usize] += &moved;
    }
}
