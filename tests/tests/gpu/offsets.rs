//! `world_position_offset`, against meshes moved on the CPU.

use glam::{DVec3, Quat, Vec3, Vec4};
use sastrugi::{DebugView, Transform};
use sastrugi_tests::{Camera, Shape, Solid, World, compare, meshes};

use crate::rig::{Rig, assert_depth, at, hooks, scaled};

/// Moves an instance by its data.
pub const BY_DATA: &str = "vec3 world_position_offset(Vertex v) { return v.instance_data.xyz; }";

const WAVE: &str = "
vec3 world_position_offset(Vertex v) {
    float phase = 3.0 * v.position.y + 2.0 * v.local_position.x + v.time;
    return vec3(0.25 * sin(phase), 0.0, 0.1 * cos(phase));
}";

#[test]
fn an_offset_gives_the_depth_of_the_mesh_moved_on_the_cpu() {
    let mut rig = Rig::exact();
    rig.time = 0.8;
    let rock = meshes::rock(24, 1);
    let (model, wave) = (rig.model(rock.clone()), rig.material(hooks(WAVE)));
    let bent = Transform {
        rotation: Quat::from_rotation_z(0.7),
        scale: Vec3::new(-0.6, 1.4, 1.0),
        ..at([1.3, 0.2, 0.0])
    };
    let solids = [at([-1.2, 0.0, 0.0]), bent].map(|transform| {
        rig.add_with(model, wave, transform);
        let world_from_model = transform.world_from_model().as_affine3a();
        let moved = meshes::moved(&rock, |local| {
            let world = world_from_model.transform_point3(local);
            let (sin, cos) = (3.0 * world.y + 2.0 * local.x + 0.8).sin_cos();
            local
                + world_from_model.inverse().transform_vector3(Vec3::new(
                    0.25 * sin,
                    0.0,
                    0.1 * cos,
                ))
        });
        Solid::new(&Shape::new(moved), transform.world_from_model())
    });
    let world = World::new(solids.into());
    for camera in [rig.camera, rig.camera.orthographic(3.0)] {
        rig.camera = camera;
        rig.assert_depth_on_each_path(&world.depth(&camera, rig.size));
    }
}

#[test]
fn an_offset_carries_a_mesh_into_the_frustum_and_out_from_behind_a_wall() {
    let mut rig = Rig::exact();
    let (rock, wall) = (rig.model(meshes::rock(12, 1)), rig.model(meshes::sheet(1)));
    let mut material = hooks(BY_DATA);
    material.max_offset = 40.0;
    let material = rig.material(material);
    rig.add(wall, scaled([0.0, 0.0, 1.0], 0.9));
    // Each with where it rests, where it is carried to, and a scale that must not shrink the reach.
    let trips = [
        ([30.0, 0.0, 0.0], [2.4, 0.9, 0.0], 0.5),
        ([0.0, 0.0, 25.0], [-2.4, 0.9, 0.0], 0.5),
        ([0.0, 0.0, -2.0], [2.4, -0.9, -1.0], 0.5),
        ([0.0, 0.0, -9.0], [0.0, 0.0, 3.0], 0.1),
    ];
    let carried = trips.map(|(_, to, scale)| rig.add(rock, scaled(to, scale)));
    let reference = rig.reference();
    carried.into_iter().try_for_each(|id| rig.scene.remove_instance(id)).unwrap();
    let data = trips.map(|(from, to, scale)| {
        let id = rig.add_with(rock, material, scaled(from, scale));
        (id, (DVec3::from(to) - DVec3::from(from)).as_vec3().extend(0.0))
    });
    let at_rest = rig.reference();
    rig.on_each_path(|rig| {
        rig.scene.set_instance_data(&data.map(|(id, _)| (id, Vec4::ZERO))).unwrap();
        (0..2).for_each(|_| assert_depth(&rig.depth(), &at_rest));
        rig.scene.set_instance_data(&data).unwrap();
        (0..2).for_each(|_| assert_depth(&rig.depth(), &reference));
    });
}

#[test]
fn an_offset_is_clamped_and_the_report_says_so() {
    let mut rig = Rig::exact();
    rig.face_the_sheet();
    let mut material = hooks(BY_DATA);
    (material.name, material.max_offset) = ("kite".into(), 0.5);
    let (sheet, material) = (rig.model(meshes::sheet(8)), rig.material(material));
    let id = rig.add_with(sheet, material, at([0.0; 3]));
    rig.on_each_path(|rig| {
        for (wanted, moved, clamped) in [(0.4, 0.4, false), (3.0, 0.5, true), (-0.5, -0.5, false)] {
            rig.scene.set_instance_data(&[(id, Vec4::Z * wanted)]).unwrap();
            let shot = rig.shoot(DebugView::Lit);
            assert!((shot.center_depth() - (5.0 - moved)).abs() < 1e-4, "{}", shot.center_depth());
            assert_eq!(shot.report.clamped_materials, &["kite"][..usize::from(clamped)]);
        }
    });
}

