//! `render` and `graph`.

use std::path::{Path, PathBuf};

use sastrugi::internal::{extension, write_atomically};
use sastrugi::{
    Engine, EngineOptions, Frame, FrameOptions, Loader, Result, SceneFile, ViewId, ViewTarget,
};
use sastrugi_viewer::Content;

use crate::args::{Graph, Render, Shot};
use crate::output::{self, Outputs};
use crate::run_report::RunReport;
use crate::terminal;

/// Loads the input and poses it for frame 0.
fn prepare(shot: &Shot, outputs: &Outputs, loader: &Loader) -> Result<(Content, FrameOptions)> {
    let mut options = FrameOptions::new(shot.size);
    options.view = shot.view.parse()?;
    options.time = shot.time;
    outputs.check(&[])?;
    let mut content = shot.input.load(loader)?;
    outputs.check(&content.file.files)?;
    if content.file.camera_target.is_none() {
        content.file.scene.frame_all(shot.size)?;
    }
    content.update(shot.time)?;
    Ok((content, options))
}

/// Where each view with an image of its own is written: beside `output`, with its place in `[[views]]`.
fn own_images(file: &SceneFile, output: &Path) -> Vec<(ViewId, PathBuf)> {
    let has_image =
        |id| file.scene.view(id).is_some_and(|view| matches!(view.target, ViewTarget::Image(_)));
    let name = |(number, &id): (u32, &ViewId)| {
        let mut name = output.file_stem().unwrap_or_default().to_owned();
        name.push(format!("-view{number}.{}", extension(output)));
        has_image(id).then(|| (id, output.with_file_name(name)))
    };
    (1..).zip(&file.views).filter_map(name).collect()
}

pub fn render(args: &Render, loader: &Loader) -> Result<()> {
    let outputs = Outputs {
        pictures: args.depth.iter().chain([&args.output]).collect(),
        others: [&args.report, &args.trace, &args.capture].into_iter().flatten().collect(),
        frames: args.frames,
    };
    let (mut content, mut options) = prepare(&args.shot, &outputs, loader)?;
    content.file.settings.transparent_background |= args.transparent;
    let own_images = own_images(&content.file, &args.output);
    let pictures = outputs.pictures.into_iter().chain(own_images.iter().map(|(_, path)| path));
    Outputs { pictures: pictures.collect(), ..outputs }.check(&content.file.files)?;

    let mut engine_options = EngineOptions::default();
    engine_options.capture = args.capture.is_some();
    engine_options.shader_debug_info = args.capture.is_some();
    engine_options.program_statistics = args.report.is_some();
    let mut engine = Engine::with_options(&content.file.settings, &engine_options)?;
    if args.trace.is_some() {
        engine.start_trace();
    }

    let mut run = RunReport::default();
    let (range, film) = (args.frame_range.clone().unwrap_or(0..=args.frames - 1), args.film());
    // A frame of film stands by itself. Others inherit from all before them, which must be drawn.
    let first = if film.is_some() { *range.start() } else { 0 };
    for index in first..=*range.end() {
        let label = if index == first { "compiling shaders and drawing" } else { "drawing" };
        terminal::progress(label, (index - first) as f32 / (range.end() - first + 1) as f32);
        options.time = args.shot.time + f64::from(index) / args.fps;
        let last = index == *range.end();
        let due = |path: &Path| {
            let path = output::numbered(path, index).or_else(|| last.then(|| path.into()));
            path.filter(|_| range.contains(&index))
        };
        let (image, depth) = (due(&args.output), args.depth.as_deref().and_then(due));
        options.read_srgb = image.as_ref().is_some_and(|path| extension(path) == "png");
        options.read_linear = image.is_some() && !options.read_srgb;
        options.read_depth = depth.is_some();

        let capture = args.capture.as_deref().filter(|_| last);
        let frame = match film {
            Some(film) => content.render_film(&mut engine, &options, film)?,
            None => draw(&mut engine, &mut content, &options, index == 0, capture)?,
        };
        image.map(|path| frame.save_image(path)).transpose()?;
        for (view, path) in &own_images {
            frame.view(*view).zip(due(path)).map(|(own, path)| own.save_image(path)).transpose()?;
        }
        depth.map(|path| frame.save_depth(path)).transpose()?;
        run.add(frame.report(), args.report.is_some());
    }
    terminal::progress("", 1.0);

    let report = run.finish().expect("`--frames` is at least 1");
    terminal::warn(&report.warnings);
    if let Some(path) = &args.report {
        write_atomically(path, report.to_json().as_bytes())?;
    }
    args.trace.as_ref().map_or(Ok(()), |path| engine.finish_trace(path))
}

fn draw(
    engine: &mut Engine,
    content: &mut Content,
    options: &FrameOptions,
    settle: bool,
    capture: Option<&Path>,
) -> Result<Frame> {
    content.update(options.time)?;
    let scene = &mut content.file.scene;
    let settled = settle.then(|| engine.render_settled(scene, options)).transpose()?;
    match (settled, capture) {
        (Some(frame), None) => Ok(frame),
        _ => {
            capture.map(|path| engine.capture_next_frame(path)).transpose()?;
            engine.render(scene, options)
        }
    }
}

pub fn graph(args: &Graph, loader: &Loader) -> Result<()> {
    let outputs = Outputs { pictures: Vec::new(), others: Vec::from_iter(&args.output), frames: 1 };
    let (mut content, options) = prepare(&args.shot, &outputs, loader)?;
    let mut engine = Engine::new(&content.file.settings)?;
    // The first frames upload the scene and have no history; a later one is typical.
    engine.render_settled(&mut content.file.scene, &options)?;
    let dot = engine.frame_graph(&mut content.file.scene, &options)?;
    match &args.output {
        Some(path) => write_atomically(path, dot.as_bytes()),
        None => terminal::print(&dot),
    }
}
