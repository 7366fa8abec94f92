//! The classic baseline: one instanced, indexed draw per discrete level of detail.
//!
//! Each frame the CPU culls instances by the frustum and gives each the coarsest level within the
//! pixel error. Draws go front to back with back faces culled, and shade as they rasterize.

mod levels;

use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result};
use bytemuck::{Pod, Zeroable};
use glam::camera::rh::{proj, view};
use glam::{Mat4, Vec3, Vec4};
use image::RgbaImage;
use sastrugi_geometry::Mesh;
use sastrugi_gpu::{Compiler, Device, DeviceBuffer, DeviceOptions, Format, ImageDesc};
use sastrugi_gpu::{Program, ProgramDesc, RasterState, VertexBuffer};
use sastrugi_graph::{Executor, Graph, Image, IndexedDraw, Load, RenderArea};

use self::levels::{Level, Levels, Vertex};
use crate::field::{self, Field, SIZE};
use crate::quality::Normals;

const COLOR: Format = Format::R8G8B8A8_UNORM;
const DEPTH: Format = Format::D32_SFLOAT;
const WARM_UP_FRAMES: usize = 2;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Constants {
    clip_from_world: Mat4,
    eye: Vec4,
    to_sun_and_albedo: Vec4,
}

pub struct Classic {
    executor: Executor,
    lit_program: Arc<Program>,
    normals_program: Arc<Program>,
    vertices: Arc<DeviceBuffer>,
    indices: Arc<DeviceBuffer>,
    levels: Vec<Level>,
    /// The centre and half the size of the mesh's box.
    bounds: [Vec3; 2],
    constants: Constants,
    /// Nearest first. The camera stands still, so they are sorted once, outside the timed frames.
    instances: Vec<Vec3>,
}

fn program(device: &Arc<Device>, defines: &[&str]) -> Result<Arc<Program>> {
    let vertex = VertexBuffer {
        stride: size_of::<Vertex>() as u32,
        per_instance: false,
        attributes: vec![(Format::R32G32B32_SFLOAT, 0), (Format::R8G8B8A8_SNORM, 12)],
    };
    let instance = VertexBuffer {
        stride: size_of::<Vec3>() as u32,
        per_instance: true,
        attributes: vec![(Format::R32G32B32_SFLOAT, 0)],
    };
    let files =
        [("draw.vert", include_str!("draw.vert")), ("draw.frag", include_str!("draw.frag"))];
    let desc = ProgramDesc {
        name: "classic/draw".into(),
        stages: files.map(|(path, _)| path.into()).into(),
        defines: defines.iter().map(|&name| (name.into(), "1".into())).collect(),
        files: files.map(|(path, text)| (path.into(), text.into())).into(),
        raster: RasterState {
            color: Some(COLOR),
            depth: Some(DEPTH),
            cull_back_faces: true,
            vertex_buffers: vec![vertex, instance],
            ..RasterState::default()
        },
    };
    Ok(Program::new(device, &Compiler::new(None, false, Arc::new(|_| None)).compile(&desc)?)?)
}

impl Classic {
    pub fn new(mesh: &Mesh) -> Result<Self> {
        let Levels { vertices, indices, levels } = Levels::build(mesh)?;
        let device = Device::new(&DeviceOptions::default())?;
        let mut executor = Executor::new(device.clone())?;
        executor.set_profiling(false);

        let mut graph = Graph::new();
        let mut upload = |name: &str, bytes: &[u8]| {
            let buffer = device.create_buffer(name, bytes.len() as u64)?;
            let mut target = graph.import_buffer(&buffer);
            graph.write_buffer(name, &mut target, [(0, bytes)]);
            anyhow::Ok(buffer)
        };
        let vertices = upload("classic/vertices", bytemuck::cast_slice(&vertices))?;
        let indices = upload("classic/indices", bytemuck::cast_slice(&indices))?;
        executor.submit(graph)?;

        let min = mesh.positions.iter().copied().fold(Vec3::INFINITY, Vec3::min);
        let max = mesh.positions.iter().copied().fold(Vec3::NEG_INFINITY, Vec3::max);
        Ok(Self {
            executor,
            lit_program: program(&device, &[])?,
            normals_program: program(&device, &["NORMALS"])?,
            vertices,
            indices,
            levels,
            bounds: [min.midpoint(max), (max - min) / 2.0],
            constants: Constants::zeroed(),
            instances: Vec::new(),
        })
    }

