//! Sorts the clusters that are about to be drawn into raster bins.

use sastrugi_graph::{Buffer, Pass};

use super::cull::{Culler, bucket_count, queue_offset};
use super::layout::*;
use super::shaders;
use crate::core::context::{Context, With, bytes_of};

/// What the passes of a `BINNING_` value are named after.
pub fn stage_name(binning: u32) -> &'static str {
    ["early", "late", "transparent"][binning as usize]
}

/// Returns the binned list, and leaves each bucket with its range of it and its command.
/// With `by_depth`, each bucket is put in order from near to far.
pub fn sort(
    cx: &mut Context,
    binning: u32,
    by_depth: bool,
    culler: &mut Culler,
    buckets: &mut Buffer,
) -> Buffer {
    let (world, views, options) = (culler.world, culler.views, culler.options);
    let name = |step| views.nested_name(&format!("{}/bin", stage_name(binning)), step);
    let constants = BinConstants {
        bucket_count: bucket_count(buckets),
        visible_capacity: culler.lists.capacity,
        large_path: options.large_path as u32,
        binning,
    };
    let mut binned = cx.graph.buffer(&name("list"), bytes_of::<u32>(culler.lists.capacity));
    let mut scatter = |pass: Pass, culler: &mut Culler| {
        pass.with(|pass| world.read(pass))
            .read("views", &views.buffer)
            .write("state", &mut culler.state)
            .read("visible_clusters", &culler.visible)
            .write("binned", &mut binned)
            .constants(constants)
            .dispatch_indirect(&culler.state, queue_offset(QUEUE_VISIBLE));
    };
    if !by_depth {
        let pass = cx.compute(&name("scatter"), shaders::BIN_SCATTER);
        scatter(pass.write("buckets", buckets), culler);
        return binned;
    }

    let slice_bytes = bytes_of::<u32>(constants.bucket_count * DEPTH_SLICES);
    let mut slices = cx.graph.buffer(&name("slices"), slice_bytes);
    cx.graph.fill(&name("reset-slices"), &mut slices, 0);
    let pass = cx.compute(&name("count-slices"), shaders::COUNT_SLICES);
    scatter(pass.atomic("slices", &mut slices), culler);
    cx.compute(&name("allocate-slices"), shaders::ALLOCATE_SLICES)
        .write("state", &mut culler.state)
        .write("buckets", buckets)
        .write("slices", &mut slices)
        .constants(constants)
        .dispatch([constants.bucket_count, 1, 1]);
    let pass = cx.compute(&name("scatter"), shaders::SCATTER_TO_SLICES);
    scatter(pass.atomic("slices", &mut slices), culler);
    binned
}
