//! Where content comes from, and loading it without holding up the window.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::{Instant, SystemTime};

use sastrugi::{Error, Loader, Result};

use crate::Content;

type Build = dyn Fn(&Loader) -> Result<Content> + Send + Sync;

#[derive(Clone)]
pub enum Source {
    File(PathBuf),
    Generated { name: String, build: Arc<Build> },
}

impl Source {
    /// A short name for the title bar.
    pub fn name(&self) -> String {
        match self {
            Self::File(path) => path.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            Self::Generated { name, .. } => name.clone(),
        }
    }

    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::File(path) => Some(path),
            Self::Generated { .. } => None,
        }
    }

    /// The scene file that edits are saved into.
    pub fn scene_path(&self) -> Option<&Path> {
        self.path().filter(|path| sastrugi::internal::extension(path) == "toml")
    }
}

/// How every source is loaded.
#[derive(Clone, Default)]
pub struct Opener {
    pub loader: Loader,
    /// An image that takes the place of each one's sky.
    pub environment: Option<PathBuf>,
    /// The material variant to show.
    pub variant: Option<String>,
    /// The clip to play.
    pub animation: Option<String>,
}

/// A load that runs on its own thread. Dropping it discards the result.
pub struct Loading {
    pub source: Source,
    /// Whether it replaces an earlier state of the same source.
    pub is_reload: bool,
    pub started: Instant,
    /// A file that is newer than this may have changed after it was read.
    pub files_read_after: SystemTime,
    cooking: Arc<Mutex<Option<(String, f32)>>>,
    thread: JoinHandle<Result<Content>>,
}

impl Loading {
    pub fn start(source: Source, is_reload: bool, opener: &Opener) -> Self {
        let (started, files_read_after) = (Instant::now(), SystemTime::now());
        let cooking = Arc::new(Mutex::new(None));
        let (progress, own_source) = (cooking.clone(), source.clone());
        let Opener { loader, environment, variant, animation } = opener.clone();
        let loader = loader.with_progress(move |model, share| {
            *progress.lock().expect("no holder panics") = Some((model.to_owned(), share));
        });
        let thread = std::thread::spawn(move || {
            let mut content = match own_source {
                Source::File(path) => loader.scene(path)?.into(),
                Source::Generated { build, .. } => build(&loader)?,
            };
            environment.iter().try_for_each(|path| content.file.load_environment(path))?;
            variant.iter().try_for_each(|name| content.file.set_variant(name))?;
            animation.iter().try_for_each(|name| content.file.set_animation(name))?;
            Ok(content)
        });
        Self { source, is_reload, started, files_read_after, cooking, thread }
    }

    /// The model that was last heard of, and how far its cooking is.
    pub fn cooking(&self) -> Option<(String, f32)> {
        self.cooking.lock().expect("no holder panics").clone()
    }

    pub fn is_finished(&self) -> bool {
        self.thread.is_finished()
    }

    pub fn finish(self) -> Result<Content> {
        let crashed = |_| Err(Error::invalid("loading crashed").at(self.source.name()));
        self.thread.join().unwrap_or_else(crashed)
    }
}
