//! Wavefront OBJ. All of a file's objects and groups become one mesh.

mod mtl;
mod statements;

use glam::{DVec2, DVec3, Vec2, Vec3, Vec4};
use sastrugi_geometry::Model;

use self::statements::Statements;
use crate::Read;
use crate::files::{self, Files};
use crate::limits::{MAX_ELEMENTS, at_most};
use crate::surface::Surface;

pub fn read(bytes: &[u8], files: &mut Files) -> Read<Model> {
    let text = files::text(bytes);
    let mut statements = Statements::new(&text);
    let options = tobj::LoadOptions { single_index: true, ..Default::default() };
    let no_library = |_: &_| Err(tobj::LoadError::OpenFileFailed);
    let (runs, _) = tobj::load_obj_buf(&mut statements, &options, no_library).map_err(|error| {
        match text.contains('\0') && text.contains('\u{fffd}') {
            true => "this is no OBJ file: it holds binary data".into(),
            false => statements.describe(error),
        }
    })?;
    statements.warnings.iter().for_each(|warning| files.warn(warning));

    let mut surface = Surface::default();
    let any = |test: fn(&tobj::Mesh) -> bool| runs.iter().any(|run| test(&run.mesh));
    let (has_normals, has_uvs) = (any(|m| !m.normals.is_empty()), any(|m| !m.texcoords.is_empty()));
    let full_color = if any(|m| m.vertex_color.iter().any(|&c| c > 2.0)) { 255.0 } else { 1.0 };
    for (run, &material) in runs.into_iter().zip(&statements.run_materials) {
        let mesh = run.mesh;
        let base = surface.positions.len() as u32;
        surface.positions.extend(mesh.positions.chunks(3).map(DVec3::from_slice));
        let count = surface.positions.len();
        at_most(count, MAX_ELEMENTS, "vertices")?;
        let colors = mesh.vertex_color.chunks(3).map(|c| DVec3::from_slice(c) / full_color);
        surface.colors.extend(colors.map(|color| Vec4::from((color.as_vec3(), 1.0))));
        if has_normals {
            surface.normals.extend(mesh.normals.chunks(3).map(|n| DVec3::from_slice(n).as_vec3()));
            surface.normals.resize(count, Vec3::ZERO);
        }
        if has_uvs {
            surface.uvs.extend(mesh.texcoords.chunks(2).map(|uv| DVec2::from_slice(uv).as_vec2()));
            surface.uvs.resize(count, Vec2::ZERO);
        }
        let indices: Vec<u32> = mesh.indices.iter().map(|index| base + index).collect();
        let mut rest = &indices[..];
        // tobj lists no sizes when all are 3.
        let mut sizes = mesh.face_arities.iter().copied().chain(std::iter::repeat(3));
        while let Some(face) = sizes.next().and_then(|size| rest.split_off(..size as usize)) {
            surface.add_polygon(face)?;
        }
        surface.triangle_materials.resize(surface.triangles.len(), material);
    }
    if statements.material_names.len() < 2 {
        surface.triangle_materials = Vec::new();
    }
    let plain = surface.plain_material();
    let (materials, images) =
        mtl::read(&statements.libraries, &statements.material_names, &plain, files);
    surface.finish(materials, images, files)
}

/// A line's first word and the rest.
fn keyword(line: &str) -> (&str, &str) {
    line.split_once(char::is_whitespace).map_or((line, ""), |(word, rest)| (word, rest.trim()))
}
