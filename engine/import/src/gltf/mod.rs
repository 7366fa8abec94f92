//! glTF 2.0, as JSON or GLB.
//!
//! The gltf crate's validation refuses files that users really have, so only its JSON types are
//! used, and every index and range is checked where it is followed.

mod accessors;
mod animations;
mod cameras;
mod compressed;
mod document;
mod extensions;
mod json;
mod lights;
mod materials;
mod meshes;
mod nodes;
mod pointers;
mod sizes;
mod skeleton;
mod variants;

use sastrugi_geometry::{Model, Placement};

use self::accessors::Buffers;
use self::animations::Owners;
use self::document::Document;
use self::materials::Materials;
use crate::Read;
use crate::faults::Faults;
use crate::files::Files;
use crate::limits::{MAX_ELEMENTS, MAX_PLACEMENTS, at_most};
use crate::vertices::{NO_BOUNDS, check_size, grow};

pub fn read(bytes: Vec<u8>, files: &mut Files) -> Read<Model> {
    let (document, binary) = Document::parse(&bytes, files)?;
    let buffers = Buffers::load(&document, binary, files);
    let visits = nodes::visit(&document, files)?;
    sizes::check_counts(&document, &visits)?;
    let shown = nodes::shown(&document, &visits);
    let uses = nodes::flatten(&document, &visits, &shown, &buffers, files)?;
    let (lights, light_owners): (_, Vec<_>) =
        lights::read(&document, &visits, &shown, files)?.into_iter().unzip();
    let (cameras, camera_owners): (_, Vec<_>) =
        cameras::read(&document, &visits, files)?.into_iter().unzip();
    let mut materials = Materials::new(&document.root, &buffers, files);
    let mut model = Model { bounds: NO_BOUNDS, lights, cameras, ..Model::default() };
    let (mut elements, mut owners, mut sources) = (0, Vec::new(), Vec::new());
    let (mut undrawn, mut faults) = (NO_BOUNDS, Faults::default());
    for (index, uses) in uses {
        let (source, transforms) = (&document.root.meshes[index], uses.transforms);
        document.check("meshes", index)?;
        let parts = meshes::read((index, source), &buffers, &mut materials, &mut faults, files)
            .map_err(|cause| format!("meshes[{index}].{cause}"))?;
        grow(&mut undrawn, &parts.undrawn, &transforms);
        for mesh in parts.meshes {
            elements += mesh.triangles.len().max(mesh.positions.len());
            at_most(elements, MAX_ELEMENTS, "triangles or vertices")?;
            at_most(model.placements.len() + transforms.len(), MAX_PLACEMENTS, "instances")?;
            if mesh.deformation.is_empty() {
                grow(&mut model.bounds, &mesh.positions, &transforms);
            }
            sources.push(index);
            let index = model.meshes.len() as u32;
            let place = |&model_from_mesh| Placement { mesh: index, model_from_mesh };
            model.placements.extend(transforms.iter().map(place));
            owners.extend_from_slice(&uses.owners);
            model.meshes.push(mesh);
        }
    }
    faults.settle(files)?;
    let nearest;
    (model.nodes, nearest) = nodes::named(&document, &visits, &shown);
    let holder = |(index, &visit): (u32, &usize)| Some((index, (*nearest.get(visit)?)? as usize));
    for (placement, node) in (0..).zip(owners.iter().map(|(visit, _)| visit)).filter_map(holder) {
        model.nodes[node].placements.push(placement);
    }
    for (light, node) in (0..).zip(&light_owners).filter_map(holder) {
        model.nodes[node].lights.push(light);
    }
    let owners = Owners {
        placements: &owners,
        meshes: &sources,
        lights: &light_owners,
        cameras: &camera_owners,
    };
    let deforms = model.meshes.iter().any(|mesh| !mesh.deformation.is_empty());
    if files.wants_skeleton {
        files.skeleton =
            Some(skeleton::read(&mut model, (&document, &buffers), (&visits, owners), files)?);
    } else if deforms || document.animations.get(0).is_some() {
        animations::add_rig(
            &mut model,
            (&document, &buffers, &materials),
            (&visits, owners),
            files,
        )?;
    }
    if model.bounds == NO_BOUNDS {
        model.bounds = undrawn;
    }
    if model.bounds == NO_BOUNDS {
        let what = if shown.contains(&false) { "visible geometry" } else { "geometry" };
        return Err(format!("the file's scene holds no {what}"));
    }
    check_size(model.bounds)?;
    (model.materials, model.variants, model.images) = materials.finish();
    Ok(model)
}

/// An item of one of the document's lists.
fn item<'a, T>(list: &'a [T], index: usize, name: &str) -> Read<&'a T> {
    list.get(index).ok_or_else(|| format!("{name}[{index}] does not exist"))
}
