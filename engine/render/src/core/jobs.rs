//! Runs one program over several boxes of threads in one dispatch. `core/jobs.glsl` is the other half.

use std::sync::Arc;

use glam::{UVec3, UVec4};
use sastrugi_gpu::Program;
use sastrugi_graph::Batch;

use super::context::{fold_groups, groups_for};
use super::layout::JOBS_PER_DISPATCH;

/// A number by which the shader knows it, and its threads.
pub type Job = (u32, UVec3);

/// The jobs must write separate places, as any commands of a batch do.
pub fn dispatch(batch: &mut Batch, label: &str, program: &Arc<Program>, jobs: &[Job]) {
    for some in jobs.chunks(JOBS_PER_DISPATCH as usize) {
        let mut records = [UVec4::ZERO; JOBS_PER_DISPATCH as usize];
        for (record, &(number, threads)) in records.iter_mut().zip(some) {
            *record = UVec3::from(groups_for(program, threads)).extend(number);
        }
        let groups = records.iter().map(|record| record.truncate().element_product()).sum();
        batch.dispatch(label, program, records, fold_groups(groups));
    }
}
