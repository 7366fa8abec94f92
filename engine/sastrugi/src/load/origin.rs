//! The file that a model came from, by which a saved scene names it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use sastrugi_geometry::AssetRoots;
use sastrugi_scene::files::SourceFile;

use crate::{CookOptions, Loader, Model};

/// All that it takes to load a model again.
#[derive(Debug)]
pub(crate) struct ModelFile {
    pub source: SourceFile,
    pub options: CookOptions,
    /// The other files that it read, and where it was allowed to.
    pub parts: Vec<PathBuf>,
    pub roots: AssetRoots,
}

/// How a model came into a scene.
#[derive(Debug)]
pub(crate) struct ModelOrigin {
    pub file: Option<Arc<ModelFile>>,
    pub light_scale: f32,
    /// The variant that its slots were last filled from.
    pub variant: String,
}

impl Loader {
    /// For a model that has just been loaded from `path`.
    pub(super) fn with_origin(&self, model: Model, path: &Path, options: CookOptions) -> Model {
        let is_read = |part: &&PathBuf| self.roots.resolve(path, part).is_ok();
        let parts = model.files.iter().skip(1).filter(is_read);
        let parts = parts.filter_map(|part| std::path::absolute(part).ok()).collect();
        let file = |source| ModelFile { source, options, parts, roots: self.roots.clone() };
        Model { origin: SourceFile::of(path).map(file).map(Arc::new), ..model }
    }
}
