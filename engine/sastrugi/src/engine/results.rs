//! From what the device sends back to a [`Frame`].

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use bytemuck::pod_collect_to_vec;
use half::f16;
use sastrugi_graph::{FinishedFrame, Graph, OwnerMemory, Readback};
use sastrugi_render::{FrameOutput, FrameStats, Shortage};

use crate::{BinCounters, Counters, Engine, Frame, FrameOptions, FrameTimes, PassTime, Pick};
use crate::{ProgramStatistics, Queue, Report, Settings, report};

/// What the host knows of a frame that the device has not finished.
pub(super) struct InFlight {
    pub index: u64,
    pub began: Instant,
    /// When all its passes had been declared.
    pub declared: Instant,
    cpu: Duration,
    size: [u32; 2],
    exposure: f32,
    wanted_error: f32,
    srgb: Option<Readback>,
    linear: Option<Readback>,
    depth: Option<Readback>,
}

pub(super) fn ms(duration: Duration) -> f64 {
    duration.as_secs_f64() * 1e3
}

impl InFlight {
    /// Adds the readbacks that `options` ask for.
    pub fn new(
        graph: &mut Graph,
        output: &FrameOutput,
        options: &FrameOptions,
        settings: &Settings,
        began: Instant,
    ) -> Self {
        Self {
            index: 0,
            began,
            declared: began,
            cpu: Duration::ZERO,
            size: options.size,
            exposure: output.exposure,
            wanted_error: settings.lod.pixel_error,
            srgb: options.read_srgb.then(|| graph.read_image("post/read-srgb", &output.display)),
            linear: options
                .read_linear
                .then(|| graph.read_image("post/read-linear", &output.linear)),
            depth: output
                .depth
                .as_ref()
                .map(|depth| graph.read_buffer("visibility/read-depth", depth)),
        }
    }

    pub fn submitted(&mut self, index: u64, waited: Duration) {
        self.index = index;
        self.cpu = self.began.elapsed().saturating_sub(waited);
    }

    pub fn into_frame(
        self,
        mut finished: FinishedFrame,
        stats: FrameStats,
        engine: &Engine,
    ) -> Frame {
        let report = self.report(&finished, &stats, engine);
        let mut take = |ticket: &Option<Readback>| finished.take(ticket.as_ref()?);
        let unexpose = |texel: &[u8; 8]| {
            let [r, g, b, a] =
                bytemuck::cast::<_, [u16; 4]>(*texel).map(|bits| f16::from_bits(bits).to_f32());
            [r / self.exposure, g / self.exposure, b / self.exposure, a]
        };
        let pick = |pick: sastrugi_render::Pick| Pick {
            instance: pick.instance,
            material: pick.material,
            depth: pick.depth,
        };
        Frame {
            index: self.index,
            size: self.size,
            srgb: take(&self.srgb).map(|bytes| pod_collect_to_vec(&bytes)),
            linear: take(&self.linear)
                .map(|bytes| bytes.as_chunks().0.iter().map(unexpose).collect()),
            depth: take(&self.depth).map(|bytes| pod_collect_to_vec(&bytes)),
            pick: stats.pick.map(pick),
            settled: stats.settled,
            report,
        }
    }

