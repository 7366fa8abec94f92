//! Timestamps, and their place on the CPU's clock.

use std::sync::Arc;
use std::time::{Duration, Instant};

use ash::vk;
use sastrugi_gpu::{Device, Queue, Result};

use super::FinishedFrame;
use crate::lower::Frame;
use crate::schedule::Plan;

const QUEUES: [Queue; 2] = [Queue::Graphics, Queue::AsyncCompute];

/// When a pass ran on the device, with the barriers before it.
#[derive(Clone, Debug)]
pub struct PassTime {
    /// The first three parts of the pass's name. Neighbours that agree in them are timed as one.
    pub name: String,
    /// The queue that it really ran on.
    pub queue: Queue,
    /// Its start, on the CPU's clock.
    pub start: Instant,
    /// How long it took.
    pub ms: f64,
}

/// Something that a thread did to submit a frame.
#[derive(Clone, Debug)]
pub struct CpuSpan {
    /// `graph/schedule`, `graph/wait`, `graph/stage`, `graph/record` or `graph/submit`.
    pub name: &'static str,
    /// The number of a recording thread, or `None` for the thread that submits.
    pub worker: Option<usize>,
    /// Its start.
    pub start: Instant,
    /// How long it took.
    pub ms: f64,
}

impl CpuSpan {
    pub(super) fn since(name: &'static str, start: Instant) -> Self {
        Self { name, worker: None, start, ms: start.elapsed().as_secs_f64() * 1e3 }
    }
}

/// A timestamp drains the queue, so neighbours whose names agree in this many parts share a time.
const TIMED_NAME_PARTS: usize = 3;

fn timed_name(name: &str) -> &str {
    name.match_indices('/').nth(TIMED_NAME_PARTS - 1).map_or(name, |(end, _)| &name[..end])
}

/// Steps of one queue that are timed as one.
struct Span {
    /// Its start may be the end of the span before.
    queries: [usize; 2],
    last_step: usize,
}

fn spans(device: &Device, frame: &Frame, plan: &Plan, every_pass: bool) -> Vec<Span> {
    let pass = |step: usize| &frame.passes[plan.steps[step].pass];
    let joins = |&before: &usize, &after: &usize| {
        let (before_pass, after_pass) = (pass(before), pass(after));
        let same =
            !after_pass.internal && timed_name(&before_pass.name) == timed_name(&after_pass.name);
        !every_pass || (plan.steps[after].wait.is_none() && (before_pass.internal || same))
    };
    let mut spans = Vec::new();
    for queue in QUEUES.into_iter().filter(|&queue| device.timestamp_bits(queue) > 0) {
        let steps: Vec<_> =
            (0..plan.steps.len()).filter(|&step| plan.steps[step].queue == queue).collect();
        let mut last_end = None;
        for run in steps.chunk_by(joins) {
            let (first, last_step) = (run[0], run[run.len() - 1]);
            // Time spent waiting for the other queue belongs to no pass.
            let start = last_end.filter(|_| plan.steps[first].wait.is_none()).unwrap_or(2 * first);
            last_end = Some(2 * last_step + 1);
            spans.push(Span { queries: [start, 2 * last_step + 1], last_step });
        }
    }
    spans.sort_by_key(|span| span.last_step);
    spans
}

/// Which timestamps a frame writes. Step `i` owns queries `2i` and `2i + 1`.
pub(super) struct Stamps {
    pub pool: vk::QueryPool,
    written: Vec<bool>,
}

impl Stamps {
    /// The queries for a step's start and end.
    pub fn queries(&self, step: usize) -> [Option<u32>; 2] {
        [2 * step, 2 * step + 1].map(|query| self.written[query].then_some(query as u32))
    }
}

/// A frame slot's query pool.
pub(super) struct Clock {
    device: Arc<Device>,
    pool: vk::QueryPool,
    capacity: u32,
}

impl Clock {
    pub fn new(device: &Arc<Device>) -> Self {
        Self { device: device.clone(), pool: vk::QueryPool::null(), capacity: 0 }
    }

