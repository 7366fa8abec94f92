//! What views draw into, and the passes that cover it: clearing and the HZB.

use glam::{UVec2, UVec4, Vec4};
use sastrugi_gpu::{Format, ImageDesc};
use sastrugi_graph::{Buffer, Graph, Image, Pass};

use super::layout::*;
use super::{Views, shaders};
use crate::core::context::{Context, With, bytes_of};
use crate::core::layout::{LIST_GROUP_SIZE, MAX_GROUPS};
use crate::core::tuning::TargetKind;

pub enum Target {
    /// A visibility buffer: 32 bits of depth, 25 of index into the visible list and 7 of triangle.
    Image(Image),
    /// The same, in tiles.
    Buffer(Buffer),
    /// Depth alone, in a pool of pages.
    Pages {
        pool: Buffer,
        /// For each page of each view, the pool's page to draw it into, or `NO_PAGE` to leave it out.
        page_table: Buffer,
        /// The flags by which views choose instances, unless they name one of the scene's.
        instance_flags: Buffer,
        /// Whether the pages that are not drawn must stay as they are.
        is_cache: bool,
    },
}

/// A target's size is whole tiles.
pub fn padded_size(size: UVec2) -> UVec2 {
    size.map(|side| side.next_multiple_of(4))
}

impl Target {
    pub fn visibility(graph: &mut Graph, kind: TargetKind, size: UVec2) -> Self {
        let (name, size) = ("visibility/target", padded_size(size));
        match kind {
            TargetKind::Image => {
                Self::Image(graph.image(name, ImageDesc::new_2d(Format::R64_UINT, size.into())))
            }
            _ => Self::Buffer(graph.buffer(name, bytes_of::<u64>(size.element_product()))),
        }
    }

    pub fn read<'g>(&self, pass: Pass<'g>) -> Pass<'g> {
        match self {
            Self::Image(image) => pass.read("target", image),
            Self::Buffer(buffer) | Self::Pages { pool: buffer, .. } => pass.read("target", buffer),
        }
    }

    pub fn read_page_table<'g>(&self, pass: Pass<'g>) -> Pass<'g> {
        match self {
            Self::Pages { page_table, instance_flags, .. } => {
                pass.read("page_table", page_table).read("instance_flags", instance_flags)
            }
            _ => pass,
        }
    }

    pub fn write<'g>(&mut self, pass: Pass<'g>) -> Pass<'g> {
        match self {
            Self::Image(image) => pass.write("target", image),
            Self::Buffer(buffer) | Self::Pages { pool: buffer, .. } => pass.write("target", buffer),
        }
    }

    /// `needs_depth` is whether the pass must see all that earlier ones drew.
    pub fn draw_into<'g>(&mut self, pass: Pass<'g>, needs_depth: bool) -> Pass<'g> {
        let pass = self.read_page_table(pass);
        match self {
            _ if needs_depth => self.write(pass),
            Self::Image(image) => pass.atomic_max("target", image),
            Self::Buffer(buffer) | Self::Pages { pool: buffer, .. } => {
                pass.atomic_max("target", buffer)
            }
        }
    }
}

/// The parts of a target that are drawn this frame.
pub struct Regions {
    /// A dispatch with a workgroup for each page or as much of a region, then the pages that are drawn.
    pub list: Buffer,
    /// A `WorkQueue` with a thread for each cell in each view that draws anything, then those views.
    pub drawn_views: Buffer,
    /// With a paged target, a summed-area table of the pages, and each view's rectangle around them.
    page_masks: Option<[Buffer; 2]>,
    hzb_levels: u32,
}

