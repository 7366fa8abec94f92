//! An open window. Each tick takes in input, files and finished frames, and draws what is due.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use egui::Event;
use sastrugi::{DeviceKind, Error, Frame, FrameOptions, Result};
use winit::event::WindowEvent;
use winit::window::{Fullscreen, Window};

use crate::app::{App, Leaving};
use crate::camera::Lens;
use crate::commands::Command;
use crate::display::{Display, Drawing, Startup};
use crate::document::Document;
use crate::input::Click;
use crate::pacing::{Look, Pacing};
use crate::source::Loading;
use crate::ui;
use crate::warm_up::WarmUp;

/// How often it looks at the device, at a running clock or another thread, and at files.
const DEVICE_POLL: Duration = Duration::from_millis(4);
const CLOCK_POLL: Duration = Duration::from_millis(16);
const FILE_POLL: Duration = Duration::from_millis(120);
/// A screenshot of a scene that never comes to rest is taken after so many frames.
const MAX_SCREENSHOT_FRAMES: u32 = 64;

/// What a frame in flight was sent for.
enum Errand {
    Pick(Click, Lens),
    Screenshot,
}

pub struct Session {
    display: Display,
    window: Arc<Window>,
    egui: egui_winit::State,
    app: App,
    drawing: Drawing,
    errands: Vec<(u64, Errand)>,
    /// What the engine was last asked to start with, whether or not it could.
    startup: Startup,
    wants_renderdoc: bool,
    screenshot_frames: u32,
    /// When the interface must be laid out again.
    layout_due: Option<Instant>,
    /// Whether the window lacks the interface's last layout.
    needs_paint: bool,
    files_polled: Instant,
    is_occluded: bool,
    title: String,
    is_full_screen: bool,
    /// While it runs, it has the document's content.
    warm_up: Option<WarmUp>,
}

impl Session {
    pub fn new(window: Arc<Window>, document: Document) -> Result<Self> {
        let startup = Startup::of(&document.settings(), false);
        let display = Display::open(window.clone(), startup)?;
        let context = egui::Context::default();
        ui::theme::apply(&context);
        let (scale, side) =
            (window.scale_factor() as f32, display.engine.gpu().caps().max_image_size);
        let root = egui::ViewportId::ROOT;
        let egui =
            egui_winit::State::new(context, root, &window, Some(scale), None, Some(side as usize));
        let pacing = Pacing::new(display.engine.device().kind == DeviceKind::Cpu);
        Ok(Self {
            display,
            window,
            egui,
            app: App::new(document, pacing),
            drawing: Drawing::default(),
            errands: Vec::new(),
            startup,
            wants_renderdoc: false,
            screenshot_frames: 0,
            layout_due: Some(Instant::now()),
            needs_paint: false,
            files_polled: Instant::now(),
            is_occluded: false,
            title: String::new(),
            is_full_screen: false,
            warm_up: None,
        })
    }

    pub fn wants_to_quit(&self) -> bool {
        self.app.requests.quit
    }

    pub fn on_event(&mut self, event: &WindowEvent) {
        match event {
            WindowEvent::CloseRequested => self.app.run(Command::Quit),
            WindowEvent::Destroyed => self.app.requests.quit = true,
            WindowEvent::DroppedFile(path) => self.app.leave(Leaving::Open(path.clone())),
            WindowEvent::Occluded(is_occluded) => self.is_occluded = *is_occluded,
            // egui would take this as a reason to paint, and so would never rest.
            WindowEvent::RedrawRequested if self.display.throttle.on_redraw() => return,
            _ => {}
        }
        if self.egui.on_window_event(&self.window, event).repaint {
            self.app.pacing.note_activity();
            self.lay_out_soon();
        }
    }

    fn lay_out_soon(&mut self) {
        self.layout_due = Some(Instant::now());
    }

