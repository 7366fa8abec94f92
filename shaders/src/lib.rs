//! Internal to Sastrugi: the GLSL sources.

#![forbid(unsafe_code)]

use std::borrow::Cow;
use std::path::Path;

/// Every shader and include: its path from the shader root, and its text.
pub static FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/files.rs"));

/// A file's text. Where `SASTRUGI_SHADER_DIR` names a copy of this folder, it is read from there,
/// so that a shader can be changed without building again.
pub fn source(path: &str) -> Option<Cow<'static, str>> {
    match std::env::var_os("SASTRUGI_SHADER_DIR") {
        Some(root) => std::fs::read_to_string(Path::new(&root).join(path)).ok().map(Cow::Owned),
        None => FILES.iter().find(|(name, _)| *name == path).map(|(_, text)| Cow::Borrowed(*text)),
    }
}
