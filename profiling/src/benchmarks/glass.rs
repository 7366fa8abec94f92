//! What a pane over a quarter of the picture adds to the ground view of 1,000 dragons on a floor,
//! under the default settings, but for rays.

use anyhow::Result;
use glam::{Vec3, Vec4, vec3};
use sastrugi::{AlphaMode, CookOptions, Instance, Loader, Material, Mesh, Scene};
use sastrugi::{Settings, Transform};

use super::{Runner, last_counters, wall_ms};
use crate::driver::without_rays;
use crate::field::{FOV_Y_DEGREES, Field, SIZE};
use crate::ours::{Content, Ours, build_scene};
use crate::statistics::Estimate;

/// From the camera, which is nearer than any dragon.
const METRES: f32 = 0.5;

#[derive(Clone, Copy, Debug)]
pub enum Pane {
    Blended,
    Clear,
    /// Rough and thick.
    Frosted,
}

impl Pane {
    pub const ALL: [Self; 3] = [Self::Blended, Self::Clear, Self::Frosted];

    fn material(self) -> Material {
        let mut glass = Material::new("glass");
        (glass.base_color, glass.roughness) = (Vec4::new(0.8, 0.9, 0.9, 0.25), 0.0);
        match self {
            Self::Blended => glass.alpha_mode = AlphaMode::Blend,
            Self::Clear => glass.transmission = 1.0,
            Self::Frosted => {
                (glass.transmission, glass.roughness, glass.thickness) = (1.0, 0.3, 0.05)
            }
        }
        glass
    }

    /// In the middle of the picture, half as wide and half as high.
    fn add_to(self, scene: &mut Scene) -> Result<()> {
        let height = 0.5 * METRES * (FOV_Y_DEGREES / 2.0).to_radians().tan();
        let half = vec3(height * SIZE.x as f32 / SIZE.y as f32, height, 0.0);
        let corners = [(-1.0, -1.0), (1.0, -1.0), (1.0, 1.0), (-1.0, 1.0)]
            .map(|(x, y)| half * vec3(x, y, 0.0) - METRES * Vec3::Z);
        let mesh = Mesh::new(corners.to_vec(), vec![[0, 1, 2], [0, 2, 3]]);
        let model = Loader::new().mesh(mesh, &[self.material()], &CookOptions::default())?;
        let (model, camera) = (scene.add_model(&model)?, scene.camera());
        let transform = Transform { rotation: camera.rotation, ..Transform::at(camera.position) };
        scene.add_instance(Instance::new(model).with_transform(transform))?;
        Ok(())
    }
}

impl Runner<'_> {
    pub(super) fn glass(&mut self, pane: Pane) -> Result<()> {
        let scene = || {
            let content = Content { floor: true, ..Content::plain() };
            let mut scene = build_scene(self.model()?, Field::GROUND_1000, content)?;
            scene.set_sky(Default::default())?;
            anyhow::Ok(scene)
        };
        let (mut glazed, mut settings) = (scene()?, without_rays(Settings::default()));
        settings.gpu.profiling = self.options.passes;
        pane.add_to(&mut glazed)?;
        let mut sides = [Ours::of_scene(&settings, glazed)?, Ours::of_scene(&settings, scene()?)?];
        let frames = self.pairs(&mut sides)?;
        let fragments = last_counters(&frames[0]).transparent_fragments;
        let covered = fragments as f64 / f64::from(SIZE.element_product());
        self.save("sastrugi", sides[0].lit()?)?;
        self.note("share-of-pixels", covered);
        for (side, frames) in ["glass", "no-glass"].into_iter().zip(&frames) {
            self.note_median(&format!("{side}-ms"), &wall_ms(frames));
            self.note_passes(side, frames);
        }
        let ratio = Estimate::ratio(&wall_ms(&frames[0]), &wall_ms(&frames[1]));
        let row = self.row("time/no-glass", ratio).at_most(1.3);
        self.table.add(row.provided(covered > 0.245, "the pane covers less than a quarter"));
        Ok(())
    }
}
