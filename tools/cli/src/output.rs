//! The files that a command writes.

use std::path::{Path, PathBuf};

use sastrugi::{Error, Result};

/// `path` with the first `%d` or `%04d` in its file name replaced; `None` if it has none.
pub fn numbered(path: &Path, frame: u32) -> Option<PathBuf> {
    let name = path.file_name()?.to_str()?;
    name.match_indices('%').find_map(|(at, _)| {
        let (width, rest) = name[at + 1..].split_once('d')?;
        let width = match width.as_bytes() {
            [] => 0,
            [b'0', digit @ b'1'..=b'9'] => usize::from(digit - b'0'),
            _ => return None,
        };
        Some(path.with_file_name(format!("{}{frame:0width$}{rest}", &name[..at])))
    })
}

/// Refuses outputs that could not be written, or that would overwrite an input or each other.
/// Called before the slow work, so that nobody waits for a failure.
pub fn check<'a>(outputs: impl IntoIterator<Item = &'a PathBuf>, inputs: &[PathBuf]) -> Result<()> {
    let inputs: Vec<_> = inputs.iter().filter_map(|input| input.canonicalize().ok()).collect();
    let mut taken = Vec::new();
    for output in outputs {
        let refuse = |why: &str| Err(Error::io(output, format!("cannot be written: {why}")));
        match output.metadata() {
            Ok(existing) if existing.is_dir() => return refuse("it is a folder"),
            Ok(existing) if !existing.is_file() => continue,
            _ => {}
        }
        let folder = output.parent().filter(|folder| *folder != Path::new(""));
        let folder = folder.unwrap_or(Path::new(".")).canonicalize().ok().filter(|f| f.is_dir());
        let (Some(folder), Some(name)) = (folder, output.file_name()) else {
            return refuse("its folder does not exist");
        };
        let target = output.canonicalize().unwrap_or_else(|_| folder.join(name));
        if inputs.contains(&target) {
            return refuse("it is one of the inputs");
        } else if taken.contains(&target) {
            return refuse("two outputs have this name");
        }
        taken.push(target);
    }
    Ok(())
}
