//! The normals that a file without any is given.

use glam::Vec3;
use sastrugi_geometry::Mesh;
use sastrugi_tests::meshes;

use crate::{corners, mesh, stl};

fn through_stl(source: &Mesh) -> Mesh {
    mesh("a.stl", stl::binary(&corners(source)))
}

#[test]
fn a_box_keeps_its_creases_however_finely_it_is_cut() {
    for cells in [1, 40] {
        let cube = through_stl(&meshes::cube(cells));
        assert_eq!(cube.positions.len() as u32, 6 * (cells + 1).pow(2));
        assert!(
            cube.normals.iter().zip(&cube.positions).all(|(n, p)| (n.dot(*p) - 1.0).abs() < 1e-6)
        );
    }
}

#[test]
fn a_sphere_is_welded_and_smooth() {
    let source = meshes::sphere(8);
    let sphere = through_stl(&source);
    assert_eq!(sphere.positions.len(), source.positions.len());
    assert!(sphere.normals.iter().zip(&sphere.positions).all(|(n, p)| n.dot(*p) > 0.999));
}

#[test]
fn a_noisy_scan_is_not_split_at_its_noise() {
    let noise = |p: Vec3| (p.dot(Vec3::new(912.7, 4731.1, 2777.3)).sin() * 437.5).fract();
    let source = meshes::moved(&meshes::sphere(40), |p| p * (1.0 + 0.02 * noise(p)));
    assert_eq!(through_stl(&source).positions.len(), source.positions.len());
}

#[test]
fn the_two_sides_of_a_sheet_keep_their_own_normals() {
    let mut source = meshes::sheet(60);
    let backs: Vec<_> = source.triangles.iter().map(|&[a, b, c]| [a, c, b]).collect();
    source.triangles.extend(backs);
    let sheet = through_stl(&source);
    for (triangle, [a, b, c]) in sheet.triangles.iter().zip(corners(&sheet)) {
        let facing = (b - a).cross(c - a).normalize().as_vec3();
        assert!(sheet.normals[triangle[0] as usize].abs_diff_eq(facing, 1e-6));
    }
}
