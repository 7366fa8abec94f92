//! A frame that can wait without holding up its scene, or its thread while programs compile.

use sastrugi_graph::{Graph, Image};

use super::results::InFlight;
use crate::{Engine, FrameOptions, Result, Scene};

/// A frame whose passes are known. It carries uploads, so its engine must get it back through
/// [`Engine::submit_declared`] before it draws a scene again.
#[must_use]
pub struct DeclaredFrame {
    pub(crate) graph: Graph,
    pub(super) display: Image,
    pub(super) in_flight: InFlight,
    /// Its options, if its picture goes to a window or to the program's images.
    pub(crate) shown: Option<FrameOptions>,
}

impl DeclaredFrame {
    /// Whether submitting it would not wait for the compiler. What it lacks compiles in the background.
    pub fn is_compiled(&mut self) -> bool {
        self.graph.poll_programs()
    }
}

impl Engine {
    /// The first half of [`Self::submit`].
    #[doc(hidden)]
    pub fn declare(&mut self, scene: &mut Scene, options: &FrameOptions) -> Result<DeclaredFrame> {
        let mut frame = self.declare_with(scene, options, &[])?;
        frame.graph.keep(&frame.display);
        Ok(frame)
    }
}
