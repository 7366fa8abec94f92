//! Motion vectors: pixels from where a surface was last frame to where it is.

use glam::{DVec3, Quat, Vec3, Vec4};
use sastrugi::{DebugView, Transform};
use sastrugi_tests::{Camera, Hit, World, meshes};

use crate::rig::{Rig, at, hooks};

/// `was` gives the place in the last frame, under `before`, of a point of `now`.
#[track_caller]
pub fn assert_motion(
    rig: &mut Rig,
    now: &World,
    before: Camera,
    was: impl Fn(&Hit) -> DVec3 + Sync,
) {
    let (camera, size) = (rig.camera, rig.size);
    let motion = |hit: &Hit| camera.project(hit.position, size) - before.project(was(hit), size);
    rig.assert_view_within(DebugView::Motion, now, 0.05, |hit| motion(hit).as_vec2().extend(0.0));
}

#[test]
fn cameras_and_instances_give_motion_for_one_frame() {
    let mut rig = Rig::exact();
    let rock = rig.model(meshes::rock(12, 1));
    let start = at([0.2, 0.0, 0.0]);
    let end = Transform {
        rotation: Quat::from_rotation_y(0.1),
        scale: Vec3::splat(1.05),
        ..at([0.4, -0.1, 0.0])
    };
    let id = rig.add(rock, start);
    let first = rig.camera;
    rig.on_each_path(|rig| {
        rig.camera = first;
        rig.scene.set_transforms(&[(id, start)]).unwrap();
        rig.shoot(DebugView::Motion);
        rig.camera = Camera::looking([0.3, 0.2, 4.8], [0.1, 0.0, 0.0]);
        assert_motion(rig, &rig.world(), first, |hit| hit.position);
        rig.scene.set_transforms(&[(id, end)]).unwrap();
        let was = |hit: &Hit| start.world_from_model().transform_point3(hit.local_position());
        assert_motion(rig, &rig.world(), rig.camera, was);
        assert_motion(rig, &rig.world(), rig.camera, |hit| hit.position);
    });
}

#[test]
fn an_offset_is_rewound_with_last_frames_time_data_and_parameters() {
    let mut rig = Rig::exact();
    let glsl = "
        vec3 world_position_offset(Vertex v) {
            return vec3(v.time + params.push, v.instance_data.x, scene_params.lift);
        }";
    let material = rig.material(hooks(glsl).with_param("push", 0.0));
    let rock = rig.model(meshes::rock(12, 1));
    let id = rig.add_with(rock, material, at([0.0; 3]));
    rig.scene.set_param("lift", 0.0).unwrap();
    rig.shoot(DebugView::Motion);
    let mut before = DVec3::ZERO;
    // Time, parameter, data, scene parameter and switch change one at a time, and then nothing does.
    for (time, push, data, lift, on) in [
        (0.1, 0.0, 0.0, 0.0, true),
        (0.1, 0.2, 0.0, 0.0, true),
        (0.1, 0.2, 0.15, 0.0, true),
        (0.1, 0.2, 0.15, 0.3, true),
        (0.1, 0.2, 0.15, 0.3, true),
        (0.1, 0.2, 0.15, 0.3, false),
        (0.1, 0.2, 0.15, 0.3, true),
    ] {
        rig.time = f64::from(time);
        rig.set_param(material, "push", push);
        rig.scene.set_param("lift", lift).unwrap();
        rig.scene.set_instance_data(&[(id, Vec4::X * data)]).unwrap();
        rig.scene.edit_instance(id, |instance| instance.evaluate_offset = on).unwrap();
        let offset = if on { Vec3::new(time + push, data, lift).as_dvec3() } else { DVec3::ZERO };
        let (now, camera) = (rig.world_shifted(offset), rig.camera);
        assert_motion(&mut rig, &now, camera, |hit| hit.position - offset + before);
        before = offset;
    }
}
