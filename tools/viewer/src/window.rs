//! The event loop.

use std::sync::Arc;
use std::time::Instant;

use sastrugi::{Error, ErrorKind, Result};
use winit::application::ApplicationHandler;
use winit::dpi::LogicalSize;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoop};
use winit::window::{Window, WindowId};

use crate::document::Document;
use crate::session::Session;
use crate::source::{Opener, Source};

const SIZE: LogicalSize<f64> = LogicalSize::new(1280.0, 720.0);
const MIN_SIZE: LogicalSize<f64> = LogicalSize::new(320.0, 200.0);

struct Handler {
    /// Until the window opens.
    document: Option<Document>,
    session: Option<Session>,
    result: Result<()>,
}

pub fn run(source: Source, overrides: Vec<(String, String)>, opener: Opener) -> Result<()> {
    let events = EventLoop::new().map_err(no_window)?;
    let document = Some(Document::new(source, overrides, opener));
    let mut handler = Handler { document, session: None, result: Ok(()) };
    events.run_app(&mut handler).map_err(no_window)?;
    handler.result
}

fn no_window(cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Unavailable, format!("cannot open a window: {cause}"))
}

impl Handler {
    fn open(&mut self, events: &ActiveEventLoop) -> Result<()> {
        let Some(document) = self.document.take() else { return Ok(()) };
        let attributes = Window::default_attributes()
            .with_title("Sastrugi")
            .with_inner_size(SIZE)
            .with_min_inner_size(MIN_SIZE);
        let window = events.create_window(attributes).map_err(no_window)?;
        self.session = Some(Session::new(Arc::new(window), document)?);
        Ok(())
    }

    fn tick(&mut self, events: &ActiveEventLoop) -> Result<()> {
        let Some(session) = self.session.take() else { return Ok(()) };
        if session.wants_to_quit() {
            events.exit();
            return Ok(());
        }
        let session = self.session.insert(session.with_wanted_engine()?);
        let sleep = session.tick()?;
        events.set_control_flow(ControlFlow::WaitUntil(Instant::now() + sleep));
        Ok(())
    }

    fn stop_on(&mut self, result: Result<()>, events: &ActiveEventLoop) {
        if result.is_err() {
            (self.result, self.session) = (result, None);
            events.exit();
        }
    }
}

impl ApplicationHandler for Handler {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        let result = self.open(events);
        self.stop_on(result, events);
    }

    fn window_event(&mut self, _: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        self.session.iter_mut().for_each(|session| session.on_event(&event));
    }

    fn about_to_wait(&mut self, events: &ActiveEventLoop) {
        let result = self.tick(events);
        self.stop_on(result, events);
    }

    /// The surface must go before the connection to the display does.
    fn exiting(&mut self, _: &ActiveEventLoop) {
        self.session = None;
    }
}
