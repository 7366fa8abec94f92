//! A signed distance field (SDF) of the scene, in clipmaps around a camera, and the sky's visibility.
//!
//! In: the scene and what changed in it. Out: [`FieldImages`]. Nothing is stored for a mesh: the
//! clusters that touch a dirty tile are turned into seeds, and a distance transform spreads those as
//! far as the field reaches. All of it runs on the compute queue.

mod clipmap;
pub mod layout;
mod seeding;

use std::sync::Arc;

use glam::{DVec3, IVec3, UVec3};
use sastrugi_gpu::{Device, DeviceBuffer, DeviceImage, Format, ImageDesc};
use sastrugi_graph::{Buffer, Image, Pass, Queue};
use sastrugi_scene::{DistanceFieldSettings, Scene};

use self::clipmap::{Contents, Level, VOXELS, box_around};
use self::layout::*;
use self::seeding::{Field, Seeding};
use crate::Result;
use crate::core::context::{Context, bytes_of};
use crate::core::jobs::{self, Job};
use crate::core::programs::Shader;
use crate::world::bindings::WorldBindings;
use crate::world::tables::SceneTables;

const CLEAR: Shader = Shader::new(&["world/distance_field/clear.comp"]);
const GATHER: Shader = Shader::new(&["world/distance_field/gather.comp"]);
const SEED: Shader = Shader::new(&["world/distance_field/seed.comp"]);
const SPREAD: Shader = Shader::new(&["world/distance_field/spread.comp"]);
const SPREADS: [Shader; 3] =
    [SPREAD.with("ALONG_X"), SPREAD.with("ALONG_Y"), SPREAD.with("ALONG_Z")];
const TRACE_SKY: Shader = Shader::new(&["world/distance_field/sky.comp"]);
const SEAL_SKY: Shader = TRACE_SKY.with("SEAL");
pub const SHADERS: &[Shader] =
    &[CLEAR, GATHER, SEED, SPREADS[0], SPREADS[1], SPREADS[2], TRACE_SKY, SEAL_SKY];

const LEVELS: usize = FIELD_LEVELS as usize;
/// About as long as the fog takes to follow a change of its light.
const SKY_PATIENCE_FRAMES: u32 = 15;
const ALL_VOXELS: UVec3 = UVec3::new(FIELD_SIDE, FIELD_HEIGHT, FIELD_SIDE * FIELD_LEVELS);

/// It exists only while something reads it, and must then be updated in every frame.
pub struct DistanceField {
    settings: DistanceFieldSettings,
    levels: [Level; LEVELS],
    contents: Contents,
    /// When this changes, pages have come that it was made without.
    geometry_revision: u64,
    seeding: Seeding,
    seeds: Arc<DeviceBuffer>,
    distances: Arc<DeviceImage>,
    sky: Arc<DeviceImage>,
    /// For each level: `None` if its probes are in the wrong place, else the frames they have been stale.
    sky_ages: [Option<u32>; LEVELS],
}

/// What `world/distance_field/field.glsl` reads.
pub struct FieldImages {
    frame: Buffer,
    distances: Image,
    sky: Image,
}

/// A level's index, and the first and last voxel of a box in it.
type Region = (u32, [IVec3; 2]);

impl FieldImages {
    /// For shaders that will not read it, but must have it bound.
    pub fn absent(cx: &mut Context, blank: &Arc<DeviceImage>) -> Self {
        let graph = &mut *cx.graph;
        Self {
            frame: graph.upload("distance_field/frame", &[FieldFrame::default()]),
            distances: graph.import_image(blank),
            sky: graph.import_image(blank),
        }
    }

    pub fn read<'g>(&self, pass: Pass<'g>) -> Pass<'g> {
        pass.read("field", &self.frame)
            .read("field_distances", &self.distances)
            .read("field_sky", &self.sky)
    }
}

