//! What stops light, and what lets it pass.

use glam::{Vec3, Vec4};
use sastrugi::{AlphaMode, ColorSpace, DebugView, Material, Texture, Volume};
use sastrugi_tests::{Camera, meshes};

use super::{Site, mean};
use crate::rig::{hooks, scaled};
use crate::studio::{assert_within, grey, panorama, set_sky, set_sun};

fn daylight(site: &mut Site) {
    set_sun(&mut site.rig, Vec3::new(-1.0, 0.8, 0.3), 10.0);
    set_sky(&mut site.rig, panorama(16, |_| Vec3::ONE), 1.0);
}

#[test]
fn a_sealed_room_is_dark_in_daylight_with_its_mirror_its_glass_and_its_fog() {
    let mut site = Site::new();
    let (paint, mirror) = (site.paint(0.7), site.rig.material(grey(1.0, 1.0, 0.0)));
    site.room(paint);
    site.slab(mirror, [-1.5, 0.5, -2.0], [0.0, 2.0, -1.98]);
    let mut glass = grey(1.0, 0.0, 0.0);
    glass.transmission = 1.0;
    let glass = site.rig.material(glass);
    site.slab(glass, [0.0, 0.5, -1.0], [1.0, 1.5, -0.99]);
    let mut fog = Volume::new([0.0, 1.0, -0.5].into(), Vec3::ONE);
    fog.extinction = 0.1;
    site.rig.scene.add_volume(fog).unwrap();
    site.rig.settings.fog.enabled = true;
    daylight(&mut site);
    let inside =
        std::mem::replace(&mut site.rig.camera, Camera::looking([-4.0, 2.0, 5.0], [0.0; 3]));
    let outside = mean(&site.run(4, DebugView::Lit).color).x;
    site.rig.camera = inside;
    let share = mean(&site.run(32, DebugView::Lit).color).x / outside;
    println!("{share:.6} of the light outside");
    assert!(outside > 0.5 && share < 0.001);
}

#[test]
fn no_light_creeps_along_a_floor_under_a_wall() {
    let mut site = Site::new();
    let paint = site.paint(0.7);
    site.room(paint);
    set_sun(&mut site.rig, Vec3::new(-0.3, 1.0, -0.3), 10.0);
    // Its near plane cuts the roof away, so that it sees the floor on both sides of the walls.
    // No pixel lies within a wall.
    site.rig.camera = Camera::looking([0.0, 6.0, 1e-4], [0.0; 3]).orthographic(6.04);
    site.rig.camera.near = 4.0;
    site.rig.size = [192, 192];
    // Until the means have nearly forgotten the first frames, in which cells learn of their walls.
    let shot = site.run(128, DebugView::Indirect);
    let light = |low: f64, high: f64| {
        let metres = |(x, y): (i32, i32)| {
            (f64::from(x) - 95.5).abs().max((f64::from(y) - 95.5).abs()) / 32.0
        };
        let pixels = shot.color.places().zip(&shot.color.pixels);
        let chosen = Vec::from_iter(
            pixels.filter(|it| (low..high).contains(&metres(it.0))).map(|it| it.1.x),
        );
        chosen.iter().sum::<f32>() / chosen.len() as f32
    };
    let (inside, outside) = (light(0.0, 0.8), light(2.1, 3.0));
    println!("{inside} inside, {outside} outside");
    assert!(outside > 0.1 && inside < 0.01 * outside);
}

/// The light that reaches a floor under a wide roof of this material, as a share of that without it.
fn share_under(roof: Material) -> f32 {
    let mut site = Site::new();
    let floor = site.paint(0.0);
    site.slab(floor, [-50.0, -1.0, -50.0], [50.0, 0.0, 50.0]);
    let (sheet, roof) = (site.rig.model(meshes::sheet(1)), site.rig.material(roof));
    let rotation = glam::Quat::from_rotation_x(90_f32.to_radians());
    site.rig.add_with(
        sheet,
        roof,
        sastrugi::Transform { rotation, ..scaled([0.0, 2.0, 0.0], 60.0) },
    );
    set_sky(&mut site.rig, panorama(16, |_| Vec3::ONE), 1.0);
    site.rig.camera = Camera::looking([0.0, 1.5, 0.5], [0.0; 3]);
    mean(&site.run(20, DebugView::Indirect).color).x
}