impl Regions {
    pub fn find(cx: &mut Context, views: &Views, target: &Target, cell_count: u32) -> Self {
        let groups = |size: UVec2| size.map(|side| side.div_ceil(DEPTH_PAGE_SIDE));
        let (graph, view_count) = (&mut *cx.graph, views.list.len() as u32);
        let mut list_views = |count: u32| {
            let groups = (count * cell_count).div_ceil(LIST_GROUP_SIZE).min(MAX_GROUPS);
            let words: Vec<u32> = [groups, 1, 1, count].into_iter().chain(0..view_count).collect();
            graph.upload(&views.name("drawn-views"), &words)
        };
        let Target::Pages { pool, page_table, .. } = target else {
            let dispatch = groups(views.largest_size()).extend(view_count).extend(0);
            let bits = views.list.iter().map(|view| view.region.hzb_bits).max().unwrap_or(0);
            return Self {
                drawn_views: list_views(view_count),
                list: graph.upload(&views.name("regions"), &[dispatch, UVec4::ZERO]),
                page_masks: None,
                // A test reads 4x4 texels, so the levels smaller than that are never needed.
                hzb_levels: bits.saturating_sub(1),
            };
        };

        let mut drawn_views = list_views(0);
        let mut words = vec![1, 1, 0, 0];
        words.resize(4 + (pool.size() >> (2 * DEPTH_PAGE_BITS + 2)) as usize, 0);
        let mut list = graph.upload(&views.name("regions"), &words);
        let mut page_mask = graph.buffer(&views.name("page-mask"), page_table.size());
        let mut rects = graph.buffer(&views.name("drawn-rects"), bytes_of::<Vec4>(view_count));
        cx.compute(&views.name("page-mask"), shaders::PAGE_MASK)
            .read("views", &views.buffer)
            .read("page_table", page_table)
            .write("regions", &mut list)
            .write("drawn_views", &mut drawn_views)
            .write("drawn_rects", &mut rects)
            .write("page_mask", &mut page_mask)
            .constants(cell_count)
            .dispatch([view_count, 1, 1]);
        Self {
            list,
            drawn_views,
            page_masks: Some([page_mask, rects]),
            hzb_levels: HZB_GROUP_LEVELS,
        }
    }

    /// Declares what tells culling and raster which parts of the views are drawn.
    pub fn read_masks<'g>(&self, pass: Pass<'g>) -> Pass<'g> {
        let pass = pass.read("drawn_views", &self.drawn_views);
        match &self.page_masks {
            Some([mask, rects]) => pass.read("page_mask", mask).read("drawn_rects", rects),
            None => pass,
        }
    }

    fn read<'g>(&self, pass: Pass<'g>, views: &Views) -> Pass<'g> {
        pass.read("views", &views.buffer).read("regions", &self.list)
    }

    pub fn clear(&self, cx: &mut Context, views: &Views, target: &mut Target) {
        let name = views.name("clear");
        match target {
            Target::Image(image) => cx.graph.clear(&name, image),
            Target::Buffer(all) | Target::Pages { pool: all, is_cache: false, .. } => {
                cx.graph.clear(&name, all);
            }
            Target::Pages { .. } => cx
                .compute(&name, shaders::CLEAR)
                .with(|pass| target.write(self.read(pass, views)))
                .dispatch_indirect(&self.list, 0),
        }
    }

    /// Clears only if a retry has filled in the dispatch at `offset`.
    pub fn clear_for_retry(
        &self,
        cx: &mut Context,
        views: &Views,
        target: &mut Target,
        state: &Buffer,
        offset: u64,
    ) {
        cx.compute(&views.name("late/retry/clear"), shaders::CLEAR)
            .with(|pass| target.write(self.read(pass, views)))
            .dispatch_indirect(state, offset);
    }

    pub fn build_hzb(&self, cx: &mut Context, views: &Views, target: &Target, hzb: &mut Buffer) {
        cx.compute(&views.name("late/hzb/fine"), shaders::HZB_FINE)
            .with(|pass| target.read(self.read(pass, views)))
            .write("hzb", hzb)
            .dispatch_indirect(&self.list, 0);
        if self.hzb_levels > HZB_GROUP_LEVELS {
            let groups =
                views.largest_size().map(|side| side.div_ceil(DEPTH_PAGE_SIDE << HZB_GROUP_LEVELS));
            cx.compute(&views.name("late/hzb/coarse"), shaders::HZB_COARSE)
                .with(|pass| self.read(pass, views))
                .write("hzb", hzb)
                .dispatch(groups.extend(views.list.len() as u32).into());
        }
    }
}
