//! From INPUT to something to draw.

use sastrugi::internal::extension;
use sastrugi::{Error, Loader, Model, Result};
use sastrugi_viewer::{Content, Viewer};

use crate::args::Input;
use crate::terminal;

impl Input {
    fn sample(&self) -> Option<&str> {
        self.input.to_str()?.strip_prefix("sample:")
    }

    /// Loads it with its options applied, and tells of its warnings.
    pub fn load(&self, loader: &Loader) -> Result<Content> {
        let mut content = match self.sample() {
            Some(name) => sastrugi_samples::load(name, loader)?,
            None => loader.scene(&self.input)?.into(),
        };
        // The engine draws around a damaged page, but a root has nothing coarser to stand in for it.
        for path in content.file.files.iter().filter(|path| extension(path) == "sgeo") {
            for mesh in &Model::load(path)?.read_meshes()?.meshes {
                let checked =
                    (0..mesh.root_pages).try_for_each(|at| mesh.decode_page(at).map(drop));
                checked.map_err(|cause| Error::invalid(cause).at(path.display()))?;
            }
        }
        self.environment.iter().try_for_each(|path| content.file.load_environment(path))?;
        self.variant.iter().try_for_each(|name| content.file.set_variant(name))?;
        self.animation.iter().try_for_each(|name| content.file.set_animation(name))?;
        terminal::warn(&content.file.warnings);
        for (key, value) in &self.settings {
            content.file.settings.set(key, value)?;
        }
        Ok(content)
    }

    pub fn viewer(self) -> Result<Viewer> {
        let viewer = match self.sample() {
            Some(name) => sastrugi_samples::viewer(name)?,
            None => Viewer::file(&self.input),
        };
        let viewer = self.environment.into_iter().fold(viewer, Viewer::with_environment);
        let viewer = self.variant.into_iter().fold(viewer, Viewer::with_variant);
        let viewer = self.animation.into_iter().fold(viewer, Viewer::with_animation);
        Ok(viewer.with_settings(self.settings))
    }
}
