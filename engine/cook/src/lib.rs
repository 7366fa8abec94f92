//! Internal to Sastrugi: builds cluster hierarchies. `docs/geometry.md` explains the method.
//!
//! Work runs on the current rayon pool, and its result does not depend on the number of threads.

#![forbid(unsafe_code)]

mod connected;
mod deformation;
mod displace;
mod grouping;
mod hierarchy;
mod meshlet;
mod numbering;
mod options;
mod pack;
mod progress;
mod simplify;
mod source;
mod spatial;
pub mod terrain;
mod validate;
mod wind;

use std::borrow::Cow;
use std::iter::repeat_n;
use std::sync::Arc;

use rayon::prelude::*;
use sastrugi_geometry::animation::Rig;
use sastrugi_geometry::{CookedModel, MAX_UV_SETS, Mesh, Model, NamedNode, Placement};

pub use crate::displace::{HeightRule, displace};
pub use crate::hierarchy::Hierarchy;
pub use crate::options::{CookError, CookOptions, MAX_TRIANGLES};
use crate::progress::Progress;
use crate::source::{Clearances, Context};

/// Changes whenever the same input and options cook to different bytes. Put it in cache keys.
pub const COOK_VERSION: u32 = 20;

/// Searches around a point look at no more of its triangles, or else one that thousands share would
/// take quadratic time. Ordinary points have six.
const MAX_VALENCE: usize = 64;

/// Cooks a model.
pub fn cook(model: &Model, options: &CookOptions) -> Result<CookedModel, CookError> {
    cook_with_progress(model, options, &|_| {})
}

/// Like [`cook`], reporting a share that rises to 1. Calls come from any thread, one at a time.
pub fn cook_with_progress(
    model: &Model,
    options: &CookOptions,
    report: &(dyn Fn(f32) + Sync),
) -> Result<CookedModel, CookError> {
    cook_until(model, options, report, &|| false)
}

/// The same, but it gives up soon after `is_cancelled` has turned true for good.
pub fn cook_until(
    model: &Model,
    options: &CookOptions,
    report: &(dyn Fn(f32) + Sync),
    is_cancelled: &(dyn Fn() -> bool + Sync),
) -> Result<CookedModel, CookError> {
    validate::options(options)?;
    validate::model(model)?;
    let triangles = model.meshes.iter().map(|m| m.triangles.len()).sum();
    let progress = Progress::new(triangles, report).until(is_cancelled);
    let mut textured_sets = [false; MAX_UV_SETS];
    for texture in model.materials.iter().flat_map(validate::textures) {
        textured_sets[texture.uv_set as usize] = true;
    }
    let clearances = Clearances::of_model(model, options.preserve_area).into_iter();
    let contexts = clearances.zip(deformation::trials_of_model(model));
    let contexts = Vec::from_iter(contexts.map(|(clearances, trials)| Context {
        textured_sets,
        clearances,
        trials,
    }));
    let parts: Vec<_> = (model.meshes.par_iter().zip(&contexts))
        .map(|(mesh, context)| match options.grid_step.is_none() && mesh.deformation.is_empty() {
            true => source::split_by_scale(mesh, &context.clearances),
            false => vec![Cow::Borrowed(mesh)],
        })
        .collect();
    let rig = model.rig.as_ref().map(|rig| {
        let counts = model.placements.iter().map(|whole| parts[whole.mesh as usize].len());
        let bindings = rig.bindings.iter().zip(counts).flat_map(|(&it, count)| repeat_n(it, count));
        Arc::new(Rig { bindings: bindings.collect(), ..Rig::clone(rig) })
    });
    let (placements, nodes) = place_parts(model, parts.iter().map(Vec::len));
    // All results are kept so that the error is the first mesh's, whichever thread finds one first.
    let meshes: Vec<_> = (parts.par_iter().zip(&contexts))
        .flat_map(|(parts, context)| parts.par_iter().map(move |mesh| (mesh, context)))
        .map(|(mesh, context)| {
            let mut options = options.clone();
            if options.wind.is_some() {
                options.exact_uv_sets[mesh.uv_sets.len() - 1] = true;
            }
            let hierarchy = Hierarchy::build(mesh, &options, context, &progress)?;
            let mut cooked = pack::pack(&hierarchy, mesh, model.materials.len() as u32)?;
            if let Some(texture) = &options.wind {
                wind::attach(&mut cooked, texture, mesh.uv_sets.len() - 1);
            }
            Ok(cooked)
        })
        .collect();
    let meshes = meshes.into_iter().collect::<Result<_, CookError>>()?;
    report(1.0);
    Ok(CookedModel {
        meshes,
        placements,
        nodes,
        materials: model.materials[..].into(),
        variants: model.variants.clone(),
        images: model.images.iter().cloned().map(Into::into).collect(),
        lights: model.lights.clone(),
        cameras: model.cameras.clone(),
        rig,
        bounds: model.bounds,
    })
}

/// Each placement of a mesh becomes one for each of its parts, of which there are `counts`.
fn place_parts(
    model: &Model,
    counts: impl Iterator<Item = usize>,
) -> (Vec<Placement>, Vec<NamedNode>) {
    let range = |end: &mut u32, count| Some(std::mem::replace(end, *end + count as u32)..*end);
    let parts: Vec<_> = counts.scan(0, range).collect();
    let of_parts = |&whole: &Placement| {
        parts[whole.mesh as usize].clone().map(move |mesh| Placement { mesh, ..whole })
    };
    let counts = model.placements.iter().map(|whole| parts[whole.mesh as usize].len());
    let placed: Vec<_> = counts.scan(0, range).collect();
    let renumber = |node: &NamedNode| {
        let own = node.placements.iter().filter_map(|&whole| placed.get(whole as usize).cloned());
        NamedNode { placements: own.flatten().collect(), ..node.clone() }
    };
    (
        model.placements.iter().flat_map(of_parts).collect(),
        model.nodes.iter().map(renumber).collect(),
    )
}

/// Fails for a model that [`cook`] would refuse whatever the options.
pub fn check(model: &Model) -> Result<(), CookError> {
    validate::model(model)
}

/// The same for one mesh of a model with so many materials. It may have no triangles.
pub fn check_mesh(mesh: &Mesh, materials: usize) -> Result<(), CookError> {
    validate::mesh_or_nothing(mesh, materials)
}

/// Builds one mesh's hierarchy and stops short of packing it into pages.
pub fn build_hierarchy(mesh: &Mesh, options: &CookOptions) -> Result<Hierarchy, CookError> {
    validate::options(options)?;
    validate::mesh(mesh, u32::MAX as usize)?;
    Hierarchy::build(mesh, options, &Context::default(), &Progress::new(1, &|_| {}))
}
