//! A lantern in a cage, spots that sweep the floor, and a swarm of fireflies.

use std::f32::consts::TAU;
use std::ops::RangeInclusive;

use fastrand::Rng;
use sastrugi::glam::{Quat, Vec3, vec3};
use sastrugi::{InstanceId, Light, LightId, LightKind, Material, MaterialId, ModelId};
use sastrugi::{Result, Scene, Shader};

use super::court::{Shapes, paint, placed};

pub const FIREFLIES: RangeInclusive<usize> = 0..=5000;
const LANTERN: Vec3 = vec3(0.0, 1.25, -3.2);
const CAGE_BARS: u8 = 14;
/// Where each spot hangs, and its colour.
const SPOTS: [[Vec3; 2]; 2] =
    [[vec3(-3.1, 3.5, 3.0), vec3(1.0, 0.55, 0.25)], [vec3(3.1, 3.5, 3.0), vec3(0.6, 0.7, 1.0)]];

/// A light, and the bulb that shows where it is.
#[derive(Clone, Copy)]
struct Lamp(LightId, InstanceId);

impl Lamp {
    fn move_to(self, scene: &mut Scene, position: Vec3) -> Result<()> {
        scene.edit_light(self.0, |light| light.position = position.as_dvec3())?;
        scene.edit_instance(self.1, |bulb| bulb.transform.position = position.as_dvec3())
    }
}

#[derive(Clone, Copy)]
struct Bulbs(ModelId, MaterialId);

impl Bulbs {
    fn add(self, scene: &mut Scene, light: Light, nits: f32) -> Result<Lamp> {
        let mut bulb = placed(self.0, self.1, light.position.as_vec3(), Vec3::splat(light.radius));
        (bulb.data, bulb.casts_shadow) = ((light.color * nits).extend(0.0), false);
        Ok(Lamp(scene.add_light(light)?, scene.add_instance(bulb)?))
    }
}

pub struct Lamps {
    pub wanted_fireflies: usize,
    bulbs: Bulbs,
    lantern: Lamp,
    spots: Vec<Lamp>,
    fireflies: Vec<Lamp>,
}

impl Lamps {
    pub fn add(scene: &mut Scene, shapes: &Shapes) -> Result<Self> {
        let glass = scene.add_material(
            Material::new("bulb").with_shader(Shader::new("bulb.glsl", include_str!("bulb.glsl"))),
        )?;
        let bulbs = Bulbs(shapes.ball, glass);

        let iron = scene.add_material(paint("iron", Vec3::splat(0.2), 1.0, 0.45))?;
        for bar in 0..CAGE_BARS {
            let out = Quat::from_rotation_y(TAU * f32::from(bar) / f32::from(CAGE_BARS)) * Vec3::X;
            let center = LANTERN.with_y(0.9) + out * 0.4;
            scene.add_instance(placed(shapes.cube, iron, center, vec3(0.018, 0.9, 0.018)))?;
        }
        scene.add_instance(placed(
            shapes.ball,
            iron,
            LANTERN.with_y(1.8),
            vec3(0.48, 0.1, 0.48),
        ))?;
        let mut flame = Light::point(LANTERN.as_dvec3(), 14.0);
        (flame.color, flame.radius, flame.range) = (vec3(1.0, 0.6, 0.28), 0.04, 14.0);
        let lantern = bulbs.add(scene, flame, 200.0)?;

        let spot = |[position, color]: [Vec3; 2]| {
            let mut light = Light::spot(position.as_dvec3(), Vec3::NEG_Y, 19.0, 110.0);
            (light.color, light.range) = (color, 14.0);
            bulbs.add(scene, light, 30.0)
        };
        let spots = SPOTS.into_iter().map(spot).collect::<Result<_>>()?;
        Ok(Self { wanted_fireflies: 300, bulbs, lantern, spots, fireflies: Vec::new() })
    }

    pub fn pose(&mut self, scene: &mut Scene, time: f64) -> Result<()> {
        let wave = |rate: f32, phase: f32| (time * f64::from(rate) + f64::from(phase)).sin() as f32;
        let swing = vec3(wave(1.3, 0.0), 0.0, wave(1.1, 1.0)) * 0.12;
        self.lantern.move_to(scene, LANTERN + swing)?;
        for (&Lamp(spot, _), [position, _]) in self.spots.iter().zip(SPOTS) {
            let target = vec3(0.3 * position.x + wave(0.15 * position.x, 0.0), 0.0, 0.6);
            scene.edit_light(spot, |light| {
                if let LightKind::Spot { direction, .. } = &mut light.kind {
                    *direction = target - position;
                }
            })?;
        }

        self.count_fireflies(scene)?;
        for (firefly, seed) in self.fireflies.iter().zip(0..) {
            let mut random = Rng::with_seed(seed);
            let [home, rate, phase] =
                [(); 3].map(|()| Vec3::from_array([(); 3].map(|()| random.f32())));
            let home = vec3(20.0 * home.x - 10.0, 0.25 + 2.0 * home.y.powi(4), 3.0 - 26.0 * home.z);
            let drift = [0, 1, 2].map(|axis| wave(0.2 + 0.5 * rate[axis], TAU * phase[axis]));
            firefly.move_to(scene, home + Vec3::from(drift) * vec3(0.6, 0.12, 0.6))?;
        }
        Ok(())
    }

    fn count_fireflies(&mut self, scene: &mut Scene) -> Result<()> {
        let kept = self.wanted_fireflies.min(self.fireflies.len());
        for Lamp(light, bulb) in self.fireflies.split_off(kept) {
            scene.remove_light(light)?;
            scene.remove_instance(bulb)?;
        }
        let colors = [vec3(0.5, 1.0, 0.15), vec3(0.1, 0.8, 1.0), vec3(1.0, 0.15, 0.5)];
        for index in kept..self.wanted_fireflies {
            let mut light = Light::point(LANTERN.as_dvec3(), 0.3);
            (light.color, light.casts_shadow) = (colors[index % colors.len()], false);
            (light.range, light.radius) = (1.3, 0.012);
            self.fireflies.push(self.bulbs.add(scene, light, 12.0)?);
        }
        Ok(())
    }
}
