//! CPU threads and GPU queues on one clock, in Chrome's trace format.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Instant;

use sastrugi_graph::{FinishedFrame, Queue};
use sastrugi_render::FrameStats;
use serde_json::{Value, json};

use super::results::{InFlight, ms};
use crate::{DeviceInfo, Result, files};

/// The format has processes and threads. The CPU is one process, and the GPU the other.
const CPU: u32 = 1;
const GPU: u32 = 2;

/// A row of the timeline.
#[derive(Clone, Copy)]
enum Lane {
    Main,
    Recorder(usize),
    Frames,
    Queue(Queue),
}

pub(super) struct Trace {
    epoch: Instant,
    /// As JSON, each followed by a comma. A tree of values would take fifty times the memory.
    events: String,
    /// The lanes' names, by process and thread.
    lanes: BTreeMap<(u32, usize), String>,
}

impl Trace {
    pub fn new(device: &DeviceInfo) -> Self {
        let process = |pid, name| json!({ "ph": "M", "name": "process_name", "pid": pid, "args": { "name": name } });
        let mut trace =
            Self { epoch: Instant::now(), events: String::new(), lanes: BTreeMap::new() };
        trace.push(&process(CPU, "CPU".into()));
        trace.push(&process(GPU, format!("GPU: {}", device.name)));
        trace
    }

    fn push(&mut self, event: &Value) {
        self.events += &format!("{event},");
    }

    /// Notes that the calling thread has waited for the device since `began`.
    pub fn add_wait(&mut self, began: Instant) {
        self.span(Lane::Main, "engine/wait", began, ms(began.elapsed()), None);
    }

    pub fn add_frame(&mut self, host: &InFlight, frame: &FinishedFrame, stats: &FrameStats) {
        if host.began < self.epoch {
            return;
        }
        let index = Some(frame.index);
        self.span(Lane::Main, "engine/declare", host.began, ms(host.declared - host.began), index);
        for span in &frame.cpu {
            let lane = span.worker.map_or(Lane::Main, Lane::Recorder);
            self.span(lane, span.name, span.start, span.ms, index);
        }
        self.span(Lane::Frames, "frame", frame.gpu_start, frame.gpu_ms, index);
        for pass in &frame.passes {
            self.span(Lane::Queue(pass.queue), &pass.name, pass.start, pass.ms, index);
        }
        let ts = self.nanoseconds(frame.gpu_start) / 1e3;
        for (name, count) in [("clusters", stats.clusters), ("triangles", stats.triangles)] {
            let args = json!({ "count": count });
            self.push(&json!({ "ph": "C", "name": name, "pid": GPU, "ts": ts, "args": args }));
        }
    }

    fn nanoseconds(&self, moment: Instant) -> f64 {
        moment.saturating_duration_since(self.epoch).as_nanos() as f64
    }

    fn span(&mut self, lane: Lane, name: &str, start: Instant, ms: f64, frame: Option<u64>) {
        let (pid, tid, lane_name) = match lane {
            Lane::Frames => (GPU, 10, "frames".into()),
            Lane::Queue(Queue::Graphics) => (GPU, 11, "graphics queue".into()),
            Lane::Queue(Queue::AsyncCompute) => (GPU, 12, "compute queue".into()),
            Lane::Main => (CPU, 20, "main".into()),
            Lane::Recorder(worker) => (CPU, 21 + worker, format!("record {worker}")),
        };
        self.lanes.insert((pid, tid), lane_name);
        // Perfetto drops a span that overlaps its neighbour, which rounding could make it do.
        let duration_ns = ((ms * 1e6).floor() - 2.0).max(0.0);
        self.push(&json!({
            "ph": "X",
            "name": name,
            "cat": if pid == GPU { "gpu" } else { "cpu" },
            "pid": pid,
            "tid": tid,
            "ts": self.nanoseconds(start) / 1e3,
            "dur": duration_ns / 1e3,
            "args": frame.map_or(json!({}), |index| json!({ "frame": index })),
        }));
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        let names = self.lanes.iter().map(|((pid, tid), name)| {
            json!({ "ph": "M", "name": "thread_name", "pid": pid, "tid": tid, "args": { "name": name } })
        });
        let names = names.map(|name| name.to_string()).collect::<Vec<_>>().join(",");
        let events =
            if names.is_empty() { self.events.trim_end_matches(',') } else { &self.events };
        files::fill_atomically(path, |out| {
            writeln!(out, r#"{{"displayTimeUnit":"ms","traceEvents":[{events}{names}]}}"#)
        })
    }
}
