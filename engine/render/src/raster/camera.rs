//! A camera's visibility buffer, and what its culling remembers from one frame to the next.

use std::sync::Arc;

use glam::UVec2;
use sastrugi_graph::{Buffer, Kept, Pass};

use super::feedback::{Counters, ErrorFloor};
use super::layout::{Bucket, HZB_TILE_BITS, LayerState, Region, View, hzb_words};
use super::room::{self, RoomPlan};
use super::target::{Target, padded_size};
use super::{Layers, Options, Outputs, Transparent, Views, draw};
use crate::Result;
use crate::core::context::{Context, With, bytes_of};
use crate::core::frame_view::FrameView;
use crate::core::programs::Shader;
use crate::core::readbacks::Feedback;
use crate::core::stats::{BinStats, FrameStats};
use crate::core::tuning::LargePath;
use crate::world::WorldFrame;
use crate::world::bindings::WorldBindings;
use crate::world::layout::{INSTANCE_MASK_SHIFT, INSTANCE_VISIBLE};

#[derive(Default)]
pub struct CameraRaster {
    last_view: Option<View>,
    last_detail_size: UVec2,
    error_floor: Feedback<ErrorFloor>,
    layer_room: Feedback<RoomPlan>,
}

/// A view's visibility buffer: which triangle of which cluster each pixel shows.
pub struct Visibility<'a> {
    pub view: &'a FrameView<'a>,
    pub world: WorldBindings<'a>,
    /// What it was drawn with.
    pub options: Options,
    pub overdraw: Option<Buffer>,
    /// The transparent surfaces in front of it, if the view [has any](FrameView::has_layers).
    pub layers: Option<Layers>,
    views: Views,
    target: Target,
    visible_clusters: Buffer,
}

impl CameraRaster {
    /// The error that the next frame starts with. `has_changed` is whether its picture may differ.
    pub fn pixel_error(&self, setting: f32, has_changed: bool) -> f32 {
        let mut floor = self.error_floor.lock();
        if has_changed {
            floor.forget_failures();
        }
        floor.apply(setting)
    }

    /// Whether the next frame's layers get the room that the last ones lacked.
    pub fn take_improvement(&self) -> bool {
        self.layer_room.lock().take_improvement()
    }

    pub fn draw<'a>(
        &mut self,
        cx: &mut Context,
        world: &'a WorldFrame,
        view: &'a FrameView,
    ) -> Result<Visibility<'a>> {
        let (world, options, size) = (world.bindings(view), Options::new(cx, view)?, view.size);
        // The HZB has room for any render scale.
        let region = Region { size, ..Region::new(UVec2::ZERO, view.detail_size, 0) };
        let unused_rows = (1 << region.hzb_bits) - view.detail_size.y.div_ceil(1 << HZB_TILE_BITS);
        let words = hzb_words(region.hzb_bits) - (unused_rows << region.hzb_bits);
        let mut pose = view.pose;
        pose.center_px += view.jitter.offset_px();
        let Kept { handles: [mut hzb], is_new } = match options.occlusion {
            true => cx.history("visibility/hzb", bytes_of::<u32>(words), false)?,
            false => {
                Kept { handles: [cx.graph.upload("visibility/no-hzb", &[0_u32])], is_new: true }
            }
        };
        // Culling is right after any jump, so only a stated cut resets it.
        let last_size = std::mem::replace(&mut self.last_detail_size, view.detail_size);
        let last =
            self.last_view.filter(|_| last_size == view.detail_size && !view.frame.camera_cut);
        let has_hzb = last.is_some() && !is_new;
        let record = self.last_view.insert(View {
            pose,
            previous_pose: last.map_or(pose, |last| last.pose.resized(last.region.size, size)),
            previous_size: view.previous_size,
            output_size: view.output_size(),
            detail_px: view.detail_px(),
            region,
            has_history: has_hzb.into(),
            instance_flag: INSTANCE_VISIBLE,
            instance_mask: view.settings.cull.mask << INSTANCE_MASK_SHIFT,
            target_width: padded_size(size).x,
            ..View::default()
        });
        if options.occlusion && !has_hzb {
            // With nothing to cull against, this may be the longest part of the frame.
            cx.graph.split();
        }

        let views = Views::upload(cx.graph, "visibility", vec![*record]);
        let mut target = Target::visibility(cx.graph, cx.variant.target, size);
        let mut overdraw = cx.variant.count_overdraw.then(|| {
            let bytes = bytes_of::<u32>(padded_size(size).element_product());
            let mut counts = cx.graph.buffer("visibility/overdraw", bytes);
            cx.graph.fill("visibility/overdraw", &mut counts, 0);
            counts
        });
        let mut layers = self.new_layers(cx, view);
        let outputs = Outputs {
            target: &mut target,
            hzb: &mut hzb,
            overdraw: overdraw.as_mut(),
            transparent: layers.as_mut().map_or(Transparent::AsOpaque, Transparent::Layers),
        };
        let (visible_clusters, counters) = draw(cx, world, &views, &options, outputs);
        if let Some(layers) = &mut layers {
            layers.order(cx, |pass| {
                let pass = world.read(pass).read("views", &views.buffer);
                pass.read("visible_clusters", &visible_clusters)
            });
            self.hear_of_layers(cx, view, layers);
        }
        let visibility =
            Visibility { view, world, options, overdraw, layers, views, target, visible_clusters };
        self.hear_back(cx, &visibility, counters, has_hzb || !options.occlusion);
        Ok(visibility)
    }

    fn new_layers(&mut self, cx: &mut Context, view: &FrameView) -> Option<Layers> {
        if !view.has_layers() {
            self.layer_room = Feedback::default();
            return None;
        }
        let (pixels, ceiling) = (view.size.element_product(), room::ceiling(cx, view));
        let room = self.layer_room.lock().room(pixels, ceiling, view.is_cut);
        Some(Layers::new(cx, view.size, room))
    }

    fn hear_of_layers(&self, cx: &mut Context, view: &FrameView, layers: &Layers) {
        let (plan, room, ceiling) = (self.layer_room.clone(), layers.room, room::ceiling(cx, view));
        cx.read_back("transparency/read-counts", &layers.counts, move |all, stats| {
            let LayerState { wanted_slots, fragments, .. } = all[0];
            stats.transparent_fragments += u64::from(fragments);
            stats.layers_overflowed |= wanted_slots > room.slots;
            stats.layers_are_over_budget |= room.is_short();
            stats.settled &= plan.lock().learn(room, wanted_slots, ceiling);
        });
    }

    /// `is_usual` is false for a frame that lacked the HZB which later ones will have.
    fn hear_back(
        &self,
        cx: &mut Context,
        visibility: &Visibility,
        counters: Counters,
        is_usual: bool,
    ) {
        let (floor, setting) = (self.error_floor.clone(), visibility.view.settings.lod.pixel_error);
        let names =
            Vec::from_iter(visibility.world.library.bins().iter().map(|bin| bin.name.clone()));
        let large_path = visibility.options.large_path;
        cx.readbacks.on_finish(move |frame, stats| {
            let Some(outcome) = counters.take(frame) else { return };
            count_buckets(stats, names, &outcome.buckets, large_path);
            stats.deformed_clusters += u64::from(outcome.deformed_clusters);
            stats.overflowed |= outcome.overflowed;
            stats.is_coarsened |= outcome.final_error > setting;
            stats.pixel_error = stats.pixel_error.max(outcome.final_error);
            stats.settled &= floor.lock().learn(&outcome, setting, is_usual);
        });
    }
}

