//! Compiling ahead of time.

use std::path::Path;
use std::sync::Arc;

use crate::{Engine, Error, FrameOptions, Result, Scene, files};

/// Compiled shaders to ship with a program, so that its users never wait for the compiler.
///
/// An engine that is given one takes its shaders from it, and adds those that it lacks. So draw
/// your scenes once with an empty pack, best through [`Engine::compile_materials`], and save it.
/// Shaders depend on the release, the settings and the kind of device, and one pack holds any
/// number of each. Clones are the same pack.
#[derive(Clone, Default)]
pub struct ShaderPack(pub(super) Arc<sastrugi_gpu::Pack>);

impl ShaderPack {
    /// An empty pack.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads a file that [`Self::save`] wrote.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let (path, pack) = (path.as_ref(), Self::new());
        let bytes = sastrugi_geometry::files::read(path).map_err(|cause| Error::io(path, cause))?;
        pack.0.merge(&bytes).map_err(|cause| Error::invalid(cause).at(path.display()))?;
        Ok(pack)
    }

    /// Writes it to a file, whole or not at all.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        files::write_atomically(path.as_ref(), &self.0.to_bytes())
    }

    /// How often an engine has found something missing since the pack was made or loaded.
    pub fn misses(&self) -> usize {
        self.0.added()
    }
}

/// Packs are equal when one is a clone of the other.
impl PartialEq for ShaderPack {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for ShaderPack {}

impl std::fmt::Debug for ShaderPack {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("ShaderPack").field("misses", &self.misses()).finish_non_exhaustive()
    }
}

impl Engine {
    /// Compiles every material of a scene now, also those that nothing uses yet, and all else that
    /// frames like `options` need, whatever instances, lights and volumes come. It draws a few frames
    /// and waits for them, so call it behind a loading screen. A material that does not compile is an error.
    pub fn compile_materials(&mut self, scene: &mut Scene, options: &FrameOptions) -> Result<()> {
        let options = FrameOptions { wait_for_shaders: true, ..options.clone() };
        self.compiles_unused_materials = true;
        self.render(scene, &options)?;
        // Some passes run only once there is a last frame, and time has moved.
        self.render(scene, &FrameOptions { time: options.time + 0.01, ..options.clone() })?;
        self.render(scene, &options).map(drop)
    }
}
