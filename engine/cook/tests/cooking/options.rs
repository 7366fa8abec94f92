//! What each option does.

use std::collections::HashSet;

use glam::{DVec3, Vec2, Vec3};
use sastrugi_cook::CookOptions;
use sastrugi_geometry::Mesh;
use sastrugi_tests::meshes;

use crate::fidelity::Views;
use crate::{cooked, cooked_with, shapes};

fn longest_edge(mesh: &Mesh) -> f32 {
    let corners = mesh.triangles.iter().map(|t| t.map(|v| mesh.positions[v as usize]));
    corners.flat_map(|[a, b, c]| [a.distance(b), b.distance(c), c.distance(a)]).fold(0.0, f32::max)
}

#[test]
fn pieces_on_a_shared_grid_meet_exactly() {
    let options = CookOptions { grid_step: Some(1.0 / 4096.0), ..CookOptions::default() };
    let [small, large] = [-0.3, 17.7].map(|width| {
        let place = |at: Vec3| Vec3::new((at.x + 1.0) * width, at.y * 0.777, (at.y * 3.0).sin());
        let piece = meshes::moved(&meshes::sheet(9), place);
        let cut = cooked_with(&piece, &options).cut_at_error(0.0).unwrap();
        let positions = cut.positions.iter().map(|position| cut.origin + position.as_dvec3());
        let seam = positions.filter(|at| at.x == 0.0).map(|at: DVec3| (at + 0.0).to_array());
        seam.map(|at| at.map(f64::to_bits)).collect::<HashSet<_>>()
    });
    assert!(small.len() == 10 && small == large);
}

#[test]
fn flat_cloth_keeps_vertices_while_they_can_be_seen() {
    let options = CookOptions { max_edge: Some(0.05), ..CookOptions::default() };
    let cloth = cooked_with(&meshes::sheet(1), &options);
    let finest = cloth.cut_at_error(0.0).unwrap();
    assert!(longest_edge(&finest) <= 0.05 && finest.triangles.len() < 20_000);
    for (position, uv) in finest.positions.iter().zip(&finest.uv_sets[0]) {
        let at = finest.origin.as_vec3() + *position;
        assert!(uv.abs_diff_eq(Vec2::new(1.0 + at.x, 1.0 - at.y) / 2.0, 1e-4));
    }
    for pixel in [0.01, 0.03, 0.1] {
        let cut = cloth.cut_at_error(pixel).unwrap();
        assert!(longest_edge(&cut) <= 8.01 * pixel);
        let count = cut.triangles.len() as f32;
        assert!(count * pixel * pixel < 2.0, "{count} triangles at {pixel}");
    }
    assert!(cloth.root_triangles <= 12);
}

#[test]
fn splitting_edges_opens_no_crack() {
    let source =
        shapes::all_seams(&meshes::moved(&meshes::rock(2, 1), |at| at * Vec3::new(3.0, 1.0, 0.2)));
    let options = CookOptions { max_edge: Some(0.11), ..CookOptions::default() };
    let cut = cooked_with(&source, &options).cut_at_error(0.0).unwrap();
    assert!(cut.triangles.len() > 20 * source.triangles.len());
    assert_eq!(crate::hierarchy::open_edges(&cut), 0);
}

#[test]
fn indices_in_uvs_are_never_blended() {
    let mut source = meshes::rock(32, 3);
    let band = |at: &Vec3| (at.y * 4.0).floor();
    let whole = source.positions.iter().map(|at| Vec2::new(band(at), 16_000_001.0));
    let odd = source.positions.iter().map(|at| Vec2::new(band(at) * 1e-9, band(at) / 3.0));
    source.uv_sets = vec![whole.collect(), odd.collect()];
    let values = |mesh: &Mesh, set: usize| -> HashSet<[u32; 2]> {
        mesh.uv_sets[set].iter().map(|uv| (uv + 0.0).to_array().map(f32::to_bits)).collect()
    };
    let mesh = cooked(&source);
    for error in [0.0, 0.01, 0.03, 0.1, 0.3, 10.0] {
        let cut = mesh.cut_at_error(error).unwrap();
        assert!((0..2).all(|set| values(&cut, set).is_subset(&values(&source, set))));
        for (position, uv) in cut.positions.iter().zip(&cut.uv_sets[0]) {
            let from_band = (cut.origin.y as f32 + position.y - (uv.x + 0.5) / 4.0).abs() - 0.125;
            assert!(from_band <= 3.0 * error + 1e-4, "{from_band} at {error}");
        }
    }
    let split =
        cooked_with(&source, &CookOptions { max_edge: Some(0.04), ..CookOptions::default() });
    assert_eq!(values(&split.cut_at_error(0.0).unwrap(), 1), values(&source, 1));
}

#[test]
fn loose_parts_keep_their_coverage_with_preserve_area_and_without() {
    let heap = shapes::scattered(&meshes::cube(1), 4000, 0.012);
    for (source, preserve_area) in
        [(shapes::crown(), true), (shapes::crown(), false), (heap, false), (shapes::wall(), false)]
    {
        let views = Views::of(&source);
        let reference = views.coverage(&source);
        let kept = cooked_with(&source, &CookOptions { preserve_area, ..CookOptions::default() });
        for pixels in [400, 200, 100, 64, 32, 16, 8] {
            let cut = views.cut(&kept, pixels);
            let ratio = views.coverage(&cut) / reference;
            assert!((ratio - 1.0).abs() < 0.1, "{pixels} px: {ratio}");
            assert!(cut.triangles.len() as u32 <= 4 * pixels * pixels, "{pixels} px");
        }
        assert!((1..=12).contains(&kept.root_triangles));
    }
}
