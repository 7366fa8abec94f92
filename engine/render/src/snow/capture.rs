//! Draws what presses into the snow from below, and turns that into prints.
//!
//! The views stand still in the world, side by side, and only the pages under deformers are drawn. A
//! focus decides which texels count and never where they are sampled, so a print cannot crawl.

use std::collections::BTreeMap;

use glam::{DVec2, DVec3, I64Vec2, Mat3, Mat4, UVec2, Vec2, Vec3, Vec3Swizzles};
use sastrugi_geometry::cluster::NO_PAGE;
use sastrugi_graph::Readback;
use sastrugi_scene::snow::{TILE_SIDE, Texels};
use sastrugi_scene::{Scene, Snow};

use super::layout::*;
use super::residency::Residency;
use super::shaders;
use crate::core::context::{Context, With, bytes_of};
use crate::core::frame_view::FrameView;
use crate::core::layout::{FAR_AWAY, Pose, split_position};
use crate::raster::layout::{DEPTH_PAGE_BITS, DEPTH_PAGE_SIDE, Region, View};
use crate::raster::{self, Options, Outputs, Target, Views};
use crate::world::WorldFrame;
use crate::world::layout::INSTANCE_DEFORMS_SNOW;

/// Tiles along a side of a page, and pages along a side of a view, as powers of two.
const PAGE_BITS: u32 = DEPTH_PAGE_BITS - TILE_SIDE.ilog2();
const VIEW_BITS: u32 = 3;
/// More pages than this are drawn in turns.
const BATCH_PAGES: usize = 256;
/// How far simplified geometry may stray, in texels.
const ERROR_TEXELS: f32 = 0.25;
const MAX_CLUSTERS: u32 = 1 << 17;

/// Tiles, and their prints on the way back from the device.
pub struct Batch {
    pub tiles: Vec<I64Vec2>,
    pub prints: Readback,
}

pub struct Capture<'a> {
    pub scene: &'a Scene,
    pub snow: &'a Snow,
    /// The one whose camera the deformers' hooks see.
    pub view: &'a FrameView<'a>,
    pub options: Options,
    /// Each trail map's place among the world's, and the tiles that it holds.
    pub maps: Vec<(usize, &'a Residency)>,
    pub constants: TrailConstants,
    /// Whether it only tells streaming what it needs, and leaves no prints.
    pub is_rehearsal: bool,
}

/// A page's view and its own place, each as Z and X, so that they sort.
type PageKey = [[i64; 2]; 2];

