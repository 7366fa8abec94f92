//! Times and counters: what `--report` writes.

use std::collections::BTreeMap;

use serde::{Serialize, Serializer};

/// The version of the JSON form. Fields are added without changing it.
pub(crate) const VERSION: u32 = 1;
/// The first frames compile pipelines and fill caches, so their times say little.
const WARM_UP_FRAMES: usize = 3;

/// The times and counters of one frame, or of a run of them.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The version of the JSON form: 1.
    pub version: u32,
    /// What drew the frame.
    pub device: DeviceInfo,
    /// How long it took.
    pub frame_ms: FrameTimes,
    /// Each pass in the order of submission. Empty without `gpu.profiling`.
    pub passes: Vec<PassTime>,
    /// How much was drawn.
    pub counters: Counters,
    /// The raster bins that got any clusters.
    pub bins: Vec<BinCounters>,
    /// The programs that ran, with [`EngineOptions::program_statistics`](crate::EngineOptions) and a
    /// driver that has `VK_KHR_pipeline_executable_properties`.
    pub programs: Vec<ProgramStatistics>,
    /// Whether a list overflowed, so that the frame was culled again at a coarser error.
    pub overflowed: bool,
    /// The error that was used. It lies above `lod.pixel_error` while lists would overflow.
    pub pixel_error: f32,
    /// The scale that was used. It lies below the setting while `dynamic_scale` holds a frame time.
    pub render_scale: f32,
    /// The materials whose offset was cut short by `max_offset`.
    pub clamped_materials: Vec<String>,
    /// Device memory in bytes, by the feature that owns it.
    pub memory: BTreeMap<String, u64>,
    /// The bytes that each feature needs only within the frame. They share the memory of `graph`,
    /// so their sum can exceed it.
    pub transient_memory: BTreeMap<String, u64>,
    /// Where the picture is not what was asked for, and what to do about it.
    pub warnings: Vec<String>,
    /// How many messages validation has given since the engine started.
    pub validation_messages: u64,
}

/// A Vulkan device.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct DeviceInfo {
    /// Its name.
    pub name: String,
    /// Its kind.
    #[serde(rename = "type")]
    pub kind: DeviceKind,
    /// The driver's name and version.
    pub driver: String,
}

/// The kind of a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum DeviceKind {
    /// A card with its own memory.
    Discrete,
    /// A GPU that shares the CPU's memory.
    Integrated,
    /// A software driver. Its times do not predict a GPU's.
    Cpu,
}

/// A frame's times in milliseconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct FrameTimes {
    /// From the start of the frame until the engine saw it finished.
    pub wall: f64,
    /// On the calling thread, without waiting for the device or reading pictures back.
    pub cpu: f64,
    /// From the start of the first pass to the end of the last.
    pub gpu: f64,
}

/// A queue of the device.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Queue {
    /// The main queue.
    Graphics,
    /// The second, compute-only queue.
    Compute,
}

/// One pass's time on the device.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct PassTime {
    /// It starts with its feature, as in `visibility/raster`. Passes differ between versions.
    pub name: String,
    /// Where it ran.
    pub queue: Queue,
    /// When it started, in milliseconds after the frame's first pass did.
    pub start_ms: f64,
    /// How long it took.
    pub ms: f64,
}

/// How much a frame drew.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Counters {
    /// Instances in the scene.
    pub instances: u64,
    /// Their triangles at full detail.
    pub source_triangles: u64,
    /// Clusters that the camera's view sent to raster, in both occlusion passes.
    pub clusters: u64,
    /// Their triangles, before any test per triangle.
    pub triangles: u64,
    /// Of those clusters, the ones for the compute rasterizer.
    pub compute_clusters: u64,
    /// Of those clusters, the ones for a mesh or vertex shader.
    pub hardware_clusters: u64,
    /// Of those clusters, the ones that a skin, morph targets or baked wind move.
    pub deformed_clusters: u64,
    /// Meshes of far instances that the camera drew as impostors, and not as clusters.
    pub impostors: u64,
    /// Pixels of transparent surfaces in front of the opaque ones, once for each surface.
    pub transparent_fragments: u64,
    /// Rays traced for indirect light and reflections, with those toward lights.
    pub rays: u64,
    /// Bins that got any clusters.
    pub raster_bins: u32,
    /// The bytes that sorting clusters into bins wrote.
    pub bin_bytes: u64,
    /// Dispatches and draws that were recorded.
    pub dispatches: u64,
    /// Pipeline barriers that were recorded.
    pub barriers: u64,
    /// How often one queue waited for the other within the frame.
    pub queue_waits: u64,
    /// Shadow pages that were drawn. The layers of still and of moving casters count apart.
    pub shadow_pages_drawn: u64,
    /// Shadow pages that were drawn or came from the cache.
    pub shadow_pages_used: u64,
    /// How many levels coarser than asked the shadows are, in order to fit.
    pub shadow_coarsening: u32,
    /// Geometry on the device.
    pub geometry_bytes_resident: u64,
    /// The rest of the scene's geometry, whether or not the frame needed it.
    pub geometry_bytes_missing: u64,
    /// Geometry that arrived in this frame.
    pub geometry_bytes_loaded: u64,
    /// Materials' textures on the device.
    pub texture_bytes_resident: u64,
    /// The rest of their levels, whether or not the frame needed them.
    pub texture_bytes_missing: u64,
    /// Textures that got or lost levels in this frame, at their new size.
    pub texture_bytes_loaded: u64,
    /// Pages of the terrain's virtual texture that were drawn.
    pub terrain_pages_drawn: u64,
}

