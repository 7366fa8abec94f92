//! People who each walk their own way at their own pace, and the prints that they have left.

use sastrugi::glam::{DVec3, Quat, Vec3, vec3};
use sastrugi::{Animation, CookOptions, Instance, InstanceId, Loader, Result, Scene, Transform};

use super::file::walker_glb;
use super::gait::{CYCLE_METRES, CYCLE_SECONDS, STANCE};

const COATS: [Vec3; 7] = [
    vec3(0.5, 0.05, 0.035),
    vec3(0.03, 0.1, 0.3),
    vec3(0.62, 0.36, 0.03),
    vec3(0.04, 0.16, 0.1),
    vec3(0.04, 0.04, 0.05),
    vec3(0.45, 0.42, 0.36),
    vec3(0.05, 0.28, 0.36),
];

/// A straight way, which starts again at its end.
#[derive(Clone, Copy)]
pub struct Way {
    /// Where it starts.
    pub start: DVec3,
    /// From there to its end, on the level.
    pub along: DVec3,
    /// The share of it that has been walked at time 0.
    pub share: f64,
    /// Against the usual one.
    pub pace: f64,
}

struct Walker {
    id: InstanceId,
    way: Way,
    scale: f32,
    /// The cycles of its walk at time 0.
    phase: f64,
}

impl Walker {
    fn cycles_per_second(&self) -> f64 {
        self.way.pace / f64::from(CYCLE_SECONDS * self.scale)
    }

    fn at(&self, time: f64) -> Transform {
        let Way { start, along, share, pace } = self.way;
        let walked = time * pace * f64::from(CYCLE_METRES / CYCLE_SECONDS) / along.length();
        Transform {
            position: start + along * (share + walked).rem_euclid(1.0),
            rotation: Quat::from_rotation_y(along.x.atan2(along.z) as f32),
            scale: Vec3::splat(self.scale),
        }
    }
}

/// Instances of the walker.
pub struct Walkers {
    all: Vec<Walker>,
    /// One that stands on its left foot, and one on its right.
    steps: Vec<Instance>,
    time: Option<f64>,
}

impl Walkers {
    /// Unless they `walk`, they have no skin and stand still.
    pub fn add(
        scene: &mut Scene,
        loader: &Loader,
        ways: impl Iterator<Item = Way>,
        walk: bool,
    ) -> Result<Self> {
        let model =
            loader.model_from_bytes(&walker_glb(walk), "walker.glb", &CookOptions::default())?;
        let coat = |color: &Vec3| {
            let mut coat = model.materials()[0].clone();
            coat.base_color = color.extend(1.0);
            scene.add_material(coat)
        };
        let coats = COATS.iter().map(coat).collect::<Result<Vec<_>>>()?;
        let (model, mut random) = (scene.add_model(&model)?, fastrand::Rng::with_seed(7));
        let (mut all, mut animations, mut steps) = (Vec::new(), Vec::new(), Vec::new());
        for way in ways {
            let mut instance = Instance::new(model);
            instance.slot_materials.set(0, random.choice(&coats).copied());
            (instance.deforms_snow, instance.in_distance_field) = (true, false);
            let (scale, phase) = (0.9 + 0.16 * random.f32(), random.f64());
            let walker = Walker { id: scene.add_instance(instance)?, way, scale, phase };
            let mut animation = Animation::new(0);
            animation.speed = walker.cycles_per_second() * f64::from(CYCLE_SECONDS);
            animation.offset = phase * f64::from(CYCLE_SECONDS);
            animations.push((walker.id, animation));
            all.push(walker);
        }
        if let Some(first) = all.first().filter(|_| walk) {
            for foot in [0.0, 0.5] {
                let mut still = Animation::new(0);
                (still.speed, still.offset) = (0.0, ((foot + STANCE / 2.0) * CYCLE_SECONDS).into());
                scene.play(&[(first.id, still)])?;
                steps.extend(scene.instance(first.id).cloned());
            }
            scene.play(&animations)?;
        }
        let walkers = Self { all, steps, time: None };
        walkers.place(scene, 0.0).map(|()| walkers)
    }

    /// Puts each where it is at a time.
    pub fn place(&self, scene: &mut Scene, time: f64) -> Result<()> {
        scene.set_transforms(&Vec::from_iter(self.all.iter().map(|it| (it.id, it.at(time)))))
    }

    /// The same. After a jump in time, those that are `near` get the prints of their last steps.
    pub fn walk_to(
        &mut self,
        scene: &mut Scene,
        time: f64,
        is_near: impl Fn(DVec3) -> bool,
    ) -> Result<()> {
        const STEPS: u32 = 9;
        let last = self.time.replace(time);
        if last == Some(time) {
            return Ok(());
        }
        self.place(scene, time)?;
        let jumps = last.is_none_or(|last| (time - last).abs() > 0.25);
        let mut stamps = Vec::new();
        for walker in self.all.iter().filter(|it| is_near(it.at(time).position)) {
            // Without this, it would plough the way from where it stood.
            scene.edit_instance(walker.id, |it| it.deforms_snow = !jumps)?;
            let (rate, first) =
                (walker.cycles_per_second(), f64::from(STANCE) / 2.0 - walker.phase);
            let latest = (2.0 * (time * rate - first) + f64::from(STANCE)).floor();
            for step in (0..STEPS).filter(|_| jumps).map(|back| latest - f64::from(back)) {
                let pose = self.steps.get(step.rem_euclid(2.0) as usize).cloned();
                stamps.extend(
                    pose.map(|it| it.with_transform(walker.at((step / 2.0 + first) / rate))),
                );
            }
        }
        if stamps.is_empty() { Ok(()) } else { scene.stamp_trails(&stamps) }
    }
}
