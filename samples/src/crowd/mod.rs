//! Ten thousand people who cross a field of snow, out of step.

mod body;
mod file;
mod gait;
mod walkers;

use sastrugi::glam::{DVec3, dvec3, vec3};
use sastrugi::{Loader, Result, Scene, SceneFile, Snow};
use sastrugi_viewer::{Behavior, Content};

pub use self::file::walker_glb;
pub use self::walkers::{Walkers, Way};

/// The camera's position and target.
pub const VIEW: [DVec3; 2] = [dvec3(0.3, 4.2, 0.0), dvec3(-3.5, 0.9, -11.0)];
/// Between lanes, and between the people in one.
const SPACING: f64 = 2.3;
/// The snow that stays under a boot.
const PACKED: f64 = 0.03;
/// Trails are kept around here.
const FOCUS: DVec3 = dvec3(-3.0, 0.0, -14.0);

/// A square of so many, in lanes along Z whose near end lies just behind the camera.
pub fn ways(count: u32) -> impl Iterator<Item = Way> {
    let (side, mut random) = (f64::from(count).sqrt().ceil(), fastrand::Rng::with_seed(11));
    (0..count).map(move |index| {
        let (lane, place) = (f64::from(index) % side, (f64::from(index) / side).floor());
        let x = (lane - 0.6 * side + 0.7 * (random.f64() - 0.5)) * SPACING;
        let (near, far) = (dvec3(x, PACKED, 2.0), dvec3(x, PACKED, 2.0 - side * SPACING));
        // Each lane keeps one pace, so that nobody walks through another.
        let [start, end] = if lane % 3.0 == 1.0 { [near, far] } else { [far, near] };
        let (share, pace) =
            ((place + 0.6 * random.f64()) / side, 0.85 + 0.3 * (lane * 0.618).fract());
        Way { start, along: end - start, share, pace }
    })
}

impl Behavior for Walkers {
    fn update(&mut self, scene: &mut Scene, time: f64) -> Result<()> {
        self.walk_to(scene, time, |place| (place - FOCUS).abs().max_element() < 16.0)
    }
}

pub fn build(loader: &Loader) -> Result<Content> {
    let mut file = SceneFile::default();
    let (scene, mut snow) = (&mut file.scene, Snow::default());
    (snow.depth, snow.rim_height, snow.fill_rate) = (0.08, 0.015, 0.004);
    scene.set_snow(Some(snow))?;
    scene.set_snow_foci(&[FOCUS])?;
    let mut sun = scene.sun();
    (sun.direction, sun.color, sun.intensity) =
        (vec3(-0.8, -0.42, -0.35), vec3(1.0, 0.9, 0.76), 4.0);
    scene.set_sun(sun)?;
    scene.look_at(VIEW[0], VIEW[1])?;
    file.camera_target = Some(VIEW[1]);
    let walkers = Walkers::add(scene, loader, ways(10_000), true)?;
    Ok(Content::from(file).with_behavior(walkers))
}