#[test]
fn an_offset_that_is_not_a_number_moves_nothing() {
    let mut rig = Rig::exact();
    let glsl = "vec3 world_position_offset(Vertex v) { return vec3(v.position.x, 0, 0) / v.instance_data.x; }";
    let (rock, material) = (rig.model(meshes::rock(8, 1)), rig.material(hooks(glsl)));
    rig.add_with(rock, material, at([0.0; 3]));
    rig.assert_depth_on_each_path(&rig.reference());
}

#[test]
fn shading_follows_the_moved_surface() {
    let mut rig = Rig::exact();
    let glsl = "
        vec3 world_position_offset(Vertex v) { return vec3(0.5, 0.0, 0.6 * v.local_position.x); }
        void surface(Fragment f, inout Surface s) {
            s.base_color = params.show_uv ? vec3(f.uv[0], 0.0) : f.position * 0.25 + 0.5;
        }";
    let (sheet, material) =
        (rig.model(meshes::sheet(12)), rig.material(hooks(glsl).with_param("show_uv", true)));
    rig.add_with(sheet, material, at([0.0; 3]));
    let moved =
        meshes::moved(&meshes::sheet(12), |point| point + Vec3::new(0.5, 0.0, 0.6 * point.x));
    let world = World::new(vec![Solid::new(
        &Shape::new(meshes::with_smooth_normals(moved)),
        Default::default(),
    )]);
    rig.on_each_path(|rig| {
        rig.assert_view(DebugView::Normals, &world, |hit| hit.normal().as_vec3());
        rig.set_param(material, "show_uv", true);
        rig.assert_view(DebugView::Albedo, &world, |hit| hit.uv(0).extend(0.0));
        rig.set_param(material, "show_uv", false);
        rig.assert_view(DebugView::Albedo, &world, |hit| hit.position.as_vec3() * 0.25 + 0.5);
    });
}

#[test]
fn two_pieces_hit_at_different_moments_wobble_on_their_own() {
    let mut rig = Rig::exact();
    rig.face_the_sheet();
    let glsl = "
        vec3 world_position_offset(Vertex v) {
            float age = max(v.time - v.instance_data.x, 0.0);
            return v.normal * scene_params.strength * sin(params.speed * age) * exp(-age);
        }";
    let (sheet, material) =
        (rig.model(meshes::sheet(2)), rig.material(hooks(glsl).with_param("speed", 9.0)));
    let pieces = [-0.6, 0.6].map(|x| rig.add_with(sheet, material, scaled([x, 0.0, 0.0], 0.5)));
    let hit_at = [0.1, 0.35];
    rig.scene.set_instance_data(&[0, 1].map(|i| (pieces[i], Vec4::X * hit_at[i]))).unwrap();
    for (time, strength) in [(0.0, 0.5), (0.25, 0.5), (0.5, 0.5), (0.5, 0.2)] {
        rig.time = f64::from(time);
        rig.scene.set_param("strength", strength).unwrap();
        let depth = rig.depth();
        for (x, hit_at) in [(110, hit_at[0]), (207, hit_at[1])] {
            let age = f32::max(time - hit_at, 0.0);
            let expected = 5.0 - strength * (9.0 * age).sin() * (-age).exp();
            assert!((depth.get(x, 100).unwrap() - expected).abs() < 1e-3, "at {time} s");
        }
    }
}

#[test]
fn a_moved_closed_mesh_has_no_pinhole_between_levels() {
    let mut rig = Rig::new();
    let (rock, wave) = (rig.model(meshes::rock(80, 3)), rig.material(hooks(WAVE)));
    rig.add_with(rock, wave, at([0.0; 3]));
    // What the wave cannot uncover.
    let core = World::new(vec![Solid::new(
        &Shape::new(meshes::sphere(8)),
        scaled([0.0; 3], 0.55).world_from_model(),
    )]);
    for distance in [1.6, 2.2, 3.5, 7.0] {
        rig.camera = Camera::looking([0.0, 0.3, distance], [0.0; 3]);
        let core = core.depth(&rig.camera, rig.size);
        rig.on_each_path(|rig| assert_eq!(compare::holes(&rig.depth(), &core, 0), []));
    }
}
