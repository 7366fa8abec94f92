//! Finds what each pixel of some views shows.
//!
//! In: the scene, [`Views`] and a [`Target`]. Out: the target filled, and the list of visible
//! clusters that it points into. The camera and the lights go through this same code.
//!
//! The early round draws what last frame's depth pyramid does not hide. The pyramid is rebuilt from
//! that, and the late round draws what it had wrongly hidden. Last frame's depth is thus only a
//! guess, and can never lose anything. If a list overflows, a retry starts over at a coarser error
//! and is drawn in the late round's place; if that overflows too, root clusters are.

mod bins;
mod camera;
mod cull;
mod feedback;
pub mod layout;
mod raster;
mod target;
mod view;

use glam::UVec2;
use sastrugi_gpu::Caps;
use sastrugi_graph::{Buffer, Graph};
use sastrugi_scene::{RasterPath, Settings};

pub use self::camera::{CameraHistory, CameraVisibility};
use self::cull::{Culler, queue_offset};
pub use self::feedback::{Counters, ErrorFloor};
use self::layout::*;
use self::raster::Rasterizer;
pub use self::raster::{GUARD_BAND_PX, LargePath};
use self::target::Regions;
pub use self::target::{Target, TargetKind};
use crate::context::{Context, bytes_of};
use crate::materials::Library;
use crate::programs::Shader;
use crate::scene::SceneBuffers;
use crate::tuning::Tuning;
use crate::{Error, Result};

pub mod shaders {
    use crate::programs::Shader;

    pub const CLEAR: Shader = Shader::new(&["visibility/clear.comp"]);
    pub const PAGE_MASK: Shader = Shader::new(&["visibility/page_mask.comp"]);
    pub const CULL_CELLS: Shader = Shader::new(&["visibility/cull_cells.comp"]);
    pub const CULL_INSTANCES: Shader = Shader::new(&["visibility/cull_instances.comp"]);
    pub const CULL_NODES: Shader = Shader::new(&["visibility/cull_nodes.comp"]);
    pub const CULL_CLUSTERS: Shader = Shader::new(&["visibility/cull_clusters.comp"]);
    pub const CULL_ROOTS: Shader = CULL_INSTANCES.with("ROOTS_ONLY");
    pub const BIN_SCATTER: Shader = Shader::new(&["visibility/bin_scatter.comp"]);
    pub const COUNT_SLICES: Shader = BIN_SCATTER.with("COUNT_SLICES");
    pub const ALLOCATE_SLICES: Shader = Shader::new(&["visibility/bin_slices.comp"]);
    pub const SCATTER_TO_SLICES: Shader = BIN_SCATTER.with("SCATTER_TO_SLICES");
    pub const PYRAMID_FINE: Shader = Shader::new(&["visibility/pyramid.comp"]);
    pub const PYRAMID_COARSE: Shader = PYRAMID_FINE.with("COARSE_LEVELS");
    pub const EXPORT_DEPTH: Shader = Shader::new(&["visibility/export_depth.comp"]);
    pub const PICK: Shader = Shader::new(&["visibility/pick.comp"]);

    pub const RASTER_SMALL: Shader = Shader::new(&["visibility/raster_small.comp"]);
    pub const RASTER_IMPOSTORS: Shader = Shader::new(&["visibility/raster_impostors.comp"]);
    pub const RASTER_LARGE: Shader = Shader::new(&["visibility/raster_large.comp"]);
    pub const RASTER_VERTEX: Shader =
        Shader::new(&["visibility/raster.vert", "visibility/raster.frag"]);
    pub const RASTER_MESH: Shader =
        Shader::new(&["visibility/raster.mesh", "visibility/raster.frag"])
            .with("AFTER_MESH_SHADER");

    /// What [`draw`](super::draw) needs for any target, last used first.
    pub const OF_EVERY_FRAME: &[Shader] =
        &[PYRAMID_FINE, BIN_SCATTER, CULL_CLUSTERS, CULL_NODES, CULL_INSTANCES, CULL_CELLS];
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
    pub fn new(settings: &Settings, tuning: &Tuning, caps: &Caps) -> Result<Self> {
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
            pixel_error: settings.lod.pixel_error,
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
        [self.large_path.shader()].into_iter().chain(small)
    }
}

/// The resources that [`draw`] fills.
pub struct Canvas<'a> {
    pub target: &'a mut Target,
    /// Holds last frame's pyramids, and is left with this frame's.
    pub pyramid: &'a mut Buffer,
    /// A zeroed count for each texel, if the variant counts overdraw.
    pub overdraw: Option<&'a mut Buffer>,
}

/// Returns the visible clusters, and the counters.
pub fn draw(
    context: &mut Context,
    scene: &SceneBuffers,
    materials: &Library,
    views: &Views,
    options: &Options,
    canvas: Canvas,
) -> Result<(Buffer, Counters)> {
    let Canvas { target, pyramid, overdraw } = canvas;
    let regions = Regions::find(context, views, target, scene.cell_count)?;
    let mut culler = Culler::new(context, scene, views, &regions, options);
    let mut rasterizer =
        Rasterizer { scene, materials, views, regions: &regions, options, overdraw };
    let bucket_bytes = bytes_of::<Bucket>(BUCKET_SETS * (2 * materials.bins().len() as u32 + 1));
    let mut buckets = context.graph.buffer(&views.name("buckets"), bucket_bytes);
    context.graph.fill(&views.name("buckets"), &mut buckets, 0);

    regions.clear(context, views, target)?;
    culler.cull(context, ROUND_EARLY, target, pyramid, &mut buckets)?;
    if options.occlusion {
        rasterizer.draw(context, true, &mut culler, &mut buckets, target)?;
        regions.build_pyramid(context, views, target, pyramid)?;
        culler.cull(context, ROUND_LATE, target, pyramid, &mut buckets)?;
    }
    if culler.lists.may_overflow {
        culler.cull(context, ROUND_RETRY, target, pyramid, &mut buckets)?;
        if options.occlusion {
            let arguments = queue_offset(QUEUE_CLEAR);
            regions.clear_for_retry(context, views, target, &culler.state, arguments)?;
        }
        culler.cull(context, ROUND_ROOTS, target, pyramid, &mut buckets)?;
    }
    rasterizer.draw(context, false, &mut culler, &mut buckets, target)?;

    let mut read = |buffer: &Buffer| context.graph.read_buffer(&views.name("counters"), buffer);
    let (state, buckets) = (read(&culler.state), read(&buckets));
    Ok((
        culler.visible,
        Counters { lists: culler.lists, pixel_error: options.pixel_error, state, buckets },
    ))
}
