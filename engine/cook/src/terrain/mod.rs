//! Turns heights into tiles of virtual geometry. `docs/terrain.md` explains the method.
//!
//! Tiles are independent. Two that meet choose the points of their seam from samples that both
//! read, keep those points at every level, and lie on one grid, so they meet bit for bit.

mod merge;
mod refine;
mod samples;
mod triangulation;

use glam::{DAffine3, DVec3, IVec2, UVec2, Vec3};
use sastrugi_geometry::cluster::POSITION_BITS;
use sastrugi_geometry::{CookedMesh, Mesh};

use self::samples::{PerSample, Samples, rectangle};
use crate::progress::Progress;
use crate::source::{Context, Grid};
use crate::{CookError, CookOptions, Hierarchy, pack};

/// The most cells along a tile's side.
pub const MAX_TILE_CELLS: u32 = 1024;

const GRID_STEPS: f64 = (1 << POSITION_BITS) as f64;
/// In samples. A finer one would only cost bits.
const FINEST_STEP: f64 = 1.0 / 65536.0;
/// The share of the grid that a new terrain may fill. Coarse levels and edits get the rest.
const GRID_SHARE: f64 = 0.8;

/// A tile's triangles, on its samples.
struct Surface {
    points: Vec<IVec2>,
    normals: Vec<Vec3>,
    triangles: Vec<[u32; 3]>,
    /// Each sample's latest vertex.
    latest: PerSample<Option<u32>>,
    /// For each vertex, the one before it at the same sample.
    earlier: Vec<Option<u32>>,
}

impl Surface {
    fn new(cells: IVec2) -> Self {
        let (points, normals, triangles, earlier) = Default::default();
        Self { points, normals, triangles, latest: PerSample::new(cells, None), earlier }
    }

    fn add(&mut self, [a, b, c]: [IVec2; 3], normal: impl Fn(IVec2) -> Vec3) {
        // Seen from above, X turns toward Z clockwise.
        let triangle = [a, c, b].map(|at| self.vertex(at, normal(at)));
        self.triangles.push(triangle);
    }

    fn vertex(&mut self, at: IVec2, normal: Vec3) -> u32 {
        let found = std::iter::successors(self.latest[at], |&vertex| self.earlier[vertex as usize])
            .find(|&vertex| self.normals[vertex as usize] == normal);
        found.unwrap_or_else(|| {
            let vertex = self.points.len() as u32;
            self.points.push(at);
            self.normals.push(normal);
            self.earlier.push(self.latest[at].replace(vertex));
            vertex
        })
    }
}

/// How a map is cut into tiles, and how closely they follow it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tiling {
    /// Columns and rows of samples, at least 2 each.
    pub size: UVec2,
    /// Cells along a tile's side. The last column and row of tiles may have fewer.
    pub tile_cells: u32,
    /// Metres between samples.
    pub spacing: f64,
    /// In metres, up or down.
    pub max_error: f32,
}

/// The grid that all tiles are cooked on. Its unit is the spacing, so that samples lie on it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SharedGrid {
    origin: DVec3,
    step: f64,
}

impl Tiling {
    /// Columns and rows of tiles.
    pub fn tiles(&self) -> UVec2 {
        (self.size - 1).map(|cells| cells.div_ceil(self.tile_cells))
    }

    /// The first and the last sample of a tile.
    pub fn samples_of(&self, tile: UVec2) -> [UVec2; 2] {
        [tile, tile + 1].map(|corner| (corner * self.tile_cells).min(self.size - 1))
    }

    /// The first and the last tile that read any of the samples from `first` to `last`.
    pub fn tiles_reading(&self, first: UVec2, last: UVec2) -> [UVec2; 2] {
        [first.saturating_sub(UVec2::splat(2)), last + 1]
            .map(|sample| (sample / self.tile_cells).min(self.tiles() - 1))
    }

