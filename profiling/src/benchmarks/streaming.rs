//! A flight past ten times the budget, opening a large file, and a long run that must leak nothing.

use std::collections::VecDeque;
use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result};
use glam::{DVec3, Vec3};
use sastrugi::{
    Camera, ColorSpace, Engine, Frame, FrameOptions, Instance, Light, Material, Mesh, Model, Scene,
    Settings, Texture,
};
use sastrugi_geometry::CookedModel;
use sastrugi_tests::meshes;

use super::{Runner, cpu_ms, wall_ms};
use crate::process;
use crate::statistics::{Estimate, interleave};
use crate::table::Row;

const MIB: f64 = (1 << 20) as f64;
const BUDGET_MB: u32 = 32;
const DRAGONS: u32 = 16;
const PITCH: f64 = 1.25;
const FRAMES_PER_DRAGON: u32 = 12;
const FRAMES: u32 = DRAGONS * FRAMES_PER_DRAGON;

#[derive(Clone, Copy)]
pub enum Streaming {
    Flight,
    Open,
    Leaks,
}

impl Streaming {
    pub const ALL: [Self; 3] = [Self::Flight, Self::Open, Self::Leaks];

    pub fn name(self) -> &'static str {
        ["flight", "open", "leaks"][self as usize]
    }
}

/// A row of dragons, each opened from its file as a model of its own.
struct Flight {
    engine: Engine,
    scene: Scene,
    options: FrameOptions,
}

impl Flight {
    fn new(runner: &Runner, path: &Path, budget_mb: u32) -> Result<Self> {
        let mut scene = Scene::new();
        for index in 0..DRAGONS {
            let model = scene.add_model(&Model::load(path)?)?;
            let mut instance = Instance::new(model).with_transform(runner.dragon.placement);
            instance.transform.position.x += f64::from(index) * PITCH;
            scene.add_instance(instance)?;
        }
        let mut options = FrameOptions::new(crate::field::SIZE.into());
        options.read_depth = true;
        let mut flight = Self { engine: Engine::new(&runner.settings)?, scene, options };
        flight.engine.settings_mut().streaming.budget_mb = budget_mb;
        flight.draw(0)?;
        flight.options.wait_for_streaming = false;
        Ok(flight)
    }

    fn draw(&mut self, frame: u32) -> Result<Frame> {
        let eye =
            DVec3::new(f64::from(frame) / f64::from(FRAMES_PER_DRAGON) * PITCH - 1.0, 0.4, 0.7);
        self.scene.set_camera(Camera::look_at(eye, eye + DVec3::new(0.8, -0.1, -0.7), Vec3::Y))?;
        Ok(self.engine.render(&mut self.scene, &self.options)?)
    }
}

/// The pixels that `frame` leaves empty, although `whole` has one surface within four pixels of them.
/// Where two outlines meet, a chink opens if either moves by a pixel.
fn holes(frame: &Frame, whole: &Frame) -> Result<usize> {
    let (ours, whole) = (frame.depth().context("no depth")?, whole.depth().context("no depth")?);
    let width = frame.size()[0] as isize;
    let is_inside = |at: usize| {
        let mut around = (-4..=4).flat_map(|y| (-4..=4).map(move |x| y * width + x));
        let is_alike = |depth: &f32| (depth / whole[at] - 1.0).abs() < 0.05;
        around.all(|step| whole.get(at.wrapping_add_signed(step)).is_some_and(is_alike))
    };
    let lost = (0..ours.len()).filter(|&at| !ours[at].is_finite() && whole[at].is_finite());
    Ok(lost.filter(|&at| is_inside(at)).count())
}

