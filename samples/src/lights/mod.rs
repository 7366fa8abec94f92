//! A colonnade at sunset: hundreds of small lamps, a few that cast shadows, and a sky that follows
//! the sun, on metal, paint, stone and cloth that lets light through.

mod court;
mod lamps;

use sastrugi::glam::{Quat, Vec3, dvec3, vec3};
use sastrugi::{Loader, Result, Scene, SceneFile};
use sastrugi_viewer::{Behavior, Content, egui};

use self::lamps::{FIREFLIES, Lamps};

/// In degrees: above the horizon, and to the left of the colonnade's axis.
const SUN: [f32; 2] = [4.5, 5.0];

pub fn build(loader: &Loader) -> Result<Content> {
    let mut file = SceneFile::default();
    let scene = &mut file.scene;
    let shapes = court::build(scene, loader)?;
    let lamps = Lamps::add(scene, &shapes)?;
    place_sun(scene, SUN)?;
    let mut sky = scene.sky();
    sky.intensity = 0.8;
    scene.set_sky(sky)?;

    let target = dvec3(-0.2, 1.25, -2.0);
    scene.look_at(dvec3(1.3, 1.7, 5.6), target)?;
    file.camera_target = Some(target);
    Ok(Content::from(file).with_behavior(Evening { lamps, sun: SUN, shown: None }))
}

/// The engine leaves the sun's colour and strength to the scene, so here it reddens and fades.
fn place_sun(scene: &mut Scene, angles: [f32; 2]) -> Result<()> {
    let [height, bearing] = angles.map(f32::to_radians);
    let air_masses = 1.0 / (height.sin().max(0.0) + 0.03);
    let mut sun = scene.sun();
    sun.direction = Quat::from_rotation_y(bearing) * Quat::from_rotation_x(height) * Vec3::Z;
    sun.color = (vec3(0.06, 0.125, 0.23) * -air_masses).exp();
    sun.intensity = 3.0 * angles[0].clamp(0.0, 1.0);
    scene.set_sun(sun)
}

struct Evening {
    lamps: Lamps,
    sun: [f32; 2],
    /// The time for which the lamps stand.
    shown: Option<f64>,
}

impl Behavior for Evening {
    fn update(&mut self, scene: &mut Scene, time: f64) -> Result<()> {
        if self.shown.replace(time) == Some(time) { Ok(()) } else { self.lamps.pose(scene, time) }
    }

    fn panel(&mut self, ui: &mut egui::Ui, scene: &mut Scene, _time: f64) -> Result<()> {
        let height = ui.add(egui::Slider::new(&mut self.sun[0], -10.0..=90.0).text("sun height"));
        let bearing = ui.add(egui::Slider::new(&mut self.sun[1], -180.0..=180.0).text("bearing"));
        if height.changed() || bearing.changed() {
            place_sun(scene, self.sun)?;
        }
        let count = egui::Slider::new(&mut self.lamps.wanted_fireflies, FIREFLIES);
        if ui.add(count.logarithmic(true).text("fireflies")).changed() {
            self.shown = None;
        }
        Ok(())
    }
}
