//! The files that a command writes.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use sastrugi::{Error, Result};

/// A file name with a place for a frame's number.
struct Pattern {
    before: String,
    width: usize,
    after: String,
}

impl Pattern {
    /// Finds the first `%d` or `%04d` in a path's file name.
    fn of(path: &Path) -> Option<Self> {
        let name = path.file_name()?.to_str()?;
        name.match_indices('%').find_map(|(at, _)| {
            let (width, after) = name[at + 1..].split_once('d')?;
            let width = match width.as_bytes() {
                [] => 0,
                [b'0', digit @ b'1'..=b'9'] => usize::from(digit - b'0'),
                _ => return None,
            };
            Some(Self { before: name[..at].into(), width, after: after.into() })
        })
    }

    fn name(&self, frame: u32) -> String {
        format!("{}{frame:0width$}{}", self.before, self.after, width = self.width)
    }

    /// The one of the first `frames` frames that has this name, in any case if case means nothing.
    fn frame_called(&self, name: &str, frames: u32) -> Option<u32> {
        let digits = name.get(self.before.len()..name.len().checked_sub(self.after.len())?)?;
        let is_it = |&frame: &u32| frame < frames && folded(&self.name(frame)) == folded(name);
        digits.parse().ok().filter(is_it)
    }

    /// A name that both have among their first `frames`.
    fn shared_name(&self, other: &Self, frames: u32) -> Option<String> {
        // Names can be equal only if their texts are the same but for digits.
        let letters = |it: &Self| folded(&it.name(0)).replace(|c: char| c.is_ascii_digit(), "");
        let candidates = if letters(self) == letters(other) { frames } else { 0 };
        let mut names = (0..candidates).map(|frame| self.name(frame));
        names.find(|name| other.frame_called(name, frames).is_some())
    }
}

/// The same for all spellings that the system's usual file systems take for one name.
fn folded(name: &str) -> String {
    if cfg!(any(windows, target_os = "macos")) { name.to_lowercase() } else { name.into() }
}

/// `path` with the first `%d` or `%04d` in its file name replaced; `None` if it has none.
pub fn numbered(path: &Path, frame: u32) -> Option<PathBuf> {
    Some(path.with_file_name(Pattern::of(path)?.name(frame)))
}

fn refusal(output: &Path, why: &str) -> Error {
    Error::io(output, format!("cannot be written: {why}"))
}

/// With no links in it.
fn real_folder(output: &Path) -> Result<PathBuf> {
    let folder = output.parent().filter(|folder| *folder != Path::new(""));
    let folder = folder.unwrap_or(Path::new(".")).canonicalize().ok().filter(|it| it.is_dir());
    folder.ok_or_else(|| refusal(output, "its folder does not exist"))
}

/// Refuses outputs that could not be written, or that would overwrite an input or each other.
/// Called before the slow work, so that nobody waits for a failure.
pub fn check<'a>(outputs: impl IntoIterator<Item = &'a PathBuf>, inputs: &[PathBuf]) -> Result<()> {
    let inputs: HashSet<_> = inputs.iter().filter_map(|input| input.canonicalize().ok()).collect();
    let mut taken = HashSet::new();
    for output in outputs {
        match output.metadata() {
            Ok(existing) if existing.is_dir() => return Err(refusal(output, "it is a folder")),
            Ok(existing) if !existing.is_file() => continue,
            _ => {}
        }
        let new = real_folder(output)?.join(output.file_name().unwrap_or_default());
        let target = output.canonicalize().unwrap_or(new);
        if inputs.contains(&target) {
            return Err(refusal(output, "it is one of the inputs"));
        } else if !taken.insert(folded(&target.to_string_lossy())) {
            return Err(refusal(output, "two outputs have this name"));
        }
    }
    Ok(())
}

/// All that `render` or `graph` writes.
pub struct Outputs<'a> {
    /// Those that may be numbered.
    pub pictures: Vec<&'a PathBuf>,
    pub others: Vec<&'a PathBuf>,
    pub frames: u32,
}

impl Outputs<'_> {
    /// [`check`] for every frame. Only a frame whose name exists, or is another output's, can do
    /// harm, so the others are not looked at.
    pub fn check(&self, inputs: &[PathBuf]) -> Result<()> {
        let (mut files, mut sequences) = (Vec::new(), Vec::new());
        for &path in &self.pictures {
            match Pattern::of(path) {
                Some(pattern) => sequences.push((path, real_folder(path)?, pattern)),
                None => files.push(path.clone()),
            }
        }
        files.extend(self.others.iter().map(|&path| path.clone()));
        let plain_names =
            Vec::from_iter(files.iter().filter_map(|it| Some(it.file_name()?.to_owned())));
        for (index, (path, folder, pattern)) in sequences.iter().enumerate() {
            for (_, _, other) in sequences[..index].iter().filter(|it| it.1 == *folder) {
                if let Some(name) = pattern.shared_name(other, self.frames) {
                    return Err(refusal(&path.with_file_name(name), "two outputs have this name"));
                }
            }
            let existing = folder.read_dir().into_iter().flatten().flatten();
            let names = existing.map(|entry| entry.file_name()).chain(plain_names.clone());
            let frames = names.filter_map(|name| pattern.frame_called(name.to_str()?, self.frames));
            let frames = std::collections::BTreeSet::from_iter(frames);
            files.extend(frames.into_iter().filter_map(|frame| numbered(path, frame)));
        }
        check(&files, inputs)
    }
}
