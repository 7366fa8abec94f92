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
    /// The pass's name.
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

/// Which timestamps a frame writes. Step `i` owns queries `2i` and `2i + 1`.
pub(super) struct Stamps {
    pub pool: vk::QueryPool,
    every_pass: bool,
    /// The first and last step of each queue that has timestamps.
    ends: [Option<(usize, usize)>; 2],
}

impl Stamps {
    /// The queries for a step's start and end.
    pub fn queries(&self, step: usize, queue: Queue) -> [Option<u32>; 2] {
        let Some((first, last)) = self.ends[queue as usize] else { return [None; 2] };
        let query = 2 * step as u32;
        [
            (self.every_pass || step == first).then_some(query),
            (self.every_pass || step == last).then_some(query + 1),
        ]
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

    pub fn stamps(&self, plan: &Plan, every_pass: bool) -> Stamps {
        let ends = QUEUES.map(|queue| {
            let first = plan.steps.iter().position(|step| step.queue == queue)?;
            let last = plan.steps.iter().rposition(|step| step.queue == queue)?;
            (self.device.timestamp_bits(queue) > 0).then_some((first, last))
        });
        Stamps { pool: self.pool, every_pass, ends }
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

        let mut prepared_from = None;
        for (index, step) in plan.steps.iter().enumerate().filter(|_| every_pass) {
            let (Some(start), Some(end)) = (ticks(2 * index), ticks(2 * index + 1)) else {
                continue;
            };
            let start = prepared_from.take().unwrap_or(ms_of(start));
            match &frame.passes[step.pass] {
                pass if pass.internal => prepared_from = Some(start),
                pass => result.passes.push(PassTime {
                    name: pass.name.clone(),
                    queue: step.queue,
                    start: instant(start),
                    ms: (ms_of(end) - start).max(0.0),
                }),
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
    use super::ticks_between;

    #[test]
    fn a_counter_may_wrap_within_a_frame() {
        let top = (1 << 36) - 5;
        assert_eq!(ticks_between(top, 10, 36), 15);
        assert_eq!(ticks_between(10, top, 36), -15);
        assert_eq!(ticks_between(u64::MAX, 1, 64), 2);
    }
}
