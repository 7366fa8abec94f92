//! From heights to a picture: a game's tile map, a very large map, and the `strategy-map` sample.

use std::f32::consts::PI;
use std::time::Instant;

use anyhow::{Context, Result};
use glam::{DVec3, UVec2, Vec2, Vec3, Vec3Swizzles, uvec2};
use image::RgbaImage;
use rayon::ThreadPoolBuilder;
use rayon::prelude::*;
use sastrugi::{Engine, Frame, FrameOptions, Heightmap, Loader, Projection, Scene};
use sastrugi::{Terrain, TerrainOptions};
use sastrugi_cook::terrain::Tiling;
use sastrugi_geometry::Mesh;
use sastrugi_procgen::random::{Random, mix};

use super::{Runner, last_counters, wall_ms};
use crate::field::SIZE;
use crate::process;
use crate::statistics::{Estimate, interleave};

const MAP_SIDE: u32 = 1025;
/// The cells along a side of one of the game's tiles, and of one that is cooked by default.
const GAME_TILE: u32 = 32;
const COOKED_TILE: u32 = 256;
/// Of the 1024 game tiles. The other 70% are flat.
const HILLY_TILES: usize = 307;
const LARGE_SIDE: u32 = 4096;
/// The times at which the sample's flight is at its palm, among its hills, and over its whole map.
const FLIGHT: [(&str, f64); 3] = [("palm", 12.07), ("start", 0.0), ("whole", 32.07)];

fn places(side: u32) -> impl Iterator<Item = UVec2> {
    (0..side * side).map(move |index| uvec2(index % side, index / side))
}

/// Rough at every scale, so that none of it merges.
fn hills(at: UVec2) -> f32 {
    let wave = |length: f32| (at.as_vec2().dot(Vec2::from_angle(length)) / length).sin() * length;
    let grain = Random::new(mix(at.x.into(), at.y.into())).unit() as f32;
    0.2 * [3.0, 7.0, 19.0, 53.0].map(wave).iter().sum::<f32>() + 0.1 * grain
}

/// One game tile's hill, which comes down to the plain at its sides.
fn hill(at: UVec2) -> f32 {
    let rise = (at % GAME_TILE).as_vec2().map(|along| (along * PI / GAME_TILE as f32).sin());
    rise.element_product() * (12.0 + 0.5 * hills(at))
}

fn tile_map() -> Vec<f32> {
    let across = MAP_SIDE / GAME_TILE;
    let mut hilly: Vec<_> = places(across).collect();
    hilly.sort_by_key(|tile| mix(tile.x.into(), tile.y.into()));
    hilly.truncate(HILLY_TILES);
    let height = |at: UVec2| if hilly.contains(&(at / GAME_TILE)) { hill(at) } else { 0.0 };
    places(MAP_SIDE).map(height).collect()
}

/// Cooks the tiles that [`Terrain::new`] does, with the same attributes, and two triangles to a cell.
fn cook_full_grid(heights: &[f32]) -> Result<()> {
    let size = UVec2::splat(MAP_SIDE);
    let tiling = Tiling { size, tile_cells: COOKED_TILE, spacing: 1.0, max_error: 0.0 };
    let grid = tiling.grid([0.0, 30.0])?;
    let height = |at: UVec2| heights[at.min(size - 1).dot(uvec2(1, MAP_SIDE)) as usize];
    let normal = |at: UVec2| {
        let [x, z] = UVec2::AXES.map(|step| height(at.saturating_sub(step)) - height(at + step));
        Vec3::new(x, 2.0, z).normalize()
    };
    let cook = |tile: UVec2| {
        let side = COOKED_TILE + 1;
        let samples = || places(side).map(|at| tile * COOKED_TILE + at);
        let cells = places(COOKED_TILE).map(|at| at.y * side + at.x);
        let halves = |a: u32| [[a, a + side, a + 1], [a + 1, a + side, a + side + 1]];
        let mesh = Mesh {
            positions: samples().map(|at| at.as_vec2().extend(height(at)).xzy()).collect(),
            normals: samples().map(normal).collect(),
            uv_sets: vec![samples().map(|at| at.as_vec2() / (size - 1).as_vec2()).collect()],
            triangles: cells.flat_map(halves).collect(),
            ..Mesh::default()
        };
        tiling.cook(mesh, &grid).map(drop)
    };
    Ok(places(tiling.tiles().x).collect::<Vec<_>>().into_par_iter().try_for_each(cook)?)
}

