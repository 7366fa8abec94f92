//! Zones: grids of voxels that turn into props.

mod blocks;
mod boxes;
mod edit;
mod file;
mod generate;
mod layers;
mod ray;
mod save;
mod stroke;
mod tally;
mod voxels;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use glam::{DVec3, IVec3};
use sastrugi_scene::{Error, Result, Transform, names};

use self::blocks::Blocks;
pub(crate) use self::boxes::MAX_BOX;
use self::edit::History;
pub use self::edit::{EditError, PropChanges};
pub(crate) use self::file::{KEYS, read};
use self::layers::{Layers, Tile, TileKey};
pub use self::ray::Hit;
pub use self::stroke::Stroke;
use self::voxels::EMPTY;
pub(crate) use self::voxels::Voxels;
use crate::grammar::Grammar;
use crate::loader::{Origin, ZoneLoader};
use crate::piece::{Piece, Prop};
use crate::tiles::TileSet;

/// A kind of voxel.
pub struct Category {
    /// Its name in the zone's file.
    pub name: String,
    /// Whether it lets rays through, and lies only on the ground or on a solid voxel.
    pub surface_only: bool,
    grammar: Grammar,
    /// Whether `origin` is a tile set and not a grammar.
    is_tiled: bool,
    origin: Origin,
    /// The layer of its grammar's first tile set. The others follow.
    first_layer: usize,
}

impl Category {
    fn place(&self, error: Error) -> Error {
        error.at(format_args!("category `{}`", self.name.escape_debug()))
    }
}

impl std::fmt::Debug for Category {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut category = f.debug_struct("Category");
        category.field("name", &self.name).field("surface_only", &self.surface_only);
        category.finish_non_exhaustive()
    }
}

/// One tile set of one category.
struct Layer {
    category: usize,
    /// What the category's grammar calls the set.
    name: String,
    set: Arc<TileSet>,
}

/// What no edit changes.
struct Design {
    seed: u64,
    origin: DVec3,
    cell_size: DVec3,
    categories: Vec<Category>,
    layers: Vec<Layer>,
    pieces: Vec<Piece>,
    files: Vec<PathBuf>,
}

impl Design {
    fn category(&self, voxel: u8) -> &Category {
        &self.categories[usize::from(voxel) - 1]
    }

    /// The value that a category's voxels have.
    fn voxel(&self, category: &str) -> Result<u8> {
        let known = || self.categories.iter().map(|category| category.name.as_str());
        let index = known().position(|name| name == category);
        index
            .map(|index| index as u8 + 1)
            .ok_or_else(|| names::unknown("category", category, known()))
    }

    fn place_tile(&self, key: TileKey, tile: Tile, props: &mut Vec<Prop>) {
        self.layers[key.layer].set.place(tile.variant, key.cell, self.seed, &self.pieces, props);
    }
}

/// A grid of voxels, and the props that they assemble into. It needs no device and no scene.
///
/// Cell (0, 0, 0) has its lowest corner at the zone's origin, and stands on the zone's ground. Every
/// edit returns the props to take away and to add, and one that fails changes nothing.
#[derive(Clone)]
pub struct Zone {
    design: Arc<Design>,
    voxels: Voxels,
    blocks: Blocks,
    layers: Layers,
    history: History,
    warnings: Vec<String>,
}

impl std::fmt::Debug for Zone {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut zone = f.debug_struct("Zone");
        zone.field("origin", &self.origin()).field("size", &self.size()).finish_non_exhaustive()
    }
}

impl Zone {
    /// Loads a zone file with the default [`ZoneLoader`].
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        ZoneLoader::new().load(path)
    }

    /// The number of cells along each axis.
    pub fn size(&self) -> IVec3 {
        self.voxels.size
    }

    /// Its lowest corner in the world.
    pub fn origin(&self) -> DVec3 {
        self.design.origin
    }

    /// In metres.
    pub fn cell_size(&self) -> DVec3 {
        self.design.cell_size
    }

    /// The lowest and highest corner of a cell, in the world.
    pub fn cell_bounds(&self, cell: IVec3) -> [DVec3; 2] {
        [0.0, 1.0].map(|end| self.origin() + (cell.as_dvec3() + end) * self.cell_size())
    }

    /// In the file's order.
    pub fn categories(&self) -> &[Category] {
        &self.design.categories
    }

    /// `None` for a cell that is empty or outside.
    pub fn voxel(&self, cell: IVec3) -> Option<&Category> {
        let voxel = self.voxels.get(cell);
        (voxel != EMPTY).then(|| self.design.category(voxel))
    }

    /// All that its categories can place. [`Prop::piece`] is an index into these.
    pub fn pieces(&self) -> &[Piece] {
        &self.design.pieces
    }

    /// Every prop, in the order of their cells: by Y, then Z, then X.
    pub fn props(&self) -> Vec<Prop> {
        let mut props: Vec<_> = self.blocks.props().collect();
        for (&key, &tile) in &self.layers.tiles {
            self.design.place_tile(key, tile, &mut props);
        }
        props.sort_unstable_by_key(Prop::order);
        props
    }

    /// Where the model of one of this zone's props stands in the world.
    pub fn transform(&self, prop: &Prop) -> Transform {
        let local = self.pieces()[prop.piece].transform(prop, self.cell_size());
        Transform { position: self.origin() + local.position, ..local }
    }

    /// The lowest and highest corner of the box that a prop fills, in the world.
    pub fn prop_bounds(&self, prop: &Prop) -> [DVec3; 2] {
        let [min, size] = prop.box_in_cells();
        [min, min + size].map(|corner| self.origin() + corner * self.cell_size())
    }

    /// What its file asked for in vain.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Every file that it was read from, its own first.
    #[doc(hidden)]
    pub fn files(&self) -> &[PathBuf] {
        &self.design.files
    }
}
