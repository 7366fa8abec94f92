//! Zone files.

use std::sync::Arc;

use glam::{DVec3, IVec3};
use rustc_hash::FxHashSet;
use sastrugi_scene::node::{Node, Table};
use sastrugi_scene::{Error, ErrorKind, MAX_POSITION, Result, names};

use super::blocks::{Blocks, Changed};
use super::edit::History;
use super::layers::{Layers, Tile, TileKey};
use super::voxels::{EMPTY, Voxels};
use super::{Category, Design, Layer, Zone, generate};
use crate::grammar::{self, Grammar};
use crate::loader::{Kit, tables};
use crate::piece::positive_size;
use crate::shape::cells;
use crate::tiles::{self, FALLBACK};

pub(crate) const KEYS: [&str; 9] =
    ["version", "seed", "origin", "cell_size", "size", "categories", "fills", "pins", "solved"];
const MAX_SIDE: i64 = 4096;
const MAX_CELLS: i64 = 1 << 24;
const MAX_CATEGORIES: usize = 255;

pub(crate) fn read(root: &Table, mut kit: Kit) -> Result<Zone> {
    let size = read_size(root.require("size")?)?;
    let (mut categories, mut layers) = (Vec::new(), Vec::new());
    for node in root.entries_of("categories")? {
        if categories.len() == MAX_CATEGORIES {
            let message = format!("a zone has at most {MAX_CATEGORIES} categories");
            return Err(node.place(Error::new(ErrorKind::Limit, message)));
        }
        let category = read_category(node, layers.len(), &mut kit)?;
        for (name, set) in category.grammar.sets.iter().cloned() {
            layers.push(Layer { category: categories.len(), name, set });
        }
        categories.push(category);
    }
    let origin = root.read("origin", |node| match node.dvec3()? {
        origin if origin.abs().max_element() <= MAX_POSITION => Ok(origin),
        _ => Err(node.invalid("`origin` must be within 2e9 m of the world's")),
    })?;

    let mut zone = Zone {
        voxels: Voxels::new(size, categories.iter().map(|category| !category.surface_only)),
        design: Arc::new(Design {
            seed: root.read("seed", read_seed)?.unwrap_or(0),
            origin: origin.unwrap_or_default(),
            cell_size: root.read("cell_size", positive_size)?.unwrap_or(DVec3::ONE),
            categories,
            layers,
            pieces: kit.pieces,
            files: kit.files,
        }),
        blocks: Blocks::default(),
        layers: Layers::default(),
        history: History::default(),
        warnings: Vec::new(),
    };
    for fill in tables(root, "fills", &["category", "generate", "min", "max"])? {
        apply_fill(&fill, &mut zone)?;
    }
    build(root, &mut zone)?;
    Ok(zone)
}

fn read_size(node: Node) -> Result<IVec3> {
    let size = node.array(|side| side.whole(1, MAX_SIDE))?;
    if size.iter().product::<i64>() > MAX_CELLS {
        let message = format!("a zone has at most {MAX_CELLS} cells");
        return Err(node.place(Error::new(ErrorKind::Limit, message)));
    }
    Ok(size.map(|side| side as i32).into())
}

/// Any integer, with all of its bits.
fn read_seed(node: Node) -> Result<u64> {
    let Some(digits) = node.value.as_integer() else {
        return node.whole(0, 1 << 53).map(|seed| seed as u64);
    };
    let seed = i128::from_str_radix(digits.as_str(), digits.radix()).ok();
    let seed = seed.filter(|seed| (i64::MIN.into()..=u64::MAX.into()).contains(seed));
    seed.map(|seed| seed as u64).ok_or_else(|| node.invalid("a seed has at most 64 bits"))
}

fn read_category(node: Node, first_layer: usize, kit: &mut Kit) -> Result<Category> {
    let table = node.table(&["surface_only", "grammar", "tiles"])?;
    let (grammar, origin) = match (table.get("grammar"), table.get("tiles")) {
        (Some(file), None) => kit.open(file, "grammar", &grammar::KEYS, grammar::read)?,
        (None, Some(file)) => kit.open(file, "tile set", &tiles::KEYS, |root, kit| {
            tiles::read(root, kit).map(Grammar::of_tiles)
        })?,
        _ => {
            let name = node.key.escape_debug();
            return Err(node.invalid(format!("`{name}` needs either `grammar` or `tiles`")));
        }
    };
    Ok(Category {
        name: node.key.into(),
        surface_only: table.read("surface_only", Node::flag)?.unwrap_or(false),
        grammar,
        is_tiled: table.get("tiles").is_some(),
        origin,
        first_layer,
    })
}

