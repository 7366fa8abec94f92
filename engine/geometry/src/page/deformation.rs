//! A cluster's joints and morph targets: compressed, and as the block that [`cluster`](crate::cluster)
//! describes.

use std::collections::BTreeSet;

use glam::{IVec3, Vec3};

use super::bits::{BitReader, BitWriter};
use super::channel;
use super::topology::Parents;
use crate::animation::{Delta, MAX_INFLUENCES, Share, VertexDeformation};
use crate::cluster::{Cluster, FULL_WEIGHT, NORMAL_DELTA_STEPS, POSITION_BITS};
use crate::vertex::{pack_position, unpack_position};

/// Half the range of a delta's coordinate.
const DELTA_BIAS: i32 = 1 << (POSITION_BITS - 1);

/// How many joints and morph targets a mesh's pages may name.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Limits {
    pub joints: usize,
    pub targets: usize,
}

/// Each joint's share of [`FULL_WEIGHT`]. The heaviest takes what rounding leaves.
fn whole_weights(vertex: &VertexDeformation) -> [u32; MAX_INFLUENCES] {
    let mut weights = vertex.weights.map(|weight| (weight * FULL_WEIGHT as f32).round() as u32);
    if weights[0] > 0 {
        weights[0] = FULL_WEIGHT - weights[1..].iter().sum::<u32>();
    }
    weights
}

/// A position's three numbers, and a normal's.
fn whole_delta(delta: &Delta, step: f32) -> [i32; 6] {
    let most = IVec3::splat(DELTA_BIAS - 1);
    let position = (delta.position / step).round().as_ivec3().clamp(-most, most);
    let normal = (delta.normal * NORMAL_DELTA_STEPS).round().as_i16vec3().as_ivec3();
    bytemuck::cast([position, normal])
}

/// The words of a block, given its shares, its influences for each vertex, and all its deltas.
fn block_words(vertices: usize, [shares, influences, deltas]: [usize; 3]) -> usize {
    let starts = if deltas > 0 { vertices + 1 } else { 0 };
    (2 + 2 * shares + influences * vertices + starts).next_multiple_of(2) + 4 * deltas
}

/// No less than the bytes that these vertices add to a decoded page.
pub fn deformation_bytes(vertices: &[&VertexDeformation]) -> usize {
    let joints = BTreeSet::from_iter(vertices.iter().flat_map(|it| it.influences().map(|it| it.0)));
    let influences = vertices.iter().map(|it| it.influences().count()).max().unwrap_or(0);
    let deltas = vertices.iter().map(|vertex| vertex.deltas.len()).sum();
    4 * block_words(vertices.len(), [joints.len(), influences, deltas])
}

fn put_list(out: &mut BitWriter, numbers: &BTreeSet<u32>) {
    out.put_golomb(numbers.len() as u32, 1);
    numbers.iter().fold(0, |next, &number| {
        out.put_golomb(number - next, 1);
        number + 1
    });
}

fn get_list(input: &mut BitReader, end: usize) -> Option<Vec<u32>> {
    let count = Some(input.get_golomb(1)).filter(|&count| count as usize <= end)?;
    let mut next = 0u32;
    let number = |_| {
        next = next.checked_add(input.get_golomb(1))?.checked_add(1)?;
        (next as usize <= end).then_some(next - 1)
    };
    (0..count).map(number).collect()
}

/// A channel for each joint, and six for each target. Returns the words of the decoded block.
pub(super) fn write(
    out: &mut BitWriter,
    parents: &[Parents],
    vertices: &[&VertexDeformation],
    step: f32,
) -> usize {
    let influences = Vec::from_iter(vertices.iter().map(|vertex| {
        let all = vertex.joints.map(u32::from).into_iter().zip(whole_weights(vertex));
        Vec::from_iter(all.filter(|&(_, weight)| weight > 0))
    }));
    let joints = BTreeSet::from_iter(influences.iter().flatten().map(|&(joint, _)| joint));
    put_list(out, &joints);
    for joint in &joints {
        let of = |own: &Vec<(u32, u32)>| own.iter().find(|it| it.0 == *joint).map_or(0, |it| it.1);
        channel::write(out, parents, influences.iter().map(|own| of(own) as i32));
    }

    let deltas = Vec::from_iter(vertices.iter().map(|vertex| {
        let all = vertex.deltas.iter().map(|delta| (delta.target, whole_delta(delta, step)));
        Vec::from_iter(all.filter(|(_, numbers)| *numbers != [0; 6]))
    }));
    let targets = BTreeSet::from_iter(deltas.iter().flatten().map(|&(target, _)| target));
    put_list(out, &targets);
    for target in &targets {
        let own =
            Vec::from_iter(deltas.iter().map(|all| {
                all.binary_search_by_key(target, |it| it.0).map_or([0; 6], |at| all[at].1)
            }));
        (0..6).for_each(|part| channel::write(out, parents, own.iter().map(|it| it[part])));
    }
    let most = influences.iter().map(Vec::len).max().unwrap_or(0);
    block_words(vertices.len(), [joints.len(), most, deltas.iter().map(Vec::len).sum()])
}

