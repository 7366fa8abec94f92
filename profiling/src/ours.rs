//! Sastrugi's side of a comparison, through its public API.

use std::time::Instant;

use anyhow::{Context, Result};
use glam::{DVec3, Vec3};
use image::RgbaImage;
use sastrugi::{Camera, DebugView, Engine, FrameOptions, Instance, Material, Projection};
use sastrugi::{InstanceId, Mesh, Model, Report, Scene, Settings, Sky, Sun, Transform};

use crate::dragon::PlacedModel;
use crate::field::{self, Field, SIZE};
use crate::quality::Normals;

/// Frames drawn after the picture has settled and before any is timed.
const WARM_UP_FRAMES: usize = 3;
const FRAME_SECONDS: f64 = 1.0 / 60.0;

/// The one material of the dragon field.
pub fn paint(name: &str) -> Material {
    let mut material = Material::new(name);
    material.base_color = Vec3::splat(field::BASE_COLOR).extend(1.0);
    (material.metallic, material.roughness) = (0.0, 0.5);
    material
}

/// What a field's dragons are made of, what they stand on, and how they are shown.
pub struct Content {
    /// The dragons take these in turn.
    pub used: Vec<Material>,
    /// These are in the scene, but on no dragon.
    pub unused: Vec<Material>,
    pub evaluate_offset: bool,
    pub floor: bool,
    pub view: DebugView,
}

impl Content {
    pub fn of(used: Vec<Material>) -> Self {
        Self { used, unused: Vec::new(), evaluate_offset: true, floor: false, view: DebugView::Lit }
    }

    pub fn plain() -> Self {
        Self::of(vec![paint("plain")])
    }
}

/// An engine with a scene of its own, so that no other scene disturbs its history.
pub struct Ours {
    engine: Engine,
    scene: Scene,
    options: FrameOptions,
    movers: Vec<(InstanceId, Transform)>,
}

impl Ours {
    /// Builds the scene, and draws until it is warm.
    pub fn new(
        settings: &Settings,
        dragon: &PlacedModel,
        field: Field,
        content: Content,
    ) -> Result<Self> {
        let view = content.view;
        Self::showing(settings, build_scene(dragon, field, content)?, view)
    }

    /// The same for any scene.
    pub fn of_scene(settings: &Settings, scene: Scene) -> Result<Self> {
        Self::showing(settings, scene, DebugView::Lit)
    }

    fn showing(settings: &Settings, scene: Scene, view: DebugView) -> Result<Self> {
        let mut options = FrameOptions::new(SIZE.into());
        // The peers tone-map, and the frame graph would drop that step if nothing read its result.
        (options.read_srgb, options.view) = (true, view);
        let mut ours = Self { engine: Engine::new(settings)?, scene, options, movers: Vec::new() };
        ours.engine.render_settled(&mut ours.scene, &ours.options)?;
        for _ in 0..WARM_UP_FRAMES {
            ours.frame()?;
        }
        Ok(ours)
    }

    /// Draws a frame and waits for it. The wall time is taken from outside, as the peers' is.
    pub fn frame(&mut self) -> Result<Report> {
        self.options.time += FRAME_SECONDS;
        let start = Instant::now();
        let frame = self.engine.render(&mut self.scene, &self.options)?;
        let wall = start.elapsed().as_secs_f64() * 1e3;
        let mut report = frame.report().clone();
        report.frame_ms.wall = wall;
        Ok(report)
    }

    /// Draws a frame. Returns the CPU's milliseconds, and those before it records and submits commands,
    /// which is nearly all calls to the driver.
    pub fn cpu_ms(&mut self) -> Result<[f64; 2]> {
        let file = tempfile::NamedTempFile::new()?;
        self.engine.start_trace();
        let whole = self.frame()?.frame_ms.cpu;
        self.engine.finish_trace(file.path())?;
        let trace: serde_json::Value = serde_json::from_slice(&std::fs::read(file.path())?)?;
        let events = trace["traceEvents"].as_array().context("the trace has no events")?;
        let microseconds = ["engine/declare", "graph/schedule", "graph/stage"].map(|name| {
            let span = events.iter().rfind(|event| event["name"] == name);
            span.and_then(|span| span["dur"].as_f64()).with_context(|| format!("no span {name}"))
        });
        Ok([whole, microseconds.into_iter().sum::<Result<f64>>()? / 1e3])
    }

