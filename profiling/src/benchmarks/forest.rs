//! Forests with a tree to 25 m², seen from 30 m up and 10° below the horizon.

use anyhow::Result;
use glam::{DVec2, DVec3, Vec3};
use sastrugi::{Camera, Instance, Loader, Mesh, Model, Projection, Report, Scatter, Scene};
use sastrugi::{Tree, TreeKind};

use super::{Runner, last_counters, pass_ms, wall_ms};
use crate::field::{FOV_Y_DEGREES, SIZE};
use crate::ours::Ours;
use crate::statistics::Estimate;

const SQUARE_METRES: f32 = 25.0;
const EYE: DVec3 = DVec3::new(0.0, 30.0, 0.0);
const PITCH_DEGREES: f64 = 10.0;
/// Beyond this, a branch moves by about a pixel.
const SWAY_DISTANCE: f32 = 250.0;

#[derive(Clone, Copy)]
pub enum Comparison {
    Million,
    Wind,
    Cards,
    Impostors,
}

#[derive(Clone, Copy)]
struct Forest {
    trees: u32,
    sways: bool,
    cards: bool,
    impostors: bool,
}

const USUAL: Forest = Forest { trees: 10_000, sways: true, cards: false, impostors: true };
const MILLION: Forest = Forest { trees: 1_000_000, ..USUAL };

impl Comparison {
    pub const ALL: [Self; 4] = [Self::Million, Self::Wind, Self::Cards, Self::Impostors];

    pub fn name(self) -> &'static str {
        match self {
            Self::Million => "million",
            Self::Wind => "wind",
            Self::Cards => "leaves",
            Self::Impostors => "far-field",
        }
    }

    fn sides(self) -> [(&'static str, Forest); 2] {
        match self {
            Self::Million => [("million", MILLION), ("10000", USUAL)],
            Self::Wind => [("swaying", USUAL), ("frozen", Forest { sways: false, ..USUAL })],
            Self::Cards => [("leaves", USUAL), ("cards", Forest { cards: true, ..USUAL })],
            Self::Impostors => {
                [("impostors", MILLION), ("triangles", Forest { impostors: false, ..MILLION })]
            }
        }
    }
}

impl Forest {
    /// A square of broadleaves and conifers on level ground, with the camera above its middle.
    fn scene(self) -> Result<Scene> {
        let mut scene = Scene::new();
        let mut trees = Vec::new();
        for kind in [TreeKind::Broadleaf, TreeKind::Conifer] {
            let mut tree = Tree::new(kind);
            (tree.cards, tree.wind) = (self.cards, tree.wind.filter(|_| self.sways));
            let mut tree = Instance::new(scene.add_model(&Loader::new().tree(&tree)?)?);
            tree.offset_distance = SWAY_DISTANCE;
            trees.push(tree);
        }
        let half = (self.trees as f32 * SQUARE_METRES).sqrt() / 2.0;
        let mut scatter = Scatter::new(trees, 1.0 / SQUARE_METRES);
        scatter.area = Some([-half, half].map(|side| DVec2::splat(side.into())));
        scatter.scale = [0.8, 1.2];
        scene.add_scatter(scatter)?;

        let corners = [(-1.0, -1.0), (-1.0, 1.0), (1.0, 1.0), (1.0, -1.0)];
        let corners = corners.map(|(x, z)| Vec3::new(x, 0.0, z) * half);
        let floor = Model::from_mesh(Mesh::new(corners.into(), vec![[0, 1, 2], [0, 2, 3]]))?;
        let floor = scene.add_model(&floor)?;
        scene.add_instance(Instance::new(floor))?;
        let ahead = DVec3::new(0.0, -PITCH_DEGREES.to_radians().tan(), -1.0);
        let projection = Projection::Perspective { fov_y: FOV_Y_DEGREES };
        scene.set_camera(Camera::look_at(EYE, EYE + ahead, Vec3::Y).with_projection(projection))?;
        Ok(scene)
    }
}

impl Runner<'_> {
    pub(super) fn forest(&mut self, comparison: Comparison) -> Result<()> {
        let [a, b] = comparison.sides().map(|(_, forest)| {
            let mut settings = self.settings.clone();
            (settings.shadows.enabled, settings.lod.impostors) = (true, forest.impostors);
            Ours::of_scene(&settings, forest.scene()?)
        });
        let mut sides = [a?, b?];
        let frames = self.pairs(&mut sides)?;
        let raster_ms = |frames: &[Report]| pass_ms(frames, |name| name.starts_with("visibility/"));
        for (index, (side, _)) in comparison.sides().into_iter().enumerate() {
            self.save(side, sides[index].lit()?)?;
            self.note_median(&format!("{side}-ms"), &wall_ms(&frames[index]));
            self.note_median(&format!("{side}-cull-and-raster-ms"), &raster_ms(&frames[index]));
            self.note_counters(side, &last_counters(&frames[index]));
            self.note_passes(side, &frames[index]);
        }
        let (first, second) = (last_counters(&frames[0]), last_counters(&frames[1]));
        let other = comparison.sides()[1].0;
        let time = Estimate::ratio(&wall_ms(&frames[0]), &wall_ms(&frames[1]));
        let time = self.row(&format!("time/{other}"), time);
        let raster = Estimate::ratio(&raster_ms(&frames[0]), &raster_ms(&frames[1]));
        let raster = self.row(&format!("cull-and-raster/{other}"), raster);
        let rows = match comparison {
            Comparison::Million => {
                let density = first.triangles as f64 / f64::from(SIZE.element_product());
                vec![time.at_most(2.0), self.row("triangles-per-pixel", density).at_most(4.0)]
            }
            Comparison::Wind => {
                let clusters = first.clusters as f64 / second.clusters as f64;
                vec![time.at_most(2.0), raster.at_most(1.25), self.row("clusters/frozen", clusters)]
            }
            Comparison::Cards | Comparison::Impostors => vec![time, raster],
        };
        rows.into_iter().for_each(|row| self.table.add(row));
        Ok(())
    }
}
