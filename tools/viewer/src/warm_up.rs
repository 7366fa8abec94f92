//! Draws a new scene's first frames on another thread, so that the window stays alive.
//!
//! Those frames compile the engine's own shaders and upload the scene, which can take many seconds.
//! They run on a second engine with its own device, because some drivers compile on the queue, where
//! they would hold up the window's frames too. That engine then takes the window over.

use std::sync::Arc;
use std::thread::JoinHandle;

use sastrugi::{DebugView, Engine, FrameOptions, Result};
use winit::window::Window;

use crate::Content;
use crate::display::Startup;

/// Nobody sees these frames, so they are small.
const SIZE: [u32; 2] = [160, 90];
/// The second frame is the first with a history, and runs further programs.
const FRAMES: usize = 2;

pub struct WarmUp {
    thread: Option<JoinHandle<(Content, Result<Engine>)>>,
    window: Arc<Window>,
}

impl WarmUp {
    pub fn start(
        mut content: Content,
        startup: Startup,
        view: DebugView,
        window: Arc<Window>,
    ) -> Self {
        let thread = std::thread::spawn(move || {
            let engine = draw_first_frames(&mut content, startup, view);
            (content, engine)
        });
        Self { thread: Some(thread), window }
    }

    /// Once it has finished, gives back the content, with the engine that has drawn it.
    pub fn finish(&mut self) -> Option<(Content, Result<Engine>)> {
        let outcome = self.thread.take_if(|thread| thread.is_finished())?.join();
        Some(outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    }
}

impl Drop for WarmUp {
    /// A thread that is left inside the compiler or the driver would crash a process that exits.
    fn drop(&mut self) {
        if let Some(thread) = self.thread.take() {
            self.window.set_visible(false);
            let _ = thread.join();
        }
    }
}

fn draw_first_frames(content: &mut Content, startup: Startup, view: DebugView) -> Result<Engine> {
    let (settings, options) = startup.configuration();
    let mut engine = Engine::with_options(&settings, &options)?;
    engine.settings_mut().clone_from(&content.file.settings);
    let mut options = FrameOptions::new(SIZE);
    (options.view, options.wait_for_streaming) = (view, false);
    content.update(0.0)?;
    for _ in 0..FRAMES {
        engine.submit(&mut content.file.scene, &options)?;
        engine.wait()?;
    }
    Ok(engine)
}