    fn report(&self, finished: &FinishedFrame, stats: &FrameStats, engine: &Engine) -> Report {
        let pass = |pass: &sastrugi_graph::PassTime| PassTime {
            name: pass.name.clone(),
            queue: match pass.queue {
                sastrugi_graph::Queue::Graphics => Queue::Graphics,
                sastrugi_graph::Queue::AsyncCompute => Queue::Compute,
            },
            start_ms: ms(pass.start.saturating_duration_since(finished.gpu_start)),
            ms: pass.ms,
        };
        let bin = |bin: &sastrugi_render::BinStats| BinCounters {
            name: bin.name.clone(),
            clusters: bin.clusters,
            triangles: bin.triangles,
        };
        let program = |run: &sastrugi_graph::ProgramRun| ProgramStatistics {
            name: run.shader.clone(),
            pass: run.pass.clone(),
            material: Some(run.label.clone()).filter(|label| !label.is_empty()),
            statistics: run.statistics.values.iter().cloned().collect(),
        };
        let wall = ms(self.began.elapsed());
        let (memory, transient_memory) = memory(engine.executor.memory());
        Report {
            version: report::VERSION,
            device: engine.info.clone(),
            frame_ms: FrameTimes { wall, cpu: ms(self.cpu), gpu: finished.gpu_ms },
            passes: finished.passes.iter().map(pass).collect(),
            counters: Counters {
                instances: stats.instances,
                source_triangles: stats.source_triangles,
                clusters: stats.clusters,
                triangles: stats.triangles,
                compute_clusters: stats.compute_clusters,
                hardware_clusters: stats.hardware_clusters,
                impostors: stats.impostors,
                raster_bins: stats.raster_bins,
                bin_bytes: stats.bin_bytes,
                dispatches: finished.dispatches.into(),
                barriers: finished.barriers.into(),
                queue_waits: finished.queue_waits.into(),
                shadow_pages_drawn: stats.shadows.pages_drawn.into(),
                shadow_pages_used: stats.shadows.pages_used.into(),
                shadow_coarsening: stats.shadows.coarsening,
                geometry_bytes_resident: stats.geometry_bytes_resident,
                geometry_bytes_missing: stats.geometry_bytes_missing,
                geometry_bytes_loaded: stats.geometry_bytes_loaded,
                texture_bytes_resident: stats.texture_bytes_resident,
                texture_bytes_missing: stats.texture_bytes_missing,
            },
            bins: stats.bins.iter().map(bin).collect(),
            programs: finished.programs.iter().map(program).collect(),
            overflowed: stats.overflowed,
            pixel_error: stats.pixel_error,
            clamped_materials: stats.clamped_materials.clone(),
            memory,
            transient_memory,
            warnings: warnings(stats, self.wanted_error),
            validation_messages: engine.validation_messages().len() as u64,
        }
    }
}

/// The allocated and the transient bytes of the owners that have any.
fn memory(owners: Vec<OwnerMemory>) -> (BTreeMap<String, u64>, BTreeMap<String, u64>) {
    let column = |bytes: fn(&OwnerMemory) -> u64| {
        let rows = owners.iter().filter(|row| bytes(row) > 0);
        rows.map(|row| (row.owner.clone(), bytes(row))).collect()
    };
    (column(|row| row.allocated), column(|row| row.transient))
}

/// These hold no figures that vary, so that a run of frames tells each once.
fn warnings(stats: &FrameStats, wanted_error: f32) -> Vec<String> {
    let mut warnings = stats.damage.clone();
    if stats.overflowed || stats.pixel_error > wanted_error {
        let text = "the list of visible clusters overflowed, so the picture is coarser than \
            `lod.pixel_error` asks; raise `cull.max_clusters`";
        warnings.push(text.into());
    }
    if stats.geometry_is_over_budget {
        warnings
            .push("geometry does not fit `streaming.budget_mb`, so some is drawn coarser".into());
    }
    if stats.texture_bytes_missing > 0 {
        let text = "textures do not fit `streaming.texture_budget_mb`, so the largest are blurrier";
        warnings.push(text.into());
    }
    if stats.trails_left_out {
        warnings.push("trails do not fit `snow.budget_mb`, so the farthest are not drawn".into());
    }
    let of_shadows = [
        (
            stats.shadows.shortage == Some(Shortage::Budget),
            "shadow pages do not fit, so they are coarser; raise `shadows.budget_mb` or lower \
            `shadows.resolution`",
        ),
        (
            stats.shadows.shortage == Some(Shortage::Reach),
            "the view is wider than a level of the sun's shadows, so they are coarser or end; the \
            coarsest has texels of 512 m, and a level spans at most 8192 texels",
        ),
        (
            stats.shadows.overflowed,
            "the list of visible clusters overflowed, so shadows are drawn coarser; raise \
            `cull.max_clusters`",
        ),
        (
            stats.shadows.unshadowed_lights > 0,
            "there are more lamps than `shadows.max_lights`, so the dimmest cast no shadows",
        ),
    ];
    warnings.extend(of_shadows.into_iter().filter(|row| row.0).map(|row| row.1.to_owned()));
    warnings.extend(stats.clamped_materials.iter().map(|name| {
        format!("material `{name}`: its offset was clamped to `max_offset`; raise that")
    }));
    warnings.extend(stats.non_finite_materials.iter().map(|name| {
        format!(
            "material `{name}`: its offset is NaN or infinite at some vertices, which stay in place"
        )
    }));
    warnings
}
