//! Sizes past which a file is refused. docs/models.md and docs/fog.md state them.

use crate::Read;

/// Bytes in one file, after unzipping.
pub const MAX_FILE_BYTES: u64 = 16 << 30;
/// Past these bytes, a zipped file may grow only by this factor. Meshes shrink 3 to 20 times.
pub const FREE_UNZIPPED_BYTES: u64 = 256 << 20;
pub const MAX_ZIP_RATIO: u64 = 100;
/// Triangles in a model's distinct meshes, and vertices likewise.
pub const MAX_ELEMENTS: usize = 1 << 29;
/// Triangles in a format that gives one mesh: the most that the cook takes.
pub const MAX_MESH_TRIANGLES: usize = 250_000_000;
/// Values in a glTF accessor that no buffer backs, and that therefore cost the file nothing.
pub const MAX_UNBACKED_VALUES: usize = 1 << 24;
/// Nodes and instances in a glTF scene.
pub const MAX_PLACEMENTS: usize = 1 << 24;
/// Lights in a glTF scene, and cameras likewise.
pub const MAX_LIGHTS: usize = 1 << 20;
/// Levels in a glTF node tree.
pub const MAX_NODE_DEPTH: usize = 4096;
/// Nodes times frames of an animation that is baked as wind.
pub const MAX_ANIMATED_POSES: usize = 1 << 23;
/// Numbers in all the keys of a model's clips.
pub const MAX_KEYED_VALUES: usize = 1 << 28;
/// Corners of a concave polygon; cutting one up takes quadratic time at worst.
pub const MAX_CONCAVE_CORNERS: usize = 1 << 16;
/// Texels in all of a model's images: 512 of 4096x4096.
pub const MAX_TEXELS: usize = 1 << 33;
/// Voxels along a side of the box around a grid's active ones, and in all of it: a texture's limits.
pub const MAX_GRID_SIDE: usize = 2048;
pub const MAX_GRID_VOXELS: usize = 1 << 27;
/// Angles along either axis of an IES file.
pub const MAX_IES_ANGLES: usize = 4096;

/// The bytes that ufbx may take for a file of so many, whose arrays may be zipped.
pub fn fbx_memory(file_bytes: usize) -> usize {
    file_bytes.saturating_mul(MAX_ZIP_RATIO as usize).max(1 << 30)
}

/// Refuses more than `limit` of `what`.
pub fn at_most(count: usize, limit: usize, what: &str) -> Read<()> {
    if count > limit {
        return Err(format!("{count} {what} are more than the limit of {limit}"));
    }
    Ok(())
}
