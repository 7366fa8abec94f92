//! The pointer and the held keys over the picture.
//!
//! It reads each event in turn, not egui's sum of them: on a slow device a whole drag can fall
//! between two frames.

use std::time::Instant;

use egui::{Event, Key, Modifiers, MouseWheelUnit, PointerButton, Pos2, Rect};
use sastrugi::Result;
use sastrugi::glam::{Vec3, vec2};

use crate::camera::{Controls, Lens, Mode};
use crate::{Content, Pointer};

/// By their place on the keyboard, whatever its layout.
pub const FLY_KEYS: [(Key, Vec3); 6] = [
    (Key::W, Vec3::NEG_Z),
    (Key::S, Vec3::Z),
    (Key::A, Vec3::NEG_X),
    (Key::D, Vec3::X),
    (Key::Q, Vec3::NEG_Y),
    (Key::E, Vec3::Y),
];
/// A press that strays no further, in points, is a click.
const CLICK_RADIUS: f32 = 4.0;
const DOUBLE_CLICK_SECONDS: f32 = 0.4;
const POINTS_PER_NOTCH: f32 = 40.0;
/// The least that a tap on a key flies for, and the most that one step does.
const STEP_SECONDS: [f64; 2] = [0.02, 0.25];
const SPRINT: f64 = 4.0;

#[derive(Clone, Copy)]
pub struct Click {
    pub at: Pos2,
    pub is_double: bool,
}

struct Drag {
    button: PointerButton,
    start: Pos2,
    has_moved: bool,
    /// Whether the program took it.
    is_taken: bool,
    /// Whether it moves an instance instead.
    grabs: bool,
}

#[derive(Default)]
pub struct Input {
    position: Option<Pos2>,
    modifiers: Modifiers,
    drag: Option<Drag>,
    held: [bool; FLY_KEYS.len()],
    last_step: Option<Instant>,
    last_click: Option<(Pos2, Instant)>,
    /// The pointer state that was last sent to the program.
    told: Pointer,
    /// The pointer's states in drags that move an instance, for the caller to take.
    pub grabbing: Vec<Pointer>,
}

/// What input acts on.
pub struct Target<'a> {
    pub content: &'a mut Content,
    pub controls: &'a mut Controls,
    pub rect: Rect,
    pub time: f64,
    /// Whether no widget lies over a point.
    pub is_free: &'a dyn Fn(Pos2) -> bool,
    pub has_keyboard: bool,
}

impl Input {
    pub fn is_flying(&self) -> bool {
        self.held.contains(&true)
    }

    pub fn is_dragging(&self) -> bool {
        self.drag.is_some()
    }

    pub fn handle(&mut self, events: &[Event], target: &mut Target) -> Result<Option<Click>> {
        let (mut click, mut tapped) = (None, [false; FLY_KEYS.len()]);
        for event in events {
            match *event {
                Event::PointerMoved(to) => self.moved(to, target)?,
                Event::PointerGone if self.drag.is_none() => self.position = None,
                Event::PointerButton { pos, button, pressed, modifiers } => {
                    (self.position, self.modifiers) = (Some(pos), modifiers);
                    if pressed {
                        self.press(pos, button, target)?;
                    } else {
                        click = self.release(button, target)?.or(click);
                    }
                }
                Event::MouseWheel { unit, delta, .. } if self.over_picture(target).is_some() => {
                    let scale = if unit == MouseWheelUnit::Point { POINTS_PER_NOTCH } else { 1.0 };
                    target.steer(|controls, camera| controls.wheel(camera, delta.y / scale))?;
                }
                Event::Key { physical_key: Some(key), pressed, modifiers, .. } => {
                    let Some(index) = FLY_KEYS.iter().position(|fly| fly.0 == key) else {
                        continue;
                    };
                    self.held[index] = pressed && target.has_keyboard && !modifiers.command;
                    tapped[index] |= self.held[index];
                }
                Event::ModifiersChanged(modifiers) => self.modifiers = modifiers,
                // The releases will go to another window.
                Event::WindowFocused(false) => self.held = Default::default(),
                _ => {}
            }
        }
        self.fly(tapped, target)?;
        self.tell(None, None, target)?;
        Ok(click)
    }