impl Runner<'_> {
    pub(super) fn streaming(&mut self, which: Streaming) -> Result<()> {
        let folder = tempfile::tempdir()?;
        let path = folder.path().join("dragon.sgeo");
        self.model()?.model.save(&path)?;
        match which {
            Streaming::Flight => self.flight(&path),
            Streaming::Open => self.open(&path),
            Streaming::Leaks => self.leaks(),
        }
    }

    fn flight(&mut self, path: &Path) -> Result<()> {
        // The smallest budget gives the memory that has nothing to do with streaming.
        let mut streamed = Flight::new(self, path, 1)?;
        (0..4).try_for_each(|frame| streamed.draw(frame).map(drop))?;
        let (before, mut host, mut device, mut loaded) = (process::resident_mib()?, 0.0, 0, 0);
        streamed.engine.settings_mut().streaming.budget_mb = BUDGET_MB;
        for frame in 0..FRAMES {
            let counters = streamed.draw(frame)?.report().counters;
            host = process::resident_mib()?.max(host);
            device = counters.geometry_bytes_resident.max(device);
            loaded += counters.geometry_bytes_loaded;
        }
        let (last, budget) = (streamed.draw(0)?.report().clone(), f64::from(BUDGET_MB));
        let all = last.counters.geometry_bytes_resident + last.counters.geometry_bytes_missing;
        let times = all as f64 / MIB / budget;
        self.note("geometry/budget", times);
        self.note("loaded-mib", loaded as f64 / MIB);
        self.note("pool-and-tables-mib", last.memory["streaming"] as f64 / MIB);
        let row = self.row("most-resident/budget", device as f64 / MIB / budget).at_most(1.0);
        self.table.add(row.provided(times >= 10.0, "the scene is too small"));
        // A software driver's pool is in the host's memory too.
        self.table.add(self.row("host-growth/budget", (host - before) / budget).at_most(2.0));

        let mut whole = Flight::new(self, path, 1024)?;
        streamed.engine.render_settled(&mut streamed.scene, &streamed.options)?;
        let (mut lost, mut frames) = (0, [Vec::new(), Vec::new()]);
        for frame in 0..FRAMES.min(4 * self.options.pairs.get() as u32) {
            let pair = [streamed.draw(frame)?, whole.draw(frame)?];
            lost += holes(&pair[0], &pair[1])?;
            frames.iter_mut().zip(pair).for_each(|(side, it)| side.push(it.report().clone()));
        }
        self.table.add(self.row("pixels-in-holes", lost as f64).at_most(0.0));
        let triangles = frames
            .each_ref()
            .map(|side| Vec::from_iter(side.iter().map(|frame| frame.counters.triangles as f64)));
        self.note("triangles/resident", Estimate::ratio(&triangles[0], &triangles[1]));
        self.note("cpu/resident", Estimate::ratio(&cpu_ms(&frames[0]), &cpu_ms(&frames[1])));
        self.note("time/resident", Estimate::ratio(&wall_ms(&frames[0]), &wall_ms(&frames[1])));
        Ok(())
    }

    fn open(&mut self, dragon: &Path) -> Result<()> {
        let cooked = CookedModel::open(dragon)?;
        let bytes = dragon.metadata()?.len() as f64 / cooked.triangle_count() as f64;
        self.table.add(self.row("dragon-bytes-per-triangle", bytes).at_most(10.0));
        let herd = dragon.with_file_name("herd.sgeo");
        CookedModel { meshes: vec![cooked.meshes[0].clone(); 24], ..cooked }.save(&herd)?;

        let microseconds = |start: Instant| start.elapsed().as_secs_f64() * 1e6;
        let opening = interleave(10 * self.options.pairs.get(), 2, |side| {
            let start = Instant::now();
            Model::load([&herd, dragon][side])?.info();
            Ok(microseconds(start))
        })?;
        let adding = interleave(self.options.pairs.get(), 2, |side| {
            let (model, start) = (Model::load([&herd, dragon][side])?, Instant::now());
            Scene::new().add_model(&model)?;
            Ok(microseconds(start))
        })?;
        for (side, name) in ["24-dragons", "dragon"].into_iter().enumerate() {
            self.note_median(&format!("{name}-open-us"), &opening[side]);
            self.note_median(&format!("{name}-add-to-scene-us"), &adding[side]);
        }
        let ratio = Estimate::ratio(&opening[0], &opening[1]);
        self.table.add(self.row("24-dragons/dragon", ratio).at_most(1.2));
        Ok(())
    }

    fn leaks(&mut self) -> Result<()> {
        let source = meshes::rock(40, 1);
        let rock = Model::from_mesh(Mesh::new(source.positions, source.triangles))?;
        let mut settings = self.settings.clone();
        (settings.streaming.budget_mb, settings.gpu.profiling) = (1, false);
        let holdings = || {
            anyhow::Ok([
                process::resident_mib()?,
                process::heap_mib(),
                process::threads()?,
                process::open_files()?,
            ])
        };
        let mut note_growth = |name: &str, mut run: Box<dyn FnMut() -> Result<()> + '_>, times| {
            // The first tenth fills the caches of the allocator and the driver.
            (0..times / 10).try_for_each(|_| run())?;
            let before = holdings()?;
            (0..times).try_for_each(|_| run())?;
            let rows = [
                ("resident-mib", None),
                ("heap-mib", Some(4.0)),
                ("threads", Some(0.0)),
                ("files", Some(0.0)),
            ];
            for ((what, most), (after, before)) in
                rows.into_iter().zip(holdings()?.into_iter().zip(before))
            {
                let row = self.row(&format!("{name}-more-{what}"), after - before);
                self.table.add(most.into_iter().fold(row, Row::at_most));
            }
            anyhow::Ok(())
        };
        let mut churn = Churn::new(&settings)?;
        let rock = &rock;
        note_growth("10000-frames", Box::new(move || churn.frame(rock)), 10_000)?;
        note_growth("40-engines", Box::new(|| Churn::new(&settings)?.frame(rock)), 40)
    }
}

