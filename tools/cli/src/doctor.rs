//! `doctor`.

use sastrugi::{Engine, EngineOptions, Result, Settings};

use crate::terminal;

/// Fails when no device can be opened, after listing what there is.
pub fn doctor() -> Result<()> {
    let row = |name: &str, value: &str| terminal::print(&format!("  {name:20}{value}\n"));
    let devices = sastrugi::devices()?;
    let engine = Engine::new(&Settings::default());
    // Of two cards of one kind, the engine takes the first.
    let used = engine.as_ref().ok().map(Engine::device);
    let used = devices.iter().position(|device| Some(&device.info) == used);
    for (index, device) in devices.iter().enumerate() {
        let state = match &device.lacks[..] {
            [] if used == Some(index) => "used".into(),
            [] => "fit; SASTRUGI_DEVICE selects it by a part of its name".into(),
            lacks => format!("unfit; it lacks {}", lacks.join(", ")),
        };
        terminal::print(&format!("{}: {state}\n", device.info.name))?;
        device.details.iter().try_for_each(|(name, value)| row(name, value))?;
    }
    drop(engine?);

    let status = |settings: &Settings, options: &EngineOptions| {
        let engine = Engine::with_options(settings, options);
        engine.map_or_else(|error| format!("not available: {error}"), |_| "available".into())
    };
    let (mut validating, mut capturing) = (Settings::default(), EngineOptions::default());
    (validating.gpu.validation, capturing.capture) = (true, true);
    terminal::print("Tools\n")?;
    row("validation", &status(&validating, &EngineOptions::default()))?;
    row("RenderDoc", &status(&Settings::default(), &capturing))?;
    row("display", if sastrugi_viewer::has_display() { "available" } else { "none" })?;
    row("cache", &capturing.cache_dir.map_or("none".into(), |folder| folder.display().to_string()))
}
