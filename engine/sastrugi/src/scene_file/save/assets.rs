//! The files that a saved scene names.
//!
//! What has no file of its own goes into `NAME.assets` beside the scene, under a hash of its
//! contents. So no file that the old scene needs is touched before the new one has replaced it.

use std::collections::HashSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use sastrugi_scene::files::{SourceFile, path_from, real_path};
use xxhash_rust::xxh3::Xxh3;

use crate::{Error, Result, files};

const EXTENSION: &str = "assets";
const HASH_DIGITS: usize = 16;

struct Hasher(Xxh3);

impl Write for Hasher {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.update(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

type Fill<'a> = &'a dyn Fn(&mut dyn Write) -> io::Result<()>;

fn hash(fill: Fill) -> io::Result<String> {
    let mut hasher = Hasher(Xxh3::new());
    fill(&mut hasher).map(|()| format!("{:0HASH_DIGITS$x}", hasher.0.digest()))
}

/// Whether a save wrote the file, and nobody has edited it since.
fn is_as_written(path: &Path) -> bool {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let copy = |out: &mut dyn Write| {
        io::copy(&mut sastrugi_geometry::files::open_regular(path)?, out).map(drop)
    };
    stem.rsplit_once('-').is_some_and(|(_, stated)| {
        stated.len() == HASH_DIGITS && hash(&copy).is_ok_and(|found| found == stated)
    })
}

/// Dropping it before [`Self::finish`] has succeeded removes what it has added.
pub(super) struct Assets {
    pub scene: PathBuf,
    folder: PathBuf,
    added: Vec<PathBuf>,
    named: HashSet<PathBuf>,
    /// What the saved scene has otherwise than this one.
    pub notes: Vec<String>,
}

impl Assets {
    pub fn new(scene: &Path) -> Self {
        let scene = real_path(scene);
        let folder = scene.with_extension(EXTENSION);
        Self { scene, folder, added: Vec::new(), named: HashSet::new(), notes: Vec::new() }
    }

    /// How the scene names a file that exists. Those of another scene go when that no longer needs
    /// them, so they are not named.
    pub fn name(&mut self, file: &Path) -> Option<String> {
        let file = real_path(file);
        let is_anothers =
            |folder: &Path| files::extension(folder) == EXTENSION && folder != self.folder;
        if !file.is_file() || (file.parent().is_some_and(is_anothers) && is_as_written(&file)) {
            return None;
        }
        let text = path_from(&self.scene, &file).filter(|text| !text.contains(char::is_control));
        self.named.insert(file);
        text
    }

    /// The same for the file that something was loaded from.
    pub fn name_source(&mut self, source: Option<&SourceFile>) -> Option<String> {
        let text = self.name(&source?.path)?;
        if source?.has_changed() {
            self.notes
                .push(format!("{text} has changed since it was loaded, and is read as it is now"));
        }
        Some(text)
    }

    /// The same if `file` holds these bytes. Otherwise they are added.
    pub fn name_or_add(&mut self, file: &Path, extension: &str, bytes: &[u8]) -> Result<String> {
        let is_same = |found: Vec<u8>| {
            found.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&found) == bytes || found == bytes
        };
        let is_there = !sastrugi_geometry::files::is_mounted(file)
            && sastrugi_geometry::files::read(file).is_ok_and(is_same);
        match is_there.then(|| self.name(file)).flatten() {
            Some(text) => Ok(text),
            None => self.add_bytes(&file.to_string_lossy(), extension, bytes),
        }
    }

    pub fn add_bytes(&mut self, label: &str, extension: &str, bytes: &[u8]) -> Result<String> {
        self.add(label, extension, &|out| out.write_all(bytes))
    }

    /// Writes a file unless it is there, and returns how the scene names it.
    pub fn add(&mut self, label: &str, extension: &str, fill: Fill) -> Result<String> {
        let stem = Path::new(sastrugi_geometry::without_folders(label)).file_stem();
        let letters = stem.unwrap_or_default().to_string_lossy();
        let letters = letters.chars().take_while(|&it| it != '-').take(32);
        let mut stem =
            String::from_iter(letters.map(|it| if it.is_ascii_alphanumeric() { it } else { '_' }));
        let hash = hash(fill).map_err(|cause| Error::invalid(cause).at(label))?;
        let path = loop {
            let path = self.folder.join(format!("{stem}-{hash}.{extension}"));
            if !path.exists() {
                let made = std::fs::create_dir(&self.folder);
                made.or_else(|cause| if self.folder.is_dir() { Ok(()) } else { Err(cause) })
                    .map_err(|cause| Error::io(&self.folder, format!("cannot be made: {cause}")))?;
                files::fill_atomically(&path, fill)?;
                self.added.push(path.clone());
                break path;
            } else if self.added.contains(&path) || is_as_written(&path) {
                break path;
            }
            stem.push('_');
        };
        self.name(&path).ok_or_else(|| Error::io(&path, "a scene file cannot name this path"))
    }

    /// Replaces the scene file, and then removes the assets that only the old one named.
    pub fn finish(mut self, text: &str) -> Result<Vec<String>> {
        let old = sastrugi_geometry::files::read_to_string(&self.scene).unwrap_or_default();
        files::write_atomically(&self.scene, text.as_bytes())?;
        self.added.clear();
        let listing =
            |folder: &Path| folder.read_dir().into_iter().flatten().flatten().map(|it| it.path());
        let mentions = |text: &str, file: &Path| {
            text.contains(&*file.file_name().unwrap_or_default().to_string_lossy())
        };
        let is_unused = |file: &PathBuf| !self.named.contains(file) && mentions(&old, file);
        let mut unused = Vec::from_iter(listing(&self.folder).filter(is_unused));
        // A copy of the old scene may lie beside it, under any name.
        let stem = self.scene.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let may_be_a_copy = |it: &PathBuf| {
            files::extension(it) == "toml" || mentions(&it.to_string_lossy(), stem.as_ref())
        };
        for other in listing(self.scene.parent().unwrap_or(&self.scene)).filter(may_be_a_copy) {
            if !unused.is_empty() && other != self.scene {
                let text = sastrugi_geometry::files::read_to_string(&other).unwrap_or_default();
                unused.retain(|file| !mentions(&text, file));
            }
        }
        for file in unused.iter().filter(|file| is_as_written(file)) {
            let _ = std::fs::remove_file(file);
        }
        Ok(std::mem::take(&mut self.notes))
    }
}

impl Drop for Assets {
    fn drop(&mut self) {
        for file in &self.added {
            let _ = std::fs::remove_file(file);
        }
        // This fails unless it is empty.
        let _ = std::fs::remove_dir(&self.folder);
    }
}
