//! Caches the terrain's material in pages of an atlas.
//!
//! Shading asks for the page under each pixel, and the next frames draw those that are missing. Until
//! then the terrain runs its material itself, and other hooks read a coarser page.

use std::cell::RefCell;
use std::sync::Arc;

use glam::Vec2;
use sastrugi_gpu::{DeviceImage, Format, ImageDesc, SamplerDesc, TextureTable};
use sastrugi_graph::{Buffer, Image, LazyProgram, Pass, ProgramRef};
use sastrugi_scene::Scene;

use super::page_cache::PageCache;
use crate::Result;
use crate::core::context::{Context, bytes_of};
use crate::core::frame_view::FrameView;
use crate::core::programs::{Shader, Variant};
use crate::core::readbacks::Feedback;
use crate::world::layout::*;
use crate::world::materials::MaterialLibrary;

pub const DRAW_PAGES: Shader = Shader::new(&["view/gbuffer/terrain_pages.comp"]);

const PAGE_BYTES: u64 = 8 * (TERRAIN_PAGE_SIDE * TERRAIN_PAGE_SIDE) as u64;
/// The atlas has a page for so many pixels of the views, within the budget.
const PIXELS_PER_PAGE: u64 = 1024;
const MIN_PAGES: u64 = 256;
/// A frame that does not wait draws at most so many.
const PAGES_PER_FRAME: usize = 32;
/// Keys have room for so many levels below the root, and no texel is smaller than so many metres.
const MAX_LEVEL: u32 = 14;
const MIN_TEXEL_METRES: f64 = 0.001;

/// The width of a view's pixels: at the eye, and for each metre from there.
pub fn pixel_metres(view: &FrameView) -> Vec2 {
    let pose = view.detail_pose();
    (if pose.perspective != 0 { Vec2::Y } else { Vec2::X }) / pose.focal_px.y.abs()
}

/// The pages that one frame is to draw.
pub struct PageWork {
    pub program: ProgramRef,
    pub material: u32,
    /// The key and the slot of each.
    pub pages: Vec<[u32; 2]>,
    pub atlas: [Image; 2],
}

/// The virtual texture in one frame's graph.
pub struct PageBuffers {
    table: Buffer,
    /// Any pass that runs a material may write it, in any order.
    requests: RefCell<Buffer>,
    pub work: Option<PageWork>,
}

impl PageBuffers {
    /// Declares what `world/terrain/pages.glsl` holds.
    pub fn read<'g>(&self, pass: Pass<'g>) -> Pass<'g> {
        pass.read("terrain_page_table", &self.table)
            .atomic_max("terrain_requests", &mut *self.requests.borrow_mut())
    }
}

struct Atlas {
    pages: u32,
    /// With their indices in the texture table.
    images: Vec<(Arc<DeviceImage>, u32)>,
}

#[derive(Default)]
pub struct VirtualTexture {
    atlas: Option<Atlas>,
    cache: Feedback<PageCache>,
    /// What the pages were drawn from: the ground's revision and the material's.
    source: [u64; 2],
    /// The pages that have been drawn in all, and in this frame.
    drawn: [u64; 2],
}

impl VirtualTexture {
    /// Changes when pages are drawn.
    pub fn revision(&self) -> u64 {
        self.drawn[0]
    }