/// What one raster bin drew.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct BinCounters {
    /// Named after a material that uses it.
    pub name: String,
    /// Clusters, counted as in [`Counters`].
    pub clusters: u64,
    /// Their triangles.
    pub triangles: u64,
}

/// What the driver's compiler says of one stage of a program.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ProgramStatistics {
    /// Its shader, such as `raster/raster_small.comp`. One shader can make several programs.
    pub name: String,
    /// The first pass that ran it.
    pub pass: String,
    /// Its raster bin, or a material that uses it, in a pass that has those.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub material: Option<String>,
    /// Under the driver's own names, such as `VGPRs`.
    #[serde(serialize_with = "whole_where_possible")]
    pub statistics: BTreeMap<String, f64>,
}

fn whole_where_possible<S: Serializer>(
    values: &BTreeMap<String, f64>,
    to: S,
) -> Result<S::Ok, S::Error> {
    let number = |value: f64| match value as u64 {
        whole if whole as f64 == value => serde_json::Value::from(whole),
        _ => value.into(),
    };
    to.collect_map(values.iter().map(|(name, &value)| (name, number(value))))
}

impl Report {
    /// Sums up a run of frames; `None` for an empty one.
    ///
    /// Times are medians over the frames after the first three, or the last frame's in a shorter
    /// run. Warnings and clamped materials are those of any frame, and the rest is the last frame's.
    pub fn summarize(frames: &[Self]) -> Option<Self> {
        let mut summary = frames.last()?.clone();
        let timed = &frames[WARM_UP_FRAMES.min(frames.len() - 1)..];
        let time = |of: fn(&FrameTimes) -> f64| median(timed.iter().map(|one| of(&one.frame_ms)));
        summary.frame_ms =
            FrameTimes { wall: time(|t| t.wall), cpu: time(|t| t.cpu), gpu: time(|t| t.gpu) };

        // A name can occur several times in a frame; the nth is matched with the nth.
        let mut occurrences = BTreeMap::<String, usize>::new();
        for pass in &mut summary.passes {
            let nth = *occurrences.entry(pass.name.clone()).and_modify(|n| *n += 1).or_default();
            let same = timed.iter().filter_map(|frame| {
                frame.passes.iter().filter(|other| other.name == pass.name).nth(nth)
            });
            let same: Vec<_> = same.collect();
            pass.ms = median(same.iter().map(|other| other.ms));
            pass.start_ms = median(same.iter().map(|other| other.start_ms));
        }

        let union = |of: fn(&Self) -> &Vec<String>| {
            let mut seen = std::collections::HashSet::new();
            frames.iter().flat_map(of).filter(|text| seen.insert(*text)).cloned().collect()
        };
        summary.warnings = union(|frame| &frame.warnings);
        summary.clamped_materials = union(|frame| &frame.clamped_materials);
        Some(summary)
    }

    /// As `--report` writes it.
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("a report's maps have text keys") + "\n"
    }
}

fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    values[(values.len() - 1) / 2].midpoint(values[values.len() / 2])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn frame(ms: f64) -> Report {
        let pass = |ms| PassTime { name: "a/b".into(), queue: Queue::Graphics, start_ms: 0.0, ms };
        Report {
            version: VERSION,
            device: DeviceInfo { name: "d".into(), kind: DeviceKind::Cpu, driver: String::new() },
            frame_ms: FrameTimes { wall: ms, cpu: ms / 2.0, gpu: ms / 4.0 },
            passes: vec![pass(ms), pass(ms * 10.0)],
            counters: Counters { clusters: ms as u64, ..Counters::default() },
            bins: Vec::new(),
            programs: Vec::new(),
            overflowed: false,
            pixel_error: 1.0,
            render_scale: 1.0,
            clamped_materials: Vec::new(),
            memory: BTreeMap::new(),
            transient_memory: BTreeMap::new(),
            warnings: Vec::from_iter((ms > 500.0).then(|| "slow".into())),
            validation_messages: 0,
        }
    }

    #[test]
    fn times_are_medians_after_the_first_three_frames_and_counters_the_last() {
        let summary =
            Report::summarize(&[900.0, 800.0, 700.0, 4.0, 8.0, 100.0].map(frame)).unwrap();
        assert_eq!(summary.frame_ms, FrameTimes { wall: 8.0, cpu: 4.0, gpu: 2.0 });
        assert_eq!([summary.passes[0].ms, summary.passes[1].ms], [8.0, 80.0]);
        assert_eq!(summary.counters.clusters, 100);
        assert_eq!(summary.warnings, ["slow"]);
        assert_eq!(Report::summarize(&[9.0, 2.0].map(frame)).unwrap().frame_ms.wall, 2.0);
        assert_eq!(Report::summarize(&[]), None);
    }
}