impl Capture<'_> {
    pub fn draw(&self, cx: &mut Context, world: &mut WorldFrame) -> Vec<Batch> {
        let mut pages = BTreeMap::<PageKey, Vec<I64Vec2>>::new();
        for &tile in self.scene.pressing().prints.keys() {
            let key =
                [PAGE_BITS + VIEW_BITS, PAGE_BITS].map(|bits| [tile.y >> bits, tile.x >> bits]);
            pages.entry(key).or_default().push(tile);
        }
        let pages = Vec::from_iter(pages);
        let batches = pages.chunks(BATCH_PAGES);
        batches.filter_map(|pages| self.draw_batch(cx, world, pages)).collect()
    }

    /// Looks straight up from a view's first corner, with the world's Z as its X.
    fn view(&self, corner: DVec2, index: usize) -> View {
        let ground =
            self.scene.ground().map_or(0.0, |ground| ground.clamped_height(corner.x, corner.y));
        let (cell, offset) = split_position(DVec3::new(corner.x, ground.round(), corner.y));
        let pose = Pose {
            view_from_world: Mat4::from_mat3(
                Mat3::from_cols(Vec3::Z, Vec3::X, Vec3::Y).transpose(),
            ),
            cell,
            perspective: 0,
            offset,
            near: -FAR_AWAY,
            focal_px: Vec2::splat(1.0 / self.snow.texel_size),
            center_px: Vec2::ZERO,
        };
        View {
            pose,
            previous_pose: pose,
            region: Region::new(UVec2::ZERO, UVec2::splat(DEPTH_PAGE_SIDE << VIEW_BITS), 0),
            instance_flag: INSTANCE_DEFORMS_SNOW,
            instance_mask: u32::MAX,
            first_page: (index as u32) << (2 * VIEW_BITS),
            far: FAR_AWAY,
            ..View::default()
        }
    }

    /// It lacks its `entry`, which differs between maps.
    fn press(&self, tile: I64Vec2, pose: &Pose, page: u32) -> TrailPress {
        let (first, texels) = (tile * TILE_SIDE, self.scene.pressing().prints[&tile]);
        let center = (first.as_dvec2() + 0.5) * f64::from(self.snow.texel_size);
        let in_page = (first & i64::from(DEPTH_PAGE_SIDE - 1)).as_uvec2();
        TrailPress {
            cell: pose.cell,
            entry: 0,
            offset: (center - pose.cell.xz().as_dvec2()).as_vec2(),
            in_pool: UVec2::new(in_page.y, page * DEPTH_PAGE_SIDE + in_page.x),
            first: (texels.min - first).as_uvec2(),
            last: (texels.max - first).as_uvec2(),
        }
    }

    fn draw_batch(
        &self,
        cx: &mut Context,
        world: &mut WorldFrame,
        pages: &[(PageKey, Vec<I64Vec2>)],
    ) -> Option<Batch> {
        let view_metres = f64::from(DEPTH_PAGE_SIDE << VIEW_BITS) * f64::from(self.snow.texel_size);
        let (mut views, mut page_table) = (Vec::new(), Vec::new());
        let (mut presses, mut tiles, mut pool_page) = (Vec::new(), Vec::new(), 0);
        for of_view in pages.chunk_by(|a, b| a.0[0] == b.0[0]) {
            let [z, x] = of_view[0].0[0];
            let view = self.view(DVec2::new(x as f64, z as f64) * view_metres, views.len());
            views.push(view);
            page_table.resize(views.len() << (2 * VIEW_BITS), NO_PAGE);
            for ([_, page], of_page) in of_view {
                let [column, row] = page.map(|at| at as u32 % (1 << VIEW_BITS));
                page_table[(view.first_page + (row << VIEW_BITS) + column) as usize] = pool_page;
                presses.extend(of_page.iter().map(|&tile| self.press(tile, &view.pose, pool_page)));
                tiles.extend(of_page);
                pool_page += 1;
            }
        }

        let graph = &mut *cx.graph;
        if pages.len() == BATCH_PAGES {
            graph.split();
        }
        // Sizes are rounded, so that buffers keep theirs from frame to frame.
        let pool_texels = pool_page.next_multiple_of(16) * DEPTH_PAGE_SIDE * DEPTH_PAGE_SIDE;
        let mut target = Target::Pages {
            pool: graph.buffer("snow/capture", bytes_of::<u32>(pool_texels)),
            page_table: graph.upload("snow/page-table", &page_table),
            instance_flags: graph.upload("snow/no-flags", &[0_u32]),
            is_cache: false,
        };
        let mut hzb = graph.upload("snow/no-hzb", &[0_u32]);
        let mut prints = graph
            .buffer("snow/prints", bytes_of::<Texels>((tiles.len() as u32).next_multiple_of(64)));
        let views = Views::upload(graph, "snow", views);

        let max_clusters = self.options.max_clusters.min(MAX_CLUSTERS);
        let options = Options {
            pixel_error: ERROR_TEXELS,
            impostors: false,
            occlusion: false,
            deformers_only: true,
            max_clusters,
            ..self.options
        };
        let cx = &mut cx.with_variant(cx.variant.paged());
        let transparent = raster::Transparent::AsOpaque;
        let outputs = Outputs { target: &mut target, hzb: &mut hzb, overdraw: None, transparent };
        raster::draw(cx, world.bindings(self.view), &views, &options, outputs);
        if self.is_rehearsal {
            return None;
        }
        for &(index, residency) in &self.maps {
            presses
                .iter_mut()
                .zip(&tiles)
                .for_each(|(press, &tile)| press.entry = residency.entry(tile));
            let presses = cx.graph.upload("snow/presses", &presses);
            cx.compute("snow/press", shaders::PRESS)
                .with(|pass| {
                    world.trails[index].write(world.buffers.terrain.read(target.read(pass)))
                })
                .read("globals", &world.globals[self.view.index])
                .read("presses", &presses)
                .write("prints", &mut prints)
                .constants(self.constants)
                .dispatch([tiles.len() as u32, 1, 1]);
        }
        Some(Batch { tiles, prints: cx.graph.read_buffer("snow/read-prints", &prints) })
    }
}
