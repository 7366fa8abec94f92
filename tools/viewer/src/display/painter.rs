//! Draws egui's meshes through the frame graph.

use std::collections::HashMap;
use std::sync::Arc;

use egui::epaint::{ClippedPrimitive, ImageData, Mesh, Primitive, Vertex};
use egui::{Color32, ColorImage, Rect, TextureId, TexturesDelta, pos2};
use sastrugi_gpu::{Compiler, Device, DeviceImage, Format, ImageDesc, Program, ProgramDesc};
use sastrugi_gpu::{RasterState, Result, VertexBuffer};
use sastrugi_graph::{Graph, Image, IndexedDraw, Load, RenderArea};

/// The last picture of the scene, as a texture for the interface.
pub const PICTURE: TextureId = TextureId::User(0);
/// The UVs of a whole texture.
pub const WHOLE: Rect = Rect::from_min_max(pos2(0.0, 0.0), pos2(1.0, 1.0));
const FORMAT: Format = Format::R8G8B8A8_UNORM;

/// egui's latest meshes and textures. They are kept on the host, so that they outlive a device.
#[derive(Default)]
pub struct Drawing {
    pub primitives: Vec<ClippedPrimitive>,
    pub pixels_per_point: f32,
    /// Each with a number that rises when it changes.
    textures: HashMap<TextureId, (ColorImage, u64)>,
}

impl Drawing {
    pub fn update_textures(&mut self, mut delta: TexturesDelta) {
        for (id, patches) in delta.set.drain() {
            let (texture, revision) = self.textures.entry(id).or_default();
            *revision += 1;
            for patch in patches {
                let ImageData::Color(image) = patch.image;
                let Some([left, top]) = patch.pos else {
                    *texture = Arc::unwrap_or_clone(image);
                    continue;
                };
                for (y, row) in image.pixels.chunks(image.width().max(1)).enumerate() {
                    let start = (top + y) * texture.width() + left;
                    texture.pixels[start..start + row.len()].copy_from_slice(row);
                }
            }
        }
        for id in delta.free.drain() {
            self.textures.remove(&id);
        }
    }
}

pub struct Painter {
    device: Arc<Device>,
    program: Arc<Program>,
    /// Each with the revision that it holds.
    images: HashMap<TextureId, (Arc<DeviceImage>, u64)>,
}

impl Painter {
    pub fn new(device: &Arc<Device>, cache_dir: Option<std::path::PathBuf>) -> Result<Self> {
        let files = [
            ("viewer/paint.vert", include_str!("paint.vert")),
            ("viewer/paint.frag", include_str!("paint.frag")),
        ];
        let vertices = VertexBuffer {
            stride: size_of::<Vertex>() as u32,
            per_instance: false,
            attributes: vec![(Format::R32G32_SFLOAT, 0), (Format::R32G32_SFLOAT, 8), (FORMAT, 16)],
        };
        let desc = ProgramDesc {
            name: "viewer/paint".into(),
            stages: files.map(|(path, _)| path.into()).into(),
            files: files.map(|(path, text)| (path.into(), text.into())).into(),
            raster: RasterState {
                color: Some(FORMAT),
                blend: true,
                vertex_buffers: vec![vertices],
                ..RasterState::default()
            },
            ..ProgramDesc::default()
        };
        let debug_info = device.options().shader_debug_info;
        let compiled = Compiler::new(cache_dir, debug_info, Arc::new(|_| None)).compile(&desc)?;
        let program = Program::new(device, &compiled)?;
        Ok(Self { device: device.clone(), program, images: HashMap::new() })
    }

    /// Makes the images that the next frame needs, with room for a new picture of this size.
    pub fn prepare(&mut self, drawing: &Drawing, picture: Option<[u32; 2]>) -> Result<()> {
        self.images.retain(|id, _| *id == PICTURE || drawing.textures.contains_key(id));
        let textures = drawing.textures.iter();
        let sizes = textures.map(|(&id, (image, _))| (id, image.size.map(|side| side as u32)));
        for (id, size) in sizes.chain(picture.map(|size| (PICTURE, size))) {
            let desc = ImageDesc::new_2d(FORMAT, size);
            if self.images.get(&id).is_none_or(|(image, _)| image.desc() != desc) {
                let name = if id == PICTURE { "viewer/picture" } else { "viewer/texture" };
                self.images.insert(id, (self.device.create_image(name, desc)?, 0));
            }
        }
        Ok(())
    }

