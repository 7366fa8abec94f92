//! Decals, painted into the G-buffer.
//!
//! In: a view's visibility buffer and G-buffer, and the scene's decals. Out: that G-buffer, changed
//! where a pixel's surface lies in a box. No geometry is drawn, so there is no depth to fight over.
//!
//! The host gives each column and each row of tiles a bit for each decal. The AND of the two are a tile's
//! candidates, of which the device lists those that reach its depths. Only tiles with a list are painted.

pub mod layout;
mod placing;

use sastrugi_graph::{Buffer, Image, Pass};
use sastrugi_scene::{DebugView, Scene};

use self::layout::*;
use super::gbuffer::GBuffer;
use crate::core::context::{Context, With, bytes_of};
use crate::core::programs::Shader;
use crate::raster::Visibility;

const LIST_TILES: Shader = Shader::new(&["view/decals/list_tiles.comp"]);
const PAINT: Shader = Shader::new(&["view/decals/paint.comp"]);
pub const SHOW: Shader = PAINT.with("SHOW_SURFACE");
pub const SHADERS: &[Shader] = &[LIST_TILES, PAINT];

/// The most entries in the lists of all tiles: 129 for each at 4K. Past that, tiles lose their lowest decals.
const MAX_LISTED: u64 = 1 << 24;

/// Paints the decals into the G-buffer of a view that is lit.
pub fn apply(cx: &mut Context, scene: &Scene, visibility: &Visibility, gbuffer: &mut GBuffer) {
    if visibility.view.is_lit() {
        paint(cx, scene, visibility, PAINT, |pass| gbuffer.write(pass));
    }
}

/// Paints them into the values of a debug view of the surface.
pub fn show(
    cx: &mut Context,
    scene: &Scene,
    visibility: &Visibility,
    gbuffer: &GBuffer,
    values: &mut Image,
) {
    if matches!(visibility.view.debug_view, DebugView::Albedo | DebugView::Normals) {
        paint(cx, scene, visibility, SHOW, |pass| gbuffer.read(pass).write("values", values));
    }
}

fn paint(
    cx: &mut Context,
    scene: &Scene,
    visibility: &Visibility,
    shader: Shader,
    surfaces: impl FnOnce(Pass) -> Pass,
) {
    let (view, placed) = (visibility.view, placing::in_view(scene, visibility.view));
    if placed.is_empty() {
        return;
    }
    let tiles = view.size.map(|side| side.div_ceil(DECAL_TILE_SIDE));
    let (lines, word_count) = (tiles.element_sum() as usize, placed.len().div_ceil(32));
    let (mut bits, mut candidates) = (vec![0_u32; lines * word_count], 0);
    for (index, [first, last]) in placed.iter().map(|it| it.tiles).enumerate() {
        candidates += u64::from((last - first + 1).element_product());
        for line in (first.x..=last.x).chain(tiles.x + first.y..=tiles.x + last.y) {
            bits[index / 32 * lines + line as usize] |= 1 << (index % 32);
        }
    }
    let infos = Vec::from_iter(placed.iter().map(|it| it.info));
    let decals = on_device(cx, "decals/records", bytemuck::cast_slice(&infos));
    let bits = on_device(cx, "decals/bits", bytemuck::cast_slice(&bits));
    let constants = DecalConstants {
        tiles,
        word_count: word_count as u32,
        // As for materials, TAA filters over the pixel once more.
        footprint: view.detail_px() * if view.needs_motion() { 0.5 } else { 1.0 },
        view: view.debug_view as u32,
        most_in_tile: match candidates > MAX_LISTED {
            true => MAX_LISTED as u32 / tiles.element_product(),
            false => u32::MAX,
        },
    };

    // An empty `WorkQueue`, and the length of the lists.
    let mut queue = cx.graph.upload("decals/queue", &[0_u32, 1, 1, 0, 0]);
    let mut painted =
        cx.graph.buffer("decals/tiles", bytes_of::<DecalTile>(tiles.element_product()));
    let room = candidates.min(MAX_LISTED).next_power_of_two() as u32;
    let mut listed = cx.graph.buffer("decals/listed", bytes_of::<u32>(room));
    let shader = shader.with_if(cx.variant.streams_textures, "STREAMS_TEXTURES");
    let [list_tiles, program] = [LIST_TILES, shader].map(|shader| cx.view_program(shader));
    cx.graph
        .compute("decals/list-tiles", list_tiles)
        .with(|pass| visibility.read(pass))
        .read("decals", &decals)
        .read("decal_bits", &bits)
        .atomic("queue", &mut queue)
        .write("tiles", &mut painted)
        .write("listed", &mut listed)
        .constants(constants)
        .dispatch_over(tiles.extend(1).into());
    surfaces(cx.graph.compute("decals/paint", program))
        .with(|pass| visibility.read(visibility.world.read_with_hooks(pass)))
        .read("decals", &decals)
        .read("queue", &queue)
        .read("tiles", &painted)
        .read("listed", &listed)
        .constants(constants)
        .dispatch_indirect(&queue, 0);
}

/// For what every tile reads. Its size changes seldom, so that the frame's plan stays the same.
fn on_device(cx: &mut Context, name: &str, bytes: &[u8]) -> Buffer {
    let mut buffer = cx.graph.buffer(name, bytes.len().next_power_of_two() as u64);
    cx.graph.write_buffer(name, &mut buffer, [(0, bytes)]);
    buffer
}
