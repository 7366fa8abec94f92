//! What the viewer shows, and what a program adds to it.

use sastrugi::glam::DVec3;
use sastrugi::{Engine, Film, Frame, FrameOptions, Pick, Result, Scene, SceneFile};

/// The pointer, while it is over the picture or in a drag that began there.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Pointer {
    /// Where the ray through it starts, in world space.
    pub origin: DVec3,
    /// The ray's direction, of unit length.
    pub direction: DVec3,
    /// Whether the left button is down.
    pub primary: bool,
    /// Whether the right button is down.
    pub secondary: bool,
    /// The button that has just gone down.
    pub pressed: Option<egui::PointerButton>,
    /// The button that has just come up.
    pub released: Option<egui::PointerButton>,
    /// Shift, Ctrl and Alt.
    pub modifiers: egui::Modifiers,
}

/// A program's own logic, input and panel. An error from any method is shown in the window.
///
/// The viewer draws only when the picture would change, so edit the scene only where it differs.
pub trait Behavior: Send {
    /// Runs before each frame. Time can stand still, jump and run backward, so the scene should
    /// follow from `time` and not from the calls before.
    fn update(&mut self, _scene: &mut Scene, _time: f64) -> Result<()> {
        Ok(())
    }

    /// Adds widgets to the top of the Scene tab.
    fn panel(&mut self, _ui: &mut egui::Ui, _scene: &mut Scene, _time: f64) -> Result<()> {
        Ok(())
    }

    /// Rows for the list of keys: the key, and what it does.
    fn keys(&self) -> &[(&str, &str)] {
        &[]
    }

    /// Hears of a key press that the viewer has no use for.
    fn key(&mut self, _key: egui::Key, _scene: &mut Scene, _time: f64) -> Result<()> {
        Ok(())
    }

    /// Hears of every press, release and move of the pointer, and of where it rests when the camera
    /// moves. Return `true` at a press to take that drag: it then moves no camera and picks nothing.
    fn pointer(&mut self, _pointer: &Pointer, _scene: &mut Scene, _time: f64) -> Result<bool> {
        Ok(false)
    }

    /// Hears of a click on an instance.
    fn click(&mut self, _pick: Pick, _scene: &mut Scene, _time: f64) -> Result<()> {
        Ok(())
    }
}

/// A scene with its settings, and the logic that goes with it.
#[non_exhaustive]
pub struct Content {
    /// The scene and its settings.
    pub file: SceneFile,
    pub(crate) behavior: Option<Box<dyn Behavior>>,
}

impl From<SceneFile> for Content {
    fn from(file: SceneFile) -> Self {
        Self { file, behavior: None }
    }
}

impl Content {
    /// With this logic.
    #[must_use]
    pub fn with_behavior(self, behavior: impl Behavior + 'static) -> Self {
        Self { behavior: Some(Box::new(behavior)), ..self }
    }

    /// Brings the scene to `time`. Call it before each frame.
    pub fn update(&mut self, time: f64) -> Result<()> {
        self.with(|behavior, scene| behavior.update(scene, time))
    }

    /// [`Engine::render_film`], with this logic run for each sample.
    pub fn render_film(
        &mut self,
        engine: &mut Engine,
        options: &FrameOptions,
        film: Film,
    ) -> Result<Frame> {
        let behavior = &mut self.behavior;
        let update =
            |scene: &mut Scene, time| behavior.as_mut().map_or(Ok(()), |it| it.update(scene, time));
        engine.render_film(&mut self.file.scene, options, film, update)
    }

    pub(crate) fn with<T: Default>(
        &mut self,
        call: impl FnOnce(&mut dyn Behavior, &mut Scene) -> Result<T>,
    ) -> Result<T> {
        let scene = &mut self.file.scene;
        self.behavior.as_mut().map_or(Ok(T::default()), |behavior| call(behavior.as_mut(), scene))
    }
}
