//! From INPUT to something to draw.

use sastrugi::internal::extension;
use sastrugi::{ModelInfo, Result};
use sastrugi_viewer::{Content, Viewer};

use crate::args::Input;
use crate::terminal;

impl Input {
    fn sample(&self) -> Option<&str> {
        self.input.to_str()?.strip_prefix("sample:")
    }

    /// Loads it with `--set` applied, and tells of its warnings.
    pub fn load(&self) -> Result<Content> {
        let loader = terminal::loader();
        let mut content = match self.sample() {
            Some(name) => sastrugi_samples::load(name, &loader)?,
            None => loader.scene(&self.input)?.into(),
        };
        // The engine draws around a damaged page, which is right for a window and not for a file.
        for cooked in content.file.files.iter().filter(|path| extension(path) == "sgeo") {
            ModelInfo::read(cooked)?;
        }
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
        Ok(viewer.with_settings(self.settings))
    }
}
