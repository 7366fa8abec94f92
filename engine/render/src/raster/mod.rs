//! Finds what each pixel of some views shows.
//!
//! In: the world, [`Views`] and a [`Target`]. Out: the target filled, and the list of visible
//! clusters that it points into. Cameras, shadows and captures go through this same code.
//!
//! The early round draws what last frame's HZB does not hide. The HZB is rebuilt from
//! that, and the late round draws what it had wrongly hidden. Last frame's depth is thus only a
//! guess, and can never lose anything. If a list overflows, a retry starts over at a coarser error
//! and is drawn in the late round's place; if that overflows too, root clusters are.
//!
//! Those rounds keep only the opaque pixels of [`Transparent`] materials. A last one draws the rest.

mod bins;
mod camera;
mod cull;
mod draw;
mod feedback;
mod layers;
pub mod layout;
mod room;
mod target;
mod transparent;

use glam::UVec2;
use sastrugi_graph::{Buffer, Graph};
use sastrugi_scene::RasterPath;

pub use self::camera::{CameraRaster, Visibility};
use self::cull::{Culler, queue_offset};
use self::draw::Rasterizer;
pub use self::feedback::Counters;
pub use self::layers::Layers;
use self::layout::*;
use self::target::Regions;
pub use self::target::Target;
pub use self::transparent::Transparent;
use crate::core::context::{Context, bytes_of};
use crate::core::frame_view::FrameView;
use crate::core::programs::Shader;
use crate::core::tuning::LargePath;
use crate::world::bindings::WorldBindings;
use crate::{Error, Result};

pub mod shaders {
    use crate::core::programs::Shader;

    pub const CLEAR: Shader = Shader::new(&["raster/clear.comp"]);
    pub const PAGE_MASK: Shader = Shader::new(&["raster/page_mask.comp"]);
    pub const CULL_CELLS: Shader = Shader::new(&["raster/cull_cells.comp"]);
    pub const CULL_INSTANCES: Shader = Shader::new(&["raster/cull_instances.comp"]);
    pub const CULL_NODES: Shader = Shader::new(&["raster/cull_nodes.comp"]);
    pub const CULL_CLUSTERS: Shader = Shader::new(&["raster/cull_clusters.comp"]);
    pub const CULL_ROOTS: Shader = CULL_INSTANCES.with("ROOTS_ONLY");
    pub const BIN_SCATTER: Shader = Shader::new(&["raster/bin_scatter.comp"]);
    pub const COUNT_SLICES: Shader = BIN_SCATTER.with("COUNT_SLICES");
    pub const ALLOCATE_SLICES: Shader = Shader::new(&["raster/bin_slices.comp"]);
    pub const SCATTER_TO_SLICES: Shader = BIN_SCATTER.with("SCATTER_TO_SLICES");
    pub const HZB_FINE: Shader = Shader::new(&["raster/hzb.comp"]);
    pub const HZB_COARSE: Shader = HZB_FINE.with("COARSE_LEVELS");
    pub const ALLOCATE_LAYERS: Shader = Shader::new(&["raster/layers_allocate.comp"]);
    pub const ORDER_LAYERS: Shader = Shader::new(&["raster/layers_order.comp"]);

    pub const RASTER_SMALL: Shader = Shader::new(&["raster/raster_small.comp"]);
    pub const RASTER_IMPOSTORS: Shader = Shader::new(&["raster/raster_impostors.comp"]);
    pub const RASTER_LARGE: Shader = Shader::new(&["raster/raster_large.comp"]);
    pub const RASTER_VERTEX: Shader = Shader::new(&["raster/raster.vert", "raster/raster.frag"]);
    pub const RASTER_MESH: Shader =
        Shader::new(&["raster/raster.mesh", "raster/raster.frag"]).with("AFTER_MESH_SHADER");
}

/// A work item has 12 bits for its view.
pub const MAX_VIEWS: usize = 1 << 12;

/// Views that share a target, and are culled and drawn by the same dispatches.
pub struct Views {
    /// The feature that their passes are named after.
    owner: &'static str,
    pub list: Vec<View>,
    pub buffer: Buffer,
}

impl Views {
    pub fn upload(graph: &mut Graph, owner: &'static str, list: Vec<View>) -> Self {
        assert!((1..=MAX_VIEWS).contains(&list.len()));
        Self { owner, buffer: graph.upload(&format!("{owner}/views"), &list), list }
    }

    fn name(&self, step: &str) -> String {
        [self.owner, step].join("/")
    }

    fn nested_name(&self, stage: &str, step: &str) -> String {
        [self.owner, stage, step].join("/")
    }

