//! Occlusion culling removes work and never a pixel.

use glam::{DVec3, Quat, Vec3};
use sastrugi::{DebugView, InstanceId, Transform};
use sastrugi_tests::{Camera, compare, meshes};

use crate::rig::{Rig, at, scaled};

/// The same scene twice, with occlusion culling and without.
struct Pair {
    rigs: [(Rig, Vec<InstanceId>); 2],
    /// Clusters drawn so far by each.
    clusters: [u64; 2],
}

impl Pair {
    fn new(build: impl Fn(&mut Rig) -> Vec<InstanceId>) -> Self {
        let rigs = [true, false].map(|occlusion| {
            let mut rig = Rig::new();
            rig.settings.cull.occlusion = occlusion;
            let instances = build(&mut rig);
            (rig, instances)
        });
        Self { rigs, clusters: [0; 2] }
    }

    #[track_caller]
    fn frame(&mut self, what: &str, edit: impl Fn(&mut Rig, &[InstanceId])) {
        let [on, off] = self.rigs.each_mut().map(|(rig, instances)| {
            edit(rig, instances);
            rig.shoot(DebugView::Lit)
        });
        let agreement = compare::depths(&on.depth, &off.depth, 0.0);
        assert!(agreement.share() == 1.0, "{what}: {agreement:?}");
        self.clusters[0] += on.counters().clusters;
        self.clusters[1] += off.counters().clusters;
    }

    #[track_caller]
    fn assert_culled(&self) {
        let [on, off] = self.clusters;
        assert!(on * 10 < off * 8, "{on} clusters with occlusion culling, {off} without");
    }
}

fn wall(x: f64) -> Transform {
    Transform { scale: Vec3::new(3.0, 2.5, 0.1), ..at([x, 1.0, 0.0]) }
}

/// Two walls, then the rocks behind them.
fn yard(rig: &mut Rig) -> Vec<InstanceId> {
    let (cube, rock) = (rig.model(meshes::cube(2)), rig.model(meshes::rock(20, 5)));
    let mut instances = vec![rig.add(cube, wall(-3.2)), rig.add(cube, wall(3.2))];
    for i in 0..96 {
        let position =
            [f64::from(i % 12) - 5.5, f64::from(i / 12 % 2), -1.5 * f64::from(i / 24 + 1)];
        instances.push(rig.add(rock, scaled(position, 0.45)));
    }
    rig.camera = Camera::looking([0.0, 1.0, 6.0], [0.0, 1.0, 0.0]);
    instances
}

#[test]
fn moving_cameras_and_instances_and_cuts_change_no_depth() {
    let mut pair = Pair::new(yard);
    for frame in 0..24 {
        pair.frame(&format!("frame {frame}"), |rig, instances| {
            let t = f64::from(frame);
            rig.camera = match frame {
                10 | 11 => Camera::looking([1.0, 3.0, -12.0], [0.0, 0.0, 0.0]),
                17..20 => Camera::looking([2.0, 2.0, 9.0], [0.0, t * 0.05, 0.0]).orthographic(6.0),
                _ => Camera::looking([(t * 0.4).sin() * 4.0, 1.0, 6.0 - t * 0.1], [0.0, 1.0, -2.0]),
            };
            let lifted = Transform {
                rotation: Quat::from_rotation_y(t as f32),
                ..scaled([2.0, t * 0.25, -1.0], 0.6)
            };
            let moves = [
                (instances[0], wall(-3.2 - (t * 0.7).sin().max(0.0) * 2.0)),
                (instances[5], lifted),
            ];
            rig.scene.set_transforms(&moves).unwrap();
        });
    }
    pair.assert_culled();
}

#[test]
fn what_a_vanished_occluder_hid_appears_at_once() {
    let mut pair = Pair::new(yard);
    for _ in 0..3 {
        pair.frame("still", |_, _| {});
    }
    pair.assert_culled();
    pair.frame("hidden", |rig, walls| {
        rig.scene.edit_instance(walls[0], |wall| wall.visible = false).unwrap()
    });
    pair.frame("removed", |rig, walls| rig.scene.remove_instance(walls[1]).unwrap());
}

#[test]
fn a_slit_one_pixel_wide_shows_what_is_behind_it_at_odd_sizes() {
    let mut pair = Pair::new(|rig| {
        let (sheet, rock) = (rig.model(meshes::sheet(1)), rig.model(meshes::rock(6, 6)));
        let walls = vec![rig.add(sheet, at([0.0; 3])), rig.add(sheet, at([0.0; 3]))];
        for i in 0..24 * 24 {
            rig.add(rock, scaled([f64::from(i % 24 * 6), f64::from(i / 24 * 6), -20.0], 4.5));
        }
        walls
    });
    for size in [[129, 67], [127, 131], [97, 33]] {
        let [width, height] = size.map(f64::from);
        // The last row and column are what an HZB that rounds down loses.
        let slits = [(0, width - 1.0), (0, 0.0), (0, 63.0), (1, height - 1.0), (1, 0.0), (1, 32.0)];
        for (axis, pixel) in slits.into_iter().flat_map(|slit| [slit; 2]) {
            pair.frame(&format!("{size:?}, axis {axis}, pixel {pixel}"), |rig, walls| {
                let center = DVec3::new(width, height, 0.0) / 2.0;
                rig.size = size;
                rig.camera = Camera::looking(center + DVec3::Z * 10.0, center).orthographic(height);
                let wall = |side: f64| {
                    scaled((DVec3::AXES[axis] * (pixel + 0.5 + side * 200.5)).into(), 200.0)
                };
                rig.scene.set_transforms(&[(walls[0], wall(-1.0)), (walls[1], wall(1.0))]).unwrap();
            });
        }
    }
    pair.assert_culled();
}
