//! A model's nodes, drawn apart.

use glam::Vec3;
use sastrugi::{DebugView, Transform};
use sastrugi_tests::{Camera, car};

use crate::rig::{Rig, assert_depth, at};

#[test]
fn a_split_model_is_drawn_once_and_a_hidden_parent_hides_its_nodes_and_their_lamps() {
    let (mut rig, folder) = (Rig::exact(), tempfile::tempdir().unwrap());
    (rig.camera, rig.size) = (Camera::looking([9.0, 2.0, 14.0], [0.0; 3]), [161, 91]);
    let model = rig.file(&car(folder.path()));
    let id = rig.add(model, Transform::default());
    let (whole, reference) = (rig.shoot(DebugView::Lit), rig.reference());
    rig.scene.set_transforms(&[(id, at([1.0, 0.5, 0.0]))]).unwrap();
    let moved = rig.reference();
    let door = rig.scene.node(id, "door").unwrap();
    assert_depth(&rig.depth(), &moved);

    rig.scene.set_transforms(&[(id, Transform::default())]).unwrap();
    let split = rig.shoot(DebugView::Lit);
    assert_depth(&split.depth, &reference);
    assert_eq!(split.counters().triangles, 6);
    let light = |shot: &crate::rig::Shot| shot.surface().sum::<Vec3>().element_sum();
    assert!((light(&split) / light(&whole) - 1.0).abs() < 1e-3);

    let lamp = rig.scene.instance_lights(door)[0];
    rig.scene.edit_light(lamp, |it| it.intensity = 1e5).unwrap();
    for (hidden, visible, triangles) in [(door, false, 4), (id, false, 0), (id, true, 4)] {
        rig.scene.edit_instance(hidden, |it| it.visible = visible).unwrap();
        let shot = rig.shoot(DebugView::Lit);
        assert_eq!(shot.counters().triangles, triangles);
        assert!(triangles == 0 || light(&shot) < light(&whole));
    }
}