    /// Makes room for so many steps, and resets their queries.
    ///
    /// # Safety
    /// The device must be done with the last frame that used the pool.
    pub unsafe fn reset(&mut self, steps: usize) -> Result<()> {
        let (core, count) = (&self.device.vk().core, 2 * steps.max(1) as u32);
        // SAFETY: by the caller's promise. A null pool is ignored.
        unsafe {
            if count > self.capacity {
                self.capacity = 0;
                core.destroy_query_pool(std::mem::take(&mut self.pool), None);
                let info = vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::TIMESTAMP);
                self.pool = core.create_query_pool(&info.query_count(2 * count), None)?;
                self.capacity = 2 * count;
                self.device.set_name(self.pool, "graph/timestamps");
            }
            core.reset_query_pool(self.pool, 0, count);
        }
        Ok(())
    }

    pub fn stamps(&self, frame: &Frame, plan: &Plan, every_pass: bool) -> Stamps {
        let mut written = vec![false; 2 * plan.steps.len()];
        for span in spans(&self.device, frame, plan, every_pass) {
            span.queries.into_iter().for_each(|query| written[query] = true);
        }
        Stamps { pool: self.pool, written }
    }

    /// Fills in the times of a completed frame, whose `gpu_start` holds the moment of its submission.
    pub fn read(
        &self,
        frame: &Frame,
        plan: &Plan,
        every_pass: bool,
        result: &mut FinishedFrame,
    ) -> Result<()> {
        // Each query's value, and whether it was written.
        let mut queries = vec![[0u64; 2]; 2 * plan.steps.len().max(1)];
        let flags = vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WITH_AVAILABILITY;
        // SAFETY: the pool has this many queries, and all were reset. Without the wait flag, the call cannot block.
        match unsafe {
            self.device.vk().core.get_query_pool_results(self.pool, 0, &mut queries, flags)
        } {
            Ok(()) | Err(vk::Result::NOT_READY) => {}
            Err(error) => return Err(error.into()),
        }
        let ticks = |query: usize| (queries[query][1] != 0).then_some(queries[query][0]);
        let Some(origin) = (0..queries.len()).find_map(ticks) else { return Ok(()) };
        let bits = QUEUES
            .map(|queue| self.device.timestamp_bits(queue))
            .into_iter()
            .filter(|&bits| bits > 0)
            .min();
        let period_ns = f64::from(self.device.limits().timestamp_period);
        let ms_of =
            |ticks: u64| ticks_between(origin, ticks, bits.unwrap_or(64)) as f64 * period_ns * 1e-6;
        let all = || (0..queries.len()).filter_map(ticks).map(ms_of);
        let (first_ms, last_ms) = (all().fold(0.0, f64::min), all().fold(0.0, f64::max));

        // Without calibration, the best guess is that the frame began as it was submitted.
        let (known_ms, known) = self
            .device
            .calibrate()
            .map_or((first_ms, result.gpu_start), |(now, at)| (ms_of(now), at));
        let instant = |ms: f64| {
            let gap = Duration::from_secs_f64((ms - known_ms).abs() * 1e-3);
            if ms < known_ms { known.checked_sub(gap) } else { known.checked_add(gap) }
                .unwrap_or(known)
        };
        (result.gpu_start, result.gpu_ms) = (instant(first_ms), last_ms - first_ms);

        for span in spans(&self.device, frame, plan, every_pass).into_iter().filter(|_| every_pass)
        {
            let step = &plan.steps[span.last_step];
            let pass = &frame.passes[step.pass];
            if let ([Some(start), Some(end)], false) = (span.queries.map(ticks), pass.internal) {
                result.passes.push(PassTime {
                    name: timed_name(&pass.name).into(),
                    queue: step.queue,
                    start: instant(ms_of(start)),
                    ms: (ms_of(end) - ms_of(start)).max(0.0),
                });
            }
        }
        Ok(())
    }
}

impl Drop for Clock {
    fn drop(&mut self) {
        // SAFETY: the executor waits for its frames before its fields are dropped. A null pool is ignored.
        unsafe { self.device.vk().core.destroy_query_pool(self.pool, None) };
    }
}

/// The signed distance between two readings of a counter that wraps at `bits`.
fn ticks_between(from: u64, to: u64, bits: u32) -> i64 {
    let unused = 64 - bits;
    ((to.wrapping_sub(from) << unused) as i64) >> unused
}

#[cfg(test)]
mod tests {
    use super::{ticks_between, timed_name};

    #[test]
    fn deep_names_are_timed_under_their_first_parts() {
        assert_eq!(["a", "a/b/c", "a/b/c/d/e"].map(timed_name), ["a", "a/b/c", "a/b/c"]);
    }

    #[test]
    fn a_counter_may_wrap_within_a_frame() {
        let top = (1 << 36) - 5;
        assert_eq!(ticks_between(top, 10, 36), 15);
        assert_eq!(ticks_between(10, top, 36), -15);
        assert_eq!(ticks_between(u64::MAX, 1, 64), 2);
    }
}
