//! Keeps foliage from thinning out.
//!
//! A loose part that is too small for a level becomes a *shard*: one triangle with its area, or two
//! back to back among closed parts. Shards that lie together then merge into larger ones, so no area is
//! lost and none changes its material.
//! Larger parts are collapsed as usual, and then widened by what they lost.

use std::hash::BuildHasher;

use glam::{Mat3, Vec3, Vec3Swizzles, Vec4};
use rustc_hash::FxBuildHasher;
use sastrugi_geometry::vertex::{self, VertexFormat};

use super::blob::Blob;
use super::facing;
use super::patch::{Patch, SHADING};
use crate::{connected, spatial};

/// The most area that a shard's side has, in squares of its level's error. Its corners then lie about two
/// errors from its centre, which is as far as any level strays.
pub(super) const SHARD_AREA: f32 = 12.0;
/// Shards merge if their centres are within this many errors.
const MERGE_DISTANCE: f32 = 8.0;
/// One of less than this many squares is a speck, which may go three times as far.
const SPECK_AREA: f32 = 2.0;
/// A shard's partner is among this many that follow it in spatial order.
const WINDOW: usize = 20;
const MERGE_PASSES: usize = 4;

#[derive(Clone, Copy)]
struct Part {
    blob: Blob,
    triangles: usize,
    /// Its largest triangle, which gives a shard its points, material and UVs.
    largest: (f32, usize),
    /// Sums over its area.
    normal: Vec3,
    color: Vec4,
    facing: Mat3,
    /// Another group uses one of its points, so it must stay where it is.
    is_held: bool,
    /// A sum over its edges, in which each cancels one that runs the other way.
    rim: u64,
    /// Of its shard.
    sides: usize,
}

impl Part {
    const EMPTY: Self = Self {
        blob: Blob::EMPTY,
        triangles: 0,
        largest: (-1.0, 0),
        normal: Vec3::ZERO,
        color: Vec4::ZERO,
        facing: Mat3::ZERO,
        is_held: false,
        rim: 0,
        sides: 1,
    };

    fn side_area(&self) -> f32 {
        self.blob.area / self.sides as f32
    }
}

/// A patch's connected parts, as they were before any collapse.
pub(super) struct Parts {
    /// For each point, the point that names its part.
    part_of: Vec<u32>,
    /// By that name.
    before: Vec<Part>,
    shards: Vec<Part>,
    /// Whether any shard stands for more than itself.
    pub is_thinned: bool,
}

/// Where the colour lies among a shading wedge's words.
fn color_words(format: VertexFormat) -> std::ops::Range<usize> {
    let first = format.color() - VertexFormat::NORMAL;
    first..first + 2 * usize::from(format.colors)
}

/// From 0 to 1, and the same on every run.
fn chance(at: Vec3) -> f32 {
    (at.x.to_bits() ^ at.z.to_bits().rotate_left(13)).wrapping_mul(0x9e37_79b9) as f32
        / 2f32.powi(32)
}

impl Parts {
    /// Turns the parts that are small at this error into shards, with `gain` times their area, and
    /// locks those.
    pub fn thin(patch: &mut Patch, error: f32, gain: f32, direction_bits: u32) -> Self {
        let part_of = connected::parts(patch.positions.len(), patch.triangles().iter().copied());
        let mut before = measure(patch, &part_of);
        choose_sides(&mut before);
        let is_small = |part: &Part| {
            part.triangles > 0 && !part.is_held && part.side_area() <= SHARD_AREA * error * error
        };
        let mut shards: Vec<Part> = before.iter().copied().filter(is_small).collect();
        let replaced: usize = shards.iter().map(|part| part.triangles).sum();
        for shard in &mut shards {
            shard.normal = shard_normal(patch, shard).normalize_or(Vec3::Y);
        }
        for _ in 0..MERGE_PASSES {
            merge(&mut shards, &patch.materials, error);
        }
        let material = |shard: &Part| patch.materials[shard.largest.1];
        shards.chunk_by_mut(|a, b| material(a) == material(b)).for_each(face_alike);

        let is_spared = |point: u32| !is_small(&before[part_of[point as usize] as usize]);
        let mut alive: Vec<bool> = patch.triangles().iter().map(|t| is_spared(t[0])).collect();
        patch.witnesses.retain(|&(point, _)| is_spared(point));
        for shard in &mut shards {
            alive[shard.largest.1] = true;
            write(patch, shard, gain, direction_bits);
            if shard.sides == 2 {
                add_back(patch, shard, direction_bits);
                alive.push(true);
            }
            // Triangles are about to be renumbered, so from here on it is known by a point.
            shard.largest.1 = patch.corners[3 * shard.largest.1] as usize;
        }
        patch.retain(&alive);
        let is_thinned = shards.iter().map(|shard| shard.sides).sum::<usize>() < replaced;
        Self { is_thinned, part_of, before, shards }
    }

