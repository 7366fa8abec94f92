//! Fog on a second queue. Validation runs the hazard checker on every frame.

use std::collections::HashMap;

use glam::DVec3;
use sastrugi::{DebugView, FrameOptions, HeightFog, Light, Queue};
use sastrugi_tests::meshes;

use super::{add_hooked, after, dark, daylight, mean};
use crate::rig::{Rig, at};

/// Every feature, in a frame that has all of the passes.
fn busy(rig: Rig) -> Rig {
    let mut rig = dark(rig);
    rig.settings.shadows.enabled = true;
    daylight(&mut rig, 3.0, 1.0);
    rig.scene.set_height_fog(Some(HeightFog::default())).unwrap();
    let mut lamp = Light::point(DVec3::new(-2.0, 1.0, 1.0), 10.0);
    lamp.fog_self_shadow = true;
    rig.scene.add_light(lamp).unwrap();
    let cube = rig.model(meshes::cube(1));
    rig.add(cube, at([0.5, 0.0, 0.0]));
    for size in [4.0, 3.0] {
        add_hooked(
            &mut rig,
            [size; 3],
            "m.extinction *= smoothstep(0.0, 1.0, distance_to_surface(f));",
        );
    }
    rig
}

/// The passes in the order in which they were declared, each with the pass whose semaphore it waits for.
fn waits(graphviz: &str) -> Vec<(&str, Option<&str>)> {
    let nodes = graphviz.lines().filter_map(|line| line.trim().split_once(" [label=\""));
    let passes = nodes.filter(|(node, _)| node.starts_with('p'));
    let passes: Vec<_> =
        passes.map(|(node, label)| (node, label.split('\\').next().unwrap())).collect();
    let names: HashMap<_, _> = passes.iter().copied().collect();
    let edges = graphviz
        .lines()
        .filter_map(|line| line.trim().split_once(" [label=semaphore")?.0.split_once(" -> "));
    let awaited: HashMap<_, _> = edges.map(|(from, to)| (to, names[from])).collect();
    passes.into_iter().map(|(node, name)| (name, awaited.get(node).copied())).collect()
}

#[test]
fn fog_runs_on_the_compute_queue_beside_raster_and_shading_with_the_same_result() {
    let own = Rig::new();
    let mut two = busy(Rig::on_two_queues());
    let is_ours = |name: &str| {
        name.starts_with("fog/") && name != "fog/surfaces" || name.starts_with("distance_field/")
    };
    let passes = two.shoot(DebugView::Lit).report.passes;
    let of_fog = ["inject", "shadow-march", "light", "integrate"].map(|it| format!("fog/{it}"));
    let of_field = ["seed", "spread", "trace-sky"].map(|it| format!("distance_field/{it}"));
    for name in of_fog.iter().chain(&of_field) {
        assert!(passes.iter().any(|pass| pass.name == *name), "{name} did not run");
    }
    for pass in passes.iter().filter(|pass| is_ours(&pass.name)) {
        assert_eq!(pass.queue, Queue::Compute, "{}", pass.name);
    }
    let (on_two, on_own) =
        (after(&mut two, 2, DebugView::Lit), after(&mut busy(own), 3, DebugView::Lit));
    assert!(mean(&on_two) > 0.05 && on_two.pixels == on_own.pixels);

    let graphviz = two.engine.frame_graph(&mut two.scene, &FrameOptions::new(two.size)).unwrap();
    let waits = waits(&graphviz);
    let first = |prefix: &str| waits.iter().position(|(name, _)| name.starts_with(prefix)).unwrap();
    // A pass can wait only for those declared before it.
    assert!(first("fog/shadow-march") < first("visibility/"));
    assert!(
        first("shadows/") < first("fog/inject")
            && first("fog/integrate") < first("materials/shade")
    );
    let is_waiting =
        |(name, awaited): &(&str, Option<&str>)| *name == "fog/inject" && awaited.is_some();
    assert!(waits.iter().any(is_waiting), "{waits:#?}");
    // Nothing on the graphics queue waits for fog before it is applied.
    let before_apply = &waits[..first("lighting/light")];
    assert!(!before_apply.iter().any(|(_, awaited)| awaited.is_some_and(is_ours)), "{waits:#?}");
}
