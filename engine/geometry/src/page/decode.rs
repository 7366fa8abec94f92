//! Expands a page into the layout that shaders read, checking every value on the way.

use glam::{IVec3, Vec3, Vec4};

use super::bits::BitReader;
use super::topology::{self, Parents};
use super::{PageLimits, channel, deformation};
use crate::MAX_UV_SETS;
use crate::cluster::{
    CLUSTER_TRIANGLES_SHIFT, Cluster, HEADER_WORDS, MAX_PAGE_BYTES, NO_PAGE, POSITION_BITS,
    ROOT_ERROR, is_sphere, sphere_around_box,
};
use crate::vertex::{VertexFormat, pack_position};

type Checked<T> = Result<T, &'static str>;

fn check(condition: bool, cause: &'static str) -> Checked<()> {
    if condition { Ok(()) } else { Err(cause) }
}

pub(super) fn decode(bytes: &[u8], limits: &PageLimits) -> Checked<Vec<u32>> {
    let input = &mut BitReader::new(bytes);
    let format = VertexFormat {
        normals: input.get(1) == 1,
        tangents: input.get(1) == 1,
        colors: input.get(1) == 1,
        uv_sets: input.get(3) as usize,
    };
    let is_possible = format.uv_sets <= MAX_UV_SETS && (format.normals || !format.tangents);
    check(is_possible, "its vertices have an impossible format")?;
    let mut words = Vec::with_capacity(limits.words);
    words.resize(limits.clusters * HEADER_WORDS, 0);
    let (mut headers, mut blocks) = (Vec::with_capacity(limits.clusters), Vec::new());
    for start in (0..limits.clusters).map(|index| index * HEADER_WORDS) {
        let mut cluster = read_header(input, limits)?;
        cluster.data = (words.len() - start) as u32;
        let (parents, positions) = read_geometry(input, format, &mut cluster, &mut words)?;
        headers.push((start, cluster, blocks.len()));
        if let Some(limits) = limits.deformation {
            let block = deformation::read(input, &parents, (&cluster, &positions), limits);
            blocks.extend(block.ok_or("a joint or a morph target is out of range")?);
        }
        check(!input.overran(), "it ends early")?;
        let fits = words.len() + blocks.len() <= limits.words && 4 * words.len() <= MAX_PAGE_BYTES;
        check(fits, "it is longer than its stated size")?;
    }
    for (start, mut cluster, block) in headers {
        if limits.deformation.is_some() {
            cluster.set_link((words.len() + block - start) as u32);
        }
        words[start..][..HEADER_WORDS].copy_from_slice(bytemuck::cast_slice(&[cluster]));
    }
    words.extend(blocks);
    check(words.len().next_multiple_of(16) == limits.words, "it is shorter than its stated size")?;
    words.resize(limits.words, 0);
    Ok(words)
}

fn read_header(input: &mut BitReader, limits: &PageLimits) -> Checked<Cluster> {
    let material = input.get_golomb(0);
    check(material < limits.materials, "a cluster's material does not exist")?;
    let mut cluster = Cluster { material, finer_page: NO_PAGE, ..Cluster::default() };
    if input.get(1) == 1 {
        let mut float = || f32::from_bits(input.get(32));
        cluster.error = float();
        cluster.lod_sphere = Vec4::new(float(), float(), float(), float());
        cluster.finer_page = input.get_golomb(8);
        check(cluster.error > 0.0 && cluster.error < ROOT_ERROR, "an error is out of range")?;
        check(is_sphere(cluster.lod_sphere), "a sphere is out of range")?;
        check(limits.finer_pages.contains(&cluster.finer_page), "a finer page does not exist")?;
    }
    Ok(cluster)
}

/// Appends a cluster's data, and fills in what its header says about it. Returns its vertices' parents
/// and positions.
fn read_geometry(
    input: &mut BitReader,
    format: VertexFormat,
    cluster: &mut Cluster,
    words: &mut Vec<u32>,
) -> Checked<(Vec<Parents>, Vec<Vec3>)> {
    let triangle_count = input.get(7) + 1;
    let walk = topology::read(input, triangle_count as usize).ok_or("an index is out of range")?;
    let parents = &walk.parents;
    let [x, y, z] = [(); 3].map(|()| channel::read(input, parents));
    let mut positions = Vec::with_capacity(parents.len());
    for position in (0..parents.len()).map(|v| IVec3::new(x[v], y[v], z[v]).as_uvec3()) {
        check(position.max_element() >> POSITION_BITS == 0, "a position is off the grid")?;
        let packed = pack_position(position);
        words.extend([packed as u32, (packed >> 32) as u32]);
        positions.push(position.as_vec3());
    }
    measure(cluster, format, &positions, &walk.triangles);

    let snorm = |value: i32| value.clamp(-32767, 32767);
    let normals = if format.normals { read_halves(input, parents, snorm) } else { Vec::new() };
    let mut tangents = Vec::new();
    if format.tangents {
        tangents = read_halves(input, parents, snorm);
        for (tangent, sign) in tangents.iter_mut().zip(channel::read(input, parents)) {
            *tangent = *tangent & !1 | sign as u32 & 1;
        }
    }
    let colors = format.colors.then(|| [(); 2].map(|()| read_halves(input, parents, |c| c)));
    for _ in 0..format.uv_sets {
        let uvs = [(); 2].map(|()| channel::read_floats(input, parents));
        let is_finite = uvs.iter().flatten().all(|&bits| f32::from_bits(bits).is_finite());
        check(is_finite, "a UV is not finite")?;
        words.extend(interleave(uvs));
    }
    words.extend(colors.into_iter().flat_map(interleave));
    words.extend(walk.triangles.iter().map(|&[a, b, c]| u32::from_le_bytes([a, b, c, 0])));
    words.extend(normals);
    words.extend(tangents);
    words.resize(words.len().next_multiple_of(2), 0);
    Ok((walk.parents, positions))
}

fn interleave([first, second]: [Vec<u32>; 2]) -> impl Iterator<Item = u32> {
    first.into_iter().zip(second).flat_map(<[u32; 2]>::from)
}

/// Reads two channels into the low and high halves of one word per vertex.
fn read_halves(input: &mut BitReader, parents: &[Parents], map: impl Fn(i32) -> i32) -> Vec<u32> {
    let (low, high) = (channel::read(input, parents), channel::read(input, parents));
    low.iter().zip(high).map(|(&low, high)| (map(low) & 0xffff | map(high) << 16) as u32).collect()
}

/// Fills in what a cluster's header says about its geometry.
pub(super) fn measure(
    cluster: &mut Cluster,
    format: VertexFormat,
    positions: &[Vec3],
    triangles: &[[u8; 3]],
) {
    let counts = positions.len() | triangles.len() << CLUSTER_TRIANGLES_SHIFT;
    cluster.counts = counts as u32 | format.count_bits();
    let min = positions.iter().copied().fold(Vec3::MAX, Vec3::min);
    let max = positions.iter().copied().fold(Vec3::MIN, Vec3::max);
    cluster.center = (min + max) / 2.0;
    cluster.extent = (max - min) / 2.0;
    let longest = triangles.iter().fold(0.0f32, |longest, triangle| {
        let [a, b, c] = triangle.map(|vertex| positions[usize::from(vertex)]);
        longest.max(a.distance_squared(b)).max(b.distance_squared(c)).max(c.distance_squared(a))
    });
    cluster.max_edge = (longest.sqrt() * (1.0 + 4.0 * f32::EPSILON)).ceil();
    if cluster.finer_page == NO_PAGE {
        cluster.lod_sphere = sphere_around_box(min, max);
    }
}
