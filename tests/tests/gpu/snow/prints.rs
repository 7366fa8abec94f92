//! A print has the shape of what made it.

use glam::{DVec2, DVec3, Quat, Vec3, Vec3Swizzles, dvec2, dvec3};
use sastrugi::{DebugView, FrameOptions, Transform};
use sastrugi_tests::meshes;

use super::{DEPTH, Field, TEXEL, assert_near};
use crate::rig::{at, hooks, scaled};

const RADIUS: f64 = 0.5;
/// For the sphere's flat triangles, the capture's level of detail and the steps of 1 mm.
const SLACK: f64 = 0.005;

/// Holds the host's trails and the drawn surface to a sphere's underside, give or take a texel
/// sideways. Returns how many texels it has pressed.
#[track_caller]
fn assert_cap(field: &mut Field, center: DVec3, ground: impl Fn(DVec2) -> f64) -> usize {
    let underside = |across: f64| match RADIUS * RADIUS - across.max(0.0).powi(2) {
        squared @ 0.0.. => center.y - squared.sqrt(),
        _ => f64::INFINITY,
    };
    let mut pressed = 0;
    for (at, drawn) in field.heights() {
        let (across, fresh) = (at.distance(center.xz()), ground(at) + DEPTH);
        let [low, high] = [-TEXEL, TEXEL].map(|aside| underside(across + aside).min(fresh));
        for height in [drawn, ground(at) + field.left_at(at.x, at.y)] {
            assert!(
                low - SLACK <= height && height <= high + SLACK,
                "{height} at {at}, not {low} to {high}"
            );
        }
        pressed += usize::from(field.left_at(at.x, at.y) < DEPTH);
    }
    pressed
}

#[test]
fn a_sphere_leaves_its_cap_near_the_origin_far_from_it_and_on_a_slope() {
    let mut field = Field::new();
    for center in [dvec3(0.013, 0.6, -0.027), dvec3(-1.0e7 + 0.3, 0.6, 2.0e6)] {
        field.look_down(center.xz());
        field.add(field.sphere, center.into(), RADIUS as f32);
        let pressed = assert_cap(&mut field, center, |_| 0.0);
        // The cap is 15 cm deep, and has half the area of the sphere's outline.
        let area = std::f64::consts::PI * (RADIUS * RADIUS - 0.35 * 0.35) / (TEXEL * TEXEL);
        assert_near(pressed as f64, area, 0.04 * area);
    }

    let slope = |at: DVec2| 3.0 + 0.5 * at.x - 0.2 * at.y;
    field.set_ground(4, 8.0, slope);
    let center = dvec3(5.0, slope(dvec2(5.0, 3.0)) + 0.65, 3.0);
    field.look_down(center.xz());
    field.add(field.sphere, center.into(), RADIUS as f32);
    assert!(assert_cap(&mut field, center, slope) > 700);
    // It reaches deepest uphill of its middle, where the ground's normal points at that.
    let normal = dvec3(-0.5, 1.0, 0.2).normalize();
    let deepest = center - normal * RADIUS;
    assert_near(field.left_at(deepest.x, deepest.z), deepest.y - slope(deepest.xz()), SLACK);
}

#[test]
fn a_stamp_waits_for_its_geometry_to_stream_in() {
    let mut field = Field::new();
    // Its coarse forms lack the dimples, and would press where it does not.
    let rock = field.rig.model(meshes::rock(24, 1));
    let mut options = FrameOptions::new([4; 2]);
    (options.view, options.wait_for_streaming) = (DebugView::Snow, false);
    let [streamed, resident] = [(); 2].map(|()| {
        let (engine, scene) = (&mut field.rig.engine, &mut field.rig.scene);
        scene.clear_trails();
        scene.stamp_trails(&[Field::hidden(rock, scaled([0.0, 1.0, 0.0], 1.0))]).unwrap();
        assert!((0..2000).any(|_| engine.render(scene, &options).unwrap().is_settled()));
        scene.trails()
    });
    assert!(!resident.is_empty() && streamed == resident);
}

