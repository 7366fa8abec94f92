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

#[test]
fn what_is_not_used_stops_nothing() {
    let with_field = |property: &str, value: &str| {
        let (header, body) = TEXT.split_once("end_header\n").unwrap();
        let header = header.replace("element face", &format!("property {property}\nelement face"));
        format!("{header}end_header\n{}", body.replacen('\n', &format!(" {value}\n"), 3))
    };
    for text in [
        with_field("float scalar_Roughness_(0.01)", "-nan(ind)"),
        with_field("list uchar int unwritten", ""),
        with_field("int64 id", "9007199254740993"),
        with_field("list uchar float weights", "2 0.5 junk"),
        TEXT.replace("element vertex", "Written by an exporter\nelement vertex"),
        TEXT.replace("vertex 3", "vertex 4").replace("3 0 1 2", "nan 0 0\n3 0 1 2"),
        TEXT.replace("face 1", "face 2") + "3 0 1 7\n",
        TEXT.replace("end_header", "element camera 1\nproperty float x\nend_header"),
        TEXT.replace("3 0 1 2", "3 0 1 2 255 0 0"),
        TEXT.to_uppercase(),
    ] {
        assert_eq!(corners(&mesh("a.ply", &text)), [TRIANGLE], "{text}");
    }
}

#[test]
fn colours_are_scaled_by_their_values_and_the_painted_kind_wins() {
    let colored = |kind: &str, vertex: &str, face: &str| {
        let colors = ["Red", "Green", "Blue"].map(|it| format!("property {kind} {it}\n")).concat();
        let header = TEXT.split_once("end_header").unwrap().0;
        let header = header.replace("element face", &format!("{colors}element face"));
        let body = format!("0 0 0 {vertex}\n1 0 0 {vertex}\n0 1 0 {vertex}\n3 0 1 2 {face}");
        mesh("a.ply", format!("{header}{colors}end_header\n{body}")).colors[0]
    };
    for (kind, vertex, face) in [
        ("uchar", "255 188 0", "192 192 192"),
        ("uchar", "255 255 255", "255 188 0"),
        ("ushort", "255 188 0", "0 0 0"),
        ("ushort", "65535 48316 0", "0 0 0"),
        ("float", "255 188 0", "1 1 1"),
        ("float", "1 0.737 0", "1 1 1"),
    ] {
        let color = colored(kind, vertex, face);
        assert!(color.abs_diff_eq(Vec4::new(1.0, 0.503, 0.0, 1.0), 1e-3), "{vertex}: {color}");
    }
}

#[test]
fn each_face_has_its_own_texture_in_place_of_its_colours() {
    let header = "property list uchar float texcoord\nproperty int texnumber\nproperty uchar red\n\
        property uchar green\nproperty uchar blue\n\
        comment TextureFile a.png\ncomment texturefile <this>_1.png\nend_header";
    let face = |number| format!("3 0 1 2 6 0 0 1 0 0 1 {number} 9 9 9\n");
    let text = TEXT.replace("end_header", header).replace("face 1", "face 2");
    let text = text.replace("3 0 1 2\n", &(face(1) + &face(0)));
    let png = picture([255; 4], image::ImageFormat::Png);
    let files = [("m.ply", text.as_bytes()), ("a.png", &png), ("m_1.png", &png)];
    let model = try_files(&files).unwrap().model;
    let name = |&material: &u32| {
        &model.images[model.materials[material as usize].base_color_texture.unwrap().image as usize]
            .name
    };
    assert_eq!(
        Vec::from_iter(model.meshes[0].triangle_materials.iter().map(name)),
        ["m_1.png", "a.png"]
    );
    assert!(model.meshes[0].colors.is_empty());
}
