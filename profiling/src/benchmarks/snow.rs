//! What trails cost: time in the sample with 100 deformers, and time and memory after 10 km.

use std::f64::consts::{PI, TAU};
use std::time::Instant;

use anyhow::{Context, Result};
use glam::{DVec2, DVec3, Quat, Vec3, dvec3};
use sastrugi::{
    DebugView, Engine, FrameOptions, Instance, InstanceId, Loader, Mesh, Model, Report,
};
use sastrugi::{Scene, SceneFile, Settings, Snow, Trails, Transform};
use sastrugi_viewer::Content;

use super::{Runner, pass_ms, wall_ms};
use crate::field::SIZE;
use crate::statistics::{Estimate, interleave};

const BALLS: u32 = 100;
const BALL_RADIUS: f64 = 0.2;
const BALL_SPEED: f64 = 1.5;
const WARM_UP_FRAMES: usize = 6;
const TRAIL_METRES: f64 = 10_000.0;
/// Between the turns of its spiral.
const PITCH: f64 = 3.0;
/// A ball of this radius that sinks in by 17 cm leaves a trail 0.6 m wide.
const PLOUGH_RADIUS: f64 = 0.35;
const MIB: f64 = (1 << 20) as f64;

fn add_ball(scene: &mut Scene, radius: f64) -> Result<Instance> {
    let sphere = sastrugi_tests::meshes::sphere(10);
    let mut mesh = Mesh::new(sphere.positions, sphere.triangles);
    mesh.normals = sphere.normals;
    let mut ball = Instance::new(scene.add_model(&Model::from_mesh(mesh)?)?);
    (ball.transform.scale, ball.deforms_snow) = (Vec3::splat(radius as f32), true);
    Ok(ball)
}

/// A scene in which balls roll in circles, in a grid around `center`.
struct Stage {
    engine: Engine,
    content: Content,
    options: FrameOptions,
    balls: Vec<InstanceId>,
    center: DVec2,
}

impl Stage {
    fn new(mut content: Content, size: [u32; 2], center: DVec2, deforms: bool) -> Result<Self> {
        let mut ball = add_ball(&mut content.file.scene, BALL_RADIUS)?;
        ball.deforms_snow = deforms;
        let balls = (0..BALLS).map(|_| content.file.scene.add_instance(ball.clone()));
        let balls = balls.collect::<Result<_, _>>()?;
        let (engine, options) = (Engine::new(&content.file.settings)?, FrameOptions::new(size));
        let mut stage = Self { engine, content, options, balls, center };
        for _ in 0..WARM_UP_FRAMES {
            stage.frame()?;
        }
        Ok(stage)
    }

    /// The wall time is taken from outside, so that it holds writing the prints into the scene.
    fn frame(&mut self) -> Result<Report> {
        self.options.time += 1.0 / 60.0;
        self.content.update(self.options.time)?;
        let scene = &mut self.content.file.scene;
        let place = |(index, &id): (u32, &InstanceId)| {
            let cell = DVec2::new((index % 10).into(), (index / 10).into()) - 4.5;
            let (rolled, orbit) = (BALL_SPEED * self.options.time, 2.0);
            let at = self.center
                + cell * 1.3
                + DVec2::from_angle(rolled / orbit + f64::from(index)) * orbit;
            let ground = scene.terrain().and_then(|it| it.height(at.x, at.y)).unwrap_or(0.0);
            let transform = Transform {
                position: dvec3(at.x, ground + 0.08 + BALL_RADIUS, at.y),
                rotation: Quat::from_rotation_x((rolled / BALL_RADIUS) as f32),
                scale: Vec3::splat(BALL_RADIUS as f32),
            };
            (id, transform)
        };
        scene.set_transforms(&(0..).zip(&self.balls).map(place).collect::<Vec<_>>())?;
        let start = Instant::now();
        let mut report = self.engine.render(scene, &self.options)?.report().clone();
        report.frame_ms.wall = start.elapsed().as_secs_f64() * 1e3;
        Ok(report)
    }
}

fn device_ms(frames: &[Report]) -> Vec<f64> {
    pass_ms(frames, |pass| pass.starts_with("snow/"))
}

fn host_ms(frames: &[Report]) -> Vec<f64> {
    frames.iter().map(|frame| frame.frame_ms.wall - frame.frame_ms.gpu).collect()
}

fn snowy(settings: &Settings, center: DVec2) -> Result<SceneFile> {
    let mut file = SceneFile::default();
    file.settings.clone_from(settings);
    file.scene.set_snow(Some(Snow::default()))?;
    let center = dvec3(center.x, 0.0, center.y);
    file.scene.look_at(center + dvec3(0.0, 3.0, 7.0), center)?;
    Ok(file)
}

