//! Meshes that are degenerate, or whose parts differ too much in size for one grid.

use glam::{DVec3, Vec2, Vec3};
use sastrugi_cook::{CookOptions, build_hierarchy, cook};
use sastrugi_geometry::{Mesh, Model};

/// Adds a flat square of `cells` by `cells`.
fn add_square(mesh: &mut Mesh, corner: Vec3, length: f32, cells: u32) {
    let (first, side) = (mesh.positions.len() as u32, cells + 1);
    let place = |at: u32| Vec3::new((at % side) as f32, 0.0, (at / side) as f32) / cells as f32;
    mesh.positions.extend((0..side * side).map(|at| corner + length * place(at)));
    for at in (0..side * cells).filter(|at| at % side != cells).map(|at| first + at) {
        mesh.triangles.extend([[at, at + side, at + 1], [at + 1, at + side, at + side + 1]]);
    }
}

#[test]
fn small_props_on_a_wide_ground_get_grids_of_their_own() {
    // Either the props or the ground have most of the triangles.
    for ground_cells in [1, 40] {
        let mut site = Mesh::default();
        add_square(&mut site, Vec3::new(-1000.0, 0.0, -1000.0), 2000.0, ground_cells);
        for x in [-500.0, 0.0, 0.5] {
            add_square(&mut site, Vec3::new(x, 1.0, 0.0), 0.015, 10);
        }
        let mut model = crate::model(&site);
        model.placements.push(model.placements[0]);
        model.placements[1].model_from_mesh.translation = DVec3::Y;
        let cooked = cook(&model, &CookOptions::default()).unwrap();
        assert_eq!(cooked.triangle_count(), 2 * site.triangles.len() as u64);
        let parts = cooked.meshes.iter().map(|it| (it.source_triangles, it.grid_step < 1e-5));
        let ground = 2 * u64::from(ground_cells * ground_cells);
        assert_eq!(Vec::from_iter(parts), [(ground, false), (200, true), (400, true)]);
        assert_eq!(cooked.placements[5].model_from_mesh.translation, DVec3::Y);
    }
}

#[test]
fn copies_of_a_triangle_are_left_out_but_not_its_back() {
    let positions = vec![Vec3::ZERO, Vec3::X, Vec3::Y];
    let triangles = [[0, 1, 2], [1, 2, 0], [0, 2, 1]].repeat(1000);
    let mesh = Mesh { positions, triangles, ..Mesh::default() };
    assert_eq!(build_hierarchy(&mesh, &CookOptions::default()).unwrap().triangle_count(), 2);
}

/// The positions of a model's source triangles that have this material.
fn cooked_positions(model: &Model, material: u32) -> Vec<DVec3> {
    let mut positions = Vec::new();
    for mesh in cook(model, &CookOptions::default()).unwrap().meshes {
        let cut = mesh.cut_at_error(0.0).unwrap();
        let own = cut.triangles.iter().zip(&cut.triangle_materials).filter(|it| *it.1 == material);
        let vertices = own.flat_map(|it| it.0);
        positions.extend(vertices.map(|&at| cut.origin + cut.positions[at as usize].as_dvec3()));
    }
    positions
}

#[test]
fn a_marking_stays_above_a_wide_ground() {
    // The grid's step is 3.9 mm, and the last marking is too long for a finer one.
    for (ground, length) in [(0.0, 1.0), (0.0021, 1.0), (-0.0015, 8.0), (0.0021, 3000.0)] {
        let mut site = Mesh::default();
        add_square(&mut site, Vec3::new(-2000.0, ground, -2000.0), 4000.0, 1);
        add_square(&mut site, Vec3::new(-length / 2.0, ground + 0.001, -length / 2.0), length, 1);
        site.triangle_materials = vec![0, 0, 1, 1];
        let [below, above] =
            [0, 1].map(|material| cooked_positions(&crate::model(&site), material));
        let top = below.iter().map(|at| at.y).fold(f64::MIN, f64::max);
        assert!(above.len() == 6 && above.iter().all(|at| at.y > top), "{above:?} on {top}");
    }
}

#[test]
fn a_part_of_long_thin_triangles_keeps_its_shape_on_a_wide_ground() {
    let around = |at: Vec3| (Vec2::from_angle(3.0 * at.x) * 0.05).extend(at.y * 0.05);
    let mut site = Mesh::default();
    for index in 0..64 {
        let x = index as f32 / 32.0 - 1.0;
        site.positions.extend([-1.0, 1.0].map(|y| around(Vec3::new(x, y, 0.0))));
    }
    site.triangles
        .extend((0..63).flat_map(|i| [[0, 2, 1], [1, 2, 3]].map(|t| t.map(|v| 2 * i + v))));
    site.triangle_materials = [vec![1; 126], vec![0; 2]].concat();
    add_square(&mut site, Vec3::new(-1e4, -1.0, -1e4), 2e4, 1);
    let tube = cooked_positions(&crate::model(&site), 1);
    assert_eq!(tube.len(), 3 * 126);
    assert!(tube.iter().all(|at| (at.truncate().length() - 0.05).abs() < 1e-5));
}
