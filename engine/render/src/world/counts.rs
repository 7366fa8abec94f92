//! Sums over instances, which are kept up to date as those come and go.

use crate::core::programs::Variant;

/// Sums over instances.
#[derive(Clone, Copy, Debug, Default)]
pub struct Totals {
    pub instances: u64,
    pub source_triangles: u64,
    /// Of all levels.
    pub clusters: u64,
    pub root_clusters: u64,
}

impl Totals {
    pub fn add(&mut self, each: &Self, times: i64) {
        for (total, each) in [
            (&mut self.instances, each.instances),
            (&mut self.source_triangles, each.source_triangles),
            (&mut self.clusters, each.clusters),
            (&mut self.root_clusters, each.root_clusters),
        ] {
            *total = total.wrapping_add_signed(times * each as i64);
        }
    }
}

/// How many instances draw with something, and how many of those have each property.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Users {
    pub all: i64,
    /// Their offset is switched on.
    pub with_offset: i64,
    /// They deform snow.
    pub deforming: i64,
    /// Their model has baked wind; a skin or morph targets.
    pub swaying: i64,
    pub skinned: i64,
}

impl Users {
    /// Returns 1 for each count that has left zero, and -1 for each that has come to it.
    pub fn add(&mut self, change: Self) -> Self {
        let add = |count: &mut i64, change: i64| {
            *count += change;
            count.signum() - (*count - change).signum()
        };
        Self {
            all: add(&mut self.all, change.all),
            with_offset: add(&mut self.with_offset, change.with_offset),
            deforming: add(&mut self.deforming, change.deforming),
            swaying: add(&mut self.swaying, change.swaying),
            skinned: add(&mut self.skinned, change.skinned),
        }
    }

    /// Without the deformations that none of them has.
    pub fn narrow(&self, variant: Variant) -> Variant {
        let has_wind = variant.has_wind && self.swaying > 0;
        Variant { has_wind, has_skins: variant.has_skins && self.skinned > 0, ..variant }
    }
}
