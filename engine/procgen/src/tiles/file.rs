//! Tile set files.

use glam::Vec3;
use sastrugi_scene::node::{Node, Table};
use sastrugi_scene::{Error, ErrorKind, Result, names};

use super::adjacency::{Adjacency, MAX_VARIANTS};
use super::set::{Tile, TileSet, parse_variant, split_turns, tile_of};
use super::{Variant, opposite};
use crate::loader::{Kit, tables};
use crate::piece::{Piece, read_turns, read_unit, read_weight};

pub(crate) const KEYS: [&str; 7] =
    ["version", "unit", "border", "fallback", "budget", "tiles", "neighbors"];
const TILE_KEYS: [&str; 8] =
    ["name", "model", "offset", "scale", "weight", "edges", "rotations", "props"];
const PROP_KEYS: [&str; 6] = ["name", "model", "offset", "scale", "turns", "chance"];
const DEFAULT_BUDGET: u32 = 200;

pub(crate) fn read(root: &Table, kit: &mut Kit) -> Result<TileSet> {
    let unit = read_unit(root)?;
    let tables = tables(root, "tiles", &TILE_KEYS)?;
    let (mut tiles, mut weights) = (Vec::new(), Vec::new());
    for table in &tables {
        let tile = read_tile(table, weights.len() as Variant, unit, kit)?;
        check_name(table.require("name")?, &tiles)?;
        let weight = read_weight(table)? / f64::from(tile.turns);
        weights.extend((0..tile.turns).map(|_| weight));
        if weights.len() > MAX_VARIANTS {
            let message = format!("a set holds at most {MAX_VARIANTS} tiles, counting each turn");
            return Err(table.node.place(Error::new(ErrorKind::Limit, message)));
        }
        tiles.push(tile);
    }
    if weights.iter().all(|&weight| weight == 0.0) {
        return Err(root.node.invalid("a tile set needs [[tiles]], one with a `weight` above 0"));
    }

    let adjacency = match root.get("neighbors") {
        Some(_) => from_pairs(root, &tables, &tiles, weights)?,
        None => from_labels(root, &tables, &tiles, weights)?,
    };
    let budget = root.read("budget", |node| node.whole(1, 1_000_000))?;
    Ok(TileSet {
        adjacency,
        fallback: root.read("fallback", |node| read_variant(node, &tiles))?,
        budget: budget.map_or(DEFAULT_BUDGET, |budget| budget as u32),
        tiles,
    })
}

fn read_tile(table: &Table, first: Variant, unit: Vec3, kit: &mut Kit) -> Result<Tile> {
    let name = table.require("name")?.text()?;
    let mut pieces =
        vec![(kit.add(Piece { is_tile: true, ..Piece::read(name, table, unit)? }), 1.0)];
    for prop in tables(table, "props", &PROP_KEYS)? {
        let model = prop.read("model", Node::path)?;
        let name = match model.as_ref().and_then(|model| model.file_stem()) {
            Some(stem) if prop.get("name").is_none() => stem.to_string_lossy(),
            _ => prop.require("name")?.text()?.into(),
        };
        let front = (4 - prop.read("turns", read_turns)?.unwrap_or(0)) % 4;
        let chance = prop.read("chance", |node| match node.number()? {
            chance @ 0.0..=1.0 => Ok(chance),
            _ => Err(node.must_be("from 0 to 1")),
        })?;
        let piece = kit.add(Piece { front, ..Piece::read(&name, &prop, unit)? });
        pieces.push((piece, chance.unwrap_or(1.0)));
    }
    let turns = table.read("rotations", |node| match node.whole(1, 4) {
        Ok(count @ (1 | 2 | 4)) => Ok(count as u8),
        _ => Err(node.must_be("1, 2 or 4")),
    })?;
    Ok(Tile { name: name.into(), first, turns: turns.unwrap_or(4), pieces })
}

/// A variant is written as `name turns`, which must not be another tile's name.
fn check_name(node: Node, earlier: &[Tile]) -> Result<()> {
    let name = node.text()?;
    if name.is_empty() || name.trim() != name {
        return Err(node.must_be("a name with no space at either end"));
    }
    let is_turn_of = |a: &str, b: &str| split_turns(a).is_some_and(|(tile, _)| tile == b);
    let shown = name.escape_debug();
    for Tile { name: other, .. } in earlier {
        if other == name {
            return Err(node.invalid(format!("there are two tiles called `{shown}`")));
        }
        if is_turn_of(name, other) || is_turn_of(other, name) {
            let other = other.escape_debug();
            let message = format!("of `{shown}` and `{other}`, one reads as a turn of the other");
            return Err(node.invalid(message));
        }
    }
    Ok(())
}

