//! How one material's triangles are displaced.

use glam::{DAffine2, DVec2, UVec2, Vec2};
use sastrugi_geometry::Wrap;

/// Lengths are in the mesh's units, and every number is finite.
#[derive(Clone, Copy, Debug)]
pub struct HeightRule<'a> {
    /// The heightmap's width and height, neither of them 0.
    pub size: UVec2,
    /// Its values, in rows from the top.
    pub heights: &'a [f32],
    /// How far a value of `midlevel + 1` moves the surface.
    pub scale: f64,
    /// The value that leaves it in place.
    pub midlevel: f64,
    /// The UV set that is read.
    pub uv_set: usize,
    /// Applied to those UVs.
    pub texture_from_uv: DAffine2,
    /// What lies outside 0 to 1.
    pub wrap: Wrap,
    /// Whether edges that only one triangle has stay as they are.
    pub pin_borders: bool,
    /// The distance over which the surface gives way to a seam or a pinned border.
    pub blend: f64,
    /// Whether the result has the coarse mesh's normals.
    pub keep_normals: bool,
}

impl HeightRule<'_> {
    /// Texel centres lie at whole numbers.
    pub(super) fn texel(&self, uv: Vec2) -> DVec2 {
        self.texture_from_uv.transform_point2(uv.as_dvec2()) * self.size.as_dvec2() - 0.5
    }

    /// How far the surface moves at a place in texels, filtered bilinearly.
    #[inline]
    pub(super) fn height(&self, texel: DVec2) -> f64 {
        let (left, right, across) = self.neighbours(texel.x, self.size.x);
        let (top, bottom, down) = self.neighbours(texel.y, self.size.y);
        let in_row = |row: usize| {
            let row = &self.heights[row * self.size.x as usize..];
            f64::from(row[left]) * (1.0 - across) + f64::from(row[right]) * across
        };
        (in_row(top) * (1.0 - down) + in_row(bottom) * down - self.midlevel) * self.scale
    }

    /// The texels on either side of a coordinate, and the second one's share.
    #[inline]
    fn neighbours(&self, at: f64, side: u32) -> (usize, usize, f64) {
        let (at, side) = (at.clamp(-1e15, 1e15), i64::from(side));
        // `floor` would be a library call.
        let first = at as i64 - i64::from(at < 0.0);
        let wrapped = |index: i64| match self.wrap {
            _ if (0..side).contains(&index) => index,
            Wrap::Clamp => index.clamp(0, side - 1),
            Wrap::Mirror => index.rem_euclid(2 * side).min((-1 - index).rem_euclid(2 * side)),
            _ => index.rem_euclid(side),
        };
        (wrapped(first) as usize, wrapped(first + 1) as usize, at - first as f64)
    }
}