    /// Replaces the scene, and draws until it is warm.
    pub fn show(&mut self, field: Field) -> Result<()> {
        let (eye, target) = field.eye_and_target();
        let (fov_y, aspect) = (field::FOV_Y_DEGREES.to_radians(), SIZE.x as f32 / SIZE.y as f32);
        self.constants = Constants {
            clip_from_world: proj::vulkan::perspective_infinite_reverse(fov_y, aspect, 0.01)
                * view::look_at_mat4(eye, target, Vec3::Y),
            eye: eye.extend(1.0),
            to_sun_and_albedo: (-field::SUN_DIRECTION.normalize()).extend(field::BASE_COLOR),
        };
        self.instances = field.positions().collect();
        self.instances.sort_by(|a, b| a.distance(eye).total_cmp(&b.distance(eye)));
        (0..WARM_UP_FRAMES).try_for_each(|_| self.frame().map(drop))
    }

    /// The instances in the frustum, by level.
    fn cull(&self) -> Vec<Vec<Vec3>> {
        let [x, y, _, w] = [0, 1, 2, 3].map(|row| self.constants.clip_from_world.row(row));
        let planes = [w + x, w - x, w + y, w - y];
        let [center, half_size] = self.bounds;
        let pixel_at_one_metre =
            2.0 * (field::FOV_Y_DEGREES.to_radians() / 2.0).tan() / SIZE.y as f32;

        let mut by_level = vec![Vec::new(); self.levels.len()];
        for &position in &self.instances {
            let center = (position + center).extend(1.0);
            if planes.iter().all(|plane| plane.dot(center) > -plane.truncate().abs().dot(half_size))
            {
                let to_box =
                    ((center - self.constants.eye).truncate().abs() - half_size).max(Vec3::ZERO);
                let allowed = field::PIXEL_ERROR * pixel_at_one_metre * to_box.length();
                let level = self.levels.partition_point(|level| level.error <= allowed) - 1;
                by_level[level].push(position);
            }
        }
        by_level
    }

    /// How many triangles a frame draws.
    pub fn triangles(&self) -> usize {
        let drawn = self.cull().into_iter().zip(&self.levels);
        drawn.map(|(instances, level)| instances.len() * level.indices.len() / 3).sum()
    }

    fn draw(&self, graph: &mut Graph, program: &Arc<Program>) -> Image {
        let by_level = self.cull();
        let instances = graph.upload("classic/instances", &by_level.concat());
        let vertices = graph.import_buffer(&self.vertices);
        let indices = graph.import_buffer(&self.indices);
        let mut color = graph.image("classic/color", ImageDesc::new_2d(COLOR, SIZE.into()));
        let mut depth = graph.image("classic/depth", ImageDesc::new_2d(DEPTH, SIZE.into()));
        let mut batch = graph
            .pass("classic/draw")
            .index_buffer(&indices)
            .vertex_buffer(&vertices)
            .vertex_buffer(&instances)
            .color(&mut color, Load::Clear([0.0, 0.0, 0.0, 1.0]))
            .depth(&mut depth, Load::Clear(0.0))
            .constants(self.constants)
            .batch();
        let mut first = 0;
        for (level, instances) in self.levels.iter().zip(&by_level) {
            let instances = first..first + instances.len() as u32;
            first = instances.end;
            if !instances.is_empty() {
                let (indices, vertex_offset) = (level.indices.clone(), level.first_vertex);
                let ranges = IndexedDraw { indices, vertex_offset, instances };
                batch.draw_indexed("level", program, (), ranges, RenderArea::whole(SIZE.into()));
            }
        }
        color
    }

    /// Draws a frame and waits for it, and returns its milliseconds.
    pub fn frame(&mut self) -> Result<f64> {
        let start = Instant::now();
        let mut graph = Graph::new();
        let color = self.draw(&mut graph, &self.lit_program);
        graph.keep(&color);
        self.executor.submit(graph)?;
        self.executor.wait_idle()?;
        self.executor.finished()?;
        Ok(start.elapsed().as_secs_f64() * 1e3)
    }

    fn picture(&mut self, program: Arc<Program>) -> Result<RgbaImage> {
        let mut graph = Graph::new();
        let color = self.draw(&mut graph, &program);
        let ticket = graph.read_image("classic/read", &color);
        self.executor.submit(graph)?;
        self.executor.wait_idle()?;
        let bytes = self.executor.finished()?.iter_mut().find_map(|frame| frame.take(&ticket));
        bytes
            .and_then(|bytes| RgbaImage::from_raw(SIZE.x, SIZE.y, bytes))
            .context("no picture came back")
    }

    pub fn lit(&mut self) -> Result<RgbaImage> {
        self.picture(self.lit_program.clone())
    }

    pub fn normals(&mut self) -> Result<Normals> {
        Ok(Normals::from_bytes(&self.picture(self.normals_program.clone())?))
    }
}
