//! Keeps the scene in step with the world, and takes the user's input.

use sastrugi::glam::{DVec2, DVec3, Vec3Swizzles};
use sastrugi::{Instance, InstanceId, Result, Scene, Trails, Transform};
use sastrugi_viewer::egui::{self, Key, PointerButton};
use sastrugi_viewer::{Behavior, Pointer};

use super::land::{self, ground, on_ground};
use super::world::{STEP_SECONDS, World};

/// Up to this many steps, the engine's straight line from frame to frame is near enough to the truth.
const SMOOTH_STEPS: u64 = 2;
/// After a longer jump in time, the world goes on from where it was.
const MAX_STEPS: u64 = 7200;
/// Parts that are higher above the ground than this cannot touch the snow.
const OUT_OF_REACH: f64 = 0.8;
const TRAIL_FILE: &str = "snow.trails";
/// To the right of the camera, and away from it.
const WALKING_KEYS: [(Key, DVec2); 4] =
    [(Key::I, DVec2::Y), (Key::K, DVec2::NEG_Y), (Key::J, DVec2::NEG_X), (Key::L, DVec2::X)];

pub struct Play {
    world: World,
    /// In the order of [`World::pose`].
    bodies: Vec<InstanceId>,
    /// Those since time 0.
    steps: u64,
    is_dragging: bool,
}

impl Play {
    pub fn new(bodies: Vec<InstanceId>, scene: &mut Scene) -> Result<Self> {
        let mut play = Self { world: World::new(), bodies, steps: 0, is_dragging: false };
        play.start(scene)?;
        Ok(play)
    }

    fn start(&mut self, scene: &mut Scene) -> Result<()> {
        (self.world, self.steps) = (World::new(), 0);
        scene.clear_trails();
        while self.world.is_before_time_zero() {
            self.step_and_stamp(scene)?;
        }
        self.show(scene, true)
    }

    /// For steps that no frame will show.
    fn step_and_stamp(&mut self, scene: &mut Scene) -> Result<()> {
        let before = self.world.pose();
        self.world.step();
        let moves = self.bodies.iter().zip(before).zip(self.world.pose());
        let stamps = moves.filter_map(|((&id, before), now)| {
            let is_low = now.position.y - ground(now.position.xz()) < OUT_OF_REACH;
            let body = scene.instance(id).filter(|_| is_low && before != now)?;
            Some(body.clone().with_transform(now))
        });
        scene.stamp_trails(&stamps.collect::<Vec<Instance>>())
    }

    fn show(&self, scene: &mut Scene, deforms: bool) -> Result<()> {
        let poses: Vec<(InstanceId, Transform)> =
            self.bodies.iter().copied().zip(self.world.pose()).collect();
        scene.set_transforms(&poses)?;
        for &id in &self.bodies {
            scene.edit_instance(id, |body| body.deforms_snow = deforms)?;
        }
        Ok(())
    }
}

/// Where a ray first comes to the snow.
fn hit(origin: DVec3, direction: DVec3) -> Option<DVec2> {
    let mut along = (0..2000).map(|step| origin + direction * f64::from(step) * 0.05);
    along.find(|at| at.y < ground(at.xz()) + f64::from(land::DEPTH)).map(|at| at.xz())
}

impl Behavior for Play {
    fn update(&mut self, scene: &mut Scene, time: f64) -> Result<()> {
        let due = (time / STEP_SECONDS).round() as u64;
        if due < self.steps && !self.world.is_steered() {
            self.start(scene)?;
        }
        let steps = due.saturating_sub(std::mem::replace(&mut self.steps, due)).min(MAX_STEPS);
        if steps == 0 {
            return Ok(());
        }
        let before = on_ground(self.world.figure.at);
        for _ in 0..steps {
            match steps {
                ..=SMOOTH_STEPS => self.world.step(),
                _ => self.step_and_stamp(scene)?,
            }
        }
        if self.world.is_steered() {
            let mut camera = scene.camera();
            camera.position += on_ground(self.world.figure.at) - before;
            scene.set_camera(camera)?;
        }
        self.show(scene, steps <= SMOOTH_STEPS)
    }

