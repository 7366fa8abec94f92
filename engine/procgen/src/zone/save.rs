//! Writes a zone as a zone file.

use std::fmt::Write;
use std::path::Path;

use glam::IVec3;
use sastrugi_scene::files::{path_from, real_path};
use sastrugi_scene::{Error, Result};
use toml_writer::ToTomlValue;

use super::layers::{Tile, TileKey};
use super::{Zone, boxes};
use crate::loader::{Origin, VERSION};
use crate::tiles::FALLBACK;

impl Zone {
    /// Writes a zone file, whole or not at all, that loads with the same props and pins. It refers
    /// to the grammars and tile sets by relative paths, and holds no history. A path that is one of
    /// those files is refused.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let text = self.to_text(&path)?;
        let models = self.pieces().iter().filter_map(|piece| piece.model.as_ref());
        sastrugi_scene::files::refuse_input(path.as_ref(), self.files()[1..].iter().chain(models))?;
        sastrugi_scene::files::write_atomically(path.as_ref(), text.as_bytes())
    }

    /// What [`Self::save`] would write to `path`.
    pub fn to_text(&self, path: impl AsRef<Path>) -> Result<String> {
        let path = real_path(path.as_ref());
        let references =
            self.categories().iter().map(|category| reference(&category.origin, &path));
        let references = references.collect::<Result<Vec<_>>>()?;
        let mut text = String::new();
        self.write(&references, &mut text).expect("a string takes all text");
        Ok(text)
    }

    fn write(&self, references: &[String], out: &mut String) -> std::fmt::Result {
        writeln!(out, "version = {VERSION}\nseed = {}", self.design.seed as i64)?;
        writeln!(out, "origin = {}", self.origin().to_array().to_toml_value())?;
        writeln!(out, "cell_size = {}", self.cell_size().to_array().to_toml_value())?;
        writeln!(out, "size = {}\n\nfills = [", self.size())?;
        // Solid voxels go first, since the others need them to lie on.
        let all = boxes::chunks(&self.voxels).flat_map(|chunk| boxes::split(&self.voxels, chunk));
        let mut all: Vec<_> = all.map(|b| (self.design.category(b.voxel), b.shape)).collect();
        all.sort_by_key(|(category, _)| category.surface_only);
        for (category, shape) in all {
            let (name, min, max) = (quoted(&category.name), shape.min, shape.max());
            writeln!(out, "  {{ category = {name}, min = {min}, max = {max} }},")?;
        }

        let mut tiles: Vec<_> = self.layers.tiles.iter().map(|(&key, &tile)| (key, tile)).collect();
        tiles.sort_unstable_by_key(|(key, _)| key.order());
        writeln!(out, "]\n\npins = [")?;
        for &(key, tile) in tiles.iter().filter(|(_, tile)| tile.is_pinned) {
            writeln!(
                out,
                "  {{ {}, tile = {} }},",
                self.place_keys(key),
                self.tile_text(key, tile)
            )?;
        }
        writeln!(out, "]\n\nsolved = [")?;
        for row in tiles.chunk_by(|(a, _), (b, _)| *b == TileKey { cell: a.cell + IVec3::X, ..*a })
        {
            let names: Vec<_> = row.iter().map(|&(key, tile)| self.tile_text(key, tile)).collect();
            writeln!(
                out,
                "  {{ {}, tiles = [{}] }},",
                self.place_keys(row[0].0),
                names.join(", ")
            )?;
        }
        writeln!(out, "]")?;

        for (category, reference) in self.categories().iter().zip(references) {
            writeln!(out, "\n[categories.{}]", quoted(&category.name))?;
            writeln!(out, "surface_only = {}", category.surface_only)?;
            let key = if category.is_tiled { "tiles" } else { "grammar" };
            writeln!(out, "{key} = {}", quoted(reference))?;
        }
        Ok(())
    }

    /// The keys that say where a tile lies.
    fn place_keys(&self, key: TileKey) -> String {
        let layer = &self.design.layers[key.layer];
        let category = &self.categories()[layer.category];
        let set = if category.is_tiled {
            String::new()
        } else {
            format!(", set = {}", quoted(&layer.name))
        };
        format!("category = {}{set}, cell = {}", quoted(&category.name), key.cell)
    }

    fn tile_text(&self, key: TileKey, tile: Tile) -> String {
        let set = &self.design.layers[key.layer].set;
        match (tile.variant != FALLBACK).then(|| set.name(tile.variant)) {
            None => quoted(""),
            Some((name, 0)) => quoted(name),
            Some((name, turns)) => quoted(&format!("{name} {turns}")),
        }
    }
}

/// On one line, which is how it may stand as a key too.
fn quoted(text: &str) -> String {
    toml_writer::TomlStringBuilder::new(text).as_basic().to_toml_value()
}

/// How the file at `from` names another.
fn reference(origin: &Origin, from: &Path) -> Result<String> {
    let target = match origin {
        Origin::Memory(name) => return Ok(name.clone()),
        Origin::Disk(target) => target,
    };
    path_from(from, target)
        .ok_or_else(|| Error::io(target, "a zone file cannot name a path that is not Unicode"))
}