    pub fn shard_triangles(&self) -> usize {
        self.shards.iter().map(|shard| shard.sides).sum()
    }

    /// Multiplies every shard's area.
    pub fn grow_shards(&self, patch: &mut Patch, gain: f32) {
        let mut centers = vec![None; self.part_of.len()];
        for shard in &self.shards {
            centers[self.part_of[shard.largest.1] as usize] = Some(shard.blob.center);
        }
        for (position, &part) in patch.positions.iter_mut().zip(&self.part_of) {
            if let Some(center) = centers[part as usize] {
                *position = center + (*position - center) * gain.sqrt();
            }
        }
    }

    /// Gives each free part the area back that collapses took from it, by moving its points at most
    /// `reach` away from its long axis.
    pub fn widen(&self, patch: &mut Patch, reach: f32) {
        let after = measure(patch, &self.part_of);
        let growth = |(now, before): (&Part, &Part)| {
            let has_lost = now.blob.area > 0.0 && now.blob.area < before.blob.area;
            (has_lost && !now.is_held).then(|| (now.blob.axis(), before.blob.area / now.blob.area))
        };
        let growths: Vec<_> = after.iter().zip(&self.before).map(growth).collect();
        for (position, &part) in patch.positions.iter_mut().zip(&self.part_of) {
            if let Some((axis, ratio)) = growths[part as usize] {
                let out = (*position - after[part as usize].blob.center).reject_from(axis);
                *position += (out * (ratio.min(3.0) - 1.0)).clamp_length_max(reach);
            }
        }
    }
}

/// Closed parts get a back where they are most of the loose area. Twigs among leaves are not worth one.
fn choose_sides(parts: &mut [Part]) {
    let lead = |part: &Part| if part.rim == 0 { part.blob.area } else { -part.blob.area };
    if parts.iter().filter(|part| !part.is_held).map(lead).sum::<f32>() > 0.0 {
        parts.iter_mut().filter(|part| part.rim == 0).for_each(|part| part.sides = 2);
    }
}

/// Joins pairs of one material, the nearest first, while they stay small enough.
fn merge(shards: &mut Vec<Part>, materials: &[u32], error: f32) {
    spatial::sort(shards, |shard| shard.blob.center);
    shards.sort_by_key(|shard| materials[shard.largest.1]);
    let square = error * error;
    let mut pairs = Vec::new();
    for (first, a) in shards.iter().enumerate() {
        for (second, b) in shards.iter().enumerate().skip(first + 1).take(WINDOW) {
            let is_speck = a.blob.area.min(b.blob.area) < SPECK_AREA * square;
            let limit = MERGE_DISTANCE * if is_speck { 3.0 } else { 1.0 };
            let distance_squared = a.blob.center.distance_squared(b.blob.center);
            if a.side_area() + b.side_area() <= SHARD_AREA * square
                && distance_squared <= limit * limit * square
                && materials[a.largest.1] == materials[b.largest.1]
            {
                pairs.push((distance_squared.to_bits(), first as u32, second as u32));
            }
        }
    }
    pairs.sort_unstable();
    let mut is_paired = vec![false; shards.len()];
    for (_, first, second) in pairs {
        let (first, second) = (first as usize, second as usize);
        if is_paired[first] || is_paired[second] {
            continue;
        }
        (is_paired[first], is_paired[second]) = (true, true);
        let (a, b) = (shards[first], shards[second]);
        let blob = a.blob.join(b.blob);
        // It faces as one of the two does. Means would turn all shards the same way, and change both
        // how much a crown covers from each side and how it is lit.
        let heir = if chance(blob.center) * blob.area <= a.blob.area { a } else { b };
        shards[first] =
            Part { blob, color: a.color + b.color, facing: a.facing + b.facing, ..heir };
        shards[second].triangles = 0;
    }
    shards.retain(|shard| shard.triangles > 0);
}

fn shard_normal(patch: &Patch, part: &Part) -> Vec3 {
    let ([a, b, c], at) = (patch.triangle(part.largest.1), part.blob.center);
    if part.sides == 2 {
        // By chance, or parts that are turned alike would all be edge-on together.
        part.facing * (Vec3::new(chance(at), chance(at.yzx()), chance(at.zxy())) - 0.5)
    } else if part.normal.length() > 0.5 * part.blob.area {
        part.normal
    } else {
        // The normals of a twig cancel.
        (b - a).cross(c - a)
    }
}

