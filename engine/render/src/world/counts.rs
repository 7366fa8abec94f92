//! Sums over instances, which are kept up to date as those come and go.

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

/// How many instances draw with something, and how many of those have their offset switched on,
/// and deform snow.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Users {
    pub all: i64,
    pub with_offset: i64,
    pub deforming: i64,
}

impl Users {
    /// Returns 1 for each count that has left zero, and -1 for each that has come to it.
    pub fn add(&mut self, change: Self) -> Self {
        let before = *self;
        self.all += change.all;
        self.with_offset += change.with_offset;
        self.deforming += change.deforming;
        Self {
            all: self.all.signum() - before.all.signum(),
            with_offset: self.with_offset.signum() - before.with_offset.signum(),
            deforming: self.deforming.signum() - before.deforming.signum(),
        }
    }
}
