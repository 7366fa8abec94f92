//! What MTL's statements become.

use image::ImageFormat::Png;
use sastrugi_geometry::{AlphaMode, ModelMaterial};

use crate::*;

fn with_library(statements: &str, images: &[(&str, &[u8])]) -> (Imported, ModelMaterial) {
    let library = format!("newmtl red paint\n{statements}\n");
    let files = [("a.obj", obj::TEXT.as_bytes()), ("a.mtl", library.as_bytes())];
    let imported = try_files(&[&files[..], images].concat()).unwrap();
    let material = imported.model.materials[0].clone();
    (imported, material)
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
    assert_eq!(material.factors(), with_library("", &[]).1.factors());
    assert_eq!(with_library("Tr 0.25", &[]).1.base_color.w, 0.75);
    let normal = picture([128, 128, 255, 255], Png);
    assert_eq!(with_library("bump -bm 0.5 n.png", &[("n.png", &normal)]).1.normal_scale, 0.5);
    for (statement, words) in [
        ("Tf 1 0.8 0.2", "coloured Tf"),
        ("d 0", "invisible"),
        ("disp d.png", "\"disp\""),
        ("Kd spectral a.rfl", "line 2 is ignored"),
        ("map_Kd -mm 0.2 1 n.png", "\"-mm\""),
    ] {
        assert_warned(&with_library(statement, &[("n.png", &normal)]).0, words);
    }
}

#[test]
fn highlights_mirrors_glass_and_layers_are_read() {
    let read = |statements: &str| {
        let (imported, material) = with_library(statements, &[("a.png", &picture([99; 4], Png))]);
        assert_eq!(imported.warnings, [""; 0]);
        material
    };
    assert_eq!(["Ks 0", "Ks 1\nillum 1", "Ks 0.1"].map(|it| read(it).specular), [0.0, 0.0, 1.0]);
    let mapped = read("Ks 0\nmap_Ks a.png");
    assert!(mapped.specular == 1.0 && mapped.specular_color_texture.is_some());
    assert_eq!(read("Ks 0.5 0.25 0").specular_color, Vec3::new(1.0, 0.5, 0.0));
    let mirror = read("Ks 0.9\nillum 3");
    assert_eq!((mirror.ior, mirror.specular_color), (0.0, Vec3::splat(0.9)));
    let glass = read("Kd 0\nd 0\nTf 1 0.5 0\nNi 1.33\nillum 7");
    assert_eq!((glass.transmission, glass.ior, glass.alpha_mode), (1.0, 1.33, AlphaMode::Opaque));
    assert_eq!(glass.base_color.to_array(), [1.0, 0.5, 0.0, 1.0]);
    // Maya's way to say opaque.
    assert_eq!(read("Tf 1 1 1\nillum 4").transmission, 0.0);
    let it = read("Pc 0.5\nPcr 0.25\nPs 0.75\naniso 0.125\nanisor 0.25");
    assert_eq!([it.clearcoat, it.clearcoat_roughness, it.sheen_color.x], [0.5, 0.25, 0.75]);
    assert_eq!([it.anisotropy, it.anisotropy_rotation], [0.125, 90.0]);
    assert_eq!(read("map_d a.png").alpha_mode, AlphaMode::Blend);

    let library = b"# Blender 4.2\nnewmtl red paint\nKs 0.5\nKa 0.75\nTf 0.5\nNi 1.45\nillum 3";
    let imported = try_files(&[("a.obj", obj::TEXT.as_bytes()), ("a.mtl", library)]).unwrap();
    let it = &imported.model.materials[0];
    assert_eq!([it.metallic, it.transmission, it.ior], [0.75, 0.5, 1.45]);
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
