//! What a caller can ask for, and what can be refused.

use std::sync::Arc;

use sastrugi_geometry::wind::WindTexture;
use sastrugi_geometry::{MAX_UV_SETS, Mesh};

/// The most triangles in one mesh, and a third of the most vertices.
pub const MAX_TRIANGLES: usize = 250_000_000;

/// How to cook. Lengths are in each mesh's own units.
#[derive(Clone, Debug, PartialEq)]
pub struct CookOptions {
    /// The step of the grid that positions are rounded to, a power of two. Pieces that must meet
    /// exactly share one. By default each mesh gets its own.
    pub grid_step: Option<f64>,
    /// For meshes that a material deforms: edges are split to this length, and coarser levels keep
    /// vertices a few pixels apart even where the surface is flat.
    pub max_edge: Option<f32>,
    /// UV sets that index data. They are stored bit for bit, and every level holds only values
    /// that the source has. By default all but the first.
    pub exact_uv_sets: [bool; MAX_UV_SETS],
    /// Merges small loose parts, such as leaves, into larger ones with their area.
    pub preserve_area: bool,
    /// Every level keeps all points of the edges that only one triangle has, in place.
    pub lock_borders: bool,
    /// Makes the meshes sway. The U of each one's last UV set is the number of a branch in it.
    pub wind: Option<Arc<WindTexture>>,
}

impl Default for CookOptions {
    fn default() -> Self {
        let exact_uv_sets = [false, true, true, true];
        Self {
            grid_step: None,
            max_edge: None,
            exact_uv_sets,
            preserve_area: false,
            lock_borders: false,
            wind: None,
        }
    }
}

/// A model cannot be cooked.
#[derive(Debug, thiserror::Error)]
pub enum CookError {
    /// An option is out of range.
    #[error("{0}")]
    Options(String),
    /// The caller no longer wants it.
    #[error("the cook was cancelled")]
    Cancelled,
    /// Something outside the meshes is wrong.
    #[error("{0}")]
    Model(String),
    /// A mesh is wrong, or past a limit.
    #[error("mesh {name:?}: {cause}")]
    Mesh {
        /// The mesh's name.
        name: String,
        /// The place in it, and what is wrong there.
        cause: String,
    },
}

impl CookError {
    pub(crate) fn mesh(mesh: &Mesh, cause: impl Into<String>) -> Self {
        Self::Mesh { name: mesh.name.clone(), cause: cause.into() }
    }
}
