//! From what the device sends back to a [`Frame`].

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use bytemuck::pod_collect_to_vec;
use glam::UVec2;
use half::f16;
use sastrugi_graph::{FinishedFrame, Graph, OwnerMemory, Readback};
use sastrugi_render::{FrameStats, Picture, PictureInput, Shortage};

use crate::{BinCounters, Counters, Engine, Frame, FrameOptions, FrameTimes, PassTime, Pick};
use crate::{ProgramStatistics, Queue, Report, ViewId, report};

/// What the host knows of a frame that the device has not finished.
pub(super) struct InFlight {
    pub index: u64,
    pub began: Instant,
    /// When all its passes had been declared.
    pub declared: Instant,
    pub render_scale: f32,
    cpu: Duration,
    /// The frame's own comes first.
    pictures: Vec<Pictures>,
}

/// The readbacks of one picture.
struct Pictures {
    owner: Option<ViewId>,
    size: UVec2,
    exposures: Vec<(UVec2, UVec2, f32)>,
    has_coverage: bool,
    srgb: Option<Readback>,
    linear: Option<Readback>,
    depth: Option<Readback>,
}

impl Pictures {
    /// Decodes the half floats, and takes each view's exposure out of them.
    fn unexposed(&self, bytes: &[u8]) -> Vec<[f32; 4]> {
        let texels: &[[u8; 8]] = bytes.as_chunks().0;
        let mut pixels = vec![[0.0, 0.0, 0.0, f32::from(!self.has_coverage)]; texels.len()];
        for &(origin, size, exposure) in &self.exposures {
            let starts = (origin.y..origin.y + size.y).map(|y| y * self.size.x + origin.x);
            for index in starts.flat_map(|start| start as usize..(start + size.x) as usize) {
                let [r, g, b, a] = bytemuck::cast::<_, [u16; 4]>(texels[index])
                    .map(|bits| f16::from_bits(bits).to_f32());
                pixels[index] = [r / exposure, g / exposure, b / exposure, a];
            }
        }
        pixels
    }
}

pub(super) fn ms(duration: Duration) -> f64 {
    duration.as_secs_f64() * 1e3
}

impl InFlight {
    /// Adds the readbacks that `options` ask for.
    pub fn new(
        graph: &mut Graph,
        (pictures, inputs): (&[Picture], &[PictureInput]),
        options: &FrameOptions,
        render_scale: f32,
        began: Instant,
    ) -> Self {
        let read = |(picture, input): (&Picture, &PictureInput)| Pictures {
            owner: input.owner,
            size: input.size,
            exposures: picture.exposures.clone(),
            has_coverage: picture.has_coverage,
            srgb: options.read_srgb.then(|| graph.read_image("post/read-srgb", &picture.display)),
            linear: options
                .read_linear
                .then(|| graph.read_image("post/read-linear", &picture.linear)),
            depth: picture
                .depth
                .as_ref()
                .map(|depth| graph.read_buffer("visibility/read-depth", depth)),
        };
        let pictures = pictures.iter().zip(inputs).map(read).collect();
        Self { index: 0, began, declared: began, render_scale, cpu: Duration::ZERO, pictures }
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
        let pick = |pick: sastrugi_render::Pick| Pick {
            instance: pick.instance,
            material: pick.material,
            depth: pick.depth,
        };
        let mut frame = |pictures: &Pictures, report| Frame {
            index: self.index,
            size: pictures.size.into(),
            has_coverage: pictures.has_coverage,
            srgb: take(&pictures.srgb).map(|bytes| pod_collect_to_vec(&bytes)),
            linear: take(&pictures.linear).map(|bytes| pictures.unexposed(&bytes)),
            depth: take(&pictures.depth).map(|bytes| pod_collect_to_vec(&bytes)),
            pick: None,
            picked_instances: Vec::new(),
            settled: stats.settled,
            report,
            views: Vec::new(),
        };
        let views = self
            .pictures
            .iter()
            .filter_map(|it| Some((it.owner?, frame(it, report.clone()))))
            .collect();
        Frame {
            pick: stats.pick.map(pick),
            picked_instances: stats.picked_instances,
            views,
            ..frame(&self.pictures[0], report)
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
            name: bin.name.to_string(),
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
                deformed_clusters: stats.deformed_clusters,
                transparent_fragments: stats.transparent_fragments,
                rays: stats.rays,
                raster_bins: stats.bins.len() as u32,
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
                texture_bytes_loaded: stats.texture_bytes_loaded,
                terrain_pages_drawn: stats.terrain_pages_drawn,
            },
            bins: stats.bins.iter().map(bin).collect(),
            programs: finished.programs.iter().map(program).collect(),
            overflowed: stats.overflowed,
            pixel_error: stats.pixel_error,
            render_scale: self.render_scale,
            clamped_materials: stats.clamped_materials.clone(),
            memory,
            transient_memory,
            warnings: warnings(stats),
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
fn warnings(stats: &FrameStats) -> Vec<String> {
    let mut warnings = stats.damage.clone();
    if stats.overflowed || stats.is_coarsened {
        let text = "the list of visible clusters overflowed, so the picture is coarser than \
            `lod.pixel_error` asks; raise `cull.max_clusters`";
        warnings.push(text.into());
    }
    if stats.geometry_is_over_budget {
        warnings
            .push("geometry does not fit `streaming.budget_mb`, so some is drawn coarser".into());
    }
    if stats.textures_are_over_budget {
        let text = "textures do not fit `streaming.texture_budget_mb`, so some are blurrier";
        warnings.push(text.into());
    }
    if stats.layers_are_over_budget {
        let text = "transparent surfaces do not fit `transparency.budget_mb`, so fewer are sorted \
            and more approximated";
        warnings.push(text.into());
    }
    if stats.layers_overflowed {
        warnings.push("transparent surfaces outgrew their memory, so some are dithered".into());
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