    fn pointer(&mut self, pointer: &Pointer, _: &mut Scene, _: f64) -> Result<bool> {
        let is_press = pointer.pressed == Some(PointerButton::Primary) && !pointer.modifiers.alt;
        self.is_dragging = is_press || (self.is_dragging && pointer.primary);
        if let Some(goal) =
            self.is_dragging.then(|| hit(pointer.origin, pointer.direction)).flatten()
        {
            self.world.steer(Some(land::within(goal)));
        }
        Ok(is_press)
    }

    fn key(&mut self, key: Key, scene: &mut Scene, _: f64) -> Result<()> {
        let camera = scene.camera();
        let right = (camera.rotation.as_dquat() * DVec3::X).xz().normalize_or(DVec2::X);
        if let Some((_, way)) = WALKING_KEYS.iter().find(|row| row.0 == key) {
            let goal = self.world.figure.at + (right * way.x - right.perp() * way.y) * 1.2;
            self.world.steer(Some(land::within(goal)));
        } else if key == Key::G {
            self.world.steer(None);
            self.world.figure.lie_down();
        } else if key == Key::X {
            scene.clear_trails();
        }
        Ok(())
    }

    fn keys(&self) -> &[(&str, &str)] {
        &[
            ("Click or drag", "Walk there; with Alt, move the camera"),
            ("I, J, K, L", "Walk away, left, nearer, right"),
            ("G", "Make a snow angel"),
            ("X", "Clear the trails"),
        ]
    }

    fn panel(&mut self, ui: &mut egui::Ui, scene: &mut Scene, _: f64) -> Result<()> {
        ui.label("Click to walk. Push the crates, kick the ball, and try G.");
        let ahead = self.world.figure.at + self.world.figure.forward();
        ui.label(format!("{:.0} cm of snow ahead", 100.0 * scene.snow_depth_at(ahead.x, ahead.y)));
        let mut snow = scene.snow().cloned().unwrap_or_default();
        ui.add(egui::Slider::new(&mut snow.depth, 0.05..=0.45).text("depth"));
        ui.add(egui::Slider::new(&mut snow.rim_height, 0.0..=0.12).text("rim"));
        ui.add(egui::Slider::new(&mut snow.fill_rate, 0.0..=0.1).text("fills in, m/s"));
        scene.set_snow(Some(snow))?;
        let [save, load] = ui
            .horizontal(|ui| {
                ["Save", "Load"].map(|verb| ui.button(format!("{verb} {TRAIL_FILE}")).clicked())
            })
            .inner;
        match (save, load) {
            (true, _) => scene.trails().save(TRAIL_FILE),
            (_, true) => scene.set_trails(Trails::load(TRAIL_FILE)?),
            _ => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::world::CRATES;
    use super::*;

    #[test]
    fn the_script_pushes_a_crate_and_kicks_the_ball_and_the_user_can_take_over() {
        let mut world = World::new();
        let props = |world: &World| world.pose().split_off(world.figure.pose().len());
        let before = props(&world);
        let steps =
            (0..6000).take_while(|_| world.is_before_time_zero() && (world.step(), true).1).count();
        assert!(steps < 6000, "the script is stuck");
        let moved = |index: usize| props(&world)[index].position.distance(before[index].position);
        assert!(
            moved(0) > 2.0 && moved(CRATES.len()) > 2.0,
            "{} {}",
            moved(0),
            moved(CRATES.len())
        );

        let goal = DVec2::new(-3.0, 6.0);
        world.steer(Some(goal));
        (0..900).for_each(|_| world.step());
        let resting = world.figure.pose();
        world.step();
        assert!(world.figure.at.distance(goal) < 0.3 && world.figure.pose() == resting);
    }
}
