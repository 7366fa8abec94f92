//! Reads back what culling did, and keeps the error high enough that its lists do not overflow.

use sastrugi_graph::{FinishedFrame, Readback};

use super::cull::Lists;
use super::layout::{BUCKET_SETS, Bucket, CullState, MIN_COARSENED_ERROR_PX};
use crate::core::layout::WorkQueue;

/// On their way back from the device.
pub struct Counters {
    pub(super) lists: Lists,
    pub(super) pixel_error: f32,
    pub(super) state: Readback,
    pub(super) buckets: Readback,
}

/// What one set of views drew.
pub struct Outcome {
    /// The error that the frame started with.
    pub first_error: f32,
    /// The error that it was drawn with.
    pub final_error: f32,
    pub overflowed: bool,
    /// How full the fullest list was.
    pub load: f32,
    pub deformed_clusters: u32,
    /// Clusters and triangles of each bucket.
    pub buckets: Vec<[u64; 2]>,
}

impl Counters {
    /// `None` if they belong to another frame.
    pub fn take(&self, frame: &mut FinishedFrame) -> Option<Outcome> {
        let state = frame.take(&self.state)?;
        let (head, queues) = state.split_at(size_of::<CullState>());
        let head: CullState = bytemuck::pod_read_unaligned(head);
        let queues: Vec<WorkQueue> = bytemuck::pod_collect_to_vec(queues);
        let sets: Vec<Bucket> = bytemuck::pod_collect_to_vec(&frame.take(&self.buckets)?);
        let buckets =
            sets.chunks(sets.len() / BUCKET_SETS as usize).nth(head.bucket_set as usize)?;
        let counts = |bucket: &Bucket| [bucket.clusters, bucket.triangles].map(u64::from);
        Some(Outcome {
            first_error: self.pixel_error,
            final_error: head.pixel_error,
            overflowed: head.overflowed_rounds != 0,
            load: self.lists.load(&queues),
            deformed_clusters: head.deformed_clusters[head.bucket_set as usize],
            buckets: buckets.iter().map(counts).collect(),
        })
    }
}

/// The least error that later frames start with.
#[derive(Default)]
pub struct ErrorFloor {
    floor: f32,
    /// The largest error that overflowed since the picture last changed. Going back there would flicker.
    too_fine: Option<f32>,
}

impl ErrorFloor {
    const RAISE: f32 = 1.5;
    const LOWER: f32 = 1.2;
    /// Clusters go with the inverse square of the error, so a step down from here still fits.
    const ROOMY_LOAD: f32 = 0.55;

    pub fn apply(&self, setting: f32) -> f32 {
        setting.max(self.floor)
    }

    /// To be called when the scene, the camera or the settings change.
    pub fn forget_failures(&mut self) {
        self.too_fine = None;
    }

    /// Returns whether the floor is at rest. `had_history` is whether occlusion could help that frame.
    pub fn learn(&mut self, outcome: &Outcome, setting: f32, had_history: bool) -> bool {
        if outcome.first_error != self.apply(setting) {
            return false;
        }
        if outcome.overflowed {
            self.too_fine = had_history.then_some(outcome.first_error).or(self.too_fine);
            // The final error is known to fit, but may be far too coarse.
            let raised = outcome.first_error.max(MIN_COARSENED_ERROR_PX) * Self::RAISE;
            self.floor = raised.max(outcome.final_error.min(raised * 8.0) / 4.0).min(1e9);
            return self.floor == outcome.first_error;
        }
        let lowered = self.floor / Self::LOWER;
        let lowered = if lowered <= setting.max(MIN_COARSENED_ERROR_PX) { 0.0 } else { lowered };
        let may_fit = outcome.load < Self::ROOMY_LOAD
            && self.too_fine.is_none_or(|error| lowered.max(setting) > error);
        if self.floor > 0.0 && may_fit {
            self.floor = lowered;
            return false;
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Runs frames whose load is `load(error)` until the floor rests, and returns the error.
    fn settle(floor: &mut ErrorFloor, setting: f32, load: impl Fn(f32) -> f32) -> f32 {
        for _ in 0..60 {
            let error = floor.apply(setting);
            let overflowed = load(error) > 1.0;
            let final_error = if overflowed { error.max(0.5) * 3.0 } else { error };
            let outcome = Outcome {
                first_error: error,
                final_error,
                overflowed,
                load: load(error),
                deformed_clusters: 0,
                buckets: Vec::new(),
            };
            if floor.learn(&outcome, setting, true) {
                return error;
            }
        }
        panic!("the floor never came to rest");
    }

    #[test]
    fn the_floor_rises_until_lists_fit_and_falls_when_the_view_lightens() {
        let mut floor = ErrorFloor::default();
        let error = settle(&mut floor, 1.0, |error| 30.0 / (error * error));
        assert!((5.4..9.0).contains(&error), "{error}");
        floor.forget_failures();
        assert_eq!(settle(&mut floor, 1.0, |error| 0.5 / (error * error)), 1.0);
    }

    #[test]
    fn a_sudden_step_in_load_does_not_make_it_swing() {
        let step = |error| if error > 0.0 { 0.01 } else { 50.0 };
        assert!(settle(&mut ErrorFloor::default(), 0.0, step) > 0.0);
    }
}
