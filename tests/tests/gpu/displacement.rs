//! Displaced walls in the picture: their silhouettes, their shadows and their joints.

use glam::{DVec3, Vec2, Vec3};
use sastrugi::{CookOptions, DebugView, Displacement, DisplacementRule, ModelId};
use sastrugi_geometry::Mesh;
use sastrugi_tests::{Camera, meshes};

use crate::rig::{Rig, at};
use crate::shadows::shadowed_rig;

const TEXELS: u32 = 128;
const RELIEF: f32 = 0.08;

/// Eight courses of four bricks, whose joints are a quarter of a course wide.
fn bricks() -> DisplacementRule {
    let height = |index: u32| {
        let (y, x) = (index / TEXELS, index % TEXELS + index / TEXELS / 16 % 2 * 16);
        if (2..14).contains(&(y % 16)) && (2..30).contains(&(x % 32)) { RELIEF } else { 0.0 }
    };
    DisplacementRule::new([TEXELS; 2], (0..TEXELS * TEXELS).map(height).collect::<Vec<_>>())
}

fn add_model(
    rig: &mut Rig,
    coarse: Mesh,
    rule: DisplacementRule,
    options: &CookOptions,
) -> ModelId {
    let mut mesh = sastrugi::Mesh::new(coarse.positions, coarse.triangles);
    mesh.uv_sets = coarse.uv_sets;
    let mesh = Displacement::new(0.002).with_rule("*", rule).apply(&mesh, &[]).unwrap();
    let (positions, normals, triangles) = (mesh.positions, mesh.normals, mesh.triangles);
    rig.model_with(Mesh { positions, normals, triangles, ..Mesh::default() }, &[], options)
}

#[test]
fn a_brick_wall_has_a_silhouette_and_shadows_itself() {
    // The sun falls at 45 degrees, so a brick's shadow is as long as the brick stands out.
    let mut rig = shadowed_rig([0.0, -1.0, -1.0]);
    let wall = add_model(&mut rig, meshes::sheet(1), bricks(), &CookOptions::default());
    rig.add(wall, at([0.0; 3]));
    rig.size = [401, 401];
    rig.camera = Camera::looking([0.0, 0.0, 5.0], [0.0; 3]).orthographic(2.0);
    let shot = rig.shoot(DebugView::Shadow);
    let lit = |x: i32, metres_down: f32| {
        shot.color.get(x, (metres_down / 2.0 * 401.0) as i32).unwrap().x > 0.5
    };
    for course in 1..8 {
        let joint = course as f32 * 0.25;
        // Columns that lie inside bricks, in both courses.
        for x in [25, 125, 275, 375] {
            assert!(!lit(x, joint - 0.01) && !lit(x, joint + 0.01), "the joint over {course}");
            assert!(lit(x, joint + 0.07) && lit(x, joint + 0.18), "course {course}");
        }
    }

    // Seen edge on, a flat wall would vanish. This one is as thick as its bricks, between joints.
    rig.camera = Camera::looking([5.0, 0.0, 0.04], [0.0, 0.0, 0.04]).orthographic(2.0);
    let depth = rig.depth();
    let thickness = |metres_down: f32| {
        let y = (metres_down / 2.0 * 401.0) as i32;
        (0..401).filter(|&x| depth.get(x, y).unwrap().is_finite()).count() as f32 * 2.0 / 401.0
    };
    for course in 1..8 {
        let joint = course as f32 * 0.25;
        assert!(thickness(joint) <= 0.01 && (thickness(joint + 0.125) - RELIEF).abs() <= 0.01);
    }
}

#[test]
fn pinned_pieces_meet_at_every_distance() {
    let mut rig = Rig::new();
    // Their borders curve, and their patterns do not match.
    let coarse =
        meshes::moved(&meshes::sheet(4), |at| at + Vec3::Z * 0.25 * (at.x * at.x + at.y * at.y));
    let mut holes = |pin_borders: bool, lock_borders: bool| {
        let mut options = CookOptions::default();
        (options.lock_borders, options.grid_step) = (lock_borders, Some(1.0 / 4096.0));
        let models = [0.7, 0.45].map(|scale| {
            let mut rule = bricks();
            (rule.pin_borders, rule.uv_scale) = (pin_borders, Vec2::splat(scale));
            add_model(&mut rig, coarse.clone(), rule, &options)
        });
        let place = |n: usize| at([(n % 7) as f64 * 2.0 - 6.0, (n / 7) as f64 * 2.0 - 6.0, 0.0]);
        let pieces: Vec<_> = (0..49).map(|n| rig.add(models[n % 2], place(n))).collect();
        rig.size = [301, 301];
        rig.camera = Camera::looking(DVec3::new(3.0, 2.0, 20.0), [0.0; 3]).orthographic(9.0);
        let mut holes = 0;
        // Without the option, joints hold until a piece is 12 errors long. These are 67 pixels long.
        for pixel_error in [0.0, 1.0, 4.0].into_iter().chain(lock_borders.then_some(16.0)) {
            rig.settings.lod.pixel_error = pixel_error;
            holes += 301 * 301 - rig.depth().covered();
        }
        pieces.into_iter().try_for_each(|id| rig.scene.remove_instance(id)).unwrap();
        holes
    };
    let holes = [holes(true, true), holes(true, false), holes(false, true)];
    assert!(holes[0] == 0 && holes[1] == 0 && holes[2] > 50, "{holes:?}");
}
