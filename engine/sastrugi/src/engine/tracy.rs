//! Sends finished frames to the Tracy profiler.

use std::time::Instant;

use sastrugi_graph::FinishedFrame;
use sastrugi_render::FrameStats;
use tracy_client::{Client, GpuContext, GpuContextType, plot};

pub(super) struct Tracy {
    client: Client,
    /// Passes come already placed on the CPU's clock, so a GPU tick is a nanosecond since this.
    epoch: Instant,
    /// By queue. Tracy has 255 contexts for a process; an engine past that has no GPU lanes.
    queues: [Option<GpuContext>; 2],
}

impl Tracy {
    pub fn start() -> Self {
        let client = Client::start();
        let context =
            |name| client.clone().new_gpu_context(Some(name), GpuContextType::Vulkan, 0, 1.0).ok();
        Self {
            epoch: Instant::now(),
            queues: ["graphics queue", "compute queue"].map(context),
            client,
        }
    }

    pub fn add_frame(&self, frame: &FinishedFrame, stats: &FrameStats) {
        for pass in &frame.passes {
            let queue = self.queues[pass.queue as usize].as_ref();
            let span =
                queue.and_then(|queue| queue.span_alloc(&pass.name, "", file!(), line!()).ok());
            let Some(mut span) = span else { continue };
            span.end_zone();
            let start = pass.start.saturating_duration_since(self.epoch).as_nanos() as i64;
            span.upload_timestamp_start(start);
            span.upload_timestamp_end(start + (pass.ms * 1e6) as i64);
        }
        plot!("clusters", stats.clusters as f64);
        plot!("triangles", stats.triangles as f64);
        self.client.frame_mark();
    }
}
