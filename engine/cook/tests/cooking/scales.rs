//! Meshes that are degenerate, or whose parts differ too much in size for one grid.

use glam::{DVec3, Vec3};
use sastrugi_cook::{CookOptions, build_hierarchy, cook};
use sastrugi_geometry::Mesh;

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
