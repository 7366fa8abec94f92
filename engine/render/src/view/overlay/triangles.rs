//! Textured, clipped 2D triangles.

use std::ops::Range;
use std::sync::Arc;

use glam::{UVec2, Vec2};
use sastrugi_gpu::{Device, TextureTable};
use sastrugi_graph::{Graph, Image, IndexedDraw, Load, ProgramRef, RenderArea};
use sastrugi_scene::{Overlay, OverlayDraw};

use super::layout::{FlatDraw, FlatVertex};
use crate::Result;
use crate::core::programs::Shader;
use crate::world::materials::layout::NO_TEXTURE;
use crate::world::materials::{TextureUse, Textures};

pub const TRIANGLES: Shader =
    Shader::new(&["view/overlay/triangles.vert", "view/overlay/triangles.frag"]).blended();

/// The textures of the last frame's overlays. Each stays on the device while every frame uses it.
#[derive(Default)]
pub struct HeldTextures(Vec<TextureUse>);

impl HeldTextures {
    pub fn release_all(&mut self, textures: &mut Textures) {
        self.0.drain(..).for_each(|used| textures.release(used));
    }
}

struct Draw {
    constants: FlatDraw,
    indices: Range<u32>,
    /// Left, top, width and height in pixels.
    scissor: [u32; 4],
}

/// One frame's overlays, joined.
#[derive(Default)]
pub struct Triangles {
    vertices: Vec<FlatVertex>,
    indices: Vec<u32>,
    draws: Vec<Draw>,
}

impl Triangles {
    /// Takes overlays that have been checked, for a picture of `size` pixels, and uploads their new
    /// textures. `picture` is the index in the table of what a viewer's draws show.
    pub fn gather(
        (device, graph): (&Arc<Device>, &mut Graph),
        (textures, held): (&mut Textures, &mut HeldTextures),
        overlays: &[Overlay],
        size: UVec2,
        picture: Option<u32>,
    ) -> Result<Self> {
        let (mut all, held_before) = (Self::default(), held.0.len());
        for overlay in overlays {
            let units = overlay.size.map_or(size.as_vec2(), Vec2::from);
            let first_vertex = all.vertices.len() as u32;
            all.vertices.extend(overlay.vertices.iter().map(|vertex| FlatVertex {
                position: Vec2::from(vertex.position) / units * 2.0 - 1.0,
                uv: vertex.uv.into(),
                color: u32::from_le_bytes(vertex.color),
                padding: 0,
            }));
            for draw in &overlay.draws {
                let scissor @ [.., width, height] = scissor(draw, units, size);
                let lacks_picture = draw.shows_picture && picture.is_none();
                if draw.indices.is_empty() || width == 0 || height == 0 || lacks_picture {
                    continue;
                }
                let mut constants = FlatDraw {
                    texture_index: picture.filter(|_| draw.shows_picture).unwrap_or(NO_TEXTURE),
                    texture_is_linear: 0,
                    is_premultiplied: overlay.premultiplied.into(),
                };
                if let Some(texture) = &draw.texture {
                    let used = held.0.push_mut(textures.acquire_whole(device, graph, texture)?);
                    constants.texture_index = used.index;
                    constants.texture_is_linear = (!texture.is_sampled_as_bytes()).into();
                }
                let own = &overlay.indices[draw.indices.start as usize..draw.indices.end as usize];
                let first = all.indices.len() as u32;
                all.indices.extend(own.iter().map(|it| it + draw.vertex_offset + first_vertex));
                let indices = first..all.indices.len() as u32;
                all.draws.push(Draw { constants, indices, scissor });
            }
        }
        // The old ones go last, so that one that stays is not uploaded again.
        held.0.drain(..held_before).for_each(|used| textures.release(used));
        Ok(all)
    }

    /// Blends them over `target`. `program` is [`TRIANGLES`].
    pub fn draw(
        &self,
        graph: &mut Graph,
        program: ProgramRef,
        table: &TextureTable,
        target: &mut Image,
    ) {
        if self.draws.is_empty() {
            return;
        }
        let vertices = graph.upload("overlay/vertices", &self.vertices);
        let indices = graph.upload("overlay/indices", &self.indices);
        let [width, height, _] = target.desc().size;
        let mut batch = graph
            .pass("overlay/triangles")
            .read("vertices", &vertices)
            .textures(table)
            .index_buffer(&indices)
            .color(target, Load::Keep)
            .batch();
        for Draw { constants, indices, scissor } in &self.draws {
            let (indices, area) = (indices.clone(), RenderArea::whole([width, height]));
            let ranges = IndexedDraw { indices, vertex_offset: 0, instances: 0..1 };
            batch.scissor(Some(*scissor));
            batch.draw_indexed("", program.clone(), *constants, ranges, area);
        }
    }
}

/// The pixels whose centres lie in a draw's clip rectangle.
fn scissor(draw: &OverlayDraw, units: Vec2, size: UVec2) -> [u32; 4] {
    let [left, top, width, height] = draw.clip.unwrap_or([0.0, 0.0, units.x, units.y]);
    let pixel = |x, y| (Vec2::new(x, y) / units * size.as_vec2()).round().as_uvec2().min(size);
    let first = pixel(left, top);
    let extent = pixel(left + width, top + height).saturating_sub(first);
    [first.x, first.y, extent.x, extent.y]
}
