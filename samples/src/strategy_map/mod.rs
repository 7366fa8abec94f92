//! An island of hexagonal tiles, seen from one palm up to the whole map. A click repaints a tile.

mod board;
mod cover;

use sastrugi::glam::{DVec2, DVec3, UVec2, Vec3, Vec3Swizzles, dvec2, dvec3, vec3};
use sastrugi::{Camera, Instance, Loader, Material, Mesh, Model, Param, Pick, Result};
use sastrugi::{Scene, SceneFile, TerrainOptions, Transform};
use sastrugi_viewer::{Behavior, Content, Pointer, egui};

use self::board::{Board, SAMPLES, SPACING, Tile};
use crate::content::{hooks, noise, with_slider};

/// Where the palm that the camera comes down to stands: on the first beach north of here.
const PALM_BEARING: DVec2 = dvec2(588.0, 640.0);
/// In metres: from the camera to what it looks at, at zoom 0 and 1.
const DISTANCES: [f64; 2] = [17.0, 900.0];
const FIRST_ZOOM: f64 = 0.66;
const FLIGHT_SECONDS: f64 = 40.0;

pub fn build(loader: &Loader) -> Result<Content> {
    let mut file = SceneFile::default();
    let (scene, board) = (&mut file.scene, Board::new());
    let ground = Material::new("ground")
        .with_shader(hooks!("ground.glsl"))
        .with_texture("noise", noise::volume()?)
        .with_param("meadow", Param::Color(vec3(0.16, 0.25, 0.04)))
        .with_param("lagoon", Param::Color(vec3(0.04, 0.42, 0.4)))
        .with_param("ocean", Param::Color(vec3(0.004, 0.05, 0.14)));
    let ground = with_slider(ground, "snow_line", 66.0, [0.0, 120.0]);
    let ground = scene.add_material(with_slider(ground, "grid", 0.3, [0.0, 1.0]))?;

    let (heights, layers) = board.rectangle([UVec2::ZERO, SAMPLES - 1])?;
    let mut options = TerrainOptions::default();
    (options.spacing, options.tile_size) = (SPACING.into(), Some(64));
    let mut terrain = loader.terrain(&heights, &options)?;
    terrain.material = Some(ground);
    terrain.set_layers(Some(layers));
    let inland = (0..400).map(|step| PALM_BEARING - DVec2::Y * f64::from(step) / 2.0);
    let mut inland = inland.filter_map(|at| Some(dvec3(at.x, terrain.height(at.x, at.y)?, at.y)));
    let beach = inland.find(|at| at.y > 0.25).unwrap_or_default();
    scene.set_terrain(Some(terrain))?;

    // The layers' edge goes on beyond the map, so the same material makes the ocean.
    let corners = [(-1.0, -1.0), (-1.0, 1.0), (1.0, 1.0), (1.0, -1.0)];
    let corners = corners.map(|(x, z)| vec3(3e4 * x, -0.4, 3e4 * z));
    let ocean = Model::from_mesh(Mesh::new(corners.into(), vec![[0, 1, 2], [0, 2, 3]]))?;
    let mut ocean = Instance::new(scene.add_model(&ocean)?).with_material(ground);
    ocean.casts_shadow = false;
    scene.add_instance(ocean)?;
    let palm = cover::add(scene, loader)?;
    scene.add_instance(Instance::new(palm).with_transform(Transform::at(beach)))?;

    let mut sun = scene.sun();
    (sun.direction, sun.color, sun.intensity) = (vec3(1.0, -0.72, -0.3), vec3(1.0, 0.9, 0.74), 5.2);
    scene.set_sun(sun)?;
    let mut sky = scene.sky();
    sky.intensity = 1.7;
    scene.set_sky(sky)?;
    let (brush, pointer) = (Tile::Mountain, Pointer::default());
    let mut map = StrategyMap { board, beach, zoom: FIRST_ZOOM, flown_to: None, brush, pointer };
    map.flown_to = Some(map.look(scene)?);
    file.camera_target = Some(map.target());
    Ok(Content::from(file).with_behavior(map))
}

struct StrategyMap {
    board: Board,
    /// The foot of the palm.
    beach: DVec3,
    zoom: f64,
    /// Where the flight has left the camera. The flight ends when something else moves it.
    flown_to: Option<Camera>,
    brush: Tile,
    pointer: Pointer,
}

impl StrategyMap {
    fn distance(&self) -> f64 {
        DISTANCES[0] * (DISTANCES[1] / DISTANCES[0]).powf(self.zoom)
    }

