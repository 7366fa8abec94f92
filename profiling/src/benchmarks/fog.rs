//! What fog costs: the dry ice of the sample, on a floor, against plainer fog under the same lights.

use anyhow::{Context, Result};
use glam::{Vec3, dvec3};
use sastrugi::{
    DebugView, Engine, FrameOptions, HeightFog, Instance, Loader, Material, Mesh, Model,
};
use sastrugi::{Report, Scene, Settings, Shader};

use super::{Runner, pass_ms};
use crate::statistics::{Estimate, interleave};

/// With the sample's 4 pixels and 128 slices, this has as many froxels as 1280x720 has by default.
const SIZE: [u32; 2] = [640, 360];
const WARM_UP_FRAMES: usize = 3;

#[derive(Clone, Copy, PartialEq)]
enum Side {
    DryIce,
    /// The same in half as many slices, and in a quarter as many columns.
    FewerSlices,
    FewerColumns,
    NoEarlyExit,
    OffsetShadow,
    HeightFog,
}

const SIDES: [(Side, &str); 6] = [
    (Side::DryIce, "dry-ice"),
    (Side::FewerSlices, "half-the-slices"),
    (Side::FewerColumns, "a-quarter-of-the-columns"),
    (Side::NoEarlyExit, "no-early-exit"),
    (Side::OffsetShadow, "offset-shadow"),
    (Side::HeightFog, "height-fog"),
];

struct Stage {
    engine: Engine,
    scene: Scene,
    options: FrameOptions,
}

impl Stage {
    fn new(settings: &Settings, side: Side) -> Result<Self> {
        let mut scene = Scene::new();
        let corners = [(-1.0, -1.0), (-1.0, 1.0), (1.0, 1.0), (1.0, -1.0)];
        let corners = corners.map(|(x, z)| Vec3::new(x, 0.0, z) * 30.0);
        let floor = Model::from_mesh(Mesh::new(corners.into(), vec![[0, 1, 2], [0, 2, 3]]))?;
        let floor = scene.add_model(&floor)?;
        scene.add_instance(Instance::new(floor))?;
        scene.look_at(dvec3(0.6, 1.9, 5.4), dvec3(0.0, 0.45, 0.0))?;
        let volume = sastrugi_samples::add_dry_ice(&mut scene, &Loader::new())?;
        let material =
            scene.volume(volume).and_then(|volume| volume.material).context("no hook")?;

        let mut settings = settings.clone();
        let fog = &mut settings.fog;
        (settings.shadows.enabled, fog.enabled) = (true, true);
        (fog.grid_pixel_size, fog.view_distance) = (4, 14.0);
        match side {
            Side::DryIce => {}
            Side::FewerSlices => fog.grid_size_z /= 2,
            Side::FewerColumns => fog.grid_pixel_size *= 2,
            Side::NoEarlyExit => scene.edit_material(material, without_early_exit)?,
            Side::OffsetShadow => {
                fog.self_shadow = false;
                scene.edit_material(material, |ice| {
                    *ice = ice.clone().with_param("offset_shadow", true)
                })?;
            }
            Side::HeightFog => {
                scene.remove_volume(volume)?;
                scene.set_height_fog(Some(HeightFog::default()))?;
            }
        }
        let mut options = FrameOptions::new(SIZE);
        options.read_srgb = false;
        let mut stage = Self { engine: Engine::new(&settings)?, scene, options };
        for _ in 0..WARM_UP_FRAMES {
            stage.frame()?;
        }
        Ok(stage)
    }

    fn frame(&mut self) -> Result<Report> {
        self.options.time += 1.0 / 60.0;
        Ok(self.engine.render(&mut self.scene, &self.options)?.report().clone())
    }