    /// Gives the missing pages their slots, and fills in `info`. `None` without a virtual texture.
    pub fn update(
        &mut self,
        cx: &mut Context,
        (scene, materials): (&Scene, &mut MaterialLibrary),
        views: &[FrameView],
        info: &mut TerrainPages,
    ) -> Result<Option<PageBuffers>> {
        let side = scene.paged_material().map(|_| atlas_pages(cx, views));
        self.fit_atlas(cx, &mut materials.textures_mut().table, side)?;
        let (Some(atlas), Some(ground), Some((material, programs, revision))) =
            (&self.atlas, scene.ground(), materials.paged_material(scene))
        else {
            return Ok(None);
        };
        let (mut cache, frame) = (self.cache.lock(), views[0].frame);
        if std::mem::replace(&mut self.source, [scene.ground_revision(), revision]) != self.source {
            cache.outdate();
        }
        let Variant { terrain_chunks, streams_textures, .. } = cx.variant;
        let variant = Variant { terrain_chunks, streams_textures, ..Variant::PLAIN };
        let compilation = cx.programs.compilation(programs, DRAW_PAGES, variant);
        compilation.start();
        let most = if frame.wait_for_streaming { usize::MAX } else { PAGES_PER_FRAME };
        let pages =
            cache.take_work(if frame.wait_for_shaders || compilation.is_done() { most } else { 0 });
        self.drawn = [self.drawn[0] + pages.len() as u64, pages.len() as u64];

        let side_metres = ground.extent().max_element();
        let root_texel = side_metres / f64::from(TERRAIN_PAGE_SIDE - 2 * TERRAIN_PAGE_BORDER);
        *info = TerrainPages {
            atlas: [0, 1].map(|which| atlas.images[which].1).into(),
            atlas_pages: atlas.pages,
            table_bits: cache.table_bits(),
            side_metres: side_metres as f32,
            finest_level: ((root_texel / MIN_TEXEL_METRES).log2() as u32).min(MAX_LEVEL),
            material,
            ..TerrainPages::default()
        };
        let mut requests =
            cx.graph.buffer("terrain/requests", bytes_of::<u32>(1 << TERRAIN_REQUEST_BITS));
        cx.graph.clear("terrain/requests", &mut requests);
        let work = (!pages.is_empty()).then(|| PageWork {
            program: cx.programs.of_material(programs, DRAW_PAGES, variant),
            material,
            pages,
            atlas: [0, 1].map(|which| cx.graph.import_image(&atlas.images[which].0)),
        });
        let table = cx.graph.upload("terrain/page-table", &cache.table());
        Ok(Some(PageBuffers { table, requests: requests.into(), work }))
    }

    /// `side` is in pages.
    fn fit_atlas(
        &mut self,
        cx: &Context,
        table: &mut TextureTable,
        side: Option<u32>,
    ) -> Result<()> {
        if let Some(old) = self.atlas.take_if(|atlas| Some(atlas.pages) != side) {
            old.images.into_iter().for_each(|(_, index)| table.remove(index));
        }
        let Some(pages) = side.filter(|_| self.atlas.is_none()) else { return Ok(()) };
        let desc = ImageDesc::new_2d(Format::R8G8B8A8_UNORM, [pages * TERRAIN_PAGE_SIDE; 2]);
        let mut images = Vec::new();
        for name in ["terrain/page-colors", "terrain/page-normals"] {
            let image = cx.device.create_image(name, desc)?;
            images.push((
                image.clone(),
                table.add(image, SamplerDesc { mip: None, ..SamplerDesc::LINEAR_CLAMP })?,
            ));
        }
        self.atlas = Some(Atlas { pages, images });
        // Frames in flight keep the old cache, so their requests cannot reach this one.
        self.cache = Feedback::default();
        *self.cache.lock() = PageCache::new(pages * pages);
        Ok(())
    }

    /// To be called after the frame's last pass that runs a material.
    pub fn read_requests(&self, cx: &mut Context, buffers: &PageBuffers) {
        let (cache, drawn) = (self.cache.clone(), self.drawn[1]);
        cx.read_back(
            "terrain/read-requests",
            &buffers.requests.borrow(),
            move |keys: &[u32], stats| {
                let mut cache = cache.lock();
                cache.request(keys.iter().copied());
                stats.settled &= drawn == 0 && !cache.has_work();
                stats.terrain_pages_drawn = drawn;
            },
        );
    }
}

/// Along a side of the atlas. It grows in steps, so that a window that is resized seldom loses its pages.
fn atlas_pages(cx: &Context, views: &[FrameView]) -> u32 {
    let pixels: u64 =
        views.iter().map(|view| view.detail_size.as_u64vec2().element_product()).sum();
    let budget = u64::from(views[0].frame.settings.streaming.terrain_budget_mb) << 20;
    let pages =
        (pixels / PIXELS_PER_PAGE).max(MIN_PAGES).next_power_of_two().min(budget / PAGE_BYTES);
    (pages.isqrt() as u32).min(cx.device.caps().max_image_size / TERRAIN_PAGE_SIDE)
}
