//! Meshopt buffer views and Draco primitives.

use std::collections::BTreeMap;

use bytemuck::{cast_slice, cast_slice_mut};
use draco_core::{DecoderBuffer, MeshDecoder};
use gltf::json::buffer::View;
use gltf::json::mesh::Primitive;
use serde::Deserialize;

use super::accessors::Buffers;
use super::document::extension;
use crate::Read;

/// The vertex codec spends at least a byte on this many, the index codecs more.
const BEST_MESHOPT_RATIO: usize = 1024;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct MeshoptView {
    pub buffer: usize,
    #[serde(default)]
    pub byte_offset: u64,
    pub byte_length: u64,
    byte_stride: usize,
    count: usize,
    mode: String,
    filter: Option<String>,
}

impl MeshoptView {
    pub fn of(view: &View) -> Read<Option<Self>> {
        let all = view.extensions.as_ref().map(|extensions| &extensions.others);
        Ok(extension(all, "EXT_meshopt_compression")?
            .or(extension(all, "KHR_meshopt_compression")?))
    }

    /// meshoptimizer asserts on its arguments, so they are all checked here.
    pub fn decode(&self, source: &[u8]) -> Read<Vec<u8>> {
        let (count, stride) = (self.count, self.byte_stride);
        if count.saturating_mul(stride) > source.len() * BEST_MESHOPT_RATIO {
            return Err(format!("{} bytes cannot hold {count} values", source.len()));
        }
        let mut words: Vec<u32> = match (self.mode.as_str(), stride) {
            ("ATTRIBUTES", 4..=256) if stride % 4 == 0 => {
                decode_vertices(source, count, stride / 4)
            }
            ("TRIANGLES", 2 | 4) if count % 3 == 0 => meshopt::decode_index_buffer(source, count),
            ("INDICES", 2 | 4) => meshopt::decode_index_sequence(source, count),
            (mode, _) => {
                return Err(format!("no {mode:?} mode has {count} values of {stride} bytes"));
            }
        }
        .map_err(|_| "its meshopt data is damaged")?;
        if stride == 2 {
            return Ok(words.iter().flat_map(|&index| (index as u16).to_le_bytes()).collect());
        }
        match (self.filter.as_deref().unwrap_or("NONE"), stride) {
            ("NONE", _) => {}
            ("OCTAHEDRAL", 4) => meshopt::decode_filter_oct::<i8>(cast_slice_mut(&mut words)),
            ("OCTAHEDRAL", 8) => meshopt::decode_filter_oct::<i16>(cast_slice_mut(&mut words)),
            ("QUATERNION", 8) => meshopt::decode_filter_quat(cast_slice_mut(&mut words)),
            ("EXPONENTIAL", _) => meshopt::decode_filter_exp::<1>(cast_slice_mut(&mut words)),
            ("COLOR", 4) => meshopt::decode_filter_color::<u8>(cast_slice_mut(&mut words)),
            ("COLOR", 8) => meshopt::decode_filter_color::<u16>(cast_slice_mut(&mut words)),
            (filter, _) => return Err(format!("no {filter:?} filter takes {stride} bytes")),
        }
        Ok(cast_slice(&words).to_vec())
    }
}

/// The safe binding takes a vertex's size from its type, so each size needs a type.
fn decode_vertices(source: &[u8], count: usize, words: usize) -> meshopt::Result<Vec<u32>> {
    #[derive(Clone)]
    struct Vertex<const N: usize>([u32; N]);
    impl<const N: usize> Default for Vertex<N> {
        fn default() -> Self {
            Self([0; N])
        }
    }
    fn decode<const N: usize>(source: &[u8], count: usize) -> meshopt::Result<Vec<u32>> {
        let vertices = meshopt::decode_vertex_buffer::<Vertex<N>>(source, count)?;
        Ok(vertices.iter().flat_map(|vertex| vertex.0).collect())
    }
    macro_rules! decoders {
        ($($n:literal)*) => { [$(decode::<$n> as fn(&[u8], usize) -> _),*] };
    }
    let decoders = decoders!(
        1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32
        33 34 35 36 37 38 39 40 41 42 43 44 45 46 47 48 49 50 51 52 53 54 55 56 57 58 59 60 61 62
        63 64
    );
    decoders[words - 1](source, count)
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct DracoExtension {
    buffer_view: usize,
    attributes: BTreeMap<String, u32>,
}

/// A decoded Draco primitive.
pub struct Draco {
    mesh: draco_core::Mesh,
    attributes: BTreeMap<String, u32>,
}

impl Draco {
    pub fn of(primitive: &Primitive, buffers: &Buffers) -> Read<Option<Self>> {
        let all = primitive.extensions.as_ref().map(|extensions| &extensions.others);
        let Some(DracoExtension { buffer_view, attributes }) =
            extension(all, "KHR_draco_mesh_compression")?
        else {
            return Ok(None);
        };
        let mut source = DecoderBuffer::new(buffers.view(buffer_view)?);
        let mut mesh = draco_core::Mesh::new();
        MeshDecoder::new()
            .decode(&mut source, &mut mesh)
            .map_err(|error| format!("its Draco data is damaged: {error}"))?;
        Ok(Some(Self { mesh, attributes }))
    }

    pub fn indices(&self) -> Vec<u32> {
        self.mesh.faces().iter().flatten().map(|point| point.0).collect()
    }

    /// The attribute called `name`, if it is among the compressed. Components that it lacks are 1.
    pub fn floats<const N: usize>(
        &self,
        name: &str,
        scale: impl Fn(f32) -> f32,
    ) -> Option<Vec<[f32; N]>> {
        let attribute = self.mesh.attribute_by_unique_id(*self.attributes.get(name)?)?;
        let width = usize::from(attribute.num_components());
        let values = attribute.read_f32s(self.mesh.num_points(), N);
        let convert =
            |v: &[f32; N]| std::array::from_fn(|i| if i < width { scale(v[i]) } else { 1.0 });
        Some(values.as_chunks().0.iter().map(convert).collect())
    }
}