    fn over_picture(&self, target: &Target) -> Option<Pos2> {
        let is_over = |at: &Pos2| target.rect.contains(*at) && (target.is_free)(*at);
        self.position.filter(|at| self.drag.is_some() || is_over(at))
    }

    fn press(&mut self, start: Pos2, button: PointerButton, target: &mut Target) -> Result<()> {
        if self.drag.is_none() && self.over_picture(target).is_some() {
            self.drag =
                Some(Drag { button, start, has_moved: false, is_taken: false, grabs: false });
            let is_taken = self.tell(Some(button), None, target)?;
            let grabs = !is_taken && button == PointerButton::Primary && self.modifiers.command;
            self.drag
                .iter_mut()
                .for_each(|drag| (drag.is_taken, drag.grabs) = (is_taken || grabs, grabs));
            self.grabbing.extend(grabs.then_some(Pointer { pressed: Some(button), ..self.told }));
        }
        Ok(())
    }

    fn release(&mut self, button: PointerButton, target: &mut Target) -> Result<Option<Click>> {
        if self.drag.as_ref().is_none_or(|drag| drag.button != button) {
            return Ok(None);
        }
        let told = self.tell(None, Some(button), target);
        let is_click =
            |drag: &Drag| button == PointerButton::Primary && !drag.has_moved && !drag.is_taken;
        let click = self.drag.take().filter(is_click).map(|Drag { start: at, .. }| {
            let is_double =
                self.last_click.replace((at, Instant::now())).is_some_and(|(before, when)| {
                    before.distance(at) < CLICK_RADIUS
                        && when.elapsed().as_secs_f32() < DOUBLE_CLICK_SECONDS
                });
            Click { at, is_double }
        });
        told.map(|_| click)
    }

    fn moved(&mut self, to: Pos2, target: &mut Target) -> Result<()> {
        let last = self.position.replace(to).unwrap_or(to);
        if let Some(drag) = self.drag.as_mut().filter(|drag| !drag.is_taken) {
            let from = if drag.has_moved { last } else { drag.start };
            drag.has_moved |= to.distance(drag.start) > CLICK_RADIUS;
            let (by, height) = (vec2(to.x - from.x, to.y - from.y), target.rect.height());
            let (button, shift) = (drag.button, self.modifiers.shift);
            if drag.has_moved {
                target.steer(|controls, camera| match (button, controls.mode) {
                    (PointerButton::Secondary, _) | (PointerButton::Primary, Mode::Fly) => {
                        Controls::look(camera, by * 0.6);
                    }
                    (PointerButton::Primary, Mode::Orbit) if !shift => controls.orbit(camera, by),
                    _ => controls.pan(camera, by / height),
                })?;
            }
        }
        self.tell(None, None, target).map(drop)
    }

    fn fly(&mut self, tapped: [bool; FLY_KEYS.len()], target: &mut Target) -> Result<()> {
        let keys =
            FLY_KEYS.iter().enumerate().filter(|&(index, _)| tapped[index] || self.held[index]);
        let way: Vec3 = keys.map(|(_, (_, way))| *way).sum();
        let last =
            std::mem::replace(&mut self.last_step, self.held.contains(&true).then(Instant::now));
        let [least, most] = STEP_SECONDS;
        let seconds = last.map_or(least, |last| last.elapsed().as_secs_f64().min(most));
        let seconds = seconds * if self.modifiers.shift { SPRINT } else { 1.0 };
        target.steer(|controls, camera| controls.fly(camera, way, seconds))
    }

