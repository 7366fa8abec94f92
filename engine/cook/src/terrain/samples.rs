//! One tile's heights, and the points along its sides.

use glam::{IVec2, Vec3};

/// The share of a height that is rounding noise: a sum of four heights, each rounded twice.
const RELATIVE_NOISE: f32 = 1.0 / (1 << 21) as f32;
/// The same near zero, where a height may be the difference of larger ones, as a share of the spacing.
const LEAST_NOISE: f32 = 1.0 / (1 << 18) as f32;

/// A value for each sample of a tile, and for one more ring around it.
pub(super) struct PerSample<T> {
    values: Vec<T>,
    stride: i32,
}

impl<T: Clone> PerSample<T> {
    pub fn new(cells: IVec2, value: T) -> Self {
        Self { values: vec![value; (cells + 3).element_product() as usize], stride: cells.x + 3 }
    }
}

impl<T> std::ops::Index<IVec2> for PerSample<T> {
    type Output = T;

    fn index(&self, at: IVec2) -> &T {
        &self.values[((at.y + 1) * self.stride + at.x + 1) as usize]
    }
}

impl<T> std::ops::IndexMut<IVec2> for PerSample<T> {
    fn index_mut(&mut self, at: IVec2) -> &mut T {
        &mut self.values[((at.y + 1) * self.stride + at.x + 1) as usize]
    }
}

/// Row by row, from `min` to `max`, both included.
pub(super) fn rectangle(min: IVec2, max: IVec2) -> impl Iterator<Item = IVec2> {
    (min.y..=max.y).flat_map(move |y| (min.x..=max.x).map(move |x| IVec2::new(x, y)))
}

/// One of a tile's four sides.
#[derive(Clone, Copy)]
pub(super) struct Side {
    pub first: IVec2,
    pub step: IVec2,
    pub cells: i32,
    /// Whether another tile lies beyond it.
    pub is_seam: bool,
}

impl Side {
    pub fn at(&self, index: i32) -> IVec2 {
        self.first + index * self.step
    }
}

pub(super) struct Samples {
    pub cells: IVec2,
    /// In metres. Beyond the map's edge, the edge repeats.
    pub heights: PerSample<f32>,
    pub spacing: f32,
    /// In metres: cooking will round each vertex's height to a multiple of this.
    pub height_step: Option<f64>,
    /// The lowest and the highest sample that the map has, of this tile and the ring around it.
    pub known: [IVec2; 2],
}

impl Samples {
    /// Both tiles of a seam run along it the same way.
    pub fn sides(&self) -> [Side; 4] {
        let (cells, [min, max]) = (self.cells, self.known);
        let side = |first, step, is_seam| Side { first, step, cells: cells.dot(step), is_seam };
        [
            side(IVec2::ZERO, IVec2::X, min.y < 0),
            side(cells.with_x(0), IVec2::X, max.y > cells.y),
            side(IVec2::ZERO, IVec2::Y, min.x < 0),
            side(cells.with_y(0), IVec2::Y, max.x > cells.x),
        ]
    }

    /// The height of a vertex at a sample. Errors are measured from these, so that they hold after
    /// cooking too.
    pub fn vertex_height(&self, at: IVec2) -> f32 {
        let height = self.heights[at];
        self.height_step.map_or(height, |step| ((f64::from(height) / step).round() * step) as f32)
    }

    pub fn is_on_seam(&self, at: IVec2) -> bool {
        let [min, max] = self.known;
        (at.cmpeq(IVec2::ZERO) & min.cmplt(at) | at.cmpeq(self.cells) & max.cmpgt(at)).any()
    }

    /// The difference that rounding alone makes among heights like those at `places`.
    pub fn noise(&self, places: impl IntoIterator<Item = IVec2>) -> f32 {
        let largest = places.into_iter().map(|at| self.heights[at].abs()).fold(0.0, f32::max);
        RELATIVE_NOISE * largest + LEAST_NOISE * self.spacing
    }

    /// From the samples around, so that the tiles of a seam agree.
    pub fn smooth_normal(&self, at: IVec2) -> Vec3 {
        let [x, z] = [IVec2::X, IVec2::Y].map(|step| {
            let (low, high) = ((at - step).max(self.known[0]), (at + step).min(self.known[1]));
            (self.heights[low] - self.heights[high]) / (high - low).element_sum() as f32
        });
        Vec3::new(x, self.spacing, z).normalize_or(Vec3::Y)
    }

    /// As long as twice the triangle's area, in square samples.
    pub fn face_normal(&self, corners: [IVec2; 3]) -> Vec3 {
        let [b, c] = [corners[1], corners[2]].map(|at| {
            let (across, up) = (at - corners[0], self.heights[at] - self.heights[corners[0]]);
            Vec3::new(across.x as f32, up / self.spacing, across.y as f32)
        });
        c.cross(b)
    }

    /// The points that a line from `from` to `to` along a side needs between them, to pass within
    /// `tolerance` of every sample. It reads nothing but the side, so both tiles get the same.
    pub fn points_along(&self, side: Side, from: i32, to: i32, tolerance: f32) -> Vec<IVec2> {
        let height = |index| f64::from(self.heights[side.at(index)]);
        let vertex = |index| f64::from(self.vertex_height(side.at(index)));
        let (mut points, mut start) = (Vec::new(), from);
        while start < to {
            // The slopes that pass every sample so far. The line goes as far as it can.
            let (mut least, mut most, mut reach) = (f64::MIN, f64::MAX, start + 1);
            for end in start + 1..=to {
                let (rise, run) = (height(end) - vertex(start), f64::from(end - start));
                if (least..=most).contains(&((vertex(end) - vertex(start)) / run)) {
                    reach = end;
                }
                least = least.max((rise - f64::from(tolerance)) / run);
                most = most.min((rise + f64::from(tolerance)) / run);
                if least > most {
                    break;
                }
            }
            points.extend((reach < to).then(|| side.at(reach)));
            start = reach;
        }
        points
    }
}
