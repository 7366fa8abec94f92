//! What a frame did, known a few frames later.

use std::sync::Arc;

use sastrugi_scene::{InstanceId, MaterialId};

/// What one raster bin drew for the cameras.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BinStats {
    /// That of its first material.
    pub name: Arc<str>,
    /// Clusters sent to raster.
    pub clusters: u64,
    /// Their triangles.
    pub triangles: u64,
}

/// What a pixel shows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pick {
    /// The instance.
    pub instance: InstanceId,
    /// The material that it is drawn with there.
    pub material: MaterialId,
    /// Metres along the view axis.
    pub depth: f32,
}

/// Why shadows are coarser than asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shortage {
    /// Their pages do not fit the budget.
    Budget,
    /// They do not fit the pool, which is about to grow.
    Growing,
    /// The view spans more pages than a level's window has.
    Reach,
}

/// What a frame's shadows needed. Pages count each layer apart.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ShadowStats {
    /// Pages that were drawn.
    pub pages_drawn: u32,
    /// Pages that were drawn or kept.
    pub pages_used: u32,
    /// How many levels coarser than asked they are, in order to fit.
    pub coarsening: u32,
    /// Why, if they are.
    pub shortage: Option<Shortage>,
    /// Whether their geometry is coarser than asked, because a list overflowed.
    pub overflowed: bool,
    /// Lamps that should cast shadows, and are over the limit.
    pub unshadowed_lights: u32,
}

/// A frame's counters, summed over its views.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct FrameStats {
    /// Instances in the scene.
    pub instances: u64,
    /// Their triangles before cooking.
    pub source_triangles: u64,
    /// Clusters that the cameras sent to raster, in both occlusion rounds.
    pub clusters: u64,
    /// Their triangles, before any test per triangle.
    pub triangles: u64,
    /// Those of the clusters that a skin, morph targets or the wind move.
    pub deformed_clusters: u64,
    /// Meshes of instances that were drawn as impostors instead.
    pub impostors: u64,
    /// Pixels of transparent surfaces in front of the opaque ones, once for each surface.
    pub transparent_fragments: u64,
    /// Whether some of those found no room, and were dithered.
    pub layers_overflowed: bool,
    /// Whether their budget is too small for as many as are usually sorted.
    pub layers_are_over_budget: bool,
    /// Rays that were traced on the device.
    pub rays: u64,
    /// The bins that got any cluster.
    pub bins: Vec<BinStats>,
    /// What sorting into bins added to the visible list.
    pub bin_bytes: u64,
    /// Clusters drawn in compute.
    pub compute_clusters: u64,
    /// Clusters drawn by the hardware rasterizer.
    pub hardware_clusters: u64,
    /// All zero without shadows.
    pub shadows: ShadowStats,
    /// Pages in the geometry pool.
    pub geometry_bytes_resident: u64,
    /// All other pages.
    pub geometry_bytes_missing: u64,
    /// Pages that arrived in this frame.
    pub geometry_bytes_loaded: u64,
    /// Whether the views need more pages than the pool holds.
    pub geometry_is_over_budget: bool,
    /// Materials' textures on the device.
    pub texture_bytes_resident: u64,
    /// Their levels that are left out for the budget.
    pub texture_bytes_missing: u64,
    /// Textures that changed their levels in this frame, at their new size.
    pub texture_bytes_loaded: u64,
    /// Whether a view samples a finer level than there is room for.
    pub textures_are_over_budget: bool,
    /// Pages of the terrain's virtual texture.
    pub terrain_pages_drawn: u64,
    /// A message for each mesh and texture that is damaged.
    pub damage: Vec<String>,
    /// Whether trails near a camera do not fit their budget, and are not drawn.
    pub trails_left_out: bool,
    /// Whether a list overflowed, so that the frame was culled again, coarser.
    pub overflowed: bool,
    /// The largest error that a view was drawn with.
    pub pixel_error: f32,
    /// Whether a view's error is above its setting, because lists would overflow.
    pub is_coarsened: bool,
    /// Whether another frame of the same scene would look the same.
    pub settled: bool,
    /// Materials whose offset was cut short by `max_offset` at a visible pixel.
    pub clamped_materials: Vec<String>,
    /// Materials whose offset was NaN or infinite at a visible pixel.
    pub non_finite_materials: Vec<String>,
    /// What the picked pixel shows, if anything.
    pub pick: Option<Pick>,
    /// The same as the device knows it: the indices of an instance and a material, and the depth.
    pub(crate) picked: Option<(u32, u32, f32)>,
    /// The instances that are seen in the picked rectangle.
    pub picked_instances: Vec<InstanceId>,
    /// Their indices.
    pub(crate) picked_indices: Vec<u32>,
    /// Two `OFFSET_` bits for each material, as shading sends them back.
    pub(crate) offset_faults: Vec<u32>,
}
