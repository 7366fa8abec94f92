//! Import as users meet it: files go in, and models or messages come out.

mod corpus;
mod damage;
mod fbx;
mod gltf;
mod gltf_materials;
mod heightmaps;
mod ies;
mod ktx;
mod limits;
mod mtl;
mod normals;
mod obj;
mod ply;
mod stl;
mod vdb;

use std::io::Cursor;

use glam::{DVec3, Vec3};
use sastrugi_geometry::{Mesh, TextureRef};
use sastrugi_import::{ImportError, Imported, import};

/// Writes `files` into a new folder and imports the first.
fn try_files(files: &[(&str, &[u8])]) -> Result<Imported, ImportError> {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
    }
    import(folder.path().join(files[0].0))
}

#[track_caller]
fn load(name: &str, bytes: impl AsRef<[u8]>) -> Imported {
    try_files(&[(name, bytes.as_ref())]).unwrap()
}

#[track_caller]
fn mesh(name: &str, bytes: impl AsRef<[u8]>) -> Mesh {
    let mut meshes = load(name, bytes).model.meshes;
    assert_eq!(meshes.len(), 1);
    meshes.remove(0)
}

#[track_caller]
fn assert_refused(name: &str, bytes: impl AsRef<[u8]>, cause: &str) {
    let message = try_files(&[(name, bytes.as_ref())]).unwrap_err().to_string();
    assert!(message.contains(name) && message.contains(cause), "{message}");
}

#[track_caller]
fn assert_warned(imported: &Imported, words: &str) {
    assert!(imported.warnings.iter().any(|w| w.contains(words)), "{:?}", imported.warnings);
}

/// Each triangle's corners in the mesh's space.
fn corners(mesh: &Mesh) -> Vec<[DVec3; 3]> {
    let place = |vertex: u32| mesh.origin + mesh.positions[vertex as usize].as_dvec3();
    mesh.triangles.iter().map(|triangle| triangle.map(place)).collect()
}

const TRIANGLE: [DVec3; 3] = [DVec3::ZERO, DVec3::X, DVec3::Y];

/// A text as other systems and editors save it.
fn saved_elsewhere(text: &str) -> Vec<Vec<u8>> {
    let utf16 = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [
        text.replace('\n', "\r\n"),
        text.replace('\n', "\r"),
        text.replace('\n', " \n\n  "),
        text.replace(' ', "\t"),
        text.trim_end().to_owned(),
        format!("\u{feff}{text}"),
    ];
    texts.into_iter().map(String::into_bytes).chain([utf16]).collect()
}

fn picture(color: [u8; 4], format: image::ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    image::RgbaImage::from_pixel(2, 2, color.into()).write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

fn first_texel(imported: &Imported, texture: Option<TextureRef>) -> [u8; 4] {
    let bytes = &imported.model.images[texture.unwrap().image as usize].bytes;
    image::load_from_memory(bytes).unwrap().into_rgba8()[(0, 0)].0
}

/// Checks what the geometry types promise.
#[track_caller]
fn assert_sound(imported: &Imported) {
    let model = &imported.model;
    assert!(model.bounds.min.is_finite() && model.bounds.max.cmpge(model.bounds.min).all());
    for mesh in &model.meshes {
        let count = mesh.positions.len();
        assert!(!mesh.triangles.is_empty());
        assert!(mesh.triangles.as_flattened().iter().all(|&v| (v as usize) < count));
        assert!(mesh.positions.iter().all(|p| p.is_finite()));
        assert!(mesh.normals.iter().copied().all(Vec3::is_normalized));
        assert!(mesh.tangents.iter().all(|t| t.truncate().is_normalized() && t.w.abs() == 1.0));
        assert!(
            mesh.uv_sets
                .iter()
                .all(|set| set.len() == count && set.iter().all(|uv| uv.is_finite()))
        );
        for length in [mesh.normals.len(), mesh.tangents.len(), mesh.colors.len()] {
            assert!(length == 0 || length == count);
        }
        assert!([0, mesh.triangles.len()].contains(&mesh.triangle_materials.len()));
        assert!(
            mesh.triangle_materials
                .iter()
                .chain(&[0])
                .all(|&m| (m as usize) < model.materials.len())
        );
    }
}