fn terrain(side: u32, heights: Vec<f32>, tile_size: Option<u32>) -> sastrugi::Result<Terrain> {
    let mut options = TerrainOptions::default();
    options.tile_size = tile_size;
    Terrain::new(&Heightmap::new([side; 2], heights)?, &options)
}

/// A scene that shows all of a terrain.
fn overview(terrain: Terrain) -> Result<Scene> {
    let (mut scene, side) = (Scene::new(), f64::from(terrain.size()[0]));
    scene.set_terrain(Some(terrain))?;
    scene.look_at(DVec3::new(0.5, 0.7, 1.3) * side, DVec3::new(0.5, 0.0, 0.6) * side)?;
    Ok(scene)
}

/// The source triangles of the instances whose middle is in the picture.
fn source_triangles_in_view(scene: &Scene) -> Result<f64> {
    let camera = scene.camera();
    let Projection::Perspective { fov_y } = camera.projection else { anyhow::bail!("no lens") };
    let reach = SIZE.as_vec2() / SIZE.y as f32 * (fov_y / 2.0).to_radians().tan();
    let mut sum = 0.0;
    for (id, instance) in scene.instances() {
        let [min, max] = scene.instance_bounds(id).context("an instance has no bounds")?;
        let at = camera.rotation.inverse() * (min.midpoint(max) - camera.position).as_vec3();
        if at.xy().abs().cmple(-at.z * reach).all() && at.length() < instance.cull_distance {
            sum += scene.model_triangles(instance.model).context("a model is gone")? as f64;
        }
    }
    Ok(sum)
}

fn seconds<T>(work: impl FnOnce() -> Result<T>) -> Result<(f64, T)> {
    let start = Instant::now();
    work().map(|result| (start.elapsed().as_secs_f64(), result))
}

