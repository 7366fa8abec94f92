//! The totals that let a file be described without reading its meshes.

use super::fields::{Read, Reader, Writer};
use crate::{Bounds, CookedMesh, CookedModel};

/// A cooked model's size and counts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Summary {
    /// As in [`CookedModel`].
    pub bounds: Bounds,
    /// Source triangles, counted once for each placement.
    pub triangles: u64,
    /// Distinct meshes.
    pub meshes: u64,
    /// Their clusters of all levels.
    pub clusters: u64,
    /// The most levels that one has.
    pub levels: u64,
    /// The triangles of their roots.
    pub root_triangles: u64,
}

impl Summary {
    /// Counts them.
    pub fn of(model: &CookedModel) -> Self {
        let each = |count: fn(&CookedMesh) -> u32| model.meshes.iter().map(count).map(u64::from);
        Self {
            bounds: model.bounds,
            triangles: model.triangle_count(),
            meshes: model.meshes.len() as u64,
            clusters: each(|mesh| mesh.cluster_count).sum(),
            levels: each(|mesh| mesh.levels.len() as u32).max().unwrap_or(0),
            root_triangles: each(|mesh| mesh.root_triangles).sum(),
        }
    }

    pub(super) fn write(&self, out: &mut Writer) {
        write_bounds(out, &self.bounds);
        let counts = [self.triangles, self.meshes, self.clusters, self.levels, self.root_triangles];
        counts.into_iter().for_each(|count| out.u64(count));
    }

    pub(super) fn read(input: &mut Reader) -> Read<Self> {
        Ok(Self {
            bounds: read_bounds(input)?,
            triangles: input.u64()?,
            meshes: input.u64()?,
            clusters: input.u64()?,
            levels: input.u64()?,
            root_triangles: input.u64()?,
        })
    }
}

pub(super) fn write_bounds(out: &mut Writer, bounds: &Bounds) {
    out.f64s(&bounds.min.to_array());
    out.f64s(&bounds.max.to_array());
}

pub(super) fn read_bounds(input: &mut Reader) -> Read<Bounds> {
    Ok(Bounds { min: input.f64s::<3>()?.into(), max: input.f64s::<3>()?.into() })
}
