//! A valley of boulders, from pebbles to the size of a house. Each is a dense mesh.

use fastrand::Rng;
use sastrugi::glam::{DVec3, Vec2, dvec3, vec2, vec3};
use sastrugi::{CookOptions, Instance, InstanceId, Loader, Result, Scene, SceneFile};
use sastrugi_viewer::{Behavior, Content, egui};

use crate::content::ground::{Footprint, Ground};
use crate::content::{self, noise, rock, scatter};

const ROCK_SHAPES: u64 = 5;
/// Gives each rock 307,200 triangles.
const ROCK_CELLS: i32 = 160;

/// Where the camera stands, and what it looks at.
const VIEWPOINTS: [[DVec3; 2]; 3] = [
    [dvec3(0.0, 1.7, 7.0), dvec3(0.0, 1.15, -2.0)],
    [dvec3(-0.9, 1.0, 3.4), dvec3(-2.6, 0.9, 0.6)],
    [dvec3(25.0, 22.0, 55.0), dvec3(0.0, 0.0, -10.0)],
];

/// The rocks that compose the first picture: x, z and radius.
const LANDMARKS: [[f32; 3]; 8] = [
    [-2.9, 0.3, 1.75],
    [-1.25, 2.2, 0.55],
    [2.5, 2.4, 0.85],
    [1.5, 3.3, 0.33],
    [4.6, -4.0, 2.3],
    [0.4, -6.5, 1.1],
    [-7.5, -12.0, 3.6],
    [7.0, -26.0, 4.6],
];

pub fn build(loader: &Loader) -> Result<Content> {
    let mut file = SceneFile::default();
    let scene = &mut file.scene;
    let (ground, noise, options) = (Ground::new(3.0), noise::volume()?, CookOptions::default());
    let mut random = Rng::with_seed(3);
    let places = places(&mut random);

    let valley = || Ok(ground.mesh(512, &places));
    let floor =
        loader.generated_mesh("showcase valley", &[content::soil(&noise)], &options, valley)?;
    let floor = scene.add_model(&floor)?;
    scene.add_instance(Instance::new(floor))?;

    let stone = content::stone("stone", content::rock_hooks(), &noise);
    let stone = scene.add_material(stone)?;
    let shape = |seed| {
        let (recipe, rock) = (format!("showcase rock {seed}"), || Ok(rock::mesh(seed, ROCK_CELLS)));
        scene.add_model(&loader.generated_mesh(&recipe, &[], &options, rock)?)
    };
    let shapes = (1..=ROCK_SHAPES).map(shape).collect::<Result<Vec<_>>>()?;
    let add = |place| {
        scene.add_instance(scatter::rock(&shapes, &ground, place, &mut random).with_material(stone))
    };
    let rocks = places.iter().map(add).collect::<Result<Vec<_>>>()?;

    let mut sun = scene.sun();
    (sun.direction, sun.color, sun.intensity) =
        (vec3(-1.0, -0.42, -0.42), vec3(1.0, 0.84, 0.64), 6.5);
    scene.set_sun(sun)?;
    let mut sky = scene.sky();
    sky.intensity = 1.9;
    scene.set_sky(sky)?;
    let [position, target] = VIEWPOINTS[0];
    scene.look_at(position, target)?;
    file.camera_target = Some(target);
    Ok(Content::from(file).with_behavior(Showcase { shown: rocks.len(), rocks, viewpoint: 0 }))
}

/// Largest first.
fn places(random: &mut Rng) -> Vec<Footprint> {
    let eye = vec2(VIEWPOINTS[0][0].x as f32, VIEWPOINTS[0][0].z as f32);
    let mut places = scatter::places(random, 5_000, Vec2::ZERO, 420.0, [0.7, 5.0]);
    places.extend(scatter::places(random, 4_000, vec2(0.0, -10.0), 70.0, [0.18, 1.1]));
    places.extend(scatter::places(random, 5_000, vec2(0.0, 1.0), 16.0, [0.025, 0.2]));
    // Nothing large may stand in the way of the first picture.
    places.retain(|place| place.center.distance(eye) > 17.0 * place.radius);
    for [x, z, radius] in LANDMARKS {
        let center = vec2(x, z);
        places.push(Footprint { center, radius });
        places.extend(scatter::places(random, 70, center, 1.8 * radius, [0.04, 0.2 * radius]));
    }
    places.sort_by(|a, b| b.radius.total_cmp(&a.radius));
    places
}

struct Showcase {
    rocks: Vec<InstanceId>,
    shown: usize,
    viewpoint: usize,
}

impl Showcase {
    fn next_viewpoint(&mut self, scene: &mut Scene) -> Result<()> {
        self.viewpoint = (self.viewpoint + 1) % VIEWPOINTS.len();
        let [position, target] = VIEWPOINTS[self.viewpoint];
        scene.look_at(position, target)
    }
}

impl Behavior for Showcase {
    fn panel(&mut self, ui: &mut egui::Ui, scene: &mut Scene, _time: f64) -> Result<()> {
        let before = self.shown;
        ui.add(egui::Slider::new(&mut self.shown, 0..=self.rocks.len()).text("rocks"));
        for &rock in &self.rocks[before.min(self.shown)..before.max(self.shown)] {
            scene.edit_instance(rock, |rock| rock.visible = self.shown > before)?;
        }
        if ui.button("Next viewpoint").clicked() {
            self.next_viewpoint(scene)?;
        }
        Ok(())
    }

    fn keys(&self) -> &[(&str, &str)] {
        &[("N", "Next viewpoint")]
    }

    fn key(&mut self, key: egui::Key, scene: &mut Scene, _time: f64) -> Result<()> {
        if key == egui::Key::N { self.next_viewpoint(scene) } else { Ok(()) }
    }
}
