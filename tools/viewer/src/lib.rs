//! A window on a Sastrugi scene: what `sastrugi view` opens, and what the samples are built on.
//!
//! ```no_run
//! use sastrugi::{Result, Scene};
//! use sastrugi_viewer::{Behavior, Content, Viewer};
//!
//! struct Gusts;
//!
//! impl Behavior for Gusts {
//!     fn update(&mut self, scene: &mut Scene, time: f64) -> Result<()> {
//!         scene.set_param("gust", time.sin() as f32)
//!     }
//! }
//!
//! Viewer::generated("village", |loader| {
//!     Ok(Content::from(loader.scene("village.toml")?).with_behavior(Gusts))
//! })
//! .run()?;
//! # Ok::<(), sastrugi::Error>(())
//! ```

#![forbid(unsafe_code)]

mod app;
mod camera;
mod clock;
mod commands;
mod content;
mod display;
mod document;
mod input;
mod moving;
mod pacing;
mod profile;
mod session;
mod source;
mod ui;
mod warm_up;
mod window;

use std::path::PathBuf;
use std::sync::Arc;

pub use content::{Behavior, Content, Pointer};
/// The widgets for [`Behavior::panel`].
pub use egui;
use sastrugi::{Error, ErrorKind, Loader, Result, Settings};

use crate::source::{Opener, Source};

/// A window that is yet to open.
pub struct Viewer {
    source: Source,
    overrides: Vec<(String, String)>,
    opener: Opener,
}

impl Viewer {
    /// Shows a model or a scene file.
    pub fn file(path: impl Into<PathBuf>) -> Self {
        Self { source: Source::File(path.into()), overrides: Vec::new(), opener: Opener::default() }
    }

    /// Shows what `build` makes. It runs on another thread while the window shows its progress, and
    /// again whenever one of its [`files`](sastrugi::SceneFile::files) changes.
    pub fn generated(
        name: &str,
        build: impl Fn(&Loader) -> Result<Content> + Send + Sync + 'static,
    ) -> Self {
        let source = Source::Generated { name: name.to_owned(), build: Arc::new(build) };
        Self { source, overrides: Vec::new(), opener: Opener::default() }
    }

    /// With keys and values that win over every scene's settings, as `--set` does.
    #[must_use]
    pub fn with_settings(self, overrides: Vec<(String, String)>) -> Self {
        Self { overrides, ..self }
    }

    /// With the loader for all that it opens, such as one that has asset roots.
    #[must_use]
    pub fn with_loader(self, loader: Loader) -> Self {
        Self { opener: Opener { loader, ..self.opener }, ..self }
    }

    /// With an equirectangular image in place of the sky of all that it opens.
    #[must_use]
    pub fn with_environment(self, path: impl Into<PathBuf>) -> Self {
        Self { opener: Opener { environment: Some(path.into()), ..self.opener }, ..self }
    }

    /// With this material variant of every model that has it, until another file is opened.
    #[must_use]
    pub fn with_variant(self, name: impl Into<String>) -> Self {
        Self { opener: Opener { variant: Some(name.into()), ..self.opener }, ..self }
    }

    /// Playing the clip with this name or number in every model that has it, likewise.
    #[must_use]
    pub fn with_animation(self, name: impl Into<String>) -> Self {
        Self { opener: Opener { animation: Some(name.into()), ..self.opener }, ..self }
    }

    /// Opens the window, and returns when it is closed. Call it once, on the main thread.
    ///
    /// It fails without a display or a fit device, on a wrong setting, and when the file does not
    /// exist. What is wrong inside a file is shown in the window, where it can be put right.
    pub fn run(self) -> Result<()> {
        let mut settings = Settings::default();
        self.overrides.iter().try_for_each(|(key, value)| settings.set(key, value))?;
        for path in self.source.path().into_iter().chain(self.opener.environment.as_deref()) {
            path.metadata().map_err(|cause| Error::io(path, cause))?;
        }
        if !has_display() {
            let message = "there is no display to open a window on; `sastrugi render` needs none";
            return Err(Error::new(ErrorKind::Unavailable, message));
        }
        window::run(self.source, self.overrides, self.opener)
    }
}

/// Whether there is a desktop to open a window on.
pub fn has_display() -> bool {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    cfg!(any(windows, target_os = "macos")) || is_set("DISPLAY") || is_set("WAYLAND_DISPLAY")
}