#[test]
fn holes_and_glass_let_their_share_of_the_sky_through() {
    let mut masked = grey(0.0, 0.0, 1.0);
    let texels =
        Vec::from_iter((0..16).flat_map(|at| [255, 255, 255, if at % 4 == 0 { 255 } else { 0 }]));
    let stripes = Texture::from_rgba8("stripes", [4, 4, 1], texels, ColorSpace::Srgb).unwrap();
    let mut stripes = sastrugi::MaterialTexture::from(stripes);
    stripes.texture_from_uv = glam::Affine2::from_scale(glam::Vec2::splat(400.0));
    (masked.alpha_mode, masked.base_color_texture) = (AlphaMode::Mask, Some(stripes));

    let mut hooked =
        hooks("float opacity_mask(Fragment f) { return step(0.4, fract(f.position.x * 7.0)); }");
    hooked.base_color = Vec4::W;
    let mut glass = grey(1.0, 0.0, 1.0);
    glass.transmission = 1.0;
    for (roof, wanted) in [(grey(0.0, 0.0, 1.0), 0.0), (masked, 0.75), (hooked, 0.4), (glass, 0.95)]
    {
        let share = share_under(roof);
        assert!((share - wanted).abs() < 0.05, "{share}, not {wanted}");
    }
}

#[test]
fn a_simplified_surface_does_not_shade_itself() {
    let mut site = Site::new();
    let mut black = grey(0.0, 0.0, 1.0);
    black.two_sided = true;
    let (ball, black) = (site.rig.model(meshes::sphere(96)), site.rig.material(black));
    site.rig.add_with(ball, black, scaled([0.0; 3], 3.0));
    set_sky(&mut site.rig, panorama(16, |_| Vec3::ONE), 1.0);
    for (distance, error) in [(9.0, 0.0), (9.0, 1.0), (30.0, 0.0), (30.0, 1.0)] {
        site.rig.camera = Camera::looking([0.0, 0.0, distance], [0.0; 3]);
        site.rig.settings.lod.pixel_error = error;
        let shot = site.run(6, DebugView::Indirect);
        shot.surface().for_each(|light| assert_within(light, Vec3::ONE, 0.05));
    }
}

#[test]
fn fog_takes_the_colour_of_the_walls_that_light_it() {
    let mut site = Site::new();
    let glowing = site.rig.material(hooks(
        "void surface(Fragment f, inout Surface s) { s.base_color = vec3(0); s.emissive = vec3(0.5, 2, 0); }",
    ));
    site.room(glowing);
    let mut fog = Volume::new([0.0, 1.25, 0.0].into(), Vec3::new(3.9, 2.4, 3.9));
    (fog.extinction, fog.albedo, fog.self_shadow) = (0.5, Vec3::ONE, false);
    site.rig.scene.add_volume(fog).unwrap();
    site.rig.settings.fog.enabled = true;
    // White fog among walls that glow alike adds as much as it hides.
    assert_within(mean(&site.run(40, DebugView::Lit).color), Vec3::new(0.5, 2.0, 0.0), 0.1);
}

#[test]
fn settled_fog_does_not_lag_behind_the_light_that_bounces_into_it() {
    let mut site = Site::new();
    let white = site.paint(0.8);
    site.room(white);
    site.lamp([0.0, 2.0, 0.0], 1.0);
    let mut fog = Volume::new([0.0, 1.25, 0.0].into(), Vec3::new(3.9, 2.4, 3.9));
    (fog.extinction, fog.albedo, fog.self_shadow) = (0.8, Vec3::ONE, false);
    site.rig.scene.add_volume(fog).unwrap();
    site.rig.settings.fog.enabled = true;
    site.rig.settings.set("aa", "taa").unwrap();
    let mut shots = std::iter::repeat_with(|| site.rig.shoot(DebugView::Lit));
    let [settled, later] = [31, 80].map(|skipped| mean(&shots.nth(skipped).unwrap().color));
    assert_within(settled, later, 0.05);
}