/// Rolls a ball outward along a spiral, all of which is near enough to the camera to be drawn.
/// Returns the trails, and the most device memory that snow had in any frame.
fn plough(settings: &Settings) -> Result<(Trails, u64)> {
    let SceneFile { mut scene, .. } = snowy(settings, DVec2::ZERO)?;
    let ball = add_ball(&mut scene, PLOUGH_RADIUS)?;
    let id = scene.add_instance(ball.clone())?;
    let (mut engine, mut options) = (Engine::new(settings)?, FrameOptions::new([32, 18]));
    options.view = DebugView::Snow;
    let (mut turn, mut rolled, mut most, mut last) = (TAU, 0.0, 0, None::<DVec3>);
    while rolled < TRAIL_METRES {
        let radius = PITCH * turn / TAU;
        // It rises and falls, so that no stretch of the trail is like another.
        let (at, height) = (DVec2::from_angle(turn) * radius, 0.08 + 0.02 * (rolled * 0.9).sin());
        let position = dvec3(at.x, height + PLOUGH_RADIUS, at.y);
        rolled += last.replace(position).map_or(0.0, |last| last.distance(position));
        turn += (7.5 / radius).min(PI / 8.0);
        scene.set_transforms(&[(id, Transform { position, ..ball.transform })])?;
        scene.set_snow_foci(&[position])?;
        let frame = engine.render(&mut scene, &options)?;
        let Report { memory, transient_memory, .. } = frame.report();
        most = most.max([memory, transient_memory].iter().filter_map(|it| it.get("snow")).sum());
    }
    Ok((scene.trails(), most))
}

/// The touched area of the spiral's square, from a grid of points that no texel lines up with.
fn touched_area(trails: &Trails) -> f64 {
    const POINTS: u32 = 40_000;
    let side = 2.1 * (TRAIL_METRES * PITCH / PI).sqrt();
    let point =
        |i: u32| ((DVec2::new(0.754_877_666, 0.569_840_291) * f64::from(i)).fract() - 0.5) * side;
    let touched = (0..POINTS).map(point).filter(|at| trails.clearance_at(at.x, at.y).is_some());
    touched.count() as f64 / f64::from(POINTS) * side * side
}

impl Runner<'_> {
    pub(super) fn snow_frame(&mut self) -> Result<()> {
        let stage = |deforms| {
            let content = sastrugi_samples::load("snow", &Loader::new())?;
            Stage::new(content, SIZE.into(), DVec2::new(-1.0, -4.0), deforms)
        };
        let mut stages = [stage(true)?, stage(false)?];
        let frames = interleave(self.options.pairs.get(), 2, |side| stages[side].frame())?;
        let (device, wall) = (device_ms(&frames[0]), wall_ms(&frames[0]));
        let host = host_ms(&frames[0]).into_iter().zip(host_ms(&frames[1]));
        let host: Vec<f64> = host.map(|(with, without)| with - without).collect();
        self.note_median("frame-ms", &wall);
        self.note_median("frame-without-their-trails-ms", &wall_ms(&frames[1]));
        self.note_median("device-ms", &device);
        self.note_median("host-ms", &host);
        self.note_passes("100-deformers", &frames[0]);
        let both: Vec<f64> = device.iter().zip(&host).map(|(device, host)| device + host).collect();
        self.table
            .add(self.row("capture-and-update/frame", Estimate::ratio(&both, &wall)).at_most(0.05));

        let Stage { engine, content, options, .. } = &mut stages[0];
        let frame = engine.render(&mut content.file.scene, options)?;
        let bytes = frame.srgb().context("no picture came back")?.as_flattened().to_vec();
        self.save(
            "sample",
            image::RgbaImage::from_raw(SIZE.x, SIZE.y, bytes).context("a wrong size")?,
        )
    }

    pub(super) fn snow_long_trail(&mut self) -> Result<()> {
        let (trails, device) = plough(&self.settings)?;
        let (device, host) = (device as f64 / MIB, trails.memory_bytes() as f64 / MIB);
        let width = touched_area(&trails) / TRAIL_METRES;
        self.note("width-m", width);
        self.note("device-mib", device);
        self.note("host-mib", host);
        self.note("file-mib", trails.to_bytes().len() as f64 / MIB);
        let row = self.row("mib", device + host).at_most(64.0);
        self.table.add(row.provided(width > 0.58, "the trail is too narrow"));

        // The picture is small, so that the host's time is nearly all capture and update.
        let stage = |past: Option<&Trails>, center| {
            let mut file = snowy(&self.settings, center)?;
            past.map(|trails| file.scene.set_trails(trails.clone())).transpose()?;
            Stage::new(file.into(), [64, 36], center, true)
        };
        let away = DVec2::X * 1024.0;
        let mut stages =
            [stage(None, away)?, stage(Some(&trails), away)?, stage(Some(&trails), DVec2::ZERO)?];
        let frames = interleave(self.options.pairs.get(), 3, |side| stages[side].frame())?;
        let cost = |side: usize| -> Vec<f64> {
            device_ms(&frames[side])
                .iter()
                .zip(host_ms(&frames[side]))
                .map(|(a, b)| a + b)
                .collect()
        };
        self.note_median("no-trail-ms", &cost(0));
        for (side, name) in [(1, "time-far-from-it/no-trail"), (2, "time-amid-it/no-trail")] {
            // As much as repeats vary.
            self.table.add(self.row(name, Estimate::ratio(&cost(side), &cost(0))).at_most(1.2));
        }
        Ok(())
    }
}
