//! Sorts what is to be shaded by material, so that each program takes one dispatch.

use glam::UVec2;
use sastrugi_graph::{Buffer, Pass};

use super::layout::*;
use super::shaders;
use crate::core::context::{Context, With, bytes_of};
use crate::core::programs::Variant;
use crate::raster::Visibility;
use crate::world::bindings::WorldBindings;

/// Pixels, layers or rays' hits, sorted by material. One pass counts them in `ranges`, then comes
/// [`Self::allocate`], and then another pass lists them.
pub struct PixelList {
    pub ranges: Buffer,
    batches: Buffer,
    pixels: Buffer,
    group_materials: Buffer,
}

impl PixelList {
    /// With room for so many, and nothing counted.
    pub fn new(cx: &mut Context, world: WorldBindings, room: u32, name: &str) -> Self {
        let (graph, materials) = (&mut *cx.graph, world.materials.count.next_power_of_two());
        // Each material may leave its last workgroup partly empty.
        let groups = room.div_ceil(SHADE_GROUP_SIZE) + materials;
        let batches = vec![ShadeBatch::default(); world.library.shade_bins().len().max(1)];
        let mut list = Self {
            ranges: graph.buffer("materials/ranges", bytes_of::<PixelRange>(materials)),
            batches: graph.upload("materials/batches", &batches),
            pixels: graph.buffer("materials/pixels", bytes_of::<u32>(groups * SHADE_GROUP_SIZE)),
            group_materials: graph.buffer("materials/group-materials", bytes_of::<u32>(groups)),
        };
        graph.fill(&format!("{name}/reset"), &mut list.ranges, 0);
        list
    }

    /// Lists nothing, and has one batch with a workgroup for each square of the picture.
    pub(super) fn unsorted(cx: &mut Context, size: UVec2) -> Self {
        let command = size.map(|side| side.div_ceil(SHADE_TILE_SIDE)).extend(1);
        let batches = cx
            .graph
            .upload("materials/batches", &[ShadeBatch { command, ..ShadeBatch::default() }]);
        let [ranges, pixels, group_materials] =
            [(); 3].map(|()| cx.graph.upload("materials/unsorted", &[PixelRange::default()]));
        Self { ranges, batches, pixels, group_materials }
    }

    pub fn allocate(&mut self, cx: &mut Context, world: WorldBindings, name: &str) {
        (cx.graph.compute(name, cx.programs.get(shaders::ALLOCATE, Variant::PLAIN)))
            .read("materials", &world.materials.materials)
            .write("ranges", &mut self.ranges)
            .write("batches", &mut self.batches)
            .constants(UVec2::new(world.materials.count, world.library.shade_bins().len() as u32))
            .dispatch([1; 3]);
    }

    /// For a pass that counts or lists.
    pub fn fill<'g>(&mut self, pass: Pass<'g>) -> Pass<'g> {
        pass.atomic("ranges", &mut self.ranges)
            .write("pixels", &mut self.pixels)
            .write("group_materials", &mut self.group_materials)
    }

    /// For the batch that shades, whose commands it also holds.
    pub fn read<'g>(&self, pass: Pass<'g>) -> Pass<'g> {
        pass.read("ranges", &self.ranges)
            .read("batches", &self.batches)
            .read("pixels", &self.pixels)
            .read("group_materials", &self.group_materials)
            .indirect(&self.batches)
    }

    /// The byte offset of a program's indirect dispatch.
    pub fn command_of(program: u32) -> u64 {
        u64::from(program) * size_of::<ShadeBatch>() as u64
    }
}

pub(super) fn sort_pixels(cx: &mut Context, visibility: &Visibility) -> PixelList {
    let slots = visibility.layers.as_ref().map_or(0, |layers| layers.room.slots);
    let room = visibility.view.size.element_product() + slots;
    let mut list = PixelList::new(cx, visibility.world, room, "materials/sort/pixels");
    let tiles = visibility.tile_threads();
    let mut summaries = cx.graph.buffer("materials/tiles", bytes_of::<u32>(tiles.iter().product()));
    cx.compute("materials/sort/pixels/count", shaders::COUNT_PIXELS)
        .with(|pass| visibility.read(pass))
        .atomic("ranges", &mut list.ranges)
        .write("summaries", &mut summaries)
        .dispatch_over(tiles);
    sort_layers(cx, visibility, &mut list, false);
    list.allocate(cx, visibility.world, "materials/sort/pixels/allocate");
    cx.compute("materials/sort/pixels/list", shaders::LIST_PIXELS)
        .with(|pass| list.fill(visibility.read(pass)))
        .read("summaries", &summaries)
        .dispatch_over(tiles);
    sort_layers(cx, visibility, &mut list, true);
    list
}

/// Counts the view's layers, if it has any, or lists them.
fn sort_layers(cx: &mut Context, visibility: &Visibility, list: &mut PixelList, is_listing: bool) {
    let Some(layers) = &visibility.layers else { return };
    let program = cx.view_program(shaders::SORT_LAYERS);
    let pass = layers.read(visibility.read(cx.graph.compute("transparency/sort", program)));
    layers.dispatch_over_slots(list.fill(pass).constants(u32::from(is_listing)));
}