/// Returns a cluster's block, or `None` if a number is out of range.
pub(super) fn read(
    input: &mut BitReader,
    parents: &[Parents],
    (cluster, positions): (&Cluster, &[Vec3]),
    limits: Limits,
) -> Option<Vec<u32>> {
    let (mut influences, mut shares) = (vec![Vec::new(); parents.len()], Vec::new());
    for joint in get_list(input, limits.joints)? {
        let mut corners = [Vec3::MAX, Vec3::MIN];
        for (vertex, weight) in channel::read(input, parents).into_iter().enumerate() {
            if weight != 0 {
                influences[vertex].push(u32::from(u16::try_from(weight).ok()?) << 16 | joint);
                corners = [corners[0].min(positions[vertex]), corners[1].max(positions[vertex])];
            }
        }
        (corners[0].x <= corners[1].x).then_some(())?;
        shares.push(Share::new(joint as u16, corners, [cluster.center, cluster.extent]));
    }
    let total = if limits.joints > 0 { FULL_WEIGHT } else { 0 };
    let is_whole = |own: &Vec<u32>| {
        own.len() <= MAX_INFLUENCES && own.iter().map(|word| word >> 16).sum::<u32>() == total
    };
    influences.iter().all(is_whole).then_some(())?;

    let (mut deltas, mut longest) = (vec![Vec::new(); parents.len()], 0f32);
    for target in get_list(input, limits.targets)? {
        let channels = [(); 6].map(|()| channel::read(input, parents));
        for (vertex, own) in deltas.iter_mut().enumerate() {
            let [position, normal]: [IVec3; 2] =
                bytemuck::cast(channels.each_ref().map(|it| it[vertex]));
            let biased = position.wrapping_add(IVec3::splat(DELTA_BIAS)).as_uvec3();
            (biased.max_element() >> POSITION_BITS == 0).then_some(())?;
            if position != IVec3::ZERO || normal != IVec3::ZERO {
                let (packed, [x, y, z]) = (pack_position(biased), normal.as_uvec3().to_array());
                own.extend([packed as u32, (packed >> 32) as u32]);
                own.extend([target | x << 16, y & 0xffff | z << 16]);
                longest = longest.max(position.as_vec3().length()).max(f32::MIN_POSITIVE);
            }
        }
    }

    let most = influences.iter().map(Vec::len).max().unwrap_or(0);
    let mut block = vec![shares.len() as u32 | (most as u32) << 16, longest.to_bits()];
    block.extend(bytemuck::pod_collect_to_vec::<_, u32>(&shares));
    for own in &mut influences {
        own.sort_unstable_by(|a, b| b.cmp(a));
        own.resize(most, 0);
        block.extend(&*own);
    }
    if longest > 0.0 {
        let first = (block.len() + parents.len() + 1).next_multiple_of(2) as u32;
        let next =
            |end: &mut u32, own: &Vec<u32>| Some(*end + own.len() as u32).inspect(|it| *end = *it);
        block.extend([first].into_iter().chain(deltas.iter().scan(first, next)));
    }
    block.resize(block.len().next_multiple_of(2), 0);
    block.extend(deltas.concat());
    Some(block)
}

/// The vertices of a decoded block. `step` is that of the targets' moves.
pub(crate) fn unpack(block: &[u32], vertices: usize, step: f32) -> Vec<VertexDeformation> {
    let (first, most) = (2 + 2 * (block[0] & 0xffff) as usize, (block[0] >> 16) as usize);
    let one = |index: usize| {
        let mut vertex = VertexDeformation::default();
        for (at, word) in block[first + index * most..][..most].iter().enumerate() {
            vertex.joints[at] = *word as u16;
            vertex.weights[at] = (word >> 16) as f32 / FULL_WEIGHT as f32;
        }
        if block[1] != 0 {
            let range = &block[first + vertices * most + index..];
            let all = block[range[0] as usize..range[1] as usize].as_chunks().0.iter();
            vertex.deltas.extend(all.map(|&[low, high, third, fourth]| {
                let biased = unpack_position(u64::from(low) | u64::from(high) << 32);
                let normal = [third >> 16, fourth, fourth >> 16].map(|half| f32::from(half as i16));
                Delta {
                    target: third & 0xffff,
                    position: (biased.as_ivec3() - DELTA_BIAS).as_vec3() * step,
                    normal: Vec3::from(normal) / NORMAL_DELTA_STEPS,
                }
            }));
        }
        vertex
    };
    (0..vertices).map(one).collect()
}
