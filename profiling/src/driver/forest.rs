//! Forests with a tree to 25 m², seen from 30 m up and 10° below the horizon.

use sastrugi::glam::{DVec2, DVec3, Vec3};
use sastrugi::{Camera, Instance, Loader, Mesh, Model, Projection, Result, Scatter, Scene};
use sastrugi::{Tree, TreeKind};

const SQUARE_METRES: f32 = 25.0;
const EYE: DVec3 = DVec3::new(0.0, 30.0, 0.0);
const PITCH_DEGREES: f64 = 10.0;
const FOV_Y_DEGREES: f32 = 45.0;
/// Beyond this, a branch moves by about a pixel.
const SWAY_DISTANCE: f32 = 250.0;

#[derive(Clone, Copy)]
pub struct Forest {
    pub trees: u32,
    pub detail: f32,
    pub sways: bool,
    pub cards: bool,
    pub impostors: bool,
}

pub const USUAL: Forest =
    Forest { trees: 10_000, detail: 1.0, sways: true, cards: false, impostors: true };

impl Forest {
    /// A square of broadleaves and conifers on level ground, with the camera above its middle.
    pub fn scene(self) -> Result<Scene> {
        let mut scene = Scene::new();
        let mut trees = Vec::new();
        for kind in [TreeKind::Broadleaf, TreeKind::Conifer] {
            let mut tree = Tree::new(kind);
            tree.detail = self.detail;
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
