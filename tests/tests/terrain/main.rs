//! Terrain and scatter on the host: the mesher's promises, queries, edits and files.

mod editing;
mod files;
mod meshing;
mod scatter;

use glam::Vec2;
use sastrugi::{Heightmap, Terrain, TerrainOptions};

/// Heights that a test can read back.
#[derive(Clone)]
struct Map {
    size: [u32; 2],
    values: Vec<f32>,
}

impl Map {
    fn new(size: [u32; 2], height: impl Fn(f32, f32) -> f32) -> Self {
        let places = (0..size[1]).flat_map(|z| (0..size[0]).map(move |x| (x as f32, z as f32)));
        Self { size, values: places.map(|(x, z)| height(x, z)).collect() }
    }

    fn at(&self, x: i32, z: i32) -> f64 {
        self.values[(z * self.size[0] as i32 + x) as usize].into()
    }

    fn heightmap(&self) -> Heightmap {
        Heightmap::new(self.size, self.values.clone()).unwrap()
    }

    fn terrain(&self, options: &TerrainOptions) -> Terrain {
        Terrain::new(&self.heightmap(), options).unwrap()
    }
}

fn options(max_error: f64, tile_size: Option<u32>) -> TerrainOptions {
    let mut options = TerrainOptions::default();
    (options.max_error, options.tile_size) = (max_error, tile_size);
    options
}

/// No four neighbours of it lie in one plane.
fn hills(x: f32, z: f32) -> f32 {
    let grain = fastrand::Rng::with_seed((x * 4099.0 + z) as u64).f32();
    6.0 * (0.11 * x).sin() * (0.07 * z + 1.0).cos() + (0.4 * x + 0.3 * z).sin() + 0.3 * grain
}

/// A plain and a ramp, with round hills, a diamond-shaped mesa and a ring-shaped ditch in them.
fn islands(x: f32, z: f32) -> f32 {
    let from = |center: [f32; 2]| Vec2::new(x, z) - Vec2::from(center);
    let base = 0.13 * (x - 70.0).max(0.0);
    if from([30.0, 33.0]).length() < 9.0 || from([90.0, 60.0]).length() < 7.5 {
        base + 9.0 + hills(x, z)
    } else if from([40.0, 70.0]).abs().element_sum() < 12.0 {
        5.0
    } else if (8.0..11.0).contains(&from([95.0, 20.0]).length()) {
        base - 2.0
    } else {
        base
    }
}
