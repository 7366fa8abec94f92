//! The transparent surfaces in front of each pixel's opaque one, as `raster/layers.glsl` holds them.
//!
//! The opaque rounds count them for each pixel, which then gets just that many slots of one pool. The
//! last round sorts them into those. Feedback sizes the pool of later frames.

use std::mem::offset_of;

use glam::{UVec2, UVec3};
use sastrugi_graph::{Buffer, Pass};

use super::layout::{LayerState, TAIL_SLOTS};
use super::room::Room;
use super::target::padded_size;
use super::{Views, shaders};
use crate::core::context::{Context, With, bytes_of};
use crate::core::layout::WorkQueue;

pub struct Layers {
    pub room: Room,
    size: UVec2,
    /// A `LayerState`.
    pub(super) counts: Buffer,
    heads: Buffer,
    keys: Buffer,
    pixels: Buffer,
    covered: Buffer,
}

impl Layers {
    pub(super) fn new(cx: &mut Context, size: UVec2, room: Room) -> Self {
        let (graph, pixels) = (&mut *cx.graph, padded_size(size).element_product());
        let mut heads = graph.buffer("transparency/heads", bytes_of::<u32>(pixels));
        graph.clear("transparency/clear", &mut heads);
        // The pass that orders layers also sizes the other dispatches.
        let ordering = WorkQueue { groups: UVec3::ONE, count: 0 };
        Self {
            room,
            size,
            counts: graph
                .upload("transparency/counts", &[LayerState { ordering, ..LayerState::default() }]),
            heads,
            keys: graph.buffer("transparency/keys", bytes_of::<u64>(room.slots)),
            pixels: graph.buffer("transparency/pixels", bytes_of::<u32>(room.slots)),
            covered: graph.buffer("transparency/covered", bytes_of::<u32>(room.slots.min(pixels))),
        }
    }

    /// Declares what `raster/layers.glsl` reads.
    pub fn read<'g>(&self, pass: Pass<'g>) -> Pass<'g> {
        self.read_slots(pass).read("layer_heads", &self.heads)
    }

    /// The same for a pass that sets bits of the heads.
    pub fn flag<'g>(&mut self, pass: Pass<'g>) -> Pass<'g> {
        self.read_slots(pass).atomic("layer_heads", &mut self.heads)
    }

    fn read_slots<'g>(&self, pass: Pass<'g>) -> Pass<'g> {
        pass.read("layer_keys", &self.keys)
            .read("layer_pixels", &self.pixels)
            .read("layer_counts", &self.counts)
            .read("covered_pixels", &self.covered)
    }

    pub(super) fn draw_into<'g>(&mut self, pass: Pass<'g>) -> Pass<'g> {
        pass.atomic("layer_heads", &mut self.heads).atomic("layer_keys", &mut self.keys)
    }

    fn write<'g>(&mut self, pass: Pass<'g>) -> Pass<'g> {
        pass.write("layer_heads", &mut self.heads)
            .write("layer_keys", &mut self.keys)
            .write("layer_pixels", &mut self.pixels)
            .write("layer_counts", &mut self.counts)
            .write("covered_pixels", &mut self.covered)
    }

    /// Ends a pass with a thread for each slot.
    pub fn dispatch_over_slots(&self, pass: Pass) {
        pass.dispatch_indirect(&self.counts, offset_of!(LayerState, slots) as u64);
    }

    /// The same for each pixel that has slots.
    pub fn dispatch_over_pixels(&self, pass: Pass) {
        pass.dispatch_indirect(&self.counts, offset_of!(LayerState, pixels) as u64);
    }

    /// Comes before the last round.
    pub(super) fn allocate(&mut self, cx: &mut Context, views: &Views) {
        let program = cx.view_program(shaders::ALLOCATE_LAYERS);
        cx.graph
            .compute("transparency/allocate", program)
            .with(|pass| self.write(pass))
            .read("views", &views.buffer)
            .constants(UVec2::new(self.room.slots, self.room.slots_per_pixel - TAIL_SLOTS))
            .dispatch_over(self.size.extend(1).into());
    }

    /// Comes after it. `read` declares the visible clusters and their instances.
    pub(super) fn order(&mut self, cx: &mut Context, read: impl FnOnce(Pass) -> Pass) {
        let program = cx.view_program(shaders::ORDER_LAYERS);
        read(cx.graph.compute("transparency/order", program))
            .with(|pass| self.write(pass))
            .constants(self.room.slots)
            .dispatch_indirect(&self.counts, offset_of!(LayerState, ordering) as u64);
    }
}
