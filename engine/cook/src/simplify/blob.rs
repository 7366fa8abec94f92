//! Some surface, known only by its area and by how that is spread.

use glam::{Mat3, Vec2, Vec3};

/// A triangle that stands for a blob is at most this many times as long as an even one.
const MAX_STRETCH: f32 = 2.6;
/// A blob is flat if its thickness is less than this share of its width.
const FLAT_SHARE: f32 = 0.25;

#[derive(Clone, Copy)]
pub(super) struct Blob {
    pub area: f32,
    pub center: Vec3,
    /// The covariance of its points.
    spread: Mat3,
}

pub(super) fn outer(vector: Vec3) -> Mat3 {
    Mat3::from_cols(vector * vector.x, vector * vector.y, vector * vector.z)
}

impl Blob {
    pub const EMPTY: Self = Self { area: 0.0, center: Vec3::ZERO, spread: Mat3::ZERO };

    pub fn of_triangle([a, b, c]: [Vec3; 3]) -> Self {
        let center = (a + b + c) / 3.0;
        let spread = (outer(a - center) + outer(b - center) + outer(c - center)) * (1.0 / 12.0);
        Self { area: (b - a).cross(c - a).length() / 2.0, center, spread }
    }

    pub fn join(self, other: Self) -> Self {
        let area = self.area + other.area;
        let share = if area > 0.0 { other.area / area } else { 1.0 };
        let apart = outer(other.center - self.center) * (share * (1.0 - share));
        let spread = self.spread * (1.0 - share) + other.spread * share + apart;
        Self { area, center: self.center.lerp(other.center, share), spread }
    }

    /// The direction in which it is longest.
    pub fn axis(&self) -> Vec3 {
        let start = self.spread.col(self.spread.diagonal().max_position());
        (0..6).fold(start.normalize_or(Vec3::X), |axis, _| (self.spread * axis).normalize_or(axis))
    }

    /// The normal of its plane, if it is much thinner than it is wide.
    pub fn flat_side(&self) -> Option<Vec3> {
        let (u, v) = self.axis().any_orthonormal_pair();
        let (mean, unevenness, half_turn) = self.in_plane(u, v);
        let is_flat = mean - unevenness < FLAT_SHARE * FLAT_SHARE * (mean + unevenness);
        is_flat.then(|| v * half_turn.x - u * half_turn.y)
    }

    /// Its mean variance in a plane, how far the greatest lies above that, and the direction of this.
    fn in_plane(&self, u: Vec3, v: Vec3) -> (f32, f32, Vec2) {
        let [uu, uv, vv] = [(u, u), (u, v), (v, v)].map(|(a, b)| a.dot(self.spread * b));
        let unevenness = Vec2::new((uu - vv) / 2.0, uv);
        let half_turn = Vec2::new(unevenness.x + unevenness.length(), unevenness.y);
        ((uu + vv) / 2.0, unevenness.length(), half_turn.normalize_or(Vec2::Y))
    }

    /// A triangle with its area and centre, which faces along `normal` and is long where it is.
    /// `flip` chooses which end is the pointed one.
    pub fn triangle(&self, normal: Vec3, flip: bool) -> [Vec3; 3] {
        let (u, v) = normal.any_orthonormal_pair();
        let (mean, unevenness, half_turn) = self.in_plane(u, v);
        let along = (u * half_turn.x + v * half_turn.y) * if flip { -1.0 } else { 1.0 };
        let ratio = (mean + unevenness) / (mean - unevenness).max(1e-12);
        let stretch = ratio.sqrt().sqrt().clamp(1.0, MAX_STRETCH);
        // From the centre of an even triangle with this area to a corner.
        let radius = (self.area * 4.0 / 27f32.sqrt()).sqrt();
        let (tip, side) = (along * radius * stretch, normal.cross(along) * radius / stretch);
        let side = side * 0.75f32.sqrt();
        [tip, side - tip / 2.0, -side - tip / 2.0].map(|corner| self.center + corner)
    }
}
