//! A tile set, ready to solve.

use std::path::Path;

use glam::IVec3;
use sastrugi_scene::node::Source;
use sastrugi_scene::{Result, names};

use super::adjacency::Adjacency;
use super::{FALLBACK, Side, Variant};
use crate::loader::{Kit, ZoneLoader, read_root};
use crate::piece::{Piece, Prop};
use crate::random::{Random, mix, mix_cell};
use crate::shape::Shape;

#[derive(Debug)]
pub(super) struct Tile {
    pub name: String,
    /// Its variant with no turn. The others follow.
    pub first: Variant,
    /// After this many quarter turns it is the same again.
    pub turns: u8,
    /// The index of each piece that it places, with the chance that it does.
    pub pieces: Vec<(usize, f64)>,
}

impl Tile {
    pub fn variant(&self, turns: u8) -> Variant {
        self.first + Variant::from(turns % self.turns)
    }
}

/// Finds the variant that `text` names: `name`, or `name turns`.
pub(super) fn parse_variant(tiles: &[Tile], text: &str) -> Result<Variant> {
    let find = |name: &str| tiles.iter().find(|tile| tile.name == name);
    let (name, turns) = split_turns(text).filter(|_| find(text).is_none()).unwrap_or((text, 0));
    let known = tiles.iter().map(|tile| tile.name.as_str());
    find(name).map(|tile| tile.variant(turns)).ok_or_else(|| names::unknown("tile", name, known))
}

pub(super) fn split_turns(text: &str) -> Option<(&str, u8)> {
    let (name, turns) = text.trim().rsplit_once(' ')?;
    Some((name.trim_end(), turns.parse().ok().filter(|&turns| turns < 4)?))
}

pub(super) fn tile_of(tiles: &[Tile], variant: Variant) -> (&Tile, u8) {
    let tile = &tiles[tiles.partition_point(|tile| tile.first <= variant) - 1];
    (tile, (variant - tile.first) as u8)
}

/// Tiles, and which may lie side by side.
#[derive(Debug)]
pub struct TileSet {
    pub(super) tiles: Vec<Tile>,
    pub(super) adjacency: Adjacency,
    /// What is shown where nothing fits.
    pub(crate) fallback: Option<Variant>,
    /// How many choices the solver may make per cell.
    pub budget: u32,
}

impl TileSet {
    /// Reads a set that belongs to no zone, to solve regions with.
    pub fn from_text(text: &str) -> Result<Self> {
        let mut kit = Kit { loader: &ZoneLoader::new(), pieces: Vec::new(), files: Vec::new() };
        let source = &Source::new(Path::new("tiles.toml"), text);
        read_root(source, "tile set", &super::KEYS, |root| super::read(root, &mut kit))
    }

    /// A variant's tile and its turns.
    pub fn name(&self, variant: Variant) -> (&str, u8) {
        let (tile, turns) = tile_of(&self.tiles, variant);
        (&tile.name, turns)
    }

    /// The variant written as `name` or as `name turns`.
    pub(crate) fn parse(&self, text: &str) -> Result<Variant> {
        parse_variant(&self.tiles, text)
    }

    /// Whether `variant` may lie among these. A neighbour that is yet to be solved is `Free`.
    pub(crate) fn fits(&self, variant: Variant, sides: [Side; 4]) -> bool {
        sides.into_iter().enumerate().all(|(side, what)| match what {
            Side::Tile(other) => self.adjacency.meets(variant, side, other),
            Side::Border => self.adjacency.outer[usize::from(variant)][side],
            Side::Cell(_) | Side::Free => true,
        })
    }

    /// Adds the props of `variant` in `cell`.
    pub(crate) fn place(
        &self,
        variant: Variant,
        cell: IVec3,
        seed: u64,
        pieces: &[Piece],
        props: &mut Vec<Prop>,
    ) {
        let variant = self.fallback.filter(|_| variant == FALLBACK).unwrap_or(variant);
        let (tile, turns) = tile_of(&self.tiles, variant);
        let shape = Shape { min: cell, extent: IVec3::ONE, turns };
        for (number, &(piece, chance)) in (0..).zip(&tile.pieces) {
            if chance == 1.0 || Random::new(mix(mix_cell(seed, cell), number)).unit() < chance {
                pieces[piece].place(piece, shape, props);
            }
        }
    }
}