    fn target(&self) -> DVec3 {
        let middle = (SAMPLES - 1).as_dvec2() * f64::from(SPACING) / 2.0;
        let share = ((self.distance() - DISTANCES[0]) / (DISTANCES[1] - DISTANCES[0])).powf(0.6);
        (self.beach + DVec3::Y * 5.0).lerp(dvec3(middle.x, 0.0, middle.y + 25.0), share)
    }

    fn look(&self, scene: &mut Scene) -> Result<Camera> {
        let (pitch, yaw) = (0.02 + 0.85 * self.zoom.powf(1.25), -0.35 * (1.0 - self.zoom));
        let back = dvec3(pitch.cos() * yaw.sin(), pitch.sin(), pitch.cos() * yaw.cos());
        scene.look_at(self.target() + back * self.distance(), self.target())?;
        Ok(scene.camera())
    }
}

impl Behavior for StrategyMap {
    fn update(&mut self, scene: &mut Scene, time: f64) -> Result<()> {
        self.flown_to.take_if(|camera| *camera != scene.camera());
        if self.flown_to.is_some() {
            let phase =
                (2.0 * FIRST_ZOOM - 1.0).acos() + std::f64::consts::TAU * time / FLIGHT_SECONDS;
            self.zoom = 0.5 + 0.5 * phase.cos();
            self.flown_to = Some(self.look(scene)?);
        }
        Ok(())
    }

    fn panel(&mut self, ui: &mut egui::Ui, scene: &mut Scene, _time: f64) -> Result<()> {
        let mut flies = self.flown_to.is_some();
        ui.checkbox(&mut flies, "fly");
        self.flown_to = flies.then(|| scene.camera());
        if ui.add(egui::Slider::new(&mut self.zoom, 0.0..=1.0).text("zoom")).changed() {
            self.flown_to = None;
            self.look(scene)?;
        }
        ui.horizontal_wrapped(|ui| {
            for (tile, _, name) in Tile::ALL {
                ui.selectable_value(&mut self.brush, tile, name);
            }
        });
        Ok(())
    }

    fn keys(&self) -> &[(&str, &str)] {
        &[("Click", "Repaint a tile")]
    }

    fn pointer(&mut self, pointer: &Pointer, _scene: &mut Scene, _time: f64) -> Result<bool> {
        self.pointer = *pointer;
        Ok(false)
    }

    fn click(&mut self, pick: Pick, scene: &mut Scene, _time: f64) -> Result<()> {
        let Pointer { origin, direction, .. } = self.pointer;
        let forward = (scene.camera().rotation * Vec3::NEG_Z).as_dvec3();
        let at = origin + direction * (f64::from(pick.depth) / direction.dot(forward));
        let Some(samples) = self.board.paint(at.xz().as_vec2(), self.brush) else { return Ok(()) };
        let (heights, layers) = self.board.rectangle(samples)?;
        scene.edit_terrain(|terrain| {
            terrain.replace_heights(samples[0].into(), &heights)?;
            terrain.replace_layers(samples[0].into(), &layers)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repainted_tile_changes_nothing_outside_its_rectangle() {
        let (mut board, whole) = (Board::new(), [UVec2::ZERO, SAMPLES - 1]);
        let terrain_of = |(heights, layers)| {
            let mut options = TerrainOptions::default();
            options.max_error = 1e3;
            let mut terrain = sastrugi::Terrain::new(&heights, &options).unwrap();
            terrain.set_layers(Some(layers));
            terrain
        };
        let mut patched = terrain_of(board.rectangle(whole).unwrap());
        let samples = board.paint(sastrugi::glam::vec2(460.0, 510.0), Tile::Mountain).unwrap();
        let (heights, layers) = board.rectangle(samples).unwrap();
        assert_eq!(patched.height(230.0, 255.0), Some(0.0));
        patched.replace_heights(samples[0].into(), &heights).unwrap();
        patched.replace_layers(samples[0].into(), &layers).unwrap();
        assert!(patched.height(230.0, 255.0) > Some(10.0));

        let fresh = terrain_of(board.rectangle(whole).unwrap());
        assert!(patched.layers() == fresh.layers());
        let mut places = (0..513 * 385).map(|i| (f64::from(i % 513), f64::from(i / 513)));
        assert!(places.all(|(x, z)| patched.height(x, z) == fresh.height(x, z)));
    }
}
