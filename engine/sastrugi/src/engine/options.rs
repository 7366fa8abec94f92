//! What an engine must know before it opens a device.

use std::path::PathBuf;

/// How an [`Engine`](crate::Engine) starts.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct EngineOptions {
    /// Chooses a device that can draw into a [`Surface`](crate::Surface). Where the window exists
    /// already, [`Engine::for_window`](crate::Engine::for_window) also checks that it reaches that one.
    pub window: bool,
    /// Loads RenderDoc for captures, and fails if it is not installed.
    pub capture: bool,
    /// Has shaders carry their source, for RenderDoc's debugger.
    pub shader_debug_info: bool,
    /// Fills [`Report::programs`](crate::Report::programs). The driver may then compile more slowly.
    pub program_statistics: bool,
    /// Where compiled shaders are kept. By default `SASTRUGI_CACHE`, or else `sastrugi` under the
    /// user's cache folder.
    pub cache_dir: Option<PathBuf>,
    /// Shaders that were compiled ahead of time. Those that it lacks are added to it.
    pub shader_pack: Option<crate::ShaderPack>,
    /// Vulkan layers to go between validation and the driver.
    #[doc(hidden)]
    pub extra_layers: Vec<String>,
    /// Off takes the path of a device whose subgroups cannot be counted on.
    #[doc(hidden)]
    pub subgroups: bool,
}

impl Default for EngineOptions {
    fn default() -> Self {
        Self {
            window: false,
            capture: false,
            shader_debug_info: false,
            program_statistics: false,
            cache_dir: crate::files::default_cache_dir(),
            shader_pack: None,
            extra_layers: Vec::new(),
            subgroups: true,
        }
    }
}
