//! Snow: the prints that things leave, how trails are kept, and the surface that shows them.

mod history;
mod keeping;
mod prints;
mod surface;

use glam::{DVec2, DVec3, Vec3Swizzles};
use sastrugi::{
    DebugView, Heightmap, Instance, InstanceId, ModelId, Snow, Terrain, TerrainOptions, Transform,
};
use sastrugi_tests::{Camera, meshes};

use crate::rig::{Rig, Shot, scaled};

const TEXEL: f64 = 0.02_f32 as f64;
const DEPTH: f64 = 0.25;
/// Of a picture from above, whose pixels are texels.
const SIDE: u32 = 96;
const EYE_HEIGHT: f64 = 20.0;

/// Snow without rims, and models to press into it.
struct Field {
    rig: Rig,
    sphere: ModelId,
    cube: ModelId,
}

impl Field {
    fn new() -> Self {
        let mut rig = Rig::exact();
        let [sphere, cube] = [meshes::sphere(20), meshes::cube(1)].map(|mesh| rig.model(mesh));
        let mut field = Self { rig, sphere, cube };
        field.edit_snow(|snow| snow.rim_height = 0.0);
        field.look_down(DVec2::ZERO);
        field
    }

    fn edit_snow(&mut self, edit: impl FnOnce(&mut Snow)) {
        let mut snow = self.rig.scene.snow().cloned().unwrap_or_default();
        edit(&mut snow);
        self.rig.scene.set_snow(Some(snow)).unwrap();
    }

    /// A terrain of `cells` by `cells` around the origin.
    fn set_ground(&mut self, cells: u32, spacing: f64, height: impl Fn(DVec2) -> f64) -> Terrain {
        let half = f64::from(cells) * spacing / 2.0;
        let at = |i: u32| {
            DVec2::new((i % (cells + 1)).into(), (i / (cells + 1)).into()) * spacing - half
        };
        let heights = (0..(cells + 1).pow(2)).map(|i| height(at(i)) as f32).collect();
        let mut options = TerrainOptions::default();
        options.spacing = spacing;
        let mut terrain =
            Terrain::new(&Heightmap::new([cells + 1; 2], heights).unwrap(), &options).unwrap();
        terrain.position = DVec3::new(-half, 0.0, -half);
        self.rig.scene.set_terrain(Some(terrain.clone())).unwrap();
        terrain
    }

    /// Puts the centres of the pixels over those of the texels around a point.
    fn look_down(&mut self, at: DVec2) {
        let at = (at / TEXEL).round() * TEXEL;
        let mut camera = Camera::looking([at.x, EYE_HEIGHT, at.y], [at.x, 0.0, at.y]);
        camera.up = DVec3::NEG_Z;
        self.rig.camera = camera.orthographic(f64::from(SIDE) * TEXEL);
        self.rig.size = [SIDE; 2];
    }

    /// Where each pixel of a picture from above lies.
    fn points(&self) -> Vec<DVec2> {
        let first = self.rig.camera.position.xz() - f64::from(SIDE - 1) / 2.0 * TEXEL;
        let point = |i: u32| first + DVec2::new((i % SIDE).into(), (i / SIDE).into()) * TEXEL;
        (0..SIDE * SIDE).map(point).collect()
    }

    /// Each point of a picture from above, with the height of what is drawn there.
    fn heights(&mut self) -> Vec<(DVec2, f64)> {
        let depths = self.rig.shoot(DebugView::Snow).depth.pixels;
        self.points()
            .into_iter()
            .zip(depths)
            .map(|(at, depth)| (at, EYE_HEIGHT - f64::from(depth)))
            .collect()
    }

    /// A deformer that the camera and the lights do not see.
    fn hidden(model: ModelId, transform: Transform) -> Instance {
        let mut instance = Instance::new(model).with_transform(transform);
        (instance.deforms_snow, instance.visible, instance.casts_shadow) = (true, false, false);
        instance
    }

    fn add(&mut self, model: ModelId, position: [f64; 3], scale: f32) -> InstanceId {
        self.rig.scene.add_instance(Self::hidden(model, scaled(position, scale))).unwrap()
    }

    fn move_to(&mut self, id: InstanceId, position: [f64; 3]) -> Shot {
        self.rig.scene.edit_instance(id, |it| it.transform.position = position.into()).unwrap();
        self.rig.shoot(DebugView::Snow)
    }

    fn left_at(&self, x: f64, z: f64) -> f64 {
        self.rig.scene.snow_depth_at(x, z).into()
    }
}

#[track_caller]
fn assert_near(actual: f64, expected: f64, tolerance: f64) {
    assert!((actual - expected).abs() <= tolerance, "{actual}, and not {expected}");
}