/// Turns shards until together they face as the parts that they stand for do.
fn face_alike(shards: &mut [Part]) {
    // Closed parts in one layer, as bricks and tiles are, hide the sides that they turn to each other.
    let all = shards.iter().fold(Blob::EMPTY, |all, shard| all.join(shard.blob));
    if let Some(normal) = all.flat_side().filter(|_| shards.iter().all(|it| it.sides == 2)) {
        return shards.iter_mut().for_each(|shard| shard.normal = normal);
    }
    let mut faces = Vec::from_iter(shards.iter().map(|shard| (shard.normal, shard.blob.area)));
    facing::turn(&mut faces, shards.iter().map(|shard| shard.facing).sum());
    shards.iter_mut().zip(faces).for_each(|(shard, (normal, _))| shard.normal = normal);
}

/// Makes a shard out of its largest triangle.
fn write(patch: &mut Patch, shard: &Part, gain: f32, direction_bits: u32) {
    let mut blob = shard.blob;
    blob.area = gain * shard.side_area();
    let corners = blob.triangle(shard.normal, chance(-blob.center) < 0.5);
    let color = vertex::pack_color(shard.color / shard.blob.area.max(1e-20));
    let (format, colors) = (patch.format, color_words(patch.format));
    for (corner, position) in (3 * shard.largest.1..).zip(corners) {
        let point = patch.corners[corner] as usize;
        (patch.positions[point], patch.locked[point]) = (position, true);
        let Some(&wedge) = patch.layers[SHADING].wedges.get(corner) else { continue };
        let words = patch.layers[SHADING].wedge_mut(wedge);
        if format.normals {
            words[0] = vertex::pack_direction(shard.normal, direction_bits);
        }
        words[colors.clone()].copy_from_slice(&color[..colors.len()]);
    }
}

/// Appends the reverse of a shard's triangle.
fn add_back(patch: &mut Patch, shard: &Part, direction_bits: u32) {
    patch.materials.push(patch.materials[shard.largest.1]);
    for corner in [0, 2, 1].map(|corner| 3 * shard.largest.1 + corner) {
        patch.corners.push(patch.corners[corner]);
        for (index, layer) in patch.layers.iter_mut().enumerate() {
            let Some(mut wedge) = layer.wedges.get(corner).copied() else { continue };
            if index == SHADING && patch.format.normals {
                let mut words = layer.wedge(wedge).to_vec();
                words[0] = vertex::pack_direction(-shard.normal, direction_bits);
                (wedge, layer.has_seams) = (layer.wedge_count() as u32, true);
                layer.words.extend(words);
            }
            layer.wedges.push(wedge);
        }
    }
}

/// Cubed, since a hash that is linear in each end would cancel around any triangle.
fn edge_code(from: u32, to: u32) -> u64 {
    FxBuildHasher.hash_one((from, to)).wrapping_pow(3)
}

fn measure(patch: &Patch, part_of: &[u32]) -> Vec<Part> {
    let mut parts = vec![Part::EMPTY; part_of.len()];
    let (layer, colors) = (&patch.layers[SHADING], color_words(patch.format));
    for (triangle, points) in patch.triangles().iter().enumerate() {
        let part = &mut parts[part_of[points[0] as usize] as usize];
        let [a, b, c] = patch.triangle(triangle);
        let blob = Blob::of_triangle([a, b, c]);
        part.blob = part.blob.join(blob);
        part.triangles += 1;
        part.normal += (b - a).cross(c - a) / 2.0;
        part.facing += facing::of_triangle([a, b, c]);
        part.is_held |= points.iter().any(|&point| patch.locked[point as usize]);
        for (from, to) in [(0, 1), (1, 2), (2, 0)].map(|(from, to)| (points[from], points[to])) {
            part.rim = part.rim.wrapping_add(edge_code(from, to)).wrapping_sub(edge_code(to, from));
        }
        if blob.area > part.largest.0 {
            part.largest = (blob.area, triangle);
        }
        if patch.format.colors {
            let color = |&wedge: &u32| vertex::unpack_color(&layer.wedge(wedge)[colors.clone()]);
            let sum: Vec4 = layer.wedges[3 * triangle..][..3].iter().map(color).sum();
            part.color += sum * (blob.area / 3.0);
        }
    }
    parts
}
