//! The reference, held against what can be worked out by hand.

use glam::{DAffine3, DVec2, DVec3};

use crate::{Camera, Picture, Shape, Solid, World, compare, meshes};

const SIZE: [u32; 2] = [101, 67];

fn world(mesh: sastrugi_geometry::Mesh, world_from_mesh: DAffine3) -> World {
    World::new(vec![Solid::new(&Shape::new(mesh), world_from_mesh)])
}

#[test]
fn a_sphere_has_its_analytic_depth_when_mirrored_and_far_away() {
    let center = DVec3::new(1e5, 0.3, -1e5);
    let placed =
        DAffine3::from_translation(center) * DAffine3::from_scale(DVec3::new(-2.0, 2.0, 2.0));
    let world = world(meshes::sphere(80), placed);
    let camera = Camera::looking([1.0, 2.0, 6.0], [0.5, 0.0, 0.0]).shifted(center);
    for camera in [camera, camera.orthographic(5.0)] {
        let actual = world.depth(&camera, SIZE);
        let exact = actual.places().map(|(x, y)| {
            let ray = camera.ray(DVec2::new(x.into(), y.into()) + 0.5, SIZE);
            let (from, along) = (ray.origin - center, ray.direction);
            let (a, b) = (along.length_squared(), from.dot(along));
            let root = (b * b - a * (from.length_squared() - 4.0)).sqrt();
            if root.is_nan() { f32::INFINITY } else { ((-b - root) / a) as f32 }
        });
        let agreement =
            compare::depths(&actual, &Picture { size: SIZE, pixels: exact.collect() }, 1e-3);
        assert!(agreement.share() > 0.99 && agreement.same > 1000, "{agreement:?}");
    }
}

#[test]
fn the_picture_has_x_to_the_right_and_its_top_row_first() {
    let world = world(meshes::sheet(1), DAffine3::from_translation(DVec3::new(1.0, 1.0, 0.0)));
    let camera = Camera::looking([0.0, 0.0, 3.0], [0.0; 3]).orthographic(4.0);
    let sky = f32::INFINITY;
    assert_eq!(world.depth(&camera, [2, 2]).pixels, [sky, 3.0, sky, sky]);
    assert_eq!(camera.project(DVec3::new(1.0, 1.0, 0.0), [2, 2]), DVec2::new(1.5, 0.5));
}

#[test]
fn rays_through_edges_and_vertices_hit() {
    let camera = Camera::looking([0.0, 0.0, 1.0], [0.0; 3]).orthographic(1.0);
    assert_eq!(
        world(meshes::sheet(64), DAffine3::IDENTITY).depth(&camera, [16, 16]).covered(),
        256
    );
}

#[test]
fn back_faces_masks_and_the_near_plane_hide_hits() {
    let mut solid = Solid::new(&Shape::new(meshes::cube(1)), DAffine3::IDENTITY);
    let camera = Camera::looking([0.0, 0.0, 3.0], [0.0; 3]);
    let clipped = Camera { near: 2.5, ..camera };
    let one_sided = World::new(vec![solid.clone()]);
    solid.two_sided = [true].into();
    let two_sided = World::new(vec![solid]);
    assert_eq!(one_sided.depth(&camera, [1, 1]).pixels, [2.0]);
    assert_eq!(one_sided.depth(&clipped, [1, 1]).covered(), 0);
    assert_eq!(two_sided.depth(&clipped, [1, 1]).pixels, [4.0]);
    assert_eq!(two_sided.masked_depth(&camera, [1, 1], |hit| hit.position.z < 0.0).pixels, [4.0]);
}

#[test]
fn comparisons_count_only_covered_pixels() {
    let square = |left: i32| {
        let blank = Picture { size: [20, 20], pixels: Vec::new() };
        let inside = |(x, y)| (left..left + 10).contains(&x) && (5..15).contains(&y);
        let pixels = blank.places().map(|p| if inside(p) { 1.0 } else { f32::INFINITY }).collect();
        Picture { pixels, ..blank }
    };
    assert_eq!(compare::depths(&square(2), &square(4), 0.0).share(), 80.0 / 120.0);
    assert_eq!(compare::depths(&square(30), &square(30), 0.0).share(), 0.0);
    assert_eq!(compare::silhouette_distances(&square(2), &square(4)).last(), Some(&2.0));
    let mut pierced = square(2);
    pierced.pixels[10 * 20 + 6] = f32::INFINITY;
    assert_eq!(compare::pinholes(&pierced), [(6, 10)]);
    assert_eq!(compare::holes(&pierced, &square(2), 2), [(6, 10)]);
}