/// A pass whose one dispatch has a job for each of some levels.
fn for_each_level(
    cx: &mut Context,
    name: &str,
    shader: Shader,
    jobs: impl IntoIterator<Item = Job>,
    declare: impl FnOnce(Pass) -> Pass,
) {
    let program = cx.program(shader);
    let mut batch = declare(cx.graph.pass(name).queue(Queue::AsyncCompute)).batch();
    jobs::dispatch(&mut batch, "", &program, &Vec::from_iter(jobs));
}

impl DistanceField {
    /// Keeps `old` if it was made with these settings.
    pub fn reuse(
        old: Option<Self>,
        device: &Arc<Device>,
        scene: &Scene,
        settings: &DistanceFieldSettings,
    ) -> Result<Self> {
        if let Some(old) = old.filter(|old| old.settings == *settings) {
            return Ok(old);
        }
        let image = |name, format, size: UVec3| {
            device.create_image(name, ImageDesc { format, size: size.into(), mip_levels: 1 })
        };
        let seed_bytes = bytes_of::<u32>(ALL_VOXELS.element_product());
        Ok(Self {
            settings: settings.clone(),
            levels: std::array::from_fn(|i| {
                Level::new(f64::from(settings.voxel_size) * f64::from(1 << i))
            }),
            contents: Contents::of(scene),
            geometry_revision: 0,
            seeding: Seeding::default(),
            seeds: device.create_buffer("distance_field/seeds", seed_bytes)?,
            distances: image("distance_field/distances", Format::R16G16_SFLOAT, ALL_VOXELS)?,
            sky: image("distance_field/sky", Format::R16_SFLOAT, ALL_VOXELS / PROBE_VOXELS)?,
            sky_ages: [None; LEVELS],
        })
    }

    /// Whether the sky's visibility has caught up with the scene, or is not wanted.
    pub fn is_settled(&self) -> bool {
        self.sky_ages.iter().all(|age| matches!(age, None | Some(0)))
    }

    /// The field for an eye at or near the one that it follows.
    pub fn images(&self, cx: &mut Context, eye: DVec3) -> FieldImages {
        let levels = self.levels.each_ref().map(|level| level.on_device(eye));
        let frame = FieldFrame { levels, reach: self.settings.reach, ..FieldFrame::default() };
        FieldImages {
            frame: cx.graph.upload("distance_field/frame", &[frame]),
            distances: cx.graph.import_image(&self.distances),
            sky: cx.graph.import_image(&self.sky),
        }
    }

    /// Brings it up to date. Without `with_sky`, the sky's visibility must not be read.
    pub fn update(
        &mut self,
        cx: &mut Context,
        (scene, tables, world): (&Scene, &SceneTables, WorldBindings),
        eye: DVec3,
        with_sky: bool,
    ) {
        let scrolled = self.levels.each_mut().map(|level| level.follow(eye));
        self.contents.absorb(scene, &tables.changes, &mut self.levels);
        let revision = tables.geometry.field_revision();
        if std::mem::replace(&mut self.geometry_revision, revision) != revision {
            self.levels.iter_mut().for_each(|level| level.dirty.fill(!0));
        }

        let mut images = self.images(cx, eye);
        // Distances do not wrap around as seeds do, so a level that scrolls spreads them all anew.
        let changed = |(index, level): (u32, &Level)| {
            let is_whole = scrolled[index as usize] || self.seeding.has_backlog();
            Some((
                index,
                if is_whole { [IVec3::ZERO, VOXELS - 1] } else { box_around(&level.dirty)? },
            ))
        };
        let dirty: Vec<Region> = (0..).zip(&self.levels).filter_map(changed).collect();
        if !dirty.is_empty() {
            let mut seeds = cx.graph.import_buffer(&self.seeds);
            let mut field = Field { world, frame: &images.frame, seeds: &mut seeds };
            let tiles = self.levels.each_mut().map(|level| std::mem::take(&mut level.dirty));
            self.seeding.run(cx, &mut field, tiles);
            self.spread(cx, &seeds, &mut images, &dirty);
        }

        for (age, scrolled) in self.sky_ages.iter_mut().zip(scrolled) {
            let grows = |age: u32| age + u32::from(age > 0 || !dirty.is_empty());
            *age = age.map(grows).filter(|_| with_sky && !scrolled);
        }
        if with_sky {
            self.trace_sky(cx, &mut images, !dirty.is_empty());
        }
    }