    /// Changes to a new engine if a new scene, a setting or a capture calls for one.
    pub fn with_wanted_engine(mut self) -> Result<Self> {
        if let Some(warm_up) = &mut self.warm_up {
            let Some((content, engine)) = warm_up.finish() else { return Ok(self) };
            let startup = Startup::of(&content.file.settings, self.wants_renderdoc);
            self.app.document.content = Some(content);
            (self.warm_up, self.app.is_warming_up) = (None, false);
            // The window's own engine will meet the same error, and show it.
            if let Ok(engine) = engine {
                self.display = self.display.hand_over(engine, startup)?;
                self.startup = self.display.startup();
                self.forget_frames();
            }
        }
        self.wants_renderdoc |= self.app.requests.capture && !self.display.engine.can_capture();
        let wanted = Startup::of(&self.app.document.settings(), self.wants_renderdoc);
        if wanted != self.startup {
            let refusal;
            (self.display, refusal) = self.display.restart(wanted)?;
            self.forget_frames();
            if let Some(error) = refusal {
                (self.wants_renderdoc, self.app.requests.capture) =
                    (self.display.engine.can_capture(), false);
                self.app.check::<()>(Err(error));
            }
            self.startup = Startup::of(&self.app.document.settings(), self.wants_renderdoc);
        }
        Ok(self)
    }

    /// Forgets the frames of an engine that has been replaced.
    fn forget_frames(&mut self) {
        self.errands.clear();
        self.app.pacing.restart();
        self.app.has_picture = false;
        self.lay_out_soon();
    }

    /// Returns how long to sleep, unless an event comes.
    pub fn tick(&mut self) -> Result<Duration> {
        self.take_frames()?;
        let size = self.window.inner_size();
        if self.is_occluded
            || size.width == 0
            || size.height == 0
            || self.window.is_minimized() == Some(true)
        {
            self.app.clock.is_held = true;
            return Ok(FILE_POLL);
        }
        self.poll_files();
        if self.display.throttle.holds_back() {
            return Ok(FILE_POLL);
        }
        self.advance_scene();
        match self.display.rehearse() {
            Some(Ok(index)) => self.app.pacing.rehearsed(index),
            Some(Err(error)) => self.fail_to_draw(&error),
            None => {}
        }
        let (may_draw, is_held) = (!self.app.pacing.is_busy(), self.display.holds_a_frame());
        let is_moving = may_draw && !is_held && self.app.pacing.is_stale() && self.app.has_picture;
        if is_moving
            || self.app.input.is_flying()
            || self.layout_due.is_some_and(|due| due <= Instant::now())
        {
            self.lay_out();
            self.advance_scene();
        }
        if may_draw && (is_held || !self.draw_scene()) && std::mem::take(&mut self.needs_paint) {
            self.display.show_interface(&self.drawing)?;
        }
        Ok(self.time_to_sleep())
    }

    fn time_to_sleep(&self) -> Duration {
        let App { pacing, clock, input, requests, document, .. } = &self.app;
        let has_content = document.content.is_some();
        let is_asked = self.app.has_picture && (requests.screenshot || requests.capture);
        let is_held = self.display.holds_a_frame();
        let is_waiting = document.loading.is_some() || self.warm_up.is_some() || is_held;
        let has_work = (pacing.due().is_some() || is_asked) && !is_held;
        let poll = if has_content && has_work && !pacing.is_busy() {
            Duration::ZERO
        } else if pacing.has_frames_in_flight() {
            DEVICE_POLL
        } else if is_waiting || (has_content && (clock.is_playing || input.is_flying())) {
            CLOCK_POLL
        } else {
            FILE_POLL
        };
        // An animation of the interface alone need not run faster than a display.
        let layout = self.layout_due.map(|due| due.saturating_duration_since(Instant::now()));
        layout.map_or(poll, |layout| poll.min(layout.max(DEVICE_POLL)))
    }

    fn poll_files(&mut self) {
        let has_loaded = self.app.document.loading.as_ref().is_some_and(Loading::is_finished);
        if self.files_polled.elapsed() < FILE_POLL && !(has_loaded && self.warm_up.is_none()) {
            return;
        }
        self.files_polled = Instant::now();
        let app = &mut self.app;
        if self.warm_up.is_some() || app.poll_files() || app.document.loading.is_some() {
            self.layout_due = Some(Instant::now());
        }
        if let Some(content) = app.document.content.take_if(|_| app.is_warming_up) {
            let startup = Startup::of(&content.file.settings, self.wants_renderdoc);
            self.warm_up = Some(WarmUp::start(content, startup, app.view, self.window.clone()));
        }
    }

