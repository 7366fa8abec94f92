//! Cuts a coarse mesh into triangles that follow heightmaps. `docs/displacement.md` explains the
//! method.
//!
//! [`surface`] says where each place moves to, and is continuous across every edge. Each edge is cut
//! once for all its triangles, which are then refined apart and in parallel.

mod assemble;
mod face;
mod refine;
mod rule;
mod samples;
mod surface;
mod triangulation;

use std::sync::atomic::AtomicUsize;

use rayon::prelude::*;
use sastrugi_geometry::Mesh;

use self::refine::Refiner;
pub use self::rule::HeightRule;
use self::samples::Samples;
use self::surface::Surface;
use crate::{CookError, validate};

/// The most triangles that displacing one mesh may make.
const MAX_DISPLACED_TRIANGLES: usize = 50_000_000;
/// The most places at which one mesh's error is measured.
const MAX_SAMPLES: f64 = 4e9;

/// Displaces the triangles whose material has a rule, to within `max_error` at every sample. The
/// result has normals.
pub fn displace(
    mesh: &Mesh,
    rules: &[Option<HeightRule>],
    max_error: f64,
) -> Result<Mesh, CookError> {
    validate::mesh(mesh, rules.len())?;
    let surface = Surface::new(mesh, rules).map_err(|cause| CookError::mesh(mesh, cause))?;
    let samples: Vec<_> =
        surface.faces.par_iter().map(|face| Samples::new(face, max_error)).collect();
    let count: f64 = samples.iter().map(Samples::count).sum();
    if count.is_nan() || count > MAX_SAMPLES {
        let cause = format!(
            "its heightmaps would be read at {count:.1e} places; the limit is {MAX_SAMPLES:e}"
        );
        return Err(CookError::mesh(mesh, cause));
    }
    let refiner =
        Refiner { surface: &surface, samples: &samples, max_error, made: AtomicUsize::new(0) };
    let patches = refiner.patches().ok_or_else(|| {
        let limit = MAX_DISPLACED_TRIANGLES;
        CookError::mesh(mesh, format!("it needs over {limit} triangles; raise `max_error`"))
    })?;
    Ok(assemble::assemble(mesh, &surface, patches))
}
