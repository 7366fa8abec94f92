//! The files that one import touches, and its warnings.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::io::{self, Read as _};
use std::path::{Path, PathBuf};

use sastrugi_geometry::wind::Skeleton;
use sastrugi_geometry::{AssetRoots, Model, is_remote};

use crate::limits::{FREE_UNZIPPED_BYTES, MAX_FILE_BYTES, MAX_TEXELS, MAX_ZIP_RATIO, at_most};
use crate::{ImageMemo, Imported, Inputs, Read};

/// A file with the same flaw on every line would otherwise bury the terminal.
const MAX_WARNINGS: usize = 50;

/// Reads files and remembers which.
#[derive(Default)]
pub struct Files {
    model: PathBuf,
    touched: Vec<PathBuf>,
    is_touched: HashSet<PathBuf>,
    inputs: Inputs,
    listings: HashMap<PathBuf, HashMap<OsString, OsString>>,
    warnings: Vec<String>,
    texels: usize,
    /// Where the files that it names may lie, besides its own folder.
    pub roots: AssetRoots,
    pub memo: ImageMemo,
    /// Whether wind is to be baked, and the skeleton that has then been found.
    pub wants_skeleton: bool,
    pub skeleton: Option<Skeleton>,
}

impl Files {
    pub fn new(model: &Path) -> Self {
        Self { model: model.into(), ..Self::default() }
    }

