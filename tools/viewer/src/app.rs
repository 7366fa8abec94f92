//! The viewer's state, and what commands do to it. It knows nothing of the window or the device.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use sastrugi::{DebugView, Frame, InstanceId, MaterialError, MaterialId, Result};

use crate::Behavior;
use crate::camera::{Controls, Lens, Mode};
use crate::clock::Clock;
use crate::commands::{Command, Tab};
use crate::document::{Document, MaterialName, News, Place, Value, materials};
use crate::input::{Click, Input};
use crate::moving::Grab;
use crate::pacing::Pacing;
use crate::profile::Profile;

const NOTICE_SECONDS: u64 = 4;
const FAILURE_SECONDS: u64 = 12;
const MAX_NOTICES: usize = 4;

/// A line that is shown for a while.
pub struct Notice {
    pub text: String,
    pub is_failure: bool,
    pub until: Instant,
}

/// What has been asked of the window or of a coming frame.
#[derive(Default)]
pub struct Requests {
    pub click: Option<Click>,
    pub screenshot: bool,
    pub capture: bool,
    pub quit: bool,
}

#[derive(Clone, Copy)]
pub struct Selection {
    pub instance: InstanceId,
    /// Where it was clicked.
    pub material: MaterialId,
}

pub struct App {
    pub document: Document,
    pub controls: Controls,
    pub input: Input,
    pub clock: Clock,
    pub pacing: Pacing,
    pub profile: Profile,
    pub requests: Requests,

    pub view: DebugView,
    pub selection: Option<Selection>,
    grab: Option<Grab>,
    /// The one that the Materials tab shows.
    pub material: Option<MaterialName>,
    pub tab: Tab,
    pub shows_panels: bool,
    pub shows_keys: bool,
    /// The action that is waiting for the user to confirm that unsaved edits may be lost.
    pub leaving: Option<Leaving>,
    pub is_full_screen: bool,
    pub vsync: bool,
    /// Where the picture lies in the window, in points.
    pub picture_rect: egui::Rect,
    /// Whether what is open has been drawn, with all its materials.
    pub has_picture: bool,
    /// Whether it has just been opened, and its first frames are being drawn out of sight.
    pub is_warming_up: bool,

    pub notices: Vec<Notice>,
    pub material_errors: Vec<MaterialError>,
    /// Why the last frame could not be drawn.
    pub draw_error: Option<String>,
}

/// An action that would discard unsaved edits.
#[derive(Clone)]
pub enum Leaving {
    Quit,
    Open(PathBuf),
}

impl App {
    pub fn new(document: Document, pacing: Pacing) -> Self {
        Self {
            document,
            controls: Controls::default(),
            input: Input::default(),
            clock: Clock::default(),
            pacing,
            profile: Profile::default(),
            requests: Requests::default(),
            view: DebugView::Lit,
            selection: None,
            grab: None,
            material: None,
            tab: Tab::Scene,
            shows_panels: true,
            shows_keys: false,
            leaving: None,
            is_full_screen: false,
            vsync: true,
            picture_rect: egui::Rect::from_min_size(egui::Pos2::ZERO, egui::vec2(16.0, 9.0)),
            has_picture: false,
            is_warming_up: false,
            notices: Vec::new(),
            material_errors: Vec::new(),
            draw_error: None,
        }
    }

    pub fn title(&self) -> String {
        let mark = if self.document.has_unsaved_edits() { "*" } else { "" };
        format!("{}{mark} - Sastrugi", self.document.source.name())
    }

    pub fn notify(&mut self, text: impl Into<String>) {
        self.add_notice(text.into(), false, NOTICE_SECONDS);
    }

