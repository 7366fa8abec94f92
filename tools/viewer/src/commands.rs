//! What keys and buttons ask for. The list of keys on screen comes from the same table.

use egui::{Key, KeyboardShortcut, Modifiers};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tab {
    Scene,
    Materials,
    Settings,
    Profiler,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Command {
    SwitchCamera,
    Frame,
    ResetCamera,
    PlayOrPause,
    /// By so many frames.
    Step(i32),
    Rewind,
    /// By so many views.
    NextView(isize),
    Show(Tab),
    ToggleInterface,
    ToggleFullScreen,
    ToggleKeys,
    Dismiss,
    Screenshot,
    Capture,
    Reload,
    Save,
    SaveView,
    SaveCopy,
    Quit,
}

pub struct Binding {
    pub shortcut: KeyboardShortcut,
    pub command: Command,
    pub group: &'static str,
    pub description: &'static str,
}

const fn bind(
    group: &'static str,
    modifiers: Modifiers,
    key: Key,
    command: Command,
    description: &'static str,
) -> Binding {
    Binding { shortcut: KeyboardShortcut::new(modifiers, key), command, group, description }
}

pub const BINDINGS: &[Binding] = {
    use Command::*;
    const NONE: Modifiers = Modifiers::NONE;
    const CTRL: Modifiers = Modifiers::COMMAND;
    &[
        bind("Camera", NONE, Key::C, SwitchCamera, "Orbit or fly"),
        bind("Camera", NONE, Key::F, Frame, "Frame the selection, or all"),
        bind("Camera", NONE, Key::Home, ResetCamera, "Back to the first view"),
        bind("Time", NONE, Key::Space, PlayOrPause, "Play or pause"),
        bind("Time", NONE, Key::ArrowLeft, Step(-1), "One frame back"),
        bind("Time", NONE, Key::ArrowRight, Step(1), "One frame on"),
        bind("Time", NONE, Key::Backspace, Rewind, "Back to 0"),
        bind("Window", NONE, Key::V, NextView(1), "Next debug view"),
        bind("Window", Modifiers::SHIFT, Key::V, NextView(-1), "Previous debug view"),
        bind("Window", CTRL, Key::Num1, Show(Tab::Scene), "Scene"),
        bind("Window", CTRL, Key::Num2, Show(Tab::Materials), "Materials"),
        bind("Window", CTRL, Key::Num3, Show(Tab::Settings), "Settings"),
        bind("Window", CTRL, Key::Num4, Show(Tab::Profiler), "Profiler"),
        bind("Window", NONE, Key::H, ToggleInterface, "Hide or show the panels"),
        bind("Window", NONE, Key::F11, ToggleFullScreen, "Full screen"),
        bind("Window", NONE, Key::F1, ToggleKeys, "This list"),
        bind("Window", NONE, Key::Escape, Dismiss, "Deselect, or close this list"),
        bind("Files", NONE, Key::F2, Screenshot, "Save a screenshot"),
        bind("Files", NONE, Key::F3, Capture, "Capture a frame for RenderDoc"),
        bind("Files", NONE, Key::F5, Reload, "Reload"),
        bind("Files", CTRL, Key::S, Save, "Save edits into the scene file"),
        bind(
            "Files",
            CTRL.plus(Modifiers::SHIFT),
            Key::S,
            SaveCopy,
            "Save all as a new scene file",
        ),
        bind("Files", CTRL, Key::Q, Quit, "Quit"),
    ]
};

/// The rows of the list that are no single key: group, gesture and description.
pub const GESTURES: &[(&str, &str, &str)] = &[
    ("Camera", "Drag", "Orbit, or look when flying"),
    ("Camera", "Right drag", "Look"),
    ("Camera", "Middle drag", "Pan; also Shift and drag"),
    ("Camera", "Wheel", "Zoom, or speed when flying"),
    ("Camera", "W A S D Q E", "Move; faster with Shift"),
    ("Camera", "Click", "Select an instance"),
    ("Camera", "Ctrl and drag", "Move it; up and down with Shift"),
    ("Camera", "Double click", "Orbit that point"),
    ("Files", "Drop a file", "Open a model or a scene"),
];

pub fn for_key(key: Key, modifiers: Modifiers) -> Option<Command> {
    let matches = |shortcut: &KeyboardShortcut| {
        shortcut.logical_key == key && modifiers.matches_exact(shortcut.modifiers)
    };
    BINDINGS.iter().find(|binding| matches(&binding.shortcut)).map(|binding| binding.command)
}

impl Command {
    pub fn binding(self) -> Option<&'static Binding> {
        BINDINGS.iter().find(|binding| binding.command == self)
    }

    /// Whether a held key asks for it again and again.
    pub fn repeats(self) -> bool {
        matches!(self, Self::Step(_))
    }
}
