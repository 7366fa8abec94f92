//! One octave of Perlin or Worley noise on a lattice that wraps, a row of texels at a time.

use glam::{Vec2, Vec3, vec3};

use crate::random::Random;

/// Brings gradient noise, which seldom passes ±0.7, to about 0 to 1.
const PERLIN_SCALE: f32 = 0.75;

#[derive(Clone, Copy, PartialEq)]
pub enum Basis {
    Perlin,
    /// The distance to the nearest point or to the second nearest, in cells.
    Worley {
        second: bool,
    },
}

pub struct Lattice {
    basis: Basis,
    cells: [usize; 3],
    /// For each cell, the gradient at its corner or the place of its point.
    vectors: Vec<Vec3>,
}

fn fade(share: f32) -> f32 {
    share * share * share * (share * (share * 6.0 - 15.0) + 10.0)
}

impl Lattice {
    pub fn new(basis: Basis, cells: [usize; 3], seed: u64) -> Self {
        let mut random = Random::new(seed);
        let points = std::iter::repeat_with(|| Vec3::from([(); 3].map(|()| random.unit() as f32)));
        let count = cells.iter().product();
        let vectors = if basis == Basis::Perlin {
            // Rejection sampling: vectors inside the ball have uniformly distributed directions.
            let in_ball = |vector: &Vec3| (1e-3..0.25).contains(&vector.length_squared());
            points
                .map(|point| point - 0.5)
                .filter(in_ball)
                .map(Vec3::normalize)
                .take(count)
                .collect()
        } else {
            points.take(count).collect()
        };
        Self { basis, cells, vectors }
    }

    fn vector(&self, cell: [i32; 3]) -> Vec3 {
        let [x, y, z] = [0, 1, 2].map(|i| cell[i].rem_euclid(self.cells[i] as i32) as usize);
        self.vectors[(z * self.cells[1] + y) * self.cells[0] + x]
    }

    /// Adds `weight` times the noise along X, at `y` and `z` from 0 to 1.
    pub fn add_row(&self, texels: &mut [f32], y: f32, z: f32, weight: f32) {
        let across = Vec2::new(y * self.cells[1] as f32, z * self.cells[2] as f32);
        let (cell, within) = (across.floor().as_ivec2(), across.fract());
        let (columns, step) = (self.cells[0] as i32, self.cells[0] as f32 / texels.len() as f32);
        let places =
            texels.iter_mut().enumerate().map(|(i, texel)| ((i as f32 + 0.5) * step, texel));

        let Basis::Worley { second } = self.basis else {
            // In a plane of corners, the four gradients blend into one slope along X and one value.
            let plane = |x: i32| -> Vec2 {
                let corner = |[dy, dz]: [i32; 2]| {
                    let gradient = self.vector([x, cell.x + dy, cell.y + dz]);
                    let offset = within - Vec2::new(dy as f32, dz as f32);
                    let share = offset.map(|part| fade(1.0 - part.abs())).element_product();
                    Vec2::new(gradient.x, gradient.dot(vec3(0.0, offset.x, offset.y))) * share
                };
                [[0, 0], [0, 1], [1, 0], [1, 1]].map(corner).iter().sum()
            };
            let planes: Vec<Vec2> = (0..=columns).map(plane).collect();
            for (x, texel) in places {
                let (left, right, share) = (planes[x as usize], planes[x as usize + 1], x.fract());
                let (from, to) = (left.x * share + left.y, right.x * (share - 1.0) + right.y);
                *texel += weight * (0.5 + PERLIN_SCALE * (from + (to - from) * fade(share)));
            }
            return;
        };

        // The nine points of each column of cells: their X, and their squared distance from the row.
        let point = |(x, index): (i32, i32)| {
            let (dy, dz) = (index % 3 - 1, index / 3 - 1);
            let point = self.vector([x, cell.x + dy, cell.y + dz]);
            let offset = Vec2::new(point.y + dy as f32, point.z + dz as f32) - within;
            (x as f32 + point.x, offset.length_squared())
        };
        let points: Vec<(f32, f32)> =
            (-1..=columns).flat_map(|x| (0..9).map(move |index| (x, index))).map(point).collect();
        for (x, texel) in places {
            let (mut nearest, mut next) = (f32::MAX, f32::MAX);
            for &(point_x, aside) in &points[x as usize * 9..][..27] {
                let squared = (point_x - x) * (point_x - x) + aside;
                if squared < next {
                    (nearest, next) = (nearest.min(squared), nearest.max(squared));
                }
            }
            *texel += weight * if second { next } else { nearest }.sqrt().min(1.0);
        }
    }
}