    /// Brings the scene to the clock's time, and notes whether its picture is out of date.
    fn advance_scene(&mut self) {
        let size = self.picture_size();
        let app = &mut self.app;
        app.clock.is_held |= app.requests.screenshot || !app.has_picture;
        app.clock.tick();
        let time = app.clock.time;
        let Some(content) = &mut app.document.content else { return };
        let result = content.update(time).and_then(|()| content.file.scene.animate(time));
        let file = &content.file;
        // A frame that failed may have left the changes where they were.
        let has_changes = file.scene.has_changes() && app.draw_error.is_none();
        app.pacing.observe(
            Look::of(&file.scene, &file.settings, app.view, size, time),
            has_changes,
            time,
        );
        if app.check(result).is_none() {
            self.layout_due.get_or_insert(Instant::now() + FILE_POLL);
        }
    }

    fn picture_size(&self) -> [u32; 2] {
        let size = self.app.picture_rect.size() * self.drawing.pixels_per_point;
        [size.x, size.y].map(|side| (side.round() as u32).max(1))
    }

    fn lay_out(&mut self) {
        let context = self.egui.egui_ctx().clone();
        let mut input = self.egui.take_egui_input(&self.window);
        let events = std::mem::take(&mut input.events);
        // Behind a slow frame whole drags and keystrokes pile up, which must act one at a time.
        let is_button =
            |event: &Event| matches!(event, Event::PointerButton { .. } | Event::Key { .. });
        let mut steps = events.chunk_by(|a, b| !is_button(a) && !is_button(b));
        let mut run = |events: &[Event]| {
            let input = egui::RawInput { events: events.to_vec(), ..input.clone() };
            context.run_ui(input, |root| ui::show(root, &mut self.app))
        };
        let mut output = run(steps.next().unwrap_or_default());
        steps.for_each(|events| output.append(run(events)));
        self.egui.handle_platform_output(&self.window, output.platform_output);
        self.drawing.update_textures(output.textures_delta);
        self.drawing.pixels_per_point = output.pixels_per_point;
        self.drawing.primitives = context.tessellate(output.shapes, output.pixels_per_point);
        let delay = output.viewport_output.values().map(|viewport| viewport.repaint_delay).min();
        self.layout_due = delay.and_then(|delay| Instant::now().checked_add(delay));
        self.needs_paint = true;

        self.display.set_vsync(self.app.vsync);
        if self.title != self.app.title() {
            self.title = self.app.title();
            self.window.set_title(&self.title);
        }
        if self.is_full_screen != self.app.is_full_screen {
            self.is_full_screen = self.app.is_full_screen;
            self.window.set_fullscreen(self.is_full_screen.then_some(Fullscreen::Borderless(None)));
        }
    }

