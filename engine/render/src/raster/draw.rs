//! Draws each raster bin with one dispatch and one draw.

use glam::Vec4;
use sastrugi_graph::{Buffer, RenderArea};

use super::cull::Culler;
use super::layout::*;
use super::target::{Regions, Target};
use super::transparent::Transparent;
use super::{Options, Views, bins, shaders};
use crate::core::context::{Context, With};
use crate::core::limits::GUARD_BAND_PX;
use crate::core::tuning::LargePath;
use crate::world::bindings::WorldBindings;
use crate::world::materials::Bin;

pub struct Rasterizer<'a> {
    pub world: WorldBindings<'a>,
    pub views: &'a Views,
    pub regions: &'a Regions,
    pub options: &'a Options,
    /// A count for each texel of the target, if the variant counts overdraw.
    pub overdraw: Option<&'a mut Buffer>,
    pub transparent: Transparent<'a>,
}

impl<'a> Rasterizer<'a> {
    /// Those that may have any cluster, with their numbers.
    fn bins(&self) -> impl Iterator<Item = (&'a Bin, u32)> + use<'a> {
        let deformers_only = self.options.deformers_only;
        let may_fill = move |(bin, _): &(&Bin, u32)| {
            if deformers_only { bin.has_deformers } else { bin.is_used }
        };
        self.world.library.bins().iter().zip(0..).filter(may_fill)
    }

    pub fn has_transparent_bins(&self) -> bool {
        self.bins().any(|(bin, _)| bin.is_transparent)
    }

    /// Draws the visible clusters that have been counted in `buckets` and not drawn yet; or with
    /// `BINNING_AGAIN`, what is clear of the transparent ones.
    pub fn draw(
        &mut self,
        cx: &mut Context,
        binning: u32,
        culler: &mut Culler,
        buckets: &mut Buffer,
        target: &mut Target,
    ) {
        // Pixel hooks are skipped behind what is already drawn, so they gain from near going first.
        // Depths in different views cannot be compared.
        let hooks_pixels = self.bins().any(|(bin, _)| bin.runs_pixel_hooks);
        let binned =
            bins::sort(cx, binning, hooks_pixels && !cx.variant.many_views, culler, buckets);
        let (is_last, large_path) = (binning == BINNING_AGAIN, self.options.large_path);
        let bins = Vec::from_iter(self.bins().filter(|(bin, _)| bin.is_transparent || !is_last));
        let parts = match self.transparent {
            Transparent::AsOpaque => DRAW_AS_OPAQUE,
            _ if is_last => DRAW_CLEAR_PARTS,
            _ => DRAW_OPAQUE_PARTS,
        };

        let size = self.views.largest_size();
        let (guard, viewport) = (GUARD_BAND_PX as f32, (size + 2 * GUARD_BAND_PX).as_vec2());
        let area =
            RenderArea { size: size.into(), viewport: [-guard, -guard, viewport.x, viewport.y] };
        let clip_from_pixel = Vec4::from((2.0 / viewport, 2.0 * guard / viewport - 1.0));
        let name = self.views.nested_name(bins::stage_name(binning), "raster");
        let pass = match self.has_transparent_bins() {
            true => self.transparent.begin_pass(cx.graph, &name),
            false => cx.graph.pass(&name),
        };
        let mut batch = pass
            .with(|pass| target.draw_into(self.world.read_with_hooks(pass), is_last))
            .with_some(self.overdraw.as_mut(), |pass, overdraw| {
                pass.atomic("overdraw", &mut **overdraw)
            })
            .with(|pass| self.regions.read_masks(pass))
            .read("views", &self.views.buffer)
            .read("visible_clusters", &culler.visible)
            .read("buckets", buckets)
            .read("binned", &binned)
            .read("page_addresses", &self.world.geometry.page_addresses)
            .read("impostor_texels", &self.world.geometry.impostor_texels)
            .indirect(buckets)
            .batch();

        // Large triangles first: they hide the most, and hooks do not run where something is nearer.
        for (large, shader) in [1, 0].into_iter().zip(self.options.rasterizers()) {
            for &(bin, index) in &bins {
                let program = bin.program(cx.programs, shader, cx.variant);
                let bucket = 2 * index + large;
                let constants = RasterConstants { clip_from_pixel, bucket, parts, padding: [0; 2] };
                let offset = u64::from(constants.bucket) * size_of::<Bucket>() as u64;
                if large == 1 && large_path != LargePath::Compute {
                    batch.draw_indirect(&bin.name, program, constants, offset, area);
                } else {
                    batch.dispatch_indirect(&bin.name, program, constants, offset);
                }
            }
        }
        if culler.draws_impostors() && !is_last {
            let program = cx.programs.get(shaders::RASTER_IMPOSTORS, cx.variant);
            let bucket = 2 * self.world.library.bins().len() as u32;
            let offset = u64::from(bucket) * size_of::<Bucket>() as u64;
            batch.dispatch_indirect("impostors", program, bucket, offset);
        }
    }
}