/// A cell of a grid of this size.
fn read_cell(node: Node, size: IVec3) -> Result<IVec3> {
    let cell = IVec3::from(node.array(|part| part.whole(0, MAX_SIDE).map(|part| part as i32))?);
    if cell.cmpge(size).any() {
        let (key, last) = (node.key, size - 1);
        return Err(node.invalid(format!("`{key}` is {cell}, but the zone's last cell is {last}")));
    }
    Ok(cell)
}

fn read_voxel(node: Node, design: &Design) -> Result<u8> {
    design.voxel(node.text()?).map_err(|error| node.place(error))
}

fn apply_fill(fill: &Table, zone: &mut Zone) -> Result<()> {
    let min = read_cell(fill.require("min")?, zone.size())?;
    let max = read_cell(fill.require("max")?, zone.size())?;
    if min.cmpgt(max).any() {
        return Err(fill.require("max")?.invalid(format!("`max` is {max}, below `min`, {min}")));
    }
    let voxel = fill.read("category", |node| read_voxel(node, &zone.design))?;
    let fills = match fill.get("generate") {
        None => vec![(min, max, voxel.unwrap_or(EMPTY))],
        Some(seed) if voxel.is_none() => generate::town(&zone.design, min, max, read_seed(seed)?),
        Some(seed) => return Err(seed.invalid("a fill has either `category` or `generate`")),
    };
    for (min, max, voxel) in fills {
        zone.voxels.fill(min, max, voxel, drop);
    }

    if let Some(voxel) = voxel.filter(|&voxel| zone.design.category(voxel).surface_only) {
        let skipped = cells(min, max).filter(|&cell| zone.voxels.get(cell) != voxel).count();
        zone.warnings.extend((skipped > 0).then(|| {
            let place = fill.node.location();
            format!("{place}: {skipped} of this fill's cells have nothing solid beneath them, and are skipped")
        }));
    }
    Ok(())
}

/// Derives all boxes and solves all tiles.
fn build(root: &Table, zone: &mut Zone) -> Result<()> {
    let in_file = |error: Error| error.at(root.node.source.path.display());
    let plan = zone.blocks.plan(&zone.design, &zone.voxels, &Changed::all(&zone.voxels));
    let plan = plan.map_err(in_file)?;
    let new_tiles = zone.blocks.tile_changes(&plan);
    zone.blocks.commit(plan);

    // Tiles on top of the highest voxels lie just above the grid.
    let room = zone.size() + IVec3::Y;
    let exists: FxHashSet<_> = new_tiles.iter().map(|&(key, _)| key).collect();
    let mut wishes = Vec::new();
    for row in tables(root, "solved", &["category", "set", "cell", "tiles"])? {
        read_row(&row, &zone.design, room, &mut wishes)?;
    }
    // Someone may have changed the fills since it was saved.
    wishes.retain(|(key, _)| exists.contains(key));

    let mut pinned = FxHashSet::default();
    for pin in tables(root, "pins", &["cell", "tile", "category", "set"])? {
        let cell = read_cell(pin.require("cell")?, room)?;
        let layer = pin.read("category", |_| read_layer(&pin, &zone.design))?;
        let admits = |key: &TileKey| exists.contains(key) && layer.is_none_or(|l| l == key.layer);
        let tile = pin.require("tile")?;
        let wish = zone.pin_wish(cell, tile.text()?, admits).map_err(|error| tile.place(error))?;
        if !pinned.insert(wish.0) {
            return Err(tile.invalid(format!("cell {cell} is pinned twice")));
        }
        wishes.push(wish);
    }
    let solved = zone.layers.update(&zone.design, &new_tiles, &wishes);
    solved.map(drop).map_err(|error| in_file(error.into()))
}

/// The layer that a table's `category` and `set` name.
fn read_layer(table: &Table, design: &Design) -> Result<usize> {
    let category = design.category(read_voxel(table.require("category")?, design)?);
    let name = table.read("set", Node::text)?.unwrap_or_default();
    let sets = || category.grammar.sets.iter().map(|(name, _)| name.as_str());
    let index = sets().position(|known| known == name);
    let unknown = || table.node.place(category.place(names::unknown("tile set", name, sets())));
    Ok(category.first_layer + index.ok_or_else(unknown)?)
}

fn read_row(
    row: &Table,
    design: &Design,
    room: IVec3,
    wishes: &mut Vec<(TileKey, Tile)>,
) -> Result<()> {
    let (layer, first) = (read_layer(row, design)?, read_cell(row.require("cell")?, room)?);
    let set = &design.layers[layer].set;
    for (x, node) in (first.x..).zip(row.require("tiles")?.items("a list of tiles")?) {
        let variant = match node.text()? {
            "" if set.fallback.is_some() => FALLBACK,
            // The set has lost its fallback since, so the cell is solved anew.
            "" => continue,
            name => set.parse(name).map_err(|error| node.place(error))?,
        };
        wishes.push((TileKey { layer, cell: first.with_x(x) }, Tile { variant, is_pinned: false }));
    }
    Ok(())
}