    /// The model's file name without its extension.
    pub fn model_name(&self) -> String {
        self.model.file_stem().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// The folder that the model's references start from.
    pub fn folder(&self) -> PathBuf {
        self.model.parent().unwrap_or(Path::new("")).into()
    }

    fn touch(&mut self, path: &Path) {
        if self.is_touched.insert(path.into()) {
            self.touched.push(path.into());
        }
    }

    /// Reads the file that the user named, wherever it lies. Any other goes through
    /// [`Self::read_named`].
    pub fn read(&mut self, path: &Path) -> io::Result<Vec<u8>> {
        self.touch(path);
        read_whole(path)
    }

    /// Reads the model's own file, as the first of its [`Inputs`].
    pub fn read_model(&mut self) -> io::Result<Vec<u8>> {
        self.read(&self.model.clone()).inspect(|bytes| self.inputs.add((), bytes))
    }

    /// Reads a file that another names, if the asset roots allow it, and says where it was.
    ///
    /// Exports from Windows use backslashes, ignore case and often keep the author's own folders,
    /// so the name is also tried in any case, and then without its folders.
    pub fn read_named(
        &mut self,
        folder: &Path,
        name: impl AsRef<[u8]>,
    ) -> Read<(PathBuf, Vec<u8>)> {
        let found = self.search(folder, name.as_ref());
        self.inputs.named.push((folder.into(), name.as_ref().into()));
        let bytes = found.as_ref().map_or(&[][..], |(_, bytes)| bytes);
        self.inputs.add(found.as_ref().map(|(path, _)| path), bytes);
        found
    }

    fn search(&mut self, folder: &Path, name: &[u8]) -> Read<(PathBuf, Vec<u8>)> {
        let unquoted = name.iter().filter(|&&byte| byte != b'"');
        let name: Vec<u8> = unquoted.map(|&byte| if byte == b'\\' { b'/' } else { byte }).collect();
        let is_slash = |byte: &u8| *byte == b'/';
        let stated = folder.join(os_name(&name));
        let mut error = match self.read_allowed(&stated) {
            Ok(bytes) => return Ok((stated, bytes)),
            Err(error) => error,
        };
        for name in [&name[..], name.rsplit(is_slash).next().unwrap_or_default()] {
            let parts = name.split(is_slash).map(os_name);
            let path = parts.fold(folder.to_owned(), |at, name| self.in_any_case(at, &name));
            match self.read_allowed(&path) {
                Ok(bytes) => return Ok((path, bytes)),
                Err(refusal) if refusal.kind() == io::ErrorKind::PermissionDenied => {
                    error = refusal;
                }
                Err(_) => {}
            }
        }
        Err(format!("{} cannot be read: {error}", stated.display()))
    }

    fn in_any_case(&mut self, folder: PathBuf, name: &OsStr) -> PathBuf {
        let listing = self.listings.entry(folder.clone());
        let found =
            listing.or_insert_with_key(|folder| list(folder)).get(&name.to_ascii_lowercase());
        folder.join(found.map_or(name, OsString::as_os_str))
    }

    fn read_allowed(&mut self, path: &Path) -> io::Result<Vec<u8>> {
        let real = self.roots.resolve(&self.model, path);
        // Callers watch the listed files, so a network path that was refused must not be listed.
        if real.is_ok() || !is_remote(path) {
            self.touch(path);
        }
        read_whole(&real?)
    }

    /// Adds an image's texels. Once there are too many, every call fails.
    pub fn count_texels(&mut self, texels: usize) -> Read<()> {
        self.texels += texels;
        at_most(self.texels, MAX_TEXELS, "texels in its images")
    }

    /// Notes something repaired or left out, once.
    pub fn warn(&mut self, message: impl AsRef<str>) {
        let full = self.warnings.len() >= MAX_WARNINGS;
        let message = if full { "further warnings are left out" } else { message.as_ref() };
        let warning = format!("{}: {message}", self.model.display());
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }

    pub fn into_warnings(self) -> Vec<String> {
        self.warnings
    }

    pub fn finish(self, model: Model) -> Imported {
        let Self { warnings, touched: files, inputs, skeleton, .. } = self;
        Imported { model, warnings, files, inputs, skeleton }
    }
}

fn read_whole(path: &Path) -> io::Result<Vec<u8>> {
    if let Some(source) = sastrugi_geometry::files::mounted(path).transpose()? {
        check_size(source.size())?;
        return sastrugi_geometry::files::read_all(&*source);
    }
    let (mut file, mut bytes) = (sastrugi_geometry::files::open_regular(path)?, Vec::new());
    check_size(file.metadata()?.len())?;
    file.read_to_end(&mut bytes).map(|_| bytes)
}

/// A Unix name is bytes, so one in a legacy encoding finds the file that was unpacked with it.
fn os_name(name: &[u8]) -> OsString {
    cfg_select! {
        unix => { std::os::unix::ffi::OsStringExt::from_vec(name.to_vec()) }
        _ => { String::from_utf8_lossy(name).into_owned().into() }
    }
}

/// A folder's entries by their names in lower case. Of two that differ only in case, the first wins.
fn list(folder: &Path) -> HashMap<OsString, OsString> {
    let entries = std::fs::read_dir(folder.join(".")).into_iter().flatten().flatten();
    let names = BTreeSet::from_iter(entries.map(|entry| entry.file_name()));
    names.into_iter().rev().map(|name| (name.to_ascii_lowercase(), name)).collect()
}

pub fn check_size(bytes: u64) -> io::Result<()> {
    if bytes > MAX_FILE_BYTES {
        let message = format!("it is larger than the limit of {} GiB", MAX_FILE_BYTES >> 30);
        return Err(io::Error::other(message));
    }
    Ok(())
}

pub fn gunzip(bytes: &[u8]) -> Read<Vec<u8>> {
    let mut plain = Vec::new();
    let limit = (bytes.len() as u64 * MAX_ZIP_RATIO).clamp(FREE_UNZIPPED_BYTES, MAX_FILE_BYTES);
    let mut reader = flate2::bufread::MultiGzDecoder::new(bytes).take(limit + 1);
    reader.read_to_end(&mut plain).map_err(|error| format!("cannot be unzipped: {error}"))?;
    check_size(plain.len() as u64).map_err(|error| error.to_string())?;
    if plain.len() as u64 > limit {
        return Err(format!(
            "it unzips to more than the limit of {MAX_ZIP_RATIO} times its size; unzip it first"
        ));
    }
    Ok(plain)
}

/// UTF-8, or what a byte order mark says.
pub fn text(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// The start of a user's text, safe to print.
pub fn quoted(text: &str) -> String {
    format!("{:?}", text.chars().take(60).collect::<String>())
}
