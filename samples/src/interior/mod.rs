//! Two rooms with no lamp. The sun moves along their windows, and the doors between them open and shut.

mod house;

use sastrugi::glam::{Quat, Vec3, dvec3, vec3};
use sastrugi::{InstanceId, Loader, Result, Scene, SceneFile, Transform};
use sastrugi_viewer::{Behavior, Content};

use self::house::{Builder, DOORWAY};
use crate::content::rock::smoothstep;

/// How long the sun takes to go and come back, and the doors to shut and open again, in seconds.
const DAY: f64 = 60.0;
const DOORS: f64 = 12.0;

struct Day {
    /// Each with its place when it is shut.
    doors: [(InstanceId, Transform); 2],
}

impl Behavior for Day {
    fn update(&mut self, scene: &mut Scene, time: f64) -> Result<()> {
        let swing = |period: f64| (time / period * std::f64::consts::TAU).sin_cos();
        let (mut sun, along) = (scene.sun(), swing(DAY).0 as f32);
        sun.direction = vec3(1.0, -0.6 + 0.3 * along * along, -0.2 - 0.8 * along);
        scene.set_sun(sun)?;

        let angle = 1.7 * smoothstep(-0.6, 0.3, swing(DOORS).1 as f32);
        for ((id, shut), (hinge, side)) in
            self.doors.into_iter().zip([(DOORWAY[0], 1.0), (DOORWAY[1], -1.0)])
        {
            let (rotation, hinge) =
                (Quat::from_rotation_y(angle * side), shut.position.with_x(hinge.into()));
            let position = hinge + rotation.as_dquat() * (shut.position - hinge);
            let place = Transform { position, rotation, ..shut };
            if scene.instance(id).is_some_and(|door| door.transform != place) {
                scene.set_transforms(&[(id, place)])?;
            }
        }
        Ok(())
    }
}

pub fn build(loader: &Loader) -> Result<Content> {
    let mut file = SceneFile::default();
    let scene = &mut file.scene;
    let mut builder = Builder::new(scene, loader)?;
    builder.add_shell()?;
    builder.add_furniture()?;
    let doors = builder.add_doors()?;
    let doors = doors.map(|id| (id, scene.instance(id).map(|it| it.transform).unwrap_or_default()));

    let (mut sun, mut sky) = (scene.sun(), scene.sky());
    (sun.color, sun.intensity, sky.intensity) = (Vec3::new(1.0, 0.93, 0.8), 30.0, 6.0);
    scene.set_sun(sun)?;
    scene.set_sky(sky)?;
    let target = dvec3(0.1, 1.1, 0.0);
    scene.look_at(dvec3(-0.5, 1.5, 5.7), target)?;
    file.camera_target = Some(target);
    Ok(Content::from(file).with_behavior(Day { doors }))
}