    /// Draws the scene if that is due, and returns whether it did.
    fn draw_scene(&mut self) -> bool {
        let full_size = self.picture_size();
        let app = &mut self.app;
        let Some(lens) = app.lens() else { return false };
        let settings = app.document.settings();
        // The interface must have its layout on screen before the first picture goes into it.
        let must_wait = !app.has_picture && self.needs_paint;
        let wants_capture =
            app.requests.capture && app.has_picture && self.display.engine.can_capture();
        let wants_screenshot = app.requests.screenshot && app.has_picture;
        if must_wait || Startup::of(&settings, self.wants_renderdoc) != self.startup {
            return false;
        }
        let whole = (wants_screenshot || wants_capture).then_some(1);
        let quick = app.requests.click.map(|_| app.pacing.divisor());
        let Some(divisor) = whole.or(app.pacing.due()).or(quick) else { return false };

        let mut options = FrameOptions::new(full_size.map(|side| side.div_ceil(divisor)));
        (options.time, options.view) = (app.pacing.time(), app.view);
        (options.read_srgb, options.wait_for_streaming) = (wants_screenshot, wants_screenshot);
        let click = app.requests.click.take();
        options.pick = click.map(|click| {
            let share = (click.at - lens.rect.min) / lens.rect.size();
            [0, 1].map(|axis| (share[axis] * options.size[axis] as f32) as u32)
        });
        let capture = wants_capture.then(|| app.free_path("rdc"));
        app.requests.capture &= !wants_capture;

        let (display, drawing) = (&mut self.display, &self.drawing);
        *display.engine.settings_mut() = settings;
        let sent = app.document.draw(|scene, wait_for_shaders| {
            options.wait_for_shaders = wait_for_shaders;
            capture.as_ref().map(|path| display.engine.capture_next_frame(path)).transpose()?;
            display.show_scene(scene, &options, drawing, !wants_capture)
        });
        let index = match sent {
            Some(Ok(Some(index))) => index,
            Some(Ok(None)) => {
                (app.requests.click, app.pacing.is_compiling) = (click, true);
                self.lay_out_soon();
                return false;
            }
            Some(Err(error)) => {
                self.fail_to_draw(&error);
                return false;
            }
            None => return false,
        };
        let is_compiling = display.engine.is_compiling();
        // Materials without their hooks can look like anything, so a new scene stays hidden.
        let now = (None, is_compiling, app.has_picture || !is_compiling);
        if now != (app.draw_error.take(), app.pacing.is_compiling, app.has_picture) {
            self.layout_due = Some(Instant::now());
        }
        (app.draw_error, app.pacing.is_compiling, app.has_picture) = now;
        app.pacing.sent(index, divisor);
        self.errands.extend(click.map(|click| (index, Errand::Pick(click, lens))));
        self.errands.extend(wants_screenshot.then_some((index, Errand::Screenshot)));
        self.needs_paint = false;
        capture.inspect(|path| self.announce("Captured", path.clone()));
        true
    }

    fn fail_to_draw(&mut self, error: &Error) {
        let (app, message) = (&mut self.app, error.to_string());
        if app.draw_error.as_ref() != Some(&message) {
            log::error!("{message}");
            self.layout_due = Some(Instant::now());
        }
        app.has_picture |= !self.display.engine.is_compiling();
        (app.draw_error, app.requests.screenshot) = (Some(message), false);
        app.pacing.give_up();
    }

    fn take_frames(&mut self) -> Result<()> {
        if !self.app.pacing.has_frames_in_flight() {
            return Ok(());
        }
        for frame in self.display.engine.poll()? {
            let was_settled = self.app.pacing.is_settled();
            self.app.pacing.finished(&frame);
            let has_figures = self.app.profile.add(&frame);
            let has_settled = self.app.pacing.is_settled() && !was_settled;
            if has_settled {
                self.app.profile.refresh();
            }
            if has_figures || has_settled {
                self.lay_out_soon();
            }
            let errands = self.errands.extract_if(.., |(index, _)| *index <= frame.index());
            for (_, errand) in errands.collect::<Vec<_>>() {
                match errand {
                    Errand::Pick(click, lens) => self.app.picked(&frame, click, lens),
                    Errand::Screenshot => self.try_screenshot(&frame),
                }
                self.lay_out_soon();
            }
        }
        let errors = self.display.engine.material_errors();
        // An error that a reload is about to bring back should not blink.
        if errors != self.app.material_errors && !self.display.engine.is_compiling() {
            let known =
                |message: &String| self.app.material_errors.iter().any(|e| e.message == *message);
            let new = errors.iter().filter(|error| !known(&error.message));
            new.for_each(|error| log::error!("{}", error.message.trim_end()));
            self.app.material_errors = errors;
            self.lay_out_soon();
        }
        Ok(())
    }

    fn try_screenshot(&mut self, frame: &Frame) {
        self.screenshot_frames += 1;
        let is_ready =
            self.app.pacing.has_settled_at(1) || self.screenshot_frames >= MAX_SCREENSHOT_FRAMES;
        if self.app.requests.screenshot && is_ready {
            (self.app.requests.screenshot, self.screenshot_frames) = (false, 0);
            let path = self.app.free_path("png");
            if self.app.check(frame.save_image(&path)).is_some() {
                self.announce("Saved", path);
            }
        }
    }

    fn announce(&mut self, verb: &str, path: PathBuf) {
        let path = std::path::absolute(&path).unwrap_or(path);
        self.app.notify(format!("{verb} {}", path.display()));
        self.lay_out_soon();
    }
}