fn read_variant(node: Node, tiles: &[Tile]) -> Result<Variant> {
    parse_variant(tiles, node.text()?).map_err(|error| node.place(error))
}

/// What an edge has at its start and its end, read clockwise. A plain label has no end.
#[derive(Clone, Copy, PartialEq)]
struct Label<'a>(&'a str, Option<&'a str>);

impl<'a> Label<'a> {
    fn read(node: Node<'a>) -> Result<Self> {
        let parts: Vec<_> = node.text()?.split('>').map(str::trim).collect();
        match parts[..] {
            _ if parts.contains(&"") => None,
            [plain] => Some(Self(plain, None)),
            [start, end] => Some(Self(start, Some(end))),
            _ => None,
        }
        .ok_or_else(|| node.must_be("a label such as \"grass\" or \"grass>water\""))
    }

    /// The label that it meets.
    fn partner(self) -> Self {
        self.1.map_or(self, |end| Self(end, Some(self.0)))
    }
}

fn from_labels(
    root: &Table,
    tables: &[Table],
    tiles: &[Tile],
    weights: Vec<f64>,
) -> Result<Adjacency> {
    let mut edges: Vec<[Option<Label>; 4]> = Vec::new();
    let mut written = Vec::new();
    for (table, tile) in tables.iter().zip(tiles) {
        let mut labels = [None; 4];
        // A tile that serves only as the fallback meets nothing.
        if table.get("edges").is_some() || weights[usize::from(tile.first)] > 0.0 {
            const EXPECTED: &str = "4 labels, clockwise from the -Z side";
            let node = table.require("edges")?;
            let items: [_; 4] =
                node.items(EXPECTED)?.try_into().map_err(|_| node.must_be(EXPECTED))?;
            for (label, item) in labels.iter_mut().zip(items) {
                *label = Some(Label::read(item)?);
                written.push(item.text()?);
            }
        }
        for _ in 0..tile.turns {
            edges.push(labels);
            labels.rotate_right(1);
        }
    }

    let border = root.read("border", |node| {
        let wanted = Label::read(node)?.partner();
        if edges.as_flattened().contains(&Some(wanted)) {
            return Ok(wanted);
        }
        Err(node.place(names::unknown("label", node.text()?, written.iter().copied())))
    })?;
    let outer = edges.iter().map(|labels| labels.map(|label| border.is_none() || label == border));
    let meets = |a: usize, side: usize, b: usize| {
        edges[a][side].is_some_and(|label| Some(label.partner()) == edges[b][opposite(side)])
    };
    Ok(Adjacency::new(weights, outer.collect(), meets))
}

fn from_pairs(
    root: &Table,
    tile_tables: &[Table],
    tiles: &[Tile],
    weights: Vec<f64>,
) -> Result<Adjacency> {
    if let Some(edges) = tile_tables.iter().find_map(|table| table.get("edges")) {
        return Err(edges.invalid("a set has either `edges` or [[neighbors]], not both"));
    }
    let count = weights.len();
    let turned = |variant: Variant, more: u8| {
        let (tile, turns) = tile_of(tiles, variant);
        usize::from(tile.variant(turns + more))
    };
    let mut allowed = vec![[false; 4]; count * count];
    for pair in tables(root, "neighbors", &["left", "right", "axis"])? {
        let left = read_variant(pair.require("left")?, tiles)?;
        let right = read_variant(pair.require("right")?, tiles)?;
        let mut allow = |side: usize, turns: u8| {
            let (a, b) = (turned(left, turns), turned(right, turns));
            allowed[a * count + b][side] = true;
            allowed[b * count + a][opposite(side)] = true;
        };
        match pair.read("axis", |node| node.choice(&[("x", 1), ("z", 2)]))? {
            Some(side) => allow(side, 0),
            None => (0..4).for_each(|turns| allow((1 + usize::from(turns)) % 4, turns)),
        }
    }

    let border = root.read("border", |node| read_variant(node, tiles))?;
    let may_be_outer = |variant: usize, side: usize| {
        border.is_none_or(|tile| (0..4).any(|n| allowed[variant * count + turned(tile, n)][side]))
    };
    let outer = (0..count).map(|variant| std::array::from_fn(|side| may_be_outer(variant, side)));
    Ok(Adjacency::new(weights, outer.collect(), |a, side, b| allowed[a * count + b][side]))
}