    /// To be called when a frame was not submitted, so that what it would have written is unknown.
    pub fn forget_uploads(&mut self) {
        self.images.retain(|id, (_, revision)| *id == PICTURE && *revision > 1);
    }

    /// Keeps a copy of the scene's picture, so that later frames can show it without the scene.
    pub fn keep_picture(&mut self, graph: &mut Graph, picture: &Image) {
        let Some((kept, revision)) = self.images.get_mut(&PICTURE) else { return };
        *revision += 1;
        let mut kept = graph.import_image(kept);
        let mut quad = Mesh::with_texture(PICTURE);
        quad.add_rect_with_uv(WHOLE, WHOLE, Color32::WHITE);
        let run = Run { texture: picture, meshes: &[(WHOLE, &quad)], size_in_points: [1.0; 2] };
        run.draw(graph, "viewer/keep", &self.program, &mut kept, Load::Clear([0.0; 4]));
    }

    /// The whole window.
    pub fn paint(&mut self, graph: &mut Graph, drawing: &Drawing, size: [u32; 2]) -> Image {
        for (id, (texture, revision)) in &drawing.textures {
            let Some((image, held)) = self.images.get_mut(id) else { continue };
            if std::mem::replace(held, *revision) != *revision {
                let mut image = graph.import_image(image);
                graph.write_image("viewer/upload", &mut image, &[texture.as_raw()]);
            }
        }
        let meshes = drawing.primitives.iter().filter_map(|clipped| match &clipped.primitive {
            Primitive::Mesh(mesh) if !mesh.is_empty() => Some((clipped.clip_rect, mesh)),
            _ => None,
        });
        let meshes: Vec<_> = meshes.collect();

        let mut window = graph.image("viewer/window", ImageDesc::new_2d(FORMAT, size));
        let size_in_points = size.map(|side| side as f32 / drawing.pixels_per_point);
        let mut load = Load::Clear([0.0, 0.0, 0.0, 1.0]);
        // A pass binds one texture. There are few runs: the picture, and the font's atlas.
        for meshes in meshes.chunk_by(|(_, a), (_, b)| a.texture_id == b.texture_id) {
            let Some((image, _)) = self.images.get(&meshes[0].1.texture_id) else { continue };
            let run = Run { texture: &graph.import_image(image), meshes, size_in_points };
            let load = std::mem::replace(&mut load, Load::Keep);
            run.draw(graph, "viewer/interface", &self.program, &mut window, load);
        }
        if load != Load::Keep {
            graph.clear("viewer/interface", &mut window);
        }
        window
    }
}

/// Meshes with one texture, each with its clip rectangle.
struct Run<'a> {
    texture: &'a Image,
    meshes: &'a [(Rect, &'a Mesh)],
    size_in_points: [f32; 2],
}

impl Run<'_> {
    fn draw(
        &self,
        graph: &mut Graph,
        name: &str,
        program: &Arc<Program>,
        target: &mut Image,
        load: Load<[f32; 4]>,
    ) {
        let meshes = || self.meshes.iter().map(|(_, mesh)| mesh);
        let vertices: Vec<Vertex> = meshes().flat_map(|mesh| &mesh.vertices).copied().collect();
        let indices: Vec<u32> = meshes().flat_map(|mesh| &mesh.indices).copied().collect();
        let vertices = graph.upload("viewer/vertices", &vertices);
        let indices = graph.upload("viewer/indices", &indices);
        let [width, height, _] = target.desc().size;
        let mut batch = graph
            .pass(name)
            .read("image", self.texture)
            .color(target, load)
            .vertex_buffer(&vertices)
            .index_buffer(&indices)
            .batch();

        let pixel = |point: egui::Pos2| {
            let [x, y] = self.size_in_points;
            [(point.x / x, width), (point.y / y, height)]
                .map(|(share, side)| (share.clamp(0.0, 1.0) * side as f32).round() as u32)
        };
        let (mut first_index, mut vertex_offset) = (0, 0);
        for (clip, mesh) in self.meshes {
            let ([left, top], [right, bottom]) = (pixel(clip.min), pixel(clip.max));
            batch.scissor(Some([
                left,
                top,
                right.saturating_sub(left),
                bottom.saturating_sub(top),
            ]));
            let indices = first_index..first_index + mesh.indices.len() as u32;
            first_index = indices.end;
            let ranges = IndexedDraw { indices, vertex_offset, instances: 0..1 };
            let area = RenderArea::whole([width, height]);
            batch.draw_indexed("", program, self.size_in_points, ranges, area);
            vertex_offset += mesh.vertices.len() as i32;
        }
    }
}
