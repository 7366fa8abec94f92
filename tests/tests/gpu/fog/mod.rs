//! Fog, against closed forms and a ray march.

mod distance_field;
mod hiding;
mod lamps;
mod light;
mod media;
mod queues;
mod steadiness;

use glam::{DVec2, DVec3, Vec3};
use sastrugi::{DebugView, Material, Sky, Sun, Volume, VolumeId};
use sastrugi_tests::{Camera, Picture, Ray, meshes};

use crate::rig::{Rig, hooks, scaled};

/// A small picture of fog without any light, seen from 6 m along +Z.
fn dark(mut rig: Rig) -> Rig {
    let fog = &mut rig.settings.fog;
    (fog.enabled, fog.grid_pixel_size, fog.grid_size_z, fog.view_distance) = (true, 2, 64, 20.0);
    rig.size = [63, 41];
    rig.camera = Camera::looking([0.0, 0.0, 6.0], [0.0; 3]);
    daylight(&mut rig, 0.0, 0.0);
    rig
}

fn daylight(rig: &mut Rig, sun_lux: f32, sky_intensity: f32) {
    let (mut sun, mut sky) = (Sun::default(), Sky::default());
    (sun.intensity, sky.intensity) = (sun_lux, sky_intensity);
    rig.scene.set_sun(sun).unwrap();
    rig.scene.set_sky(sky).unwrap();
}

/// A wall with a radiance of 1, so that pixels read the transmittance of black fog in front of it.
fn glowing_wall(rig: &mut Rig, center: DVec3) {
    let mut glow = Material::new("glow");
    glow.emissive = Vec3::ONE;
    let (sheet, glow) = (rig.model(meshes::sheet(1)), rig.material(glow));
    rig.add_with(sheet, glow, scaled(center.into(), 200.0));
}

fn add_box(rig: &mut Rig, size: [f32; 3], edit: impl FnOnce(&mut Volume)) -> VolumeId {
    let mut volume = Volume::new(DVec3::ZERO, size.into());
    edit(&mut volume);
    rig.scene.add_volume(volume).unwrap()
}

/// A box whose `medium` hook has this body.
fn add_hooked(rig: &mut Rig, size: [f32; 3], body: &str) -> VolumeId {
    let material =
        rig.material(hooks(&format!("void medium(Froxel f, inout Medium m) {{ {body} }}")));
    add_box(rig, size, |volume| volume.material = Some(material))
}

/// The last of so many frames.
fn after(rig: &mut Rig, frames: u32, view: DebugView) -> Picture<Vec3> {
    (1..frames).for_each(|_| rig.submit(view));
    rig.shoot(view).color
}

/// Each pixel's ray with a unit direction, and its value, but for those on the picture's edge.
fn rays<'a>(rig: &'a Rig, picture: &'a Picture<Vec3>) -> impl Iterator<Item = (Ray, Vec3)> + 'a {
    let is_inner =
        |&(x, y): &(i32, i32)| picture.get(x - 1, y - 1).and(picture.get(x + 1, y + 1)).is_some();
    picture.places().filter(is_inner).map(|(x, y)| {
        let ray = rig.camera.ray(DVec2::new(x.into(), y.into()) + 0.5, rig.size);
        (Ray { direction: ray.direction.normalize(), ..ray }, *picture.get(x, y).unwrap())
    })
}

/// Where a ray enters and leaves a volume, in metres. They are equal if it misses.
fn crossing(volume: &Volume, ray: &Ray) -> [f64; 2] {
    let (to_local, half) = (volume.rotation.as_dquat().inverse(), volume.size.as_dvec3() / 2.0);
    let (start, along) = (to_local * (ray.origin - volume.position), to_local * ray.direction);
    let (a, b) = ((-half - start) / along, (half - start) / along);
    let enter = a.min(b).max_element().max(0.0);
    [enter, a.max(b).min_element().max(enter)]
}

fn mean(picture: &Picture<Vec3>) -> f32 {
    picture.pixels.iter().map(|color| color.element_sum() / 3.0).sum::<f32>()
        / picture.pixels.len() as f32
}

fn mean_difference(a: &Picture<Vec3>, b: &Picture<Vec3>) -> f32 {
    let pixels = a.pixels.iter().zip(&b.pixels).map(|(a, b)| (a - b).abs()).collect();
    mean(&Picture { size: a.size, pixels })
}
