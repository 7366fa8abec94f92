//! Vertices as the cook holds them and pages store them: a few 32-bit words each.

use std::ops::Range;

use glam::{UVec3, Vec2, Vec3, Vec4};

use crate::cluster::{
    CLUSTER_HAS_COLORS, CLUSTER_HAS_NORMALS, CLUSTER_HAS_TANGENTS, CLUSTER_UV_SETS_SHIFT,
};

/// Which words a vertex has. In order: x, y and z in grid steps, the normal, the tangent, two of
/// colour and two for each UV set, each packed as in a [decoded page](crate::cluster).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct VertexFormat {
    /// It has a normal.
    pub normals: bool,
    /// It has a tangent, and a normal too.
    pub tangents: bool,
    /// It has a colour.
    pub colors: bool,
    /// How many UV sets it has.
    pub uv_sets: usize,
}

impl VertexFormat {
    /// The normal's word.
    pub const NORMAL: usize = 3;
    /// The tangent's word.
    pub const TANGENT: usize = 4;

    /// The colour's first word.
    pub fn color(self) -> usize {
        3 + usize::from(self.normals) + usize::from(self.tangents)
    }

    /// The words of all UV sets.
    pub fn uvs(self) -> Range<usize> {
        let first = self.color() + 2 * usize::from(self.colors);
        first..first + 2 * self.uv_sets
    }

    /// Words per vertex.
    pub fn stride(self) -> usize {
        self.uvs().end
    }

    /// What a cluster adds to a decoded page, header included, in bytes.
    pub fn cluster_bytes(self, vertices: usize, triangles: usize) -> usize {
        let data = 4 * ((self.stride() - 1) * vertices + triangles);
        size_of::<crate::cluster::Cluster>() + data.next_multiple_of(8)
    }

    pub(crate) fn count_bits(self) -> u32 {
        (self.uv_sets as u32) << CLUSTER_UV_SETS_SHIFT
            | if self.normals { CLUSTER_HAS_NORMALS } else { 0 }
            | if self.tangents { CLUSTER_HAS_TANGENTS } else { 0 }
            | if self.colors { CLUSTER_HAS_COLORS } else { 0 }
    }

    pub(crate) fn from_count_bits(counts: u32) -> Self {
        Self {
            normals: counts & CLUSTER_HAS_NORMALS != 0,
            tangents: counts & CLUSTER_HAS_TANGENTS != 0,
            colors: counts & CLUSTER_HAS_COLORS != 0,
            uv_sets: (counts >> CLUSTER_UV_SETS_SHIFT & 7) as usize,
        }
    }
}

/// Packs three 21-bit coordinates.
pub fn pack_position(position: UVec3) -> u64 {
    u64::from(position.x) | u64::from(position.y) << 21 | u64::from(position.z) << 42
}

/// The inverse of [`pack_position`].
pub fn unpack_position(packed: u64) -> UVec3 {
    UVec3::from_array([0, 21, 42].map(|shift| (packed >> shift) as u32 & 0x1f_ffff))
}

fn fold(xy: Vec2) -> Vec2 {
    (1.0 - Vec2::new(xy.y, xy.x).abs()).copysign(xy)
}

/// Packs a direction, keeping `bits` of each half's 16. The axes stay exact; zero becomes +Z.
pub fn pack_direction(direction: Vec3, bits: u32) -> u32 {
    let on_octahedron = direction / direction.abs().element_sum();
    let xy = on_octahedron.truncate();
    let xy = if on_octahedron.z < 0.0 { fold(xy) } else { xy };
    let [x, y] = xy.to_array().map(|value| {
        let steps = (value * (1 << (bits - 1)) as f32 + 0.5f32.copysign(value)) as i32;
        (steps << (16 - bits)).clamp(-32767, 32767) as u32 & 0xffff
    });
    x | y << 16
}

/// The inverse of [`pack_direction`], of unit length.
pub fn unpack_direction(word: u32) -> Vec3 {
    let xy = Vec2::new(f32::from(word as i16), f32::from((word >> 16) as i16)) / 32767.0;
    let z = 1.0 - xy.abs().element_sum();
    (if z < 0.0 { fold(xy) } else { xy }).extend(z).normalize()
}

/// Packs a tangent and the bitangent's sign.
pub fn pack_tangent(tangent: Vec4, bits: u32) -> u32 {
    pack_direction(tangent.truncate(), bits) & !1 | u32::from(tangent.w < 0.0)
}

/// The inverse of [`pack_tangent`].
pub fn unpack_tangent(word: u32) -> Vec4 {
    unpack_direction(word).extend(if word & 1 == 1 { -1.0 } else { 1.0 })
}

/// Packs a colour, clamped to between 0 and 1.
pub fn pack_color(color: Vec4) -> [u32; 2] {
    let unorm = (color.clamp(Vec4::ZERO, Vec4::ONE) * 65535.0 + 0.5).as_uvec4();
    [unorm.x | unorm.y << 16, unorm.z | unorm.w << 16]
}

/// The inverse of [`pack_color`], from the first two words.
pub fn unpack_color(words: &[u32]) -> Vec4 {
    let halves = [words[0], words[0] >> 16, words[1], words[1] >> 16];
    Vec4::from_array(halves.map(|half| f32::from(half as u16))) / 65535.0
}
