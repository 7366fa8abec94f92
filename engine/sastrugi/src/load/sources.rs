//! Finds a source file's cooked model in the cache without importing it.
//!
//! A record says what an import read and which entries it led to. Every file is looked for, read and
//! hashed again before the record is believed, so dates and sizes are never trusted.

use std::path::Path;

use sastrugi_geometry::{CookedModel, EncodedImage};
use sastrugi_import::{Imported, Inputs};
use serde::{Deserialize, Serialize};

use super::cache::Shortcut;
use super::images::{self, SourceImage};
use crate::{CookOptions, Loader, Model, Result};

/// Smaller sources are imported in a millisecond or two, and are not worth a file.
const MIN_SOURCE_BYTES: u64 = 64 << 10;

#[derive(Serialize, Deserialize)]
struct Record {
    inputs: Inputs,
    warnings: Vec<String>,
    /// The key of the entry that holds all but the images.
    meshes: u128,
    images: Vec<SourceImage>,
}

impl Loader {
    pub(super) fn source_file(&self, path: &Path, options: &CookOptions) -> Result<Model> {
        // Warnings spell the path as it was given.
        let recipe = ("source", path, std::path::absolute(path).ok(), options);
        let shortcut = self.cache_dir.as_ref().and_then(|folder| Shortcut::new(folder, &recipe));
        if let Some(model) = shortcut.as_ref().and_then(|it| self.recall(path, it)) {
            return Ok(model);
        }
        let Imported { model, warnings, files, inputs, skeleton } =
            self.import(path, None, options.wind.is_some())?;
        let (name, images) = (path.display().to_string(), images::identify(&model.images));
        let (cooked, entry) = self.cook(&name, model, skeleton, options)?;
        if let Some(shortcut) = shortcut.filter(|_| inputs.bytes() >= MIN_SOURCE_BYTES) {
            // A few triangles have no entry of their own, but their images may be slow to import.
            let entry = entry.unwrap_or_else(|| {
                let blank = EncodedImage { name: String::new(), bytes: [].into() };
                let entry = shortcut.own_entry(&inputs);
                entry.write(&CookedModel {
                    images: vec![blank.into(); images.len()],
                    ..cooked.clone()
                });
                entry
            });
            shortcut.write(&Record {
                inputs,
                warnings: warnings.clone(),
                meshes: entry.key,
                images,
            });
        }
        Ok(Model::with_own_materials(&name, cooked, warnings, files))
    }

    fn recall(&self, path: &Path, shortcut: &Shortcut) -> Option<Model> {
        let Record { inputs, warnings, meshes, images } = shortcut.read()?;
        let files = inputs.confirm(path, &self.roots)?;
        let cooked = shortcut.entry(meshes).read()?;
        let cooked = CookedModel { images: self.cached_images(&cooked, &images)?, ..cooked };
        Some(Model::with_own_materials(&path.display().to_string(), cooked, warnings, files))
    }
}