    fn largest_size(&self) -> UVec2 {
        // A scene without lights has no shadow views, and a draw needs some area.
        self.list.iter().fold(UVec2::ONE, |size, view| size.max(view.region.size))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub pixel_error: f32,
    pub impostors: bool,
    pub occlusion: bool,
    /// Whether the views draw only instances that deform snow.
    pub deformers_only: bool,
    pub max_clusters: u32,
    /// Negative to send every cluster along `large_path`.
    pub small_edge_px: f32,
    pub large_path: LargePath,
}

impl Options {
    pub fn new(cx: &Context, view: &FrameView) -> Result<Self> {
        let (settings, tuning, caps) = (&view.settings, cx.tuning, cx.device.caps());
        let (small_edge_px, large_path) = match settings.raster.path {
            RasterPath::Compute => (tuning.small_edge_px, LargePath::Compute),
            RasterPath::Mesh if !caps.mesh_shaders => {
                return Err(Error::Unsupported(format!(
                    "raster.path is `mesh`, and {} has no mesh shaders",
                    caps.name
                )));
            }
            RasterPath::Mesh => (-1.0, LargePath::Mesh),
            RasterPath::Vertex => (-1.0, LargePath::Vertex),
            _ => (tuning.small_edge_px, tuning.large_path),
        };
        let (occlusion, max_clusters) = (settings.cull.occlusion, settings.cull.max_clusters);
        Ok(Self {
            pixel_error: view.pixel_error,
            impostors: settings.lod.impostors,
            occlusion,
            deformers_only: false,
            max_clusters,
            small_edge_px,
            large_path,
        })
    }

    /// That of large triangles, and that of small ones if it gets any.
    pub fn rasterizers(&self) -> impl Iterator<Item = Shader> + Clone + use<> {
        let small = (self.small_edge_px >= 0.0).then_some(shaders::RASTER_SMALL);
        let large = match self.large_path {
            LargePath::Compute => shaders::RASTER_LARGE,
            LargePath::Mesh => shaders::RASTER_MESH,
            LargePath::Vertex => shaders::RASTER_VERTEX,
        };
        [large].into_iter().chain(small)
    }
}

/// The resources that [`draw`] fills.
pub struct Outputs<'a> {
    pub target: &'a mut Target,
    /// Holds last frame's HZBs, and is left with this frame's.
    pub hzb: &'a mut Buffer,
    /// A zeroed count for each texel, if the variant counts overdraw.
    pub overdraw: Option<&'a mut Buffer>,
    pub transparent: Transparent<'a>,
}

/// Returns the visible clusters, and the counters.
pub fn draw(
    cx: &mut Context,
    world: WorldBindings,
    views: &Views,
    options: &Options,
    outputs: Outputs,
) -> (Buffer, Counters) {
    let Outputs { target, hzb, overdraw, transparent } = outputs;
    let regions = Regions::find(cx, views, target, world.cell_count);
    let mut culler = Culler::new(cx, world, views, &regions, options);
    let mut rasterizer =
        Rasterizer { world, views, regions: &regions, options, overdraw, transparent };
    let bucket_bytes =
        bytes_of::<Bucket>(BUCKET_SETS * (2 * world.library.bins().len() as u32 + 1));
    let mut buckets = cx.graph.buffer(&views.name("buckets"), bucket_bytes);
    cx.graph.fill(&views.name("buckets"), &mut buckets, 0);

    regions.clear(cx, views, target);
    culler.cull(cx, ROUND_EARLY, target, hzb, &mut buckets);
    if options.occlusion {
        rasterizer.draw(cx, BINNING_EARLY, &mut culler, &mut buckets, target);
        regions.build_hzb(cx, views, target, hzb);
        culler.cull(cx, ROUND_LATE, target, hzb, &mut buckets);
    }
    if culler.lists.may_overflow {
        culler.cull(cx, ROUND_RETRY, target, hzb, &mut buckets);
        if options.occlusion {
            let arguments = queue_offset(QUEUE_CLEAR);
            regions.clear_for_retry(cx, views, target, &culler.state, arguments);
        }
        culler.cull(cx, ROUND_ROOTS, target, hzb, &mut buckets);
    }
    rasterizer.draw(cx, BINNING_LATE, &mut culler, &mut buckets, target);
    if rasterizer.has_transparent_bins() && !matches!(rasterizer.transparent, Transparent::AsOpaque)
    {
        if let Transparent::Layers(layers) = &mut rasterizer.transparent {
            layers.allocate(cx, views);
        }
        rasterizer.draw(cx, BINNING_AGAIN, &mut culler, &mut buckets, target);
    }

    let mut read = |buffer: &Buffer| cx.graph.read_buffer(&views.name("counters"), buffer);
    let (state, buckets) = (read(&culler.state), read(&buckets));
    (
        culler.visible,
        Counters { lists: culler.lists, pixel_error: options.pixel_error, state, buckets },
    )
}
