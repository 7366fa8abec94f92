//! Rocks placed on the ground.

use fastrand::Rng;
use sastrugi::glam::{Quat, Vec2, vec3, vec4};
use sastrugi::{Instance, ModelId, Transform};

use super::ground::{Footprint, Ground};
use super::random_direction;

/// One of `models`, turned at random and partly sunk into the ground, with the instance data that
/// `rock.glsl` reads.
pub fn rock(models: &[ModelId], ground: &Ground, place: &Footprint, random: &mut Rng) -> Instance {
    let Footprint { center, radius } = *place;
    let height = ground.height(center);
    let tilt = Quat::from_scaled_axis(random_direction(random) * 0.35);
    let transform = Transform {
        position: vec3(center.x, height + 0.25 * radius, center.y).as_dvec3(),
        rotation: tilt * Quat::from_rotation_y(random.f32() * std::f32::consts::TAU),
        scale: vec3(1.05 + 0.3 * random.f32(), 0.7 + 0.4 * random.f32(), 1.05) * radius,
    };
    let mut instance =
        Instance::new(models[random.usize(..models.len())]).with_transform(transform);
    instance.data = vec4(height, radius, random.f32(), 0.0);
    instance
}

/// `count` places within `reach` metres of `center`, denser toward it. Small radii are the more
/// common, as in scree.
pub fn places(
    random: &mut Rng,
    count: usize,
    center: Vec2,
    reach: f32,
    [smallest, largest]: [f32; 2],
) -> Vec<Footprint> {
    let place = |_| {
        let direction = Vec2::from_angle(random.f32() * std::f32::consts::TAU);
        let center = center + direction * reach * random.f32().powf(0.7);
        Footprint { center, radius: smallest * (largest / smallest).powf(random.f32().powi(3)) }
    };
    (0..count).map(place).collect()
}
