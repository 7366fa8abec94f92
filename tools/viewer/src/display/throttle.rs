//! Waiting for the display on Wayland, where a hidden window is not told so.
//!
//! A compositor just stops asking for its frames, and a driver that waits for that blocks until the
//! window shows again. So the driver never waits there, and the viewer does, in its event loop.

use std::time::{Duration, Instant};

use winit::raw_window_handle::{HasWindowHandle, RawWindowHandle};
use winit::window::Window;

/// A frame that showed nothing is never answered, so one is drawn after this long all the same.
const PATIENCE: Duration = Duration::from_secs(1);

pub struct Throttle {
    is_wayland: bool,
    waits: bool,
    /// When a frame was presented, until the compositor asks for the next.
    presented: Option<Instant>,
}

impl Throttle {
    pub fn of(window: &Window) -> Self {
        let handle = window.window_handle().map(|handle| handle.as_raw());
        let is_wayland = matches!(handle, Ok(RawWindowHandle::Wayland(_)));
        Self { is_wayland, waits: false, presented: None }
    }

    /// Returns whether the driver should wait for the display.
    pub fn take_over(&mut self, vsync: bool) -> bool {
        self.waits = vsync && self.is_wayland;
        vsync && !self.is_wayland
    }

    pub fn before_present(&mut self, window: &Window) {
        if self.waits {
            // winit now holds the redraw back until the compositor wants a frame.
            window.pre_present_notify();
            window.request_redraw();
            self.presented = Some(Instant::now());
        }
    }

    /// Returns whether the redraw is the one that was awaited.
    pub fn on_redraw(&mut self) -> bool {
        self.presented.take().is_some()
    }

    pub fn holds_back(&self) -> bool {
        self.presented.is_some_and(|at| at.elapsed() < PATIENCE)
    }
}
