//! The camera's path, which the user can leave at any time and come back to.

use sastrugi::glam::{DVec3, dvec3};
use sastrugi::{InstanceId, Result, Scene};
use sastrugi_viewer::{Behavior, egui};

use super::trails;
use crate::crowd::Walkers;

const SECONDS_PER_STOP: f64 = 9.0;
/// Where the camera stands, and what it looks at. After the last it returns to the first.
const STOPS: [[DVec3; 2]; 7] = [
    [dvec3(0.2, 2.7, 31.0), dvec3(0.0, 4.2, 0.0)],
    // The trails, a brick wall, and a lamp in its dry ice.
    [dvec3(0.8, 1.5, 24.5), dvec3(-2.5, 0.0, 19.0)],
    [dvec3(7.3, 2.0, 14.5), dvec3(9.0, 2.2, 10.0)],
    [dvec3(2.0, 1.7, 0.5), dvec3(-6.0, 2.5, -6.0)],
    // Into the sun through the park, then over the forest and back.
    [dvec3(-3.0, 5.0, 6.0), dvec3(-40.0, 9.0, -4.0)],
    [dvec3(-38.0, 34.0, 36.0), dvec3(10.0, 14.0, -60.0)],
    [dvec3(-4.0, 22.0, 52.0), dvec3(2.0, 4.0, -8.0)],
];

/// The position and the target. The camera comes to rest at each stop.
pub fn view_at(time: f64) -> [DVec3; 2] {
    let place = (time / SECONDS_PER_STOP).rem_euclid(STOPS.len() as f64);
    let [from, to] = [0, 1].map(|ahead| STOPS[(place as usize + ahead) % STOPS.len()]);
    let share = place.fract().powi(2) * (3.0 - 2.0 * place.fract());
    [0, 1].map(|part| from[part].lerp(to[part], share))
}

pub struct Tour {
    snowball: InstanceId,
    people: Option<Walkers>,
    /// Where it last put the camera; `None` once the user has taken over.
    position: Option<DVec3>,
    /// Added to the time, to skip ahead.
    skipped: f64,
    /// The time of the last update.
    time: f64,
}

impl Tour {
    pub fn new(snowball: InstanceId, people: Option<Walkers>, scene: &mut Scene) -> Result<Self> {
        let mut tour = Self { snowball, people, position: None, skipped: 0.0, time: 0.0 };
        tour.lead(scene, 0.0)?;
        Ok(tour)
    }

    fn lead(&mut self, scene: &mut Scene, time: f64) -> Result<()> {
        let [position, target] = view_at(time + self.skipped);
        self.position = Some(position);
        scene.look_at(position, target)
    }
}

impl Behavior for Tour {
    fn update(&mut self, scene: &mut Scene, time: f64) -> Result<()> {
        self.position = self.position.filter(|&position| position == scene.camera().position);
        if self.position.is_some() {
            self.lead(scene, time)?;
        }
        self.people.iter_mut().try_for_each(|people| people.walk_to(scene, time, |_| true))?;
        trails::roll(scene, self.snowball, [std::mem::replace(&mut self.time, time), time])
    }

    fn keys(&self) -> &[(&str, &str)] {
        &[("N", "Go on with the tour from its next stop")]
    }

    fn key(&mut self, key: egui::Key, scene: &mut Scene, time: f64) -> Result<()> {
        if key != egui::Key::N {
            return Ok(());
        }
        self.skipped += SECONDS_PER_STOP - (time + self.skipped).rem_euclid(SECONDS_PER_STOP);
        self.lead(scene, time)
    }
}
