//! PLY.

use std::io::Write;

use glam::{DVec3, Vec2, Vec4};

use crate::*;

pub const TEXT: &str = "ply\nformat ascii 1.0\nelement vertex 3\nproperty float x\nproperty float y\n\
    property float z\nelement face 1\nproperty list uchar int vertex_indices\nend_header\n\
    0 0 0\n1. 0 0\n0 1e0 .0\n3 0 1 2\n";

pub fn binary(big_endian: bool, triangle: [DVec3; 3]) -> Vec<u8> {
    let format = if big_endian { "binary_big_endian" } else { "binary_little_endian" };
    let header = TEXT.split_inclusive("end_header\n").next().unwrap();
    let mut bytes = header.replace("ascii", format).replace("float", "double").into_bytes();
    let numbers = triangle.into_iter().flat_map(|point| point.to_array());
    bytes.extend(numbers.flat_map(if big_endian { f64::to_be_bytes } else { f64::to_le_bytes }));
    bytes.push(3);
    bytes.extend((0..3).flat_map(if big_endian { i32::to_be_bytes } else { i32::to_le_bytes }));
    bytes
}

#[test]
fn every_encoding_reads_alike() {
    for bytes in
        saved_elsewhere(TEXT).into_iter().chain([true, false].map(|big| binary(big, TRIANGLE)))
    {
        assert_eq!(corners(&mesh("a.ply", bytes)), [TRIANGLE]);
    }
    let mut zipped = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    zipped.write_all(TEXT.as_bytes()).unwrap();
    let zipped = zipped.finish().unwrap();
    assert_eq!(corners(&mesh("a.PLY.gz", &zipped)), [TRIANGLE]);
    assert_refused("a.ply.gz", &zipped[..zipped.len() - 9], "cannot be unzipped");
}

#[test]
fn map_coordinates_keep_their_millimetres() {
    let far = TRIANGLE.map(|point| point + DVec3::new(512_345.678, 5_432_109.876, 321.001));
    let imported = load("a.ply", binary(false, far));
    assert_eq!(imported.model.bounds.min, far[0]);
    let read = corners(&imported.model.meshes[0])[0];
    assert!(read.iter().zip(far).all(|(a, b)| a.distance(b) < 1e-6), "{read:?}");
}

#[test]
fn colours_of_vertices_and_of_faces_are_srgb() {
    let colors = "property uchar red\nproperty uchar green\nproperty uchar blue\n";
    let by_vertex = TEXT
        .replace("element face", &format!("{colors}element face"))
        .replace("0\n", "0 255 188 0\n");
    let by_face = TEXT
        .replace("end_header", &format!("{colors}end_header"))
        .replace("1 2\n", "1 2 255 188 0\n");
    for text in [by_vertex.replacen(" 255 188 0", "", 1), by_face] {
        let model = load("a.ply", text).model;
        assert!(model.meshes[0].colors[2].abs_diff_eq(Vec4::new(1.0, 0.503, 0.0, 1.0), 1e-3));
        assert_eq!(model.materials[0].base_color, Vec4::ONE);
    }
}

#[test]
fn a_scanners_texture_is_found() {
    let text = TEXT
        .replace(
            "end_header",
            "property list uchar float texcoord\ncomment TextureFile my scan.png\nend_header",
        )
        .replace("1 2\n", "1 2 6 0 0 1 0 0 0.25\n");
    let png = picture([9; 4], image::ImageFormat::Png);
    let model = try_files(&[("a.ply", text.as_bytes()), ("my scan.png", &png)]).unwrap().model;
    assert_eq!(model.meshes[0].uv_sets, [[Vec2::Y, Vec2::ONE, Vec2::new(0.0, 0.75)]]);
    assert_eq!(
        *model.images[model.materials[0].base_color_texture.unwrap().image as usize].bytes,
        png
    );
}

#[test]
fn strips_restart() {
    let text = TEXT.replace("face", "tristrips").replace("3 0 1 2", "7 0 1 2 -1 0 1 2");
    assert_eq!(corners(&mesh("a.ply", text)), [TRIANGLE; 2]);
}

#[test]
fn a_point_cloud_has_bounds_and_no_mesh() {
    let imported = load("a.ply", TEXT.replace("face 1", "face 0").replace("3 0 1 2\n", ""));
    assert_eq!(
        (imported.model.meshes.len(), imported.model.bounds.max),
        (0, DVec3::new(1.0, 1.0, 0.0))
    );
    assert_warned(&imported, "only points or lines");
}

#[test]
fn faults_are_named() {
    for (good, bad, cause) in [
        ("vertex 3", "vertex 400000000", "cut off before the header's 400000000 vertex"),
        ("vertex 3", "vertex 99999999999", "more than the limit"),
        ("0 1 2", "0 1 3", "face 0: vertex 3 does not exist"),
        ("0 1 2", "0 1 -1", "face 0: vertex -1 does not exist"),
        ("1. 0 0", "nan 0 0", "line 11: a position is not a finite number"),
        ("1. 0 0", "1,5 0 0", "line 11: \"1,5\" is not a number"),
        ("1. 0 0", "1 0", "line 11: it has fewer numbers"),
        ("float y", "real y", "line 5: \"property real y\" is not valid"),
        ("float y", "float q", "vertices lack x, y or z"),
        ("ply\n", "<html>\n", "no PLY file"),
    ] {
        assert_refused("a.ply", TEXT.replace(good, bad), cause);
    }
    let bytes = binary(true, TRIANGLE);
    assert_refused("a.ply", &bytes[..bytes.len() - 1], "cut off before the header's 1 face");
}