/// Each frame adds a model, a material with a texture, an instance and a lamp, and removes old ones.
struct Churn {
    engine: Engine,
    scene: Scene,
    alive: VecDeque<(sastrugi::InstanceId, sastrugi::LightId)>,
    frame: u32,
}

impl Churn {
    fn new(settings: &Settings) -> Result<Self> {
        let engine = Engine::new(settings)?;
        Ok(Self { engine, scene: Scene::new(), alive: VecDeque::new(), frame: 0 })
    }

    fn frame(&mut self, model: &Model) -> Result<()> {
        let (scene, mut material) = (&mut self.scene, Material::new("paint"));
        let texture = Texture::from_rgba8("paint", [32, 32, 1], vec![99; 4096], ColorSpace::Srgb)?;
        material.base_color_texture = Some(texture.into());
        let mut instance = Instance::new(scene.add_model(model)?);
        instance.material = Some(scene.add_material(material)?);
        // Always a new place, so that nothing which is kept by place goes unnoticed.
        self.frame += 1;
        let place = DVec3::X * f64::from(self.frame);
        instance.transform.position = place;
        scene.set_camera(Camera::look_at(place + DVec3::Z * 9.0, place, Vec3::Y))?;
        let light = scene.add_light(Light::point(place + DVec3::Y * 3.0, 9.0))?;
        self.alive.push_back((scene.add_instance(instance)?, light));
        if self.alive.len() > 4 {
            let (id, light) = self.alive.pop_front().context("there are five")?;
            let &Instance { model, material, .. } = scene.instance(id).context("it is alive")?;
            scene.remove_instance(id)?;
            scene.remove_model(model)?;
            material.map(|material| scene.remove_material(material)).transpose()?;
            scene.remove_light(light)?;
        }
        let mut options = FrameOptions::new([32, 18]);
        options.wait_for_streaming = false;
        self.engine.submit(scene, &options)?;
        Ok(self.engine.poll().map(drop)?)
    }
}