    /// Shows a failure, and goes on.
    pub fn check<T>(&mut self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.add_notice(error.to_string(), true, FAILURE_SECONDS)).ok()
    }

    fn add_notice(&mut self, text: String, is_failure: bool, seconds: u64) {
        if is_failure && self.notices.iter().all(|notice| notice.text != text) {
            log::error!("{text}");
        }
        self.notices.retain(|notice| notice.text != text);
        self.notices.drain(..self.notices.len().saturating_sub(MAX_NOTICES - 1));
        let until = Instant::now() + Duration::from_secs(seconds);
        self.notices.push(Notice { text, is_failure, until });
    }

    pub fn lens(&self) -> Option<Lens> {
        let camera = self.document.content.as_ref()?.file.scene.camera();
        Some(Lens { camera, rect: self.picture_rect })
    }

    /// Calls the program's own logic, if there is any.
    pub fn behave(
        &mut self,
        call: impl FnOnce(&mut dyn Behavior, &mut sastrugi::Scene, f64) -> Result<()>,
    ) {
        let time = self.clock.time;
        if let Some(content) = &mut self.document.content {
            let result = content.with(|behavior, scene| call(behavior, scene, time));
            self.check(result);
        }
    }

    pub fn edit(&mut self, place: Place, value: Value) {
        let result = self.document.edit(place, value);
        self.check(result);
    }

    /// Returns whether there was anything new.
    pub fn poll_files(&mut self) -> bool {
        let (errors, is_compiling) = (&self.material_errors, self.pacing.is_compiling);
        let compiles = |id| !is_compiling && errors.iter().all(|error| error.material != id);
        let (home, error) =
            (self.document.home, self.document.error.as_ref().map(ToString::to_string));
        let Some(news) = self.document.poll(&compiles) else { return false };
        match news {
            News::Opened => {
                (self.selection, self.material, self.has_picture) = (None, None, false);
                self.is_warming_up = true;
                self.clock.rewind();
                let result = self.reset_camera();
                self.check(result);
            }
            News::Reloaded => {
                self.selection = None;
                self.notify(format!("Reloaded {}", self.document.source.name()));
                let file = self.document.content.as_ref().map(|content| &content.file);
                let target = file.and_then(|file| file.camera_target);
                if let Some(target) = target.filter(|_| home != self.document.home) {
                    self.controls.focus(&self.document.home, target);
                }
            }
            News::Hooks(names) => self.notify(format!("Reloaded {names}")),
            News::Refused(error) => {
                self.check::<()>(Err(error));
                return true;
            }
            News::Failed => {
                let now = self.document.error.as_ref().map(ToString::to_string);
                now.filter(|now| Some(now) != error.as_ref()).inspect(|now| log::error!("{now}"));
                return true;
            }
        }
        self.pacing.invalidate();
        true
    }

    fn reset_camera(&mut self) -> Result<()> {
        let Some(content) = &mut self.document.content else { return Ok(()) };
        let scene = &mut content.file.scene;
        // Setting the camera would drop its keys.
        if scene.camera() != self.document.home {
            scene.set_camera(self.document.home)?;
        }
        let target = match content.file.camera_target {
            Some(target) => Some(target),
            None => {
                scene.frame_all(
                    [self.picture_rect.width(), self.picture_rect.height()].map(|side| side as u32),
                )?;
                scene.bounds().map(|[min, max]| min.midpoint(max))
            }
        };
        target.inspect(|&target| self.controls.focus(&scene.camera(), target));
        Ok(())
    }

    fn frame_selection(&mut self) -> Result<()> {
        let Some(content) = &mut self.document.content else { return Ok(()) };
        let scene = &mut content.file.scene;
        let selected = self.selection.and_then(|pick| scene.instance_bounds(pick.instance));
        let Some(bounds) = selected.or_else(|| scene.bounds()) else { return Ok(()) };
        let mut camera = scene.camera();
        self.controls.frame(&mut camera, bounds, self.picture_rect.aspect_ratio().into());
        scene.set_camera(camera)
    }

    fn select(&mut self, selection: Option<Selection>) {
        self.selection = selection;
        if let Some((Selection { material, .. }, content)) =
            selection.zip(self.document.content.as_ref())
        {
            let mut named = materials(&content.file).into_iter();
            self.material = named.find(|(_, ids)| ids.contains(&material)).map(|(name, _)| name);
        }
    }

    /// Acts on the drags that move an instance.
    pub fn follow_grabs(&mut self) -> Result<()> {
        for pointer in std::mem::take(&mut self.input.grabbing) {
            if pointer.pressed.is_some() {
                let selection;
                (self.grab, selection) = Grab::start(&self.document, &pointer)?.unzip();
                self.select(selection);
            } else if let Some(grab) = &self.grab {
                grab.follow(&mut self.document, &pointer)?;
            }
        }
        Ok(())
    }

    /// Acts on what a frame found under a click. `lens` is that frame's.
    pub fn picked(&mut self, frame: &Frame, click: Click, lens: Lens) {
        self.select(
            frame.pick().map(|it| Selection { instance: it.instance, material: it.material }),
        );
        let (Some(pick), Some(content)) = (frame.pick(), &mut self.document.content) else {
            return;
        };
        if click.is_double {
            let (point, scene) =
                (lens.unproject(click.at, pick.depth.into()), &mut content.file.scene);
            let result = scene.look_at(scene.camera().position, point);
            self.controls.focus(&scene.camera(), point);
            self.check(result);
        }
        self.behave(|behavior, scene, time| behavior.click(pick, scene, time));
    }

    /// Asks first if edits would be lost.
    pub fn leave(&mut self, leaving: Leaving) {
        if self.document.has_unsaved_edits() {
            self.leaving = Some(leaving);
        } else {
            self.leave_now(leaving);
        }
    }

    pub fn leave_now(&mut self, leaving: Leaving) {
        self.leaving = None;
        match leaving {
            Leaving::Quit => self.requests.quit = true,
            Leaving::Open(path) => self.document.open(path),
        }
    }

    fn save(&mut self, with_view: bool) -> Result<()> {
        let camera = self.lens().filter(|_| with_view).map(|lens| lens.camera);
        self.document.save(camera.map(|camera| (camera, self.controls.pivot(&camera))))?;
        self.notify(format!("Saved {}", self.document.source.name()));
        Ok(())
    }

    /// All of the scene as it is now, as a new scene file.
    fn save_copy(&mut self) -> Result<()> {
        let (Some(content), path) = (&self.document.content, self.free_path("toml")) else {
            return Ok(());
        };
        let notes = content.file.save(&path)?;
        notes.iter().for_each(|note| log::warn!("{}: {note}", path.display()));
        let path = std::path::absolute(&path).unwrap_or(path);
        self.notify(
            [format!("Saved {}", path.display())]
                .into_iter()
                .chain(notes)
                .collect::<Vec<_>>()
                .join("\n"),
        );
        Ok(())
    }

    pub fn run(&mut self, command: Command) {
        let mut result = Ok(());
        match command {
            Command::SwitchCamera => {
                let is_flying = self.controls.mode == Mode::Fly;
                self.controls.mode = if is_flying { Mode::Orbit } else { Mode::Fly };
            }
            Command::Frame => result = self.frame_selection(),
            Command::ResetCamera => result = self.reset_camera(),
            Command::PlayOrPause => self.clock.is_playing ^= true,
            Command::Step(frames) => self.clock.step(frames),
            Command::Rewind => self.clock.rewind(),
            Command::NextView(by) => {
                let all = DebugView::ALL;
                let at = all.iter().position(|&view| view == self.view).unwrap_or(0);
                self.view = all[(at as isize + by).rem_euclid(all.len() as isize) as usize];
            }
            Command::Show(tab) => (self.tab, self.shows_panels) = (tab, true),
            Command::ToggleInterface => self.shows_panels ^= true,
            Command::ToggleFullScreen => self.is_full_screen ^= true,
            Command::ToggleKeys => self.shows_keys ^= true,
            Command::Dismiss if self.leaving.is_some() => self.leaving = None,
            Command::Dismiss if self.shows_keys => self.shows_keys = false,
            Command::Dismiss => self.selection = None,
            Command::Screenshot => self.requests.screenshot = self.has_picture,
            Command::Capture => self.requests.capture = self.has_picture,
            Command::Reload => self.document.reload(),
            Command::Save => result = self.save(false),
            Command::SaveView => result = self.save(true),
            Command::SaveCopy => result = self.save_copy(),
            Command::Quit => self.leave(Leaving::Quit),
        }
        self.check(result);
    }

    /// A file in the current folder that does not exist yet, named after what is open.
    pub fn free_path(&self, extension: &str) -> PathBuf {
        let name = PathBuf::from(self.document.source.name());
        let stem = name.file_stem().unwrap_or_default().to_string_lossy();
        let mut paths =
            (1..).map(|number| PathBuf::from(format!("{stem}-{number:03}.{extension}")));
        paths.find(|path| !path.exists()).expect("the numbers have no end")
    }
}
