//! What MTL's statements become.

use image::ImageFormat::Png;
use sastrugi_geometry::{AlphaMode, ModelMaterial, TextureRef};

use crate::*;

fn with_library(statements: &str, images: &[(&str, &[u8])]) -> (Imported, ModelMaterial) {
    let library = format!("newmtl red paint\n{statements}\n");
    let files = [("a.obj", obj::TEXT.as_bytes()), ("a.mtl", library.as_bytes())];
    let imported = try_files(&[&files[..], images].concat()).unwrap();
    let material = imported.model.materials[0].clone();
    (imported, material)
}

fn first_texel(imported: &Imported, texture: Option<TextureRef>) -> [u8; 4] {
    let bytes = &imported.model.images[texture.unwrap().image as usize].bytes;
    image::load_from_memory(bytes).unwrap().into_rgba8()[(0, 0)].0
}

#[test]
fn roughness_and_metal_maps_are_packed_and_replace_their_factors() {
    let (rough, metal) = (picture([40, 40, 40, 255], Png), picture([200, 0, 0, 255], Png));
    let statements = "Pr 0.5\nmap_Pr r.png\nmap_Pm -imfchan r m.png";
    let (imported, material) = with_library(statements, &[("r.png", &rough), ("m.png", &metal)]);
    assert_eq!(first_texel(&imported, material.metallic_roughness_texture)[1..3], [40, 200]);
    assert_eq!((material.roughness, material.metallic), (1.0, 1.0));
    assert_eq!((imported.model.images.len(), imported.warnings.len()), (1, 0));
    let (imported, material) = with_library("Pm 0.5\nmap_Pr r.png", &[("r.png", &rough)]);
    assert_eq!(first_texel(&imported, material.metallic_roughness_texture)[1..3], [40, 255]);
    assert_eq!(material.metallic, 0.5);
}

#[test]
fn a_colour_maps_alpha_is_a_mask_only_if_it_is_a_cut_out() {
    for (alphas, mode, warnings) in [
        ([0, 255], AlphaMode::Mask, 0),
        ([255, 255], AlphaMode::Opaque, 0),
        ([0, 0], AlphaMode::Opaque, 0),
        ([90, 160], AlphaMode::Opaque, 1),
    ] {
        let mut png = Cursor::new(Vec::new());
        let texels = image::RgbaImage::from_fn(2, 1, |x, _| [9, 9, 9, alphas[x as usize]].into());
        texels.write_to(&mut png, Png).unwrap();
        let (imported, material) = with_library("map_Kd a.png", &[("a.png", png.get_ref())]);
        assert_eq!((material.alpha_mode, imported.warnings.len()), (mode, warnings), "{alphas:?}");
    }
}

#[test]
fn what_would_change_the_picture_is_honoured_or_named() {
    let usual = "Ka 1 1 1\nKs 0.5 0.5 0.5\nNi 1.45\nTf 1 1 1\nillum 2\nPc 0\nPcr 0.03\nTr 1";
    let (imported, material) = with_library(usual, &[]);
    assert_eq!((imported.warnings.len(), material.base_color.w), (0, 1.0));
    assert_eq!(with_library("Tr 0.25", &[]).1.base_color.w, 0.75);
    let normal = picture([128, 128, 255, 255], Png);
    assert_eq!(with_library("bump -bm 0.5 n.png", &[("n.png", &normal)]).1.normal_scale, 0.5);
    for (statement, words) in [
        ("Ks 1 0.8 0.2", "coloured Ks"),
        ("d 0", "invisible"),
        ("illum 7", "illum 7"),
        ("Pc 1", "\"pc\""),
        ("map_Ks s.png", "\"map_ks\""),
        ("disp d.png", "\"disp\""),
        ("Kd spectral a.rfl", "line 2 is ignored"),
        ("map_Kd -mm 0.2 1 n.png", "\"-mm\""),
    ] {
        assert_warned(&with_library(statement, &[("n.png", &normal)]).0, words);
    }
}

#[test]
fn names_in_a_legacy_encoding_stay_apart() {
    let text = b"mtllib a.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nusemtl \x95\x5c\nf 1 2 3\nusemtl \x96\x5c\nf 1 2 3";
    let library = b"newmtl \x95\x5c\nKd 1 0 0\nnewmtl \x96\x5c\nKd 0 0 1";
    let model = try_files(&[("a.obj", text), ("a.mtl", library)]).unwrap().model;
    assert_eq!(Vec::from_iter(model.materials.iter().map(|it| it.base_color.x)), [1.0, 0.0]);
}

#[test]
fn vertex_colours_give_way_only_under_a_texture() {
    let text = "mtllib a.mtl\nv 0 0 0 1 0 0\nv 1 0 0 1 0 0\nv 0 1 0 1 0 0\nvt 0 0\n\
        usemtl a\nf 1/1 2/1 3/1\nusemtl b\nf 1/1 2/1 3/1\n";
    let (library, png) = (b"newmtl a\nmap_Kd a.png\nnewmtl b\nKd 0.7", picture([255; 4], Png));
    let files = [("a.obj", text.as_bytes()), ("a.mtl", library), ("a.png", &png)];
    let model = try_files(&files).unwrap().model;
    let mesh = &model.meshes[0];
    assert_eq!([0, 1].map(|at| mesh.colors[mesh.triangles[at][0] as usize].y), [1.0, 0.0]);
    assert_eq!(model.materials[1].base_color.x, 1.0);
}

#[cfg(target_os = "linux")]
#[test]
fn a_file_name_in_a_legacy_encoding_is_found() {
    use std::os::unix::ffi::OsStrExt;
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &[u8], bytes: &[u8]| {
        std::fs::write(folder.path().join(std::ffi::OsStr::from_bytes(name)), bytes).unwrap();
    };
    write(b"a.obj", obj::TEXT.as_bytes());
    write(b"a.mtl", b"newmtl red paint\nmap_Kd C:\\\xba\xec.png");
    write(b"\xba\xec.png", &picture([1, 2, 3, 255], Png));
    let imported = import(folder.path().join("a.obj")).unwrap();
    assert_eq!(first_texel(&imported, imported.model.materials[0].base_color_texture)[0], 1);
}
