//! Discrete levels of detail, each with half the triangles of the one before.

use std::ops::Range;

use anyhow::Result;
use bytemuck::{Pod, Zeroable};
use glam::Vec3;
use meshopt::{SimplifyOptions, VertexDataAdapter};
use sastrugi_geometry::Mesh;

const MIN_TRIANGLES: usize = 8;

#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
pub struct Vertex {
    position: Vec3,
    normal: [i8; 4],
}

pub struct Level {
    pub indices: Range<u32>,
    pub first_vertex: i32,
    /// In metres. It never falls from one level to the next.
    pub error: f32,
}

/// All levels in one pair of buffers, finest first, each ordered for the vertex cache and fetch.
#[derive(Default)]
pub struct Levels {
    pub vertices: Vec<Vertex>,
    pub indices: Vec<u32>,
    pub levels: Vec<Level>,
}

impl Levels {
    pub fn build(mesh: &Mesh) -> Result<Self> {
        let positions = VertexDataAdapter::new(bytemuck::cast_slice(&mesh.positions), 12, 0)?;
        let vertex = |(&position, normal): (&Vec3, &Vec3)| Vertex {
            position,
            normal: (normal * 127.0).round().extend(0.0).to_array().map(|value| value as i8),
        };
        let vertices: Vec<_> = mesh.positions.iter().zip(&mesh.normals).map(vertex).collect();
        let source = mesh.triangles.as_flattened();

        let mut built = Self::default();
        built.push(source, &vertices, 0.0);
        let (mut count, mut error) = (source.len(), 0.0f32);
        while count / 6 >= MIN_TRIANGLES {
            // Each level comes from the source, so that errors do not add up. Only positions
            // count: an error that included normals would draw many times the triangles.
            let mut level_error = 0.0;
            let indices = meshopt::simplify(
                source,
                &positions,
                count / 6 * 3,
                f32::MAX,
                SimplifyOptions::ErrorAbsolute,
                Some(&mut level_error),
            );
            if indices.is_empty() || indices.len() > count * 9 / 10 {
                break;
            }
            (count, error) = (indices.len(), error.max(level_error));
            built.push(&indices, &vertices, error);
        }
        Ok(built)
    }

    fn push(&mut self, indices: &[u32], vertices: &[Vertex], error: f32) {
        let mut indices = meshopt::optimize_vertex_cache(indices, vertices.len());
        let (first_index, first_vertex) = (self.indices.len() as u32, self.vertices.len() as i32);
        self.vertices.extend(meshopt::optimize_vertex_fetch(&mut indices, vertices));
        self.indices.extend(indices);
        self.levels.push(Level {
            indices: first_index..self.indices.len() as u32,
            first_vertex,
            error,
        });
    }
}