#[test]
fn only_deformers_that_reach_the_snow_leave_prints_and_offsets_count() {
    let mut field = Field::new();
    field.add(field.sphere, [0.0, DEPTH + 0.302, 0.0], 0.3);
    // Its box reaches into the snow, so the device decides.
    let tilted = Transform {
        rotation: Quat::from_rotation_z(0.7),
        ..scaled([0.5, DEPTH + 0.202, 0.5], 0.2)
    };
    field.rig.scene.add_instance(Field::hidden(field.sphere, tilted)).unwrap();
    let bystander = field.rig.add(field.cube, scaled([0.5, 0.1, 0.5], 0.1));
    field.rig.scene.edit_instance(bystander, |it| it.visible = false).unwrap();
    assert!(field.heights().iter().all(|(_, height)| (height - DEPTH).abs() < 1e-4));
    assert!(field.rig.scene.trails().is_empty());

    let sinking = hooks("vec3 world_position_offset(Vertex v) { return vec3(-0.5, -v.time, 0); }");
    let (sinking, cube) =
        (field.rig.material(sinking), field.add(field.cube, [0.0, 0.6, -0.5], 0.1));
    field.rig.scene.edit_instance(cube, |it| it.material = Some(sinking)).unwrap();
    for (time, left) in [(0.0, DEPTH), (0.3, 0.2), (0.45, 0.05), (0.3, 0.05), (0.55, 0.0)] {
        field.rig.time = time;
        field.rig.shoot(DebugView::Snow);
        assert_near(field.left_at(-0.5, -0.5), left, 1e-3);
        assert_near(field.left_at(0.0, -0.5), DEPTH, 0.0);
    }
}

#[test]
fn fast_things_leave_unbroken_trails_unless_they_teleport() {
    let mut field = Field::new();
    let ball = field.add(field.sphere, [-3.0, 0.2, 0.01], 0.1);
    for x in [-3.0, 0.0, 3.0, 12.0] {
        field.move_to(ball, [x, 0.2, 0.01]);
    }
    (-150..150)
        .for_each(|step| assert_near(field.left_at(f64::from(step) * TEXEL, 0.01), 0.1, SLACK));
    assert_near(field.left_at(12.0, 0.01), 0.1, SLACK);
    assert_near(field.left_at(7.0, 0.01), DEPTH, 0.0);

    // A plank that turns by a quarter in one frame sweeps two quadrants.
    let plank = Transform { scale: Vec3::new(0.8, 0.05, 0.03), ..at([0.0, 0.15, 4.0]) };
    let id = field.rig.scene.add_instance(Field::hidden(field.cube, plank)).unwrap();
    for turn in [0.0, std::f32::consts::FRAC_PI_2] {
        let turned = Transform { rotation: Quat::from_rotation_y(turn), ..plank };
        field.rig.scene.set_transforms(&[(id, turned)]).unwrap();
        field.rig.shoot(DebugView::Snow);
    }
    for degrees in 0..90 {
        let (sine, cosine) = f64::from(degrees).to_radians().sin_cos();
        assert_near(field.left_at(0.75 * cosine, 4.0 - 0.75 * sine), 0.1, 1e-3);
    }
    assert_near(field.left_at(0.5, 4.5), DEPTH, 0.0);
    assert_eq!(
        field.rig.scene.instances().count(),
        2,
        "the copies and the snow's patches are not listed"
    );
}

#[test]
fn nothing_is_captured_or_smeared_beyond_the_squares_around_the_foci() {
    let mut field = Field::new();
    field.edit_snow(|snow| snow.extent = 1.0);
    let foci = [dvec3(0.005, 0.0, 0.005), dvec3(500.005, 0.0, 0.005)];
    field.rig.scene.set_snow_foci(&foci).unwrap();
    field.add(field.cube, [0.0, 2.1, 0.0], 2.0);
    field.add(field.cube, [500.0, 2.1, 0.0], 2.0);
    field.add(field.cube, [250.0, 2.1, 0.0], 2.0);
    let shown = field.rig.shoot(DebugView::Snow).color.pixels;
    for (at, shown) in field.points().into_iter().zip(shown) {
        let is_inside = at.abs().max_element() < 0.5;
        for x in [at.x, at.x + 25_000.0 * TEXEL] {
            assert_near(field.left_at(x, at.y), if is_inside { 0.1 } else { DEPTH }, 1e-3);
        }
        assert_near(shown.x.into(), if is_inside { 0.6 } else { 0.0 }, 0.01);
    }
    assert_near(field.left_at(250.0, 0.0), DEPTH, 0.0);

    // What stands still is captured as the focus comes to it, and a stamp wherever it is.
    field.rig.scene.set_snow_foci(&[dvec3(250.0, 0.0, 0.0)]).unwrap();
    field
        .rig
        .scene
        .stamp_trails(&[Field::hidden(field.cube, scaled([0.0, 0.3, 900.0], 0.25))])
        .unwrap();
    field.rig.shoot(DebugView::Snow);
    assert_near(field.left_at(250.0, 0.0), 0.1, 1e-3);
    assert_near(field.left_at(0.2, 900.2), 0.05, 1e-3);
}