    /// The share of the froxels whose centres lie in the volume, which is not turned.
    fn covered_share(&self) -> Result<f64> {
        const STEPS: u32 = 64;
        let (camera, (_, volume)) =
            (self.scene.camera(), self.scene.volumes().next().context("no volume")?);
        let sastrugi::Projection::Perspective { fov_y } = camera.projection else {
            anyhow::bail!("no lens")
        };
        let (height, reach) =
            (2.0 * (fov_y.to_radians() / 2.0).tan(), self.engine.settings().fog.view_distance);
        let is_inside = |&index: &u32| {
            let cell = glam::UVec3::new(index, index / STEPS, index / STEPS / STEPS) % STEPS;
            let share = (cell.as_vec3() + 0.5) / STEPS as f32;
            // The slices' spacing, as docs/fog.md gives it.
            let depth = 2.0 * ((reach / 2.0 + 1.0).powf(share.z) - 1.0);
            let across =
                (share.truncate() - 0.5) * glam::vec2(SIZE[0] as f32 / SIZE[1] as f32, 1.0);
            let point = camera.position
                + (camera.rotation * (across * height).extend(-1.0) * depth).as_dvec3();
            (point - volume.position).abs().cmplt(volume.size.as_dvec3() / 2.0).all()
        };
        Ok((0..STEPS.pow(3)).filter(is_inside).count() as f64 / f64::from(STEPS.pow(3)))
    }
}

fn without_early_exit(material: &mut Material) {
    let source = material.shader.as_ref().map_or("", |shader| &shader.source);
    material.shader =
        Some(Shader::new("dry_ice.glsl", &format!("#define NO_EARLY_EXIT\n{source}")));
}

impl Runner<'_> {
    pub(super) fn fog(&mut self) -> Result<()> {
        let stages = SIDES.iter().map(|&(side, _)| Stage::new(&self.settings, side));
        let mut stages = stages.collect::<Result<Vec<_>>>()?;
        let frames =
            interleave(self.options.pairs.get(), SIDES.len(), |side| stages[side].frame())?;
        let all = |side: Side| pass_ms(&frames[side as usize], |pass| pass.starts_with("fog/"));
        let injection = |side: Side| pass_ms(&frames[side as usize], |pass| pass == "fog/inject");
        // Applying it is the same work for each pixel, whatever the grid.
        let in_grid = |side: Side| {
            pass_ms(&frames[side as usize], |pass| pass.starts_with("fog/") && pass != "fog/apply")
        };
        for (side, name) in SIDES {
            self.note_median(&format!("{name}-ms"), &all(side));
            self.note_passes(name, &frames[side as usize]);
        }
        let covered = stages[0].covered_share()?;
        self.note("dry-ice-share-of-froxels", covered);

        for (side, fewer) in [(Side::FewerSlices, 2.0), (Side::FewerColumns, 4.0)] {
            let scaled: Vec<f64> = in_grid(side).iter().map(|ms| ms * fewer).collect();
            let name = format!("time-per-froxel/{}", SIDES[side as usize].1);
            self.table.add(
                self.row(&name, Estimate::ratio(&in_grid(Side::DryIce), &scaled)).at_most(1.15),
            );
        }
        let ratio = Estimate::ratio(&injection(Side::DryIce), &injection(Side::NoEarlyExit));
        self.table.add(self.row("injection/no-early-exit", ratio).at_most(0.5));
        let row =
            self.row("time/height-fog", Estimate::ratio(&all(Side::DryIce), &all(Side::HeightFog)));
        self.table.add(row.at_most(2.0).provided(covered >= 0.25, "it covers less than a quarter"));
        let ratio = Estimate::ratio(&all(Side::DryIce), &all(Side::OffsetShadow));
        self.table.add(self.row("time/offset-shadow", ratio).at_most(1.5));

        let Stage { engine, scene, options } = &mut stages[0];
        (options.view, options.read_srgb) = (DebugView::Lit, true);
        let frame = engine.render(scene, options)?;
        let bytes = frame.srgb().context("no picture came back")?.as_flattened().to_vec();
        self.save(
            "dry-ice",
            image::RgbaImage::from_raw(SIZE[0], SIZE[1], bytes).context("a wrong size")?,
        )
    }
}
