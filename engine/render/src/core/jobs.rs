//! Runs one program over several boxes of threads in one dispatch. `core/jobs.glsl` is the other half.

use glam::{UVec3, UVec4};
use sastrugi_graph::{Batch, ProgramRef};

use super::context::fold_groups;
use super::layout::JOBS_PER_DISPATCH;

/// A number by which the shader knows it, and its threads.
pub type Job = (u32, UVec3);

/// The jobs must write separate places, as any commands of a batch do.
pub fn dispatch(batch: &mut Batch, label: &str, program: &ProgramRef, jobs: &[Job]) {
    for some in jobs.chunks(JOBS_PER_DISPATCH as usize).map(<[Job]>::to_vec) {
        batch.dispatch_planned(label, program.clone(), move |size| {
            let (size, mut records) =
                (UVec3::from(size), [UVec4::ZERO; JOBS_PER_DISPATCH as usize]);
            for (record, (number, threads)) in records.iter_mut().zip(some) {
                *record = ((threads + size - 1) / size).extend(number);
            }
            let groups = records.iter().map(|record| record.truncate().element_product()).sum();
            (records, fold_groups(groups))
        });
    }
}
