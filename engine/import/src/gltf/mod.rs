//! glTF 2.0, as JSON or GLB.
//!
//! The gltf crate's validation refuses files that users really have, so only its JSON types are
//! used, and every index and range is checked where it is followed.

mod accessors;
mod cameras;
mod compressed;
mod document;
mod lights;
mod materials;
mod meshes;
mod nodes;
mod sizes;
mod skeleton;

use glam::{DAffine3, DVec3, Vec3};
use sastrugi_geometry::{Bounds, Model, Placement};

use self::accessors::Buffers;
use self::document::Document;
use self::materials::Materials;
use crate::Read;
use crate::files::Files;
use crate::limits::{MAX_ELEMENTS, MAX_PLACEMENTS, at_most};
use crate::vertices::{NO_BOUNDS, enclose};

pub fn read(bytes: &[u8], files: &mut Files) -> Read<Model> {
    let (document, binary) = Document::parse(bytes, files)?;
    if document.animations.get(0).is_some() && !files.wants_skeleton {
        files.warn("animations are not played; the model is in its rest pose");
    }
    let buffers = Buffers::load(&document.root, binary.as_deref(), files);
    let visits = nodes::visit(&document, files)?;
    sizes::check_counts(&document, &visits)?;
    let uses = nodes::flatten(&document, &visits, &buffers, files)?;
    let lights = lights::read(&document, &visits, files)?;
    let cameras = cameras::read(&document, &visits, files)?;
    let mut materials = Materials::new(&document.root, &buffers);
    let mut model = Model { bounds: NO_BOUNDS, lights, cameras, ..Model::default() };
    let (mut elements, mut owners) = (0, Vec::new());
    for (index, (source, uses)) in document.root.meshes.iter().zip(uses).enumerate() {
        let transforms = uses.transforms;
        if transforms.is_empty() {
            continue;
        }
        let parts = meshes::read(source, &buffers, &mut materials, files)
            .map_err(|cause| format!("meshes[{index}].{cause}"))?;
        grow(&mut model.bounds, &parts.undrawn, &transforms);
        for mesh in parts.meshes {
            elements += mesh.triangles.len().max(mesh.positions.len());
            at_most(elements, MAX_ELEMENTS, "triangles or vertices")?;
            at_most(model.placements.len() + transforms.len(), MAX_PLACEMENTS, "instances")?;
            grow(&mut model.bounds, &mesh.positions, &transforms);
            let index = model.meshes.len() as u32;
            let place = |&model_from_mesh| Placement { mesh: index, model_from_mesh };
            model.placements.extend(transforms.iter().map(place));
            owners.extend(&uses.owners);
            model.meshes.push(mesh);
        }
    }
    if model.bounds == NO_BOUNDS {
        return Err("the file's scene holds no geometry".into());
    }
    if !(model.bounds.max - model.bounds.min).as_vec3().is_finite() {
        return Err("the model is too large for 32-bit floats".into());
    }
    if files.wants_skeleton {
        let placed = (&model.placements[..], &owners[..]);
        files.skeleton = Some(skeleton::read(&document, &visits, placed, &buffers, files)?);
    }
    (model.materials, model.images) = materials.finish();
    Ok(model)
}

/// Encloses `points` under each transform, visiting them only where their box sticks out.
fn grow(bounds: &mut Bounds, points: &[Vec3], transforms: &[DAffine3]) {
    let local = enclose(NO_BOUNDS, points.iter().map(|point| point.as_dvec3()));
    let (center, half) = ((local.min + local.max) / 2.0, (local.max - local.min) / 2.0);
    let reach = |transform: &DAffine3| {
        let (center, half) = (transform.transform_point3(center), transform.matrix3.abs() * half);
        [center - half, center + half]
    };
    // In file order, a growing row of instances would stick out every time.
    let stride = transforms.len().isqrt().max(1);
    for transform in transforms.iter().rev().step_by(stride).chain(transforms) {
        let inside =
            |corner: DVec3| corner.cmpge(bounds.min).all() && corner.cmple(bounds.max).all();
        if !reach(transform).into_iter().all(inside) {
            let placed = points.iter().map(|point| transform.transform_point3(point.as_dvec3()));
            *bounds = enclose(*bounds, placed);
        }
    }
}

/// An item of one of the document's lists.
fn item<'a, T>(list: &'a [T], index: usize, name: &str) -> Read<&'a T> {
    list.get(index).ok_or_else(|| format!("{name}[{index}] does not exist"))
}
