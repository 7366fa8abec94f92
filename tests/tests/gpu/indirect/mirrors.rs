//! What the ray scene holds, as a mirror and the view `ray-scene` show it.

use glam::{DVec3, Quat, Vec3};
use sastrugi::{DebugView, Instance, Light, Tracer, Transform};
use sastrugi_tests::{Camera, Limb, meshes};

use super::{Site, mean, mean_relative_error};
use crate::rig::{Rig, Shot, at, hooks, scaled};
use crate::studio::{assert_within, grey, panorama, set_sky};

/// Each that the device has.
fn tracers(rig: &mut Rig) -> Vec<Tracer> {
    if rig.engine.gpu().caps().ray_queries {
        return vec![Tracer::Compute, Tracer::Hardware];
    }
    rig.engine.settings_mut().gi.tracer = Tracer::Hardware;
    let refusal =
        rig.engine.render(&mut rig.scene, &sastrugi::FrameOptions::new([8, 8])).unwrap_err();
    assert!(refusal.to_string().contains("has no ray queries"));
    vec![Tracer::Compute]
}

/// Rays meet something in the pixels that raster covers, and in no others.
#[track_caller]
fn assert_same_outline(shot: &Shot) {
    let pixels = shot.color.pixels.iter().zip(&shot.depth.pixels);
    let wrong =
        pixels.filter(|(color, depth)| (**color != Vec3::ZERO) != depth.is_finite()).count();
    assert!(
        shot.depth.covered() > 300 && wrong * 20 < shot.depth.covered(),
        "{wrong} of {}",
        shot.depth.covered()
    );
}

#[test]
fn the_ray_scene_follows_moves_removals_new_meshes_poses_and_a_far_camera() {
    for tracer in tracers(&mut Site::new().rig) {
        let (mut rig, folder) = (Site::new().rig, tempfile::tempdir().unwrap());
        rig.settings.gi.tracer = tracer;
        let (far, rock) = (DVec3::new(3e6, 0.0, -2e6), rig.model(meshes::rock(24, 1)));
        let rocks =
            [-2.0, 0.0, 2.0].map(|x| rig.add(rock, scaled((far + DVec3::X * x).into(), 0.7)));
        rig.camera = Camera::looking([0.0, 1.0, 6.0], [0.0; 3]).shifted(far);
        let check = |rig: &mut Rig| {
            (0..2).for_each(|_| assert_same_outline(&rig.shoot(DebugView::RayScene)))
        };
        check(&mut rig);

        let mirrored = Vec3::new(-1.2, 0.3, 0.6);
        let place = Transform {
            rotation: Quat::from_rotation_z(0.5),
            scale: mirrored,
            ..at((far + DVec3::Y).into())
        };
        rig.scene.set_transforms(&[(rocks[0], place)]).unwrap();
        rig.scene.remove_instance(rocks[1]).unwrap();
        check(&mut rig);

        let triangle = |height| {
            sastrugi::Mesh::new(vec![-Vec3::X, Vec3::X, Vec3::Y * height], vec![[0, 1, 2]])
        };
        let changing = rig.scene.add_dynamic_model(triangle(0.5), &[]).unwrap();
        rig.scene
            .add_instance(Instance::new(changing).with_transform(at((far - 2.0 * DVec3::X).into())))
            .unwrap();
        for height in [2.5, 1.0] {
            rig.scene.set_mesh(changing, triangle(height)).unwrap();
            check(&mut rig);
        }

        let limb = rig.file(&Limb::new(12).write(folder.path()));
        let limb = rig.add(limb, at((far - DVec3::Y).into()));
        for time in [1.0, 2.5] {
            let mut held = sastrugi::Animation::new(0);
            (held.speed, held.offset) = (0.0, time);
            rig.scene.play(&[(limb, held)]).unwrap();
            check(&mut rig);
        }
        // By now all have joined the still BVH.
        (0..6).for_each(|_| check(&mut rig));
        rig.camera = Camera::looking([40.0, 100.0, 30.0], [0.0; 3]).orthographic(5.0).shifted(far);
        check(&mut rig);
    }
}

#[test]
fn a_mirror_shows_a_hook_behind_the_camera_or_else_only_the_sky() {
    let mut site = Site::new();
    let mirror = site.rig.material(grey(1.0, 1.0, 0.0));
    site.slab(mirror, [-9.0, -9.0, -2.0], [9.0, 9.0, -1.0]);
    let striped = site.rig.material(hooks(
        "void surface(Fragment f, inout Surface s) {
            s.base_color = vec3(0);
            s.specular = 0.0;
            s.emissive = f.position.x < 0.5 ? vec3(2, 0, 0) : vec3(0, 3, 0);
        }",
    ));
    let sign = site.slab(striped, [-2.0, -2.0, 3.0], [2.0, 2.0, 3.1]);
    set_sky(&mut site.rig, panorama(16, |_| Vec3::Z), 1.0);
    site.rig.camera = Camera::looking([0.0; 3], [0.0, 0.0, -1.0]);
    let row = |site: &mut Site, frames| {
        let shot = site.run(frames, DebugView::Lit);
        [2, 64, 85].map(|x| shot.color.pixels[48 * 128 + x])
    };
    let (red, green) = (2.0 * Vec3::X, 3.0 * Vec3::Y);
    let assert_row = |row: [Vec3; 3], wanted: [Vec3; 3]| {
        row.into_iter().zip(wanted).for_each(|(a, b)| assert_within(a, b, 0.05))
    };
    for has_gi in [true, false] {
        site.rig.settings.gi.enabled = has_gi;
        assert_row(row(&mut site, 20), [Vec3::Z, red, green]);
    }
    // It does not lag behind what moves.
    site.rig.scene.edit_instance(sign, |it| it.transform.position.x -= 1.8).unwrap();
    assert_row(row(&mut site, 8), [red, red, Vec3::Z]);
    site.rig.settings.reflections.enabled = false;
    assert_row(row(&mut site, 1), [Vec3::Z; 3]);
}

#[test]
fn among_hundreds_of_faint_lamps_strong_lights_leave_no_noise_in_a_mirror() {
    let mut site = Site::new();
    (site.rig.settings.gi.enabled, site.rig.settings.shadows.enabled) = (false, false);
    let (mirror, white) = (site.rig.material(grey(1.0, 1.0, 0.0)), site.paint(0.8));
    site.slab(mirror, [-9.0, -9.0, -2.0], [9.0, 9.0, -1.0]);
    site.slab(white, [-9.0, -9.0, 3.0], [9.0, 9.0, 3.1]);
    site.rig.camera = Camera::looking([0.0; 3], [0.0, 0.0, -1.0]);
    site.lamp([9.5, 0.0, 0.0], 300.0);
    site.rig.scene.add_light(Light::directional(Vec3::Z, 1.0)).unwrap();
    let alone = site.run(8, DebugView::Reflections).color;
    for step in 0..500 {
        let mut faint = Light::point([0.01 * f64::from(step), 0.5, -0.3].into(), 0.01);
        faint.range = 0.1;
        site.rig.scene.add_light(faint).unwrap();
    }
    let among = site.run(8, DebugView::Reflections).color;
    let error = mean_relative_error(&among.pixels, &alone.pixels);
    assert!(mean(&alone).x > 0.2 && error < 0.01, "{error} of {}", mean(&alone));
}