    /// Rewrites the distances within reach of `changed`, from the seeds within reach of those.
    fn spread(
        &self,
        cx: &mut Context,
        seeds: &Buffer,
        images: &mut FieldImages,
        changed: &[Region],
    ) {
        let level_voxels = VOXELS.element_product() as u32;
        let bytes = bytes_of::<u32>(changed.len() as u32 * level_voxels);
        let mut nearest = cx.graph.buffer("distance_field/nearest", bytes);
        for (axis, shader) in SPREADS.into_iter().enumerate() {
            let job = |(number, &(level, around)): (u32, &Region)| {
                let voxels =
                    f64::from(self.settings.reach) / self.levels[level as usize].voxel_size;
                let reach = (voxels.ceil() as i32).min(2 * VOXELS.x) + 1;
                let grow = |[a, b]: [IVec3; 2]| {
                    [(a - reach).max(IVec3::ZERO), (b + reach).min(VOXELS - 1)]
                };
                let (written, read) = (grow(around), grow(grow(around)));
                // The axes that are still to come need all their lines.
                let is_done = IVec3::new(0, 1, 2).cmple(IVec3::splat(axis as i32));
                let [first, last] =
                    [0, 1].map(|end| IVec3::select(is_done, written[end], read[end]));
                let (read_first, read_last) = (read[0][axis], read[1][axis]);
                let size = (last - first + 1).as_uvec3();
                let lines = [[size.y, size.z, 1], [size.x, size.z, 1], [size.x, size.y, 1]][axis];
                let record = SpreadJob {
                    first,
                    level,
                    last,
                    reach_squared: reach * reach,
                    read_first,
                    read_last,
                    first_nearest: number * level_voxels,
                    padding: 0,
                };
                (record, (number, lines.into()))
            };
            let (records, jobs): (Vec<_>, Vec<Job>) = (0..).zip(changed).map(job).unzip();
            let records = cx.graph.upload("distance_field/spread-jobs", &records);
            for_each_level(cx, "distance_field/spread", shader, jobs, |pass| {
                (pass
                    .read("field", &images.frame)
                    .read("seeds", seeds)
                    .read("spread_jobs", &records))
                .write("nearest", &mut nearest)
                .write("distances", &mut images.distances)
            });
        }
    }

    /// A change can shade probes anywhere below it, so stale levels are traced whole, one in a frame.
    /// While things keep changing, a level first waits for `SKY_PATIENCE_FRAMES`.
    fn trace_sky(&mut self, cx: &mut Context, images: &mut FieldImages, is_changing: bool) {
        let patience = if is_changing { SKY_PATIENCE_FRAMES } else { 0 };
        let oldest = (0..LEVELS).rev().max_by_key(|&index| self.sky_ages[index]);
        let is_due = |&index: &usize| {
            self.sky_ages[index].is_none_or(|age| age > patience && oldest == Some(index))
        };
        let due: Vec<usize> = (0..LEVELS).filter(is_due).collect();
        if due.is_empty() {
            return;
        }
        due.iter().for_each(|&index| self.sky_ages[index] = Some(0));
        let jobs = || due.iter().map(|&index| (index as u32, VOXELS.as_uvec3() / PROBE_VOXELS));
        let bytes = bytes_of::<[f32; 2]>((ALL_VOXELS / PROBE_VOXELS).element_product());
        let mut probes = cx.graph.buffer("distance_field/probes", bytes);
        for_each_level(cx, "distance_field/trace-sky", TRACE_SKY, jobs(), |pass| {
            images.read(pass).write("probes", &mut probes)
        });
        for_each_level(cx, "distance_field/seal-sky", SEAL_SKY, jobs(), |pass| {
            pass.read("field", &images.frame).read("probes", &probes).write("sky", &mut images.sky)
        });
    }
}
