//! STL.

use glam::DVec3;

use crate::*;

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
    let others = [
        TEXT.replace('\n', " "),
        TEXT.replace("part", "vertex 1 facet"),
        TEXT.replace("end", "end "),
        TEXT.to_uppercase(),
        TEXT.replace(" part", ""),
        TEXT.replace("0 0 1", "nan nan nan"),
    ];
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
    assert_refused("a.stl", binary(&[[DVec3::NAN; 3]]), "triangle 0: a position is not");
    assert_refused("a.stl", &TEXT[..70], "cut off within a facet");
    assert_refused("a.stl", TEXT.replace("1 0 0", "1,5 0 0"), "line 5: \"1,5\" is not a number");
    assert_refused("a.stl", TEXT.replace("vertex 1 0 0\n", ""), "line 6: a facet must have 3");
}

#[test]
fn what_a_writer_left_unfinished_is_read_with_a_warning() {
    let mut uncounted = binary(&[TRIANGLE]);
    uncounted[80] = 0;
    for (bytes, words) in [
        (uncounted, "counts 0 triangles, but all 1 are read"),
        (TEXT.replace("endsolid part", "").into(), "may be cut off"),
        (binary(&[TRIANGLE, [DVec3::NAN; 3]]), "1 of 2 faces are left out"),
    ] {
        let imported = load("a.stl", bytes);
        assert_eq!(corners(&imported.model.meshes[0]), [TRIANGLE]);
        assert_warned(&imported, words);
    }
}

#[test]
fn both_conventions_of_colour_are_read() {
    let color = |comment: &[u8], code: u16| {
        let mut bytes = binary(&[TRIANGLE]);
        bytes[..comment.len()].copy_from_slice(comment);
        bytes[132..].copy_from_slice(&code.to_le_bytes());
        mesh("a.stl", bytes).colors.first().map(|color| color.truncate())
    };
    assert_eq!(color(b"", 0xfc00), Some(Vec3::X));
    assert_eq!(color(b"", 0x2020), None);
    assert_eq!(color(b"COLOR=\0\xff\0\xff", 0x001f), Some(Vec3::X));
    assert_eq!(color(b"COLOR=\0\xff\0\xff", 0x801f), Some(Vec3::Y));
}