    /// Tells the program of the pointer, if there is any news.
    fn tell(
        &mut self,
        pressed: Option<PointerButton>,
        released: Option<PointerButton>,
        target: &mut Target,
    ) -> Result<bool> {
        let Some(at) = self.over_picture(target) else { return Ok(false) };
        let lens = Lens { camera: target.content.file.scene.camera(), rect: target.rect };
        let (origin, direction) = lens.ray(at);
        let held = self.drag.as_ref().map(|drag| drag.button).filter(|_| released.is_none());
        let pointer = Pointer {
            origin,
            direction,
            primary: held == Some(PointerButton::Primary),
            secondary: held == Some(PointerButton::Secondary),
            pressed,
            released,
            modifiers: self.modifiers,
        };
        if std::mem::replace(&mut self.told, Pointer { pressed: None, released: None, ..pointer })
            == pointer
        {
            return Ok(false);
        }
        self.grabbing.extend(self.drag.as_ref().filter(|drag| drag.grabs).map(|_| pointer));
        target.content.with(|behavior, scene| behavior.pointer(&pointer, scene, target.time))
    }
}

impl Target<'_> {
    /// Setting a camera drops its keys, so one that has not moved is left alone.
    fn steer(&mut self, steer: impl FnOnce(&mut Controls, &mut sastrugi::Camera)) -> Result<()> {
        let scene = &mut self.content.file.scene;
        let mut camera = scene.camera();
        steer(self.controls, &mut camera);
        if camera == scene.camera() { Ok(()) } else { scene.set_camera(camera) }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc::{Sender, channel};

    use egui::pos2;
    use sastrugi::{Scene, SceneFile};

    use super::*;

    struct Brush(Sender<Pointer>);

    impl crate::Behavior for Brush {
        fn pointer(&mut self, pointer: &Pointer, _: &mut Scene, _: f64) -> Result<bool> {
            self.0.send(*pointer).unwrap();
            Ok(pointer.modifiers.ctrl)
        }
    }

    /// Whether the camera moved, whether it was a click, and what the program heard.
    fn drag(modifiers: Modifiers, from: Pos2, to: Pos2) -> (bool, bool, Vec<Pointer>) {
        let (sender, heard) = channel();
        let mut content = Content::from(SceneFile::default()).with_behavior(Brush(sender));
        let button = |pos, pressed| Event::PointerButton {
            pos,
            button: PointerButton::Primary,
            pressed,
            modifiers,
        };
        let mut target = Target {
            content: &mut content,
            controls: &mut Controls::default(),
            rect: Rect::from_min_max(Pos2::ZERO, pos2(200.0, 100.0)),
            time: 0.0,
            is_free: &|at| at.x > 20.0,
            has_keyboard: true,
        };
        let events = [button(from, true), Event::PointerMoved(to), button(to, false)];
        let click = Input::default().handle(&events, &mut target).unwrap();
        (
            content.file.scene.camera() != Default::default(),
            click.is_some(),
            heard.try_iter().collect(),
        )
    }

    #[test]
    fn a_drag_goes_to_the_camera_unless_the_program_or_a_widget_takes_it() {
        let (center, outside) = (pos2(100.0, 50.0), pos2(300.0, 50.0));
        assert!(matches!(drag(Modifiers::NONE, center, outside), (true, false, _)));
        assert!(matches!(drag(Modifiers::NONE, center, pos2(101.0, 50.0)), (false, true, _)));
        assert_eq!(drag(Modifiers::NONE, pos2(10.0, 50.0), outside), (false, false, Vec::new()));

        let (moved, clicked, heard) = drag(Modifiers::CTRL, center, outside);
        assert!(!moved && !clicked);
        let states: Vec<_> =
            heard.iter().map(|p| (p.pressed.is_some(), p.primary, p.released.is_some())).collect();
        assert_eq!(states, [(true, true, false), (false, true, false), (false, false, true)]);
        assert!(
            heard[0].direction.distance(sastrugi::Camera::default().forward().as_dvec3()) < 1e-6
        );
    }
}