    /// Moves every `nth` instance by a few centimetres, and returns the milliseconds of that call.
    pub fn move_every(&mut self, nth: usize) -> Result<f64> {
        if self.movers.is_empty() {
            let instances = self.scene.instances().step_by(nth);
            self.movers = instances.map(|(id, instance)| (id, instance.transform)).collect();
        }
        for (id, transform) in &mut self.movers {
            let (sine, cosine) = (self.options.time + f64::from(id.index())).sin_cos();
            transform.position += 0.05 * DVec3::new(cosine, 0.0, sine);
        }
        let start = Instant::now();
        self.scene.set_transforms(&self.movers)?;
        Ok(start.elapsed().as_secs_f64() * 1e3)
    }

    pub fn set_profiling(&mut self, profiling: bool) {
        self.engine.settings_mut().gpu.profiling = profiling;
    }

    pub fn lit(&mut self) -> Result<RgbaImage> {
        let frame = self.engine.render(&mut self.scene, &self.options)?;
        let bytes = frame.srgb().context("no picture came back")?.as_flattened().to_vec();
        RgbaImage::from_raw(SIZE.x, SIZE.y, bytes).context("the picture has the wrong size")
    }

    pub fn normals(&mut self) -> Result<Normals> {
        let mut options = self.options.clone();
        (options.view, options.read_linear) = (DebugView::Normals, true);
        let frame = self.engine.render(&mut self.scene, &options)?;
        let pixels = frame.linear().context("no picture came back")?;
        Ok(Normals(pixels.iter().map(|pixel| Vec3::from_slice(pixel).try_normalize()).collect()))
    }
}

/// An empty scene with the lens and the light that every peer has.
pub fn stage([eye, target]: [Vec3; 2]) -> Result<Scene> {
    let mut scene = Scene::new();
    let projection = Projection::Perspective { fov_y: field::FOV_Y_DEGREES };
    scene.set_camera(
        Camera::look_at(eye.into(), target.into(), Vec3::Y).with_projection(projection),
    )?;
    let (mut sun, mut sky) = (Sun::default(), Sky::default());
    (sun.direction, sky.intensity) = (field::SUN_DIRECTION, 0.0);
    scene.set_sun(sun)?;
    scene.set_sky(sky)?;
    Ok(scene)
}

pub fn build_scene(dragon: &PlacedModel, field: Field, content: Content) -> Result<Scene> {
    let mut scene = stage(field.eye_and_target().into())?;
    let model = scene.add_model(&dragon.model)?;
    for material in content.unused {
        scene.add_material(material)?;
    }
    let materials = content.used.into_iter().map(|material| scene.add_material(material));
    let materials = materials.collect::<Result<Vec<_>, _>>()?;
    for (position, &material) in field.positions().zip(materials.iter().cycle()) {
        let mut instance =
            Instance::new(model).with_transform(dragon.placement).with_material(material);
        instance.transform.position += position.as_dvec3();
        instance.evaluate_offset = content.evaluate_offset;
        scene.add_instance(instance)?;
    }
    if content.floor {
        let corners = [(-1.0, -1.0), (-1.0, 1.0), (1.0, 1.0), (1.0, -1.0)];
        let corners = corners.map(|(x, z)| Vec3::new(x, 0.0, z) * field.side_metres());
        let floor = Model::from_mesh(Mesh::new(corners.into(), vec![[0, 1, 2], [0, 2, 3]]))?;
        let floor = scene.add_model(&floor)?;
        scene.add_instance(Instance::new(floor).with_material(materials[0]))?;
    }
    Ok(scene)
}
