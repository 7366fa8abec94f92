//! OBJ and MTL.

use glam::{DVec3, Vec2, Vec3, Vec4};
use image::ImageFormat::{Png, Tga};
use sastrugi_geometry::{AlphaMode, Wrap};

use crate::*;

const VERTICES: &str = "v 0 0 0\nv 1 0 0\nv 0 1 0\n";
pub const TEXT: &str = "# a\nmtllib a.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0.25\nvn 0 0 2\ng one\n\
    usemtl red paint\nf 1/1/1 2/1/1 3/1/1\n";

#[test]
fn files_saved_elsewhere_read_alike() {
    let library = "newmtl red paint\nKd 1 0 0\n";
    let libraries = saved_elsewhere(library);
    for (text, library) in saved_elsewhere(TEXT).iter().zip(&libraries) {
        let imported = try_files(&[("a.OBJ", text), ("a.mtl", library)]).unwrap();
        let mesh = &imported.model.meshes[0];
        assert_eq!(imported.warnings, [""; 0]);
        assert_eq!(corners(mesh), [TRIANGLE]);
        assert_eq!((mesh.normals[0], mesh.uv_sets[0][0]), (Vec3::Z, Vec2::new(0.0, 0.75)));
        assert_eq!(imported.model.materials[0].base_color, Vec4::new(1.0, 0.0, 0.0, 1.0));
    }
}

#[test]
fn faces_may_be_written_in_many_ways() {
    for face in [
        "f -3 -2 -1",
        "f 1 2 \\\n3",
        "f 1 2 3 # lid",
        "f\u{a0}1 2 3",
        "f 1// 2// 3//",
        "f 1/7/7 2/7/7 3/7/7",
    ] {
        assert_eq!(corners(&mesh("a.obj", format!("{VERTICES}{face}"))), [TRIANGLE], "{face}");
    }
}

#[test]
fn groups_become_one_mesh_and_keep_their_material_names_without_a_library() {
    let groups = ["a", "b", "a"].map(|name| format!("o {name}\nusemtl {name}\nf 1 2 3\n")).concat();
    let imported = load("a.obj", format!("mtllib gone.mtl\n{VERTICES}{groups}"));
    assert_eq!(imported.model.meshes.len(), 1);
    assert_eq!(imported.model.meshes[0].triangle_materials, [0, 1, 0]);
    assert_eq!(imported.model.materials[1].name, "b");
    assert_warned(&imported, "gone.mtl cannot be read");
    assert!(imported.files[1].ends_with("gone.mtl"));
}

#[test]
fn faces_with_and_without_attributes_mix() {
    let mesh = mesh("a.obj", format!("{VERTICES}vn 1 0 0\nvt 1 0\nf 1 2 3\nf 1/1/1 2/1/1 3/1/1\n"));
    let first = mesh.triangles.iter().map(|triangle| triangle[0] as usize);
    let attributes: Vec<_> = first.map(|v| (mesh.normals[v], mesh.uv_sets[0][v])).collect();
    assert_eq!(attributes, [(Vec3::Z, Vec2::Y), (Vec3::X, Vec2::ONE)]);
}

#[test]
fn a_concave_polygon_is_filled_exactly_from_any_corner() {
    let outline = "v 0 0 0\nv 2 0 0\nv 2 0 -1\nv 1 0 -1\nv 1 0 -2\nv 0 0 -2\nv 0 0 -1\n";
    for start in 0..7 {
        let face: String = (0..7).map(|i| format!(" {}", (start + i) % 7 + 1)).collect();
        let triangles = corners(&mesh("a.obj", format!("{outline}f{face}")));
        let areas: Vec<f64> =
            triangles.iter().map(|[a, b, c]| (b - a).cross(c - a).y / 2.0).collect();
        assert!(areas.len() == 5 && areas.iter().all(|&area| area >= 0.0), "{areas:?}");
        assert_eq!(areas.iter().sum::<f64>(), 3.0);
    }
}

#[test]
fn lines_are_not_drawn_or_framed() {
    let imported = load("a.obj", format!("{VERTICES}v 0 0 5\nv 9 9 9\nf 1 2 3\nl 1 2 4\n"));
    assert_eq!(
        (imported.model.triangle_count(), imported.model.bounds.max),
        (1, DVec3::new(1.0, 1.0, 0.0))
    );
    assert_warned(&imported, "points and lines are not drawn");
    assert_warned(&load("a.obj", VERTICES), "only points or lines");
}

#[test]
fn vertex_colours_may_be_partial() {
    let mesh = mesh("a.obj", "v 0 0 0\nv 1 0 0 1 0 0\nv 0 1 0 0 1 0 1\nf 1 2 3");
    assert_eq!(
        mesh.colors,
        [Vec4::ONE, Vec4::new(1.0, 0.0, 0.0, 1.0), Vec4::new(0.0, 1.0, 0.0, 1.0)]
    );
}

