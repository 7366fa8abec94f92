//! The file that a texture came from, by which a saved scene names it.

use std::path::Path;

use super::{ColorSpace, Texture};
use crate::files::SourceFile;

/// All that it takes to load a texture again.
#[derive(Clone, Debug)]
pub struct TextureFile {
    /// An image, or an OpenVDB file.
    pub source: SourceFile,
    /// What the image was read as.
    pub space: ColorSpace,
    /// The columns and rows that it was cut into.
    pub slices: Option<[u32; 2]>,
    /// The name of the OpenVDB file's grid.
    pub grid: Option<String>,
}

impl Texture {
    /// For a texture that has just been read from `path`.
    #[doc(hidden)]
    pub fn with_file(self, path: &Path, space: ColorSpace, grid: Option<String>) -> Self {
        let file =
            SourceFile::of(path).map(|source| TextureFile { source, space, slices: None, grid });
        Self { file: file.map(Into::into), ..self }
    }

    #[doc(hidden)]
    pub fn file(&self) -> Option<&TextureFile> {
        self.file.as_deref()
    }

    /// Whether it is equal to `other`, or both are compressed forms of one image.
    #[doc(hidden)]
    pub fn is_copy_of(&self, other: &Self) -> bool {
        let both = self.cooked.as_ref().zip(other.cooked.as_ref());
        self == other
            || (self.sampler == other.sampler
                && both.is_some_and(|(a, b)| a.fingerprint() == b.fingerprint()))
    }
}