    /// A tile in the map's space, in metres, with UVs that span the map. `row` gives a row's heights.
    /// Given the `grid` that it will be cooked on, `max_error` allows for the rounding to that.
    pub fn mesh<'a>(
        &self,
        tile: UVec2,
        grid: Option<&SharedGrid>,
        row: &dyn Fn(u32) -> &'a [f32],
    ) -> Mesh {
        let [first, last] = self.samples_of(tile).map(|sample| sample.as_ivec2());
        let (cells, end) = (last - first, self.size.as_ivec2() - 1);
        let known = [(first - 1).max(IVec2::ZERO) - first, (last + 1).min(end) - first];
        let mut heights = PerSample::new(cells, 0.0);
        for y in -1..=cells.y + 1 {
            let row = row((first.y + y).clamp(0, end.y) as u32);
            for at in rectangle(IVec2::new(-1, y), IVec2::new(cells.x + 1, y)) {
                heights[at] = row[(first.x + at.x).clamp(0, end.x) as usize];
            }
        }
        // Rounding would crease an even slope, so merging sees the heights as they are.
        let height_step = grid.filter(|_| self.max_error > 0.0).map(|it| it.step * self.spacing);
        let samples = Samples { cells, heights, spacing: self.spacing as f32, height_step, known };
        let Surface { points, normals, triangles, .. } = match self.max_error > 0.0 {
            true => refine::approximate(&samples, self.max_error),
            false => merge::merge(&samples),
        };
        let position = |&at: &IVec2| {
            let across = ((first + at).as_dvec2() * self.spacing).as_vec2();
            Vec3::new(across.x, samples.vertex_height(at), across.y)
        };
        Mesh {
            name: format!("terrain {} {}", tile.x, tile.y),
            positions: points.iter().map(position).collect(),
            normals,
            uv_sets: vec![
                points.iter().map(|&at| (first + at).as_vec2() / end.as_vec2()).collect(),
            ],
            triangles,
            ..Mesh::default()
        }
    }

    /// The finest grid that holds the map with heights from `low` to `high` metres.
    pub fn grid(&self, [low, high]: [f32; 2]) -> Result<SharedGrid, CookError> {
        let [low, high] = [low, high].map(|metres| f64::from(metres) / self.spacing);
        let cells = (self.size - 1).as_dvec2();
        let steps = GRID_SHARE * GRID_STEPS;
        let step = (cells.max_element().max(high - low) / steps).log2().ceil().exp2();
        let step = step.max(FINEST_STEP);
        if step > 1.0 || low.abs().max(high.abs()) > 1e9 {
            return Err(CookError::Options(format!(
                "the heights run from {low:.3e} to {high:.3e} times `spacing`; they may span \
                 {steps:.0} times, within 1e9 of zero"
            )));
        }
        let center = DVec3::new(cells.x, low + high, cells.y) / 2.0;
        Ok(SharedGrid { origin: ((center / step).round() - GRID_STEPS / 2.0) * step, step })
    }

    /// Whether heights from `low` to `high` metres can be cooked on `grid`.
    pub fn fits(&self, grid: &SharedGrid, range: [f32; 2]) -> bool {
        let steps = |metres| (f64::from(metres) / self.spacing - grid.origin.y) / grid.step;
        range.into_iter().all(|metres| (0.01..0.99).contains(&(steps(metres) / GRID_STEPS)))
    }

    /// Where a cooked tile stands in the map.
    pub fn map_from_cooked(&self) -> DAffine3 {
        DAffine3::from_scale(DVec3::splat(self.spacing))
    }

    /// Cooks what [`Self::mesh`] made, with heights that fit the grid.
    pub fn cook(&self, mut mesh: Mesh, grid: &SharedGrid) -> Result<CookedMesh, CookError> {
        for position in &mut mesh.positions {
            let scaled = position.as_dvec3() / self.spacing;
            *position = scaled.round().with_y(scaled.y).as_vec3();
        }
        let grid = Grid { origin: grid.origin, step: grid.step, direction_bits: 12 };
        let lock_borders = self.tiles() != UVec2::ONE;
        let options = CookOptions { lock_borders, ..CookOptions::default() };
        let progress = Progress::new(1, &|_| {});
        let hierarchy = Hierarchy::build_on(grid, &mesh, &options, &Context::default(), &progress)?;
        pack::pack(&hierarchy, &mesh, 1)
    }
}