impl Runner<'_> {
    pub(super) fn tile_map(&mut self) -> Result<()> {
        let (heights, options) = (tile_map(), FrameOptions::new(SIZE.into()));
        let two_threads = ThreadPoolBuilder::new().num_threads(2).build()?;
        let merged =
            |tile_size| two_threads.install(|| terrain(MAP_SIDE, heights.clone(), tile_size));
        // As in a running game, the engine has its programs already, and has never seen this map.
        let mut engine = Engine::new(&self.settings)?;
        engine.render(&mut overview(terrain(2, vec![0.0; 4], None)?)?, &options)?;

        let (mut to_frame, mut last) = (Vec::new(), None);
        let runs = interleave(self.options.pairs.get().div_ceil(5), 2, |side| {
            if side == 1 {
                return Ok(seconds(|| two_threads.install(|| cook_full_grid(&heights)))?.0);
            }
            let (cooking, terrain) = seconds(|| Ok(merged(None)?))?;
            let (drawing, shown) = seconds(|| {
                let mut scene = overview(terrain)?;
                Ok((engine.render(&mut scene, &options)?, scene))
            })?;
            to_frame.push(cooking + drawing);
            last = Some(shown);
            Ok(cooking)
        })?;
        let (frame, scene) = last.context("there is at least one pair")?;
        self.save_frame("first-frame", &frame)?;
        let full = f64::from(2 * (MAP_SIDE - 1).pow(2));
        let left = frame.report().counters.source_triangles as f64 / full;
        self.table.add(self.row("triangles/full-grid", left).at_most(0.35));
        self.note_median("merged-seconds", &runs[0]);
        self.note_median("full-grid-seconds", &runs[1]);
        self.table
            .add(self.row("time/full-grid", Estimate::ratio(&runs[0], &runs[1])).at_most(1.0));
        self.table.add(self.row("first-frame-seconds", Estimate::median(to_frame)).at_most(2.0));

        for (cells, mut scene) in [(COOKED_TILE, scene), (64, overview(merged(Some(64))?)?)] {
            let edit = |tile: UVec2| {
                let first = (1 + 9 * tile) * GAME_TILE;
                let raised = places(GAME_TILE + 1).map(|at| 1.5 * hill(first + at)).collect();
                let raised = Heightmap::new([GAME_TILE + 1; 2], raised)?;
                let replace = |it: &mut Terrain| it.replace_heights(first.into(), &raised);
                Ok(1e3 * seconds(|| Ok(two_threads.install(|| scene.edit_terrain(replace))?))?.0)
            };
            let times = places(3).map(edit).collect::<Result<Vec<_>>>()?;
            self.note_median(&format!("edit-ms-at-tile-size-{cells}"), &times);
        }
        Ok(())
    }

    pub(super) fn large_terrain(&mut self) -> Result<()> {
        let two_threads = ThreadPoolBuilder::new().num_threads(2).build()?;
        // Starts the peak afresh. It still counts whatever else this process holds.
        std::fs::write("/proc/self/clear_refs", "5")?;
        let heights = places(LARGE_SIDE).map(hills).collect();
        let (cooking, terrain) =
            seconds(|| Ok(two_threads.install(|| terrain(LARGE_SIDE, heights, None))?))?;
        self.table.add(self.row("peak-mib", process::peak_mib()?).at_most(4096.0));
        self.note("seconds", cooking);

        let (mut scene, mut engine) = (overview(terrain)?, Engine::new(&self.settings)?);
        self.time_frames("whole", &mut engine, &mut scene, 0.0)
    }

    /// Under the sample's own settings, with shadows and anti-aliasing.
    pub(super) fn strategy_map(&mut self) -> Result<()> {
        let mut content = sastrugi_samples::load("strategy-map", &Loader::new())?;
        let mut engine = Engine::new(&content.file.settings)?;
        for (name, time) in FLIGHT {
            content.update(time)?;
            self.time_frames(name, &mut engine, &mut content.file.scene, time)?;
        }
        let in_view = source_triangles_in_view(&content.file.scene)?;
        self.table.add(
            self.row("16-million/whole-source-triangles-in-view", 16e6 / in_view).at_most(1.0),
        );
        Ok(())
    }

    fn time_frames(
        &mut self,
        name: &str,
        engine: &mut Engine,
        scene: &mut Scene,
        time: f64,
    ) -> Result<()> {
        let mut options = FrameOptions::new(SIZE.into());
        options.time = time;
        self.save_frame(name, &engine.render_settled(scene, &options)?)?;
        let draw = |_| {
            options.time += 1.0 / 60.0;
            Ok(engine.render(scene, &options)?.report().clone())
        };
        let frames =
            (0..self.options.pairs.get().div_ceil(5)).map(draw).collect::<Result<Vec<_>>>()?;
        self.note(&format!("{name}-source-triangles-in-view"), source_triangles_in_view(scene)?);
        self.note_counters(name, &last_counters(&frames));
        self.note_median(&format!("{name}-ms"), &wall_ms(&frames));
        self.note_passes(name, &frames);
        Ok(())
    }

    fn save_frame(&self, name: &str, frame: &Frame) -> Result<()> {
        let bytes = frame.srgb().context("no picture came back")?.as_flattened().to_vec();
        self.save(name, RgbaImage::from_raw(SIZE.x, SIZE.y, bytes).context("the size is wrong")?)
    }
}
