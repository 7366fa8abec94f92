//! What has passed through the street, and a snowball that is still rolling.

use sastrugi::glam::{DVec3, Quat, Vec3, dvec3, vec3};
use sastrugi::{CookOptions, Instance, InstanceId, Loader, Material, Result, Scene, Transform};

use crate::content::shapes;

const BALL_RADIUS: f32 = 0.42;

/// A way along the street, for `share` from 0 to 1.
type Way = fn(f64) -> DVec3;

const SLEIGH: Way = |share| dvec3(1.2 + 1.6 * (7.0 * share).sin(), 0.0, 34.0 - 54.0 * share);
const WALKS: [Way; 2] = [
    |share| dvec3(-2.6 + 11.0 * share.powi(2), 0.0, 31.0 - 19.0 * share),
    |share| dvec3(3.4 - 9.0 * share + (9.0 * share).sin(), 0.0, 30.0 - 17.0 * share),
];

/// `count` poses on a way, each facing along it and moved by `aside(index)` in its own frame.
fn poses(way: Way, count: u32, aside: impl Fn(u32) -> Vec3) -> impl Iterator<Item = Transform> {
    (0..count).map(move |index| {
        let share = f64::from(index) / f64::from(count);
        let ahead = (way(share + 1e-3) - way(share)).as_vec3().normalize();
        let rotation = Quat::from_rotation_y(ahead.x.atan2(ahead.z));
        Transform { rotation, ..Transform::at(way(share) + (rotation * aside(index)).as_dvec3()) }
    })
}

pub fn snowball_at(time: f64) -> Transform {
    let (sine, cosine) = (0.3 * time).sin_cos();
    Transform::at(dvec3(-2.2 + 1.7 * sine, f64::from(BALL_RADIUS) + 0.04, 20.0 + 2.4 * cosine))
}

/// Rolls the snowball on from one time to another, and stamps the way if no frame shows it.
pub fn roll(scene: &mut Scene, snowball: InstanceId, [from, to]: [f64; 2]) -> Result<()> {
    /// The seconds between stamps, and the stamps in one round.
    const STEP: f64 = 0.04;
    const ROUND: f64 = 524.0;
    let jumps = (to - from).abs() > 5.0 * STEP;
    scene.edit_instance(snowball, |ball| {
        (ball.transform, ball.deforms_snow) = (snowball_at(to), !jumps);
    })?;
    let Some(ball) = scene.instance(snowball).filter(|_| jumps) else { return Ok(()) };
    let steps = 0..((to - from) / STEP).min(ROUND) as u32;
    let pose = |back| ball.clone().with_transform(snowball_at(to - STEP * f64::from(back)));
    scene.stamp_trails(&Vec::from_iter(steps.map(pose)))
}

/// Returns the snowball.
pub fn add(scene: &mut Scene, loader: &Loader) -> Result<InstanceId> {
    let mut white = Material::new("snowball");
    (white.base_color, white.roughness) = (vec3(0.86, 0.88, 0.92).extend(1.0), 0.8);
    let mut shape = |size: Vec3, radius: f32| -> Result<Instance> {
        let mesh = shapes::block("deformer", size, radius, 16, |_| 0.0);
        let model = loader.mesh(mesh, std::slice::from_ref(&white), &CookOptions::default())?;
        Ok(Instance::new(scene.add_model(&model)?))
    };
    let boot = shape(vec3(0.14, 0.2, 0.33), 0.05)?;
    let runner = shape(vec3(0.11, 0.2, 0.7), 0.03)?;
    let mut ball = shape(Vec3::splat(2.01 * BALL_RADIUS), BALL_RADIUS)?;

    let mut stamps = Vec::new();
    let mut press = |shape: &Instance, pose| stamps.push(shape.clone().with_transform(pose));
    for side in [-0.45, 0.45] {
        poses(SLEIGH, 130, |_| vec3(side, 0.15, 0.0)).for_each(|pose| press(&runner, pose));
    }
    for way in WALKS {
        let foot = |step| vec3([-0.13, 0.13][step as usize % 2], 0.13, 0.0);
        poses(way, 38, foot).for_each(|pose| press(&boot, pose));
    }
    (0..150).for_each(|back| press(&ball, snowball_at(-0.08 * f64::from(back))));
    scene.stamp_trails(&stamps)?;

    (ball.transform, ball.deforms_snow) = (snowball_at(0.0), true);
    scene.add_instance(ball)
}
