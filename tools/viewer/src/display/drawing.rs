//! Turns egui's meshes and textures into an overlay.

use std::collections::HashMap;
use std::sync::Arc;

use egui::epaint::{ClippedPrimitive, ImageData, Primitive, Vertex};
use egui::{ColorImage, Rect, TextureId, TexturesDelta, pos2, vec2};
use sastrugi::{ColorSpace, Overlay, OverlayVertex, Texture, Wrap};

/// The last picture of the scene, as a texture for the interface.
pub const PICTURE: TextureId = TextureId::User(0);
/// The UVs of a whole texture.
pub const WHOLE: Rect = Rect::from_min_max(pos2(0.0, 0.0), pos2(1.0, 1.0));

/// egui's latest meshes and textures. They are kept on the host, so that they outlive a device.
#[derive(Default)]
pub struct Drawing {
    pub primitives: Vec<ClippedPrimitive>,
    pub pixels_per_point: f32,
    /// The texture is `None` for an image that is empty.
    textures: HashMap<TextureId, (ColorImage, Option<Texture>)>,
}

impl Drawing {
    pub fn update_textures(&mut self, mut delta: TexturesDelta) {
        for (id, patches) in delta.set.drain() {
            let (whole, texture) = self.textures.entry(id).or_default();
            for patch in patches {
                let ImageData::Color(image) = patch.image;
                let Some([left, top]) = patch.pos else {
                    *whole = Arc::unwrap_or_clone(image);
                    continue;
                };
                for (y, row) in image.pixels.chunks(image.width().max(1)).enumerate() {
                    let start = (top + y) * whole.width() + left;
                    whole.pixels[start..start + row.len()].copy_from_slice(row);
                }
            }
            *texture = texture_of(whole);
        }
        for id in delta.free.drain() {
            self.textures.remove(&id);
        }
    }

    /// For a window of so many pixels.
    pub fn overlay(&self, size: [u32; 2]) -> Overlay {
        let points = size.map(|side| side as f32 / self.pixels_per_point);
        let window = Rect::from_min_size(pos2(0.0, 0.0), vec2(points[0], points[1]));
        let mut overlay = Overlay::new();
        (overlay.size, overlay.premultiplied) = (Some(points), true);
        for ClippedPrimitive { clip_rect, primitive } in &self.primitives {
            let Primitive::Mesh(mesh) = primitive else { continue };
            let vertex = |it: &Vertex| OverlayVertex {
                position: it.pos.into(),
                uv: it.uv.into(),
                color: it.color.to_array(),
            };
            let clip = clip_rect.intersect(window);
            let draw = overlay.add_triangles(mesh.vertices.iter().map(vertex), &mesh.indices);
            draw.clip = Some([clip.left(), clip.top(), clip.width(), clip.height()]);
            draw.texture = self.textures.get(&mesh.texture_id).and_then(|(_, it)| it.clone());
            draw.shows_picture = mesh.texture_id == PICTURE;
        }
        overlay
    }
}

fn texture_of(image: &ColorImage) -> Option<Texture> {
    let (size, texels) = ([image.width() as u32, image.height() as u32, 1], image.as_raw().into());
    let texture = Texture::from_rgba8("interface", size, texels, ColorSpace::Linear).ok()?;
    let texture = texture.with_wrap(Wrap::Clamp);
    // A coarser level would mix the neighbours in the font's atlas.
    let mut sampler = texture.sampler();
    sampler.mip = None;
    Some(texture.with_sampler(sampler))
}
