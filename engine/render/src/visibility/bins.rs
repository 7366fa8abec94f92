//! Sorts the clusters that are about to be drawn into raster bins.

use sastrugi_graph::{Buffer, Pass};

use super::cull::{Culler, bucket_count, queue_offset};
use super::layout::*;
use super::raster::Rasterizer;
use super::shaders;
use crate::Result;
use crate::context::{Context, With, bytes_of};

impl Rasterizer<'_> {
    /// Returns the binned list, and leaves each bucket with its range of it and its command.
    pub(super) fn sort_into_bins(
        &self,
        context: &mut Context,
        is_early: bool,
        culler: &mut Culler,
        buckets: &mut Buffer,
    ) -> Result<Buffer> {
        let name =
            |step| self.views.nested_name(if is_early { "early/bin" } else { "late/bin" }, step);
        let constants = BinConstants {
            bucket_count: bucket_count(buckets),
            visible_capacity: culler.lists.capacity,
            large_path: self.options.large_path as u32,
            is_early: is_early.into(),
        };
        let mut binned =
            context.graph.buffer(&name("list"), bytes_of::<u32>(culler.lists.capacity));
        let mut scatter = |pass: Pass, culler: &mut Culler| {
            pass.with(|pass| self.scene.read(pass))
                .read("views", &self.views.buffer)
                .write("state", &mut culler.state)
                .read("visible_clusters", &culler.visible)
                .write("binned", &mut binned)
                .constants(constants)
                .dispatch_indirect(&culler.state, queue_offset(QUEUE_VISIBLE));
        };
        // Pixel hooks are skipped behind what is already drawn, so they gain from near going first.
        // Depths in different views cannot be compared.
        let hooks_pixels = self.bins().any(|(bin, _)| bin.runs_pixel_hooks);
        if !hooks_pixels || context.variant.many_views {
            let pass = context.compute(&name("scatter"), shaders::BIN_SCATTER)?;
            scatter(pass.write("buckets", buckets), culler);
            return Ok(binned);
        }

        let slice_bytes = bytes_of::<u32>(constants.bucket_count * DEPTH_SLICES);
        let mut slices = context.graph.buffer(&name("slices"), slice_bytes);
        context.graph.fill(&name("reset-slices"), &mut slices, 0);
        let pass = context.compute(&name("count-slices"), shaders::COUNT_SLICES)?;
        scatter(pass.atomic("slices", &mut slices), culler);
        context
            .compute(&name("allocate-slices"), shaders::ALLOCATE_SLICES)?
            .write("state", &mut culler.state)
            .write("buckets", buckets)
            .write("slices", &mut slices)
            .constants(constants)
            .dispatch([constants.bucket_count, 1, 1]);
        let pass = context.compute(&name("scatter"), shaders::SCATTER_TO_SLICES)?;
        scatter(pass.atomic("slices", &mut slices), culler);
        Ok(binned)
    }
}
