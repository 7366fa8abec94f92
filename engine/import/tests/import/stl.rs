//! STL.

use glam::DVec3;

use crate::{TRIANGLE, assert_refused, corners, mesh, saved_elsewhere};

pub const TEXT: &str = "solid part\nfacet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 1 0 0\n\
    vertex 0 1 0\nendloop\nendfacet\nendsolid part\n";

/// With a comment that starts as a text file does.
pub fn binary(triangles: &[[DVec3; 3]]) -> Vec<u8> {
    let mut bytes = format!("{:80}", "solid part\nfacet").into_bytes();
    bytes.extend((triangles.len() as u32).to_le_bytes());
    for triangle in triangles {
        bytes.extend([0; 12]);
        bytes.extend(
            triangle.iter().flat_map(|p| p.as_vec3().to_array()).flat_map(f32::to_le_bytes),
        );
        bytes.extend([0; 2]);
    }
    bytes
}

#[test]
fn text_and_binary_read_alike() {
    let mut files = saved_elsewhere(TEXT);
    let others =
        [TEXT.to_uppercase(), TEXT.replace(" part", ""), TEXT.replace("0 0 1", "nan nan nan")];
    files.extend(others.map(String::into_bytes));
    files.extend([binary(&[TRIANGLE]), [binary(&[TRIANGLE]), vec![0; 7]].concat()]);
    for bytes in files {
        assert_eq!(corners(&mesh("A.STL", bytes)), [TRIANGLE]);
    }
}

#[test]
fn every_solid_is_read() {
    assert_eq!(mesh("a.stl", TEXT.repeat(3)).triangles.len(), 3);
}

#[test]
fn faults_are_named() {
    assert_refused(
        "a.stl",
        &binary(&[TRIANGLE; 3])[..200],
        "promises 3 triangles and the file holds 2",
    );
    assert_refused("a.stl", binary(&[TRIANGLE, [DVec3::NAN; 3]]), "triangle 1: a position is not");
    assert_refused("a.stl", &TEXT[..TEXT.len() - 14], "cut off");
    assert_refused("a.stl", TEXT.replace("1 0 0", "1,5 0 0"), "line 5: \"1,5\" is not a number");
    assert_refused("a.stl", TEXT.replace("vertex 1 0 0\n", ""), "line 6: a facet must have 3");
}
