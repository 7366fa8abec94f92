//! Sorts a round's visible clusters into raster bins.

use sastrugi_graph::Buffer;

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
        name: &str,
        culler: &mut Culler,
        buckets: &mut Buffer,
    ) -> Result<Buffer> {
        let name = |step: &str| format!("{name}/{step}");
        let bins = self.materials.bins();
        let bucket_count = bucket_count(buckets);
        let mut binned =
            context.graph.buffer(&name("list"), bytes_of::<u32>(culler.lists.capacity));
        context
            .compute(&name("allocate"), shaders::BIN_ALLOCATE)?
            .write("state", &mut culler.state)
            .write("buckets", buckets)
            .constants(BinConstants { bucket_count, large_path: self.large_path as u32 })
            .dispatch([1; 3]);

        let mut scatter =
            |context: &mut Context, step, shader, cursors: &mut Buffer| -> Result<()> {
                context
                    .compute(&name(step), shader)?
                    .with(|pass| self.scene.read(pass))
                    .read("views", &self.views.buffer)
                    .read("state", &culler.state)
                    .read("visible_clusters", &culler.visible)
                    .atomic("cursors", cursors)
                    .write("binned", &mut binned)
                    .dispatch_indirect(&culler.state, queue_offset(QUEUE_BINNED));
                Ok(())
            };
        // Pixel hooks are skipped behind what is already drawn, so they gain from near going first.
        // Depths in different views cannot be compared.
        let hooks_pixels = bins.iter().any(|bin| bin.is_used && bin.runs_pixel_hooks);
        if !hooks_pixels || context.variant.many_views {
            scatter(context, "scatter", shaders::BIN_SCATTER, buckets)?;
            return Ok(binned);
        }

        let mut slices =
            context.graph.buffer(&name("slices"), bytes_of::<u32>(bucket_count * DEPTH_SLICES));
        context.graph.fill(&name("reset-slices"), &mut slices, 0);
        scatter(context, "count-slices", shaders::COUNT_SLICES, &mut slices)?;
        context
            .compute(&name("allocate-slices"), shaders::ALLOCATE_SLICES)?
            .write("buckets", buckets)
            .write("slices", &mut slices)
            .dispatch([bucket_count, 1, 1]);
        scatter(context, "scatter", shaders::SCATTER_TO_SLICES, &mut slices)?;
        Ok(binned)
    }
}