/// Adds up clusters and triangles by bucket: two for each bin, of small triangles and of large.
fn count_buckets(
    stats: &mut FrameStats,
    names: Vec<Arc<str>>,
    buckets: &[[u64; 2]],
    large_path: LargePath,
) {
    if stats.bins.is_empty() {
        stats.bins.extend(names.into_iter().map(|name| BinStats {
            name,
            clusters: 0,
            triangles: 0,
        }));
    }
    for (bin, [small, large]) in stats.bins.iter_mut().zip(buckets.as_chunks().0) {
        let (clusters, triangles) = (small[0] + large[0], small[1] + large[1]);
        let in_hardware = if large_path == LargePath::Compute { 0 } else { large[0] };
        bin.clusters += clusters;
        bin.triangles += triangles;
        stats.clusters += clusters;
        stats.triangles += triangles;
        stats.hardware_clusters += in_hardware;
        stats.compute_clusters += clusters - in_hardware;
        // A cluster's bucket, and its place in the binned list.
        stats.bin_bytes += clusters * (size_of::<u16>() + size_of::<u32>()) as u64;
    }
    stats.impostors += buckets.last().map_or(0, |bucket| bucket[1]);
    stats.bin_bytes += (buckets.len() * size_of::<Bucket>()) as u64;
}

impl Visibility<'_> {
    /// Declares what `raster/target.glsl` reads, and the clusters that it points to.
    pub fn read<'g>(&self, pass: Pass<'g>) -> Pass<'g> {
        self.read_clusters(self.target.read(pass))
    }

    /// The same for a pass that changes what pixels show.
    pub fn write<'g>(&mut self, pass: Pass<'g>) -> Pass<'g> {
        let pass = self.target.write(pass);
        self.read_clusters(pass)
    }

    fn read_clusters<'g>(&self, pass: Pass<'g>) -> Pass<'g> {
        self.read_views(pass).read("visible_clusters", &self.visible_clusters)
    }

    /// Declares only what `raster/views.glsl` reads.
    pub fn read_views<'g>(&self, pass: Pass<'g>) -> Pass<'g> {
        pass.read("views", &self.views.buffer)
    }

    /// The form of a shader with `raster/surfaces.glsl` that [`Self::read_surfaces`] serves.
    pub fn for_surfaces(&self, shader: Shader) -> Shader {
        shader.with_if(self.layers.is_some(), "WITH_LAYERS")
    }

    /// As [`Self::read`], and the layers and the world.
    pub fn read_surfaces<'g>(&self, pass: Pass<'g>) -> Pass<'g> {
        self.read(self.world.read(pass)).with_some(self.layers.as_ref(), |pass, it| it.read(pass))
    }

    /// The same, and the view's `globals`.
    pub fn read_with_globals<'g>(&self, pass: Pass<'g>) -> Pass<'g> {
        self.read(pass).read("globals", self.world.globals)
    }

    /// A thread for each tile of 4x4 pixels.
    pub fn tile_threads(&self) -> [u32; 3] {
        (padded_size(self.view.size) / 4).extend(1).into()
    }
}