#[test]
fn maps_are_found_under_windows_names() {
    let library = "newmtl red paint\nKd 0\nNs many\nmap_Kd -s 2 4 1 -clamp on Maps\\Old Wood.TGA\n\
        map_d C:\\Users\\me\\mask.png\nmap_Bump -bm 1 normal.png\nmap_Ke gone.png\n";
    let imported = try_files(&[
        ("a.obj", TEXT.as_bytes()),
        ("a.mtl", library.as_bytes()),
        ("maps/old wood.tga", &picture([10, 20, 30, 255], Tga)),
        ("mask.png", &picture([77, 77, 77, 255], Png)),
        ("normal.png", &picture([128, 128, 255, 255], Png)),
    ])
    .unwrap();
    let material = &imported.model.materials[0];
    let base = material.base_color_texture.unwrap();
    let texels =
        image::load_from_memory(&imported.model.images[base.image as usize].bytes).unwrap();
    assert_eq!(texels.into_rgba8()[(0, 0)].0, [10, 20, 30, 77]);
    assert_eq!(base.texture_from_uv.transform_point2(Vec2::new(0.5, 0.75)), Vec2::new(1.0, 0.0));
    assert_eq!(base.sampler.wrap, [Wrap::Clamp; 2]);
    assert_eq!((material.base_color, material.alpha_mode), (Vec4::ONE, AlphaMode::Blend));
    assert!(material.normal_texture.is_some() && material.emissive_texture.is_none());
    assert_warned(&imported, "a.mtl, line 3 is ignored");
    assert_warned(&imported, "gone.png cannot be read");
}

#[test]
fn a_few_faults_are_left_out_and_many_are_refused() {
    for (lines, cause) in [
        ("f 1 2 4", "line 4: vertex 4 does not exist"),
        ("f 0 1 2", "line 4: there is no vertex 0"),
        ("f 1 2", "line 4: a face needs 3 corners"),
        ("v -1.#IND 0 0\nf 1 2 4", "line 4: a position is not a finite number"),
        ("v 0 x 0\nf 1 2 4", "line 4: \"x\" is not a number"),
    ] {
        let imported = load("a.obj", format!("{VERTICES}{lines}\nf 1 2 3\n"));
        assert_eq!(corners(&imported.model.meshes[0]), [TRIANGLE]);
        assert_warned(&imported, cause);
        assert_warned(&imported, "1 of 2 faces are left out");
        assert_refused("a.obj", format!("{VERTICES}{lines}"), cause);
    }
    let imported = load("a.obj", format!("{VERTICES}vt 0 0\nf 1/-9 2/1 3/1"));
    assert_warned(&imported, "line 5: texture coordinate -9 does not exist");
    let comma = "line 4: \"0,5\" is not a number (write decimals with a point)";
    assert_refused("a.obj", format!("{VERTICES}v 0,5 0 0\nf 1 2 3"), comma);
    assert_refused("a.obj", "<html>Not found</html>", "holds no geometry");
}

#[test]
fn faces_may_precede_their_vertices() {
    assert_eq!(corners(&mesh("a.obj", format!("f 1 2 3\n{VERTICES}"))), [TRIANGLE]);
}

#[test]
fn a_closed_mesh_is_seen_from_inside() {
    let faces = "v 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4";
    assert!(load("a.obj", format!("{VERTICES}{faces}")).model.materials[0].two_sided);
}

#[test]
fn smoothing_groups_decide_whatever_the_angle() {
    // Two triangles meet along the Y axis. The second rises by `z` over 1.
    let ridge = |z: f32, first: &str, second: &str| {
        let mesh =
            mesh("a.obj", format!("{VERTICES}v -1 0 {z}\n{first}\nf 1 2 3\n{second}\nf 1 3 4"));
        mesh.normals
            .get(mesh.triangles[0][0] as usize)
            .map(|normal| normal.x.asin().to_degrees().round())
    };
    assert_eq!(ridge(1.732, "s 1", ""), Some(30.0));
    assert_eq!(ridge(1.732, "", ""), Some(0.0));
    assert_eq!(ridge(0.364, "", ""), Some(10.0));
    assert_eq!(ridge(0.364, "s 1", "s 2"), Some(0.0));
    assert_eq!(ridge(0.364, "s off", "s 1"), Some(0.0));
    assert_eq!(ridge(0.364, "s 0", ""), None);
}

#[test]
fn zbrush_polypaint_colours_the_vertices_in_order() {
    let mesh = mesh("a.obj", format!("{VERTICES}#MRGB ffff0000ff00ff00\n#MRGB 000000ff\nf 1 2 3"));
    assert_eq!(mesh.colors, [Vec3::X, Vec3::Y, Vec3::Z].map(|color| color.extend(1.0)));
}

#[test]
fn binary_data_is_called_that() {
    assert_refused("a.obj", b"\x89PNG\0\0\nf \xff \xfe \xfd\n", "it holds binary data");
}
