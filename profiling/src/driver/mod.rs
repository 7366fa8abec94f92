//! A program that uses Sastrugi through Rust, and is told what to do on standard input.
//!
//! This folder is compiled twice: into the benchmarks, and by `tools/dev bench` against the release.
//! So it uses only what the release has. `driver.c` is its twin in C. Each line gets a number in answer.
//!
//! | Command | Answer |
//! |---|---|
//! | `open WIDTH HEIGHT INPUT` | 0, once there is a first picture |
//! | `scale SHARE` | 0, once that is the `render_scale`; only in Rust |
//! | `settle` | the triangles of the settled picture |
//! | `frame` | the milliseconds of the next frame, waiting for the device included |
//! | `move` | the CPU milliseconds that moving every hundredth instance adds to a frame |
//! | `save FILE` | 0, once the next frame is in that image file |
//!
//! `INPUT` is a scene or model file. In Rust it can also be `sample:NAME` or `forest:TREES:DETAIL`.

pub mod forest;

use std::time::Instant;

use sastrugi::{Engine, Frame, FrameOptions, InstanceId, Loader, Scene, Settings, Transform};

use self::forest::{Forest, USUAL};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// No effects, as in the dragon field.
pub const PLAIN_SETTINGS: [(&str, &str); 5] = [
    ("aa", "off"),
    ("shadows.enabled", "false"),
    ("fog.enabled", "false"),
    ("ambient_occlusion.enabled", "false"),
    ("bloom.intensity", "0"),
];

/// Turns off indirect light and reflections, which no peer has. The release lacks their settings too.
pub fn without_rays(mut settings: Settings) -> Settings {
    for key in ["gi.enabled", "reflections.enabled"] {
        let _ = settings.set(key, "false");
    }
    settings
}

struct Program {
    engine: Engine,
    scene: Scene,
    options: FrameOptions,
    movers: Vec<(InstanceId, Transform)>,
}

fn load(input: &str) -> Result<(Scene, Settings)> {
    if let Some((trees, detail)) = input.strip_prefix("forest:").and_then(|it| it.split_once(':')) {
        let mut settings = Settings::default();
        PLAIN_SETTINGS.iter().try_for_each(|(key, value)| settings.set(key, value))?;
        settings.shadows.enabled = true;
        let forest = Forest { trees: trees.parse()?, detail: detail.parse()?, ..USUAL };
        return Ok((forest.scene()?, without_rays(settings)));
    }
    let mut content = match input.strip_prefix("sample:") {
        Some(name) => sastrugi_samples::load(name, &Loader::new())?,
        None => Loader::new().scene(input)?.into(),
    };
    content.update(0.0)?;
    let (scene, settings) = (content.file.scene, content.file.settings);
    Ok((scene, if input.starts_with("sample:") { settings } else { without_rays(settings) }))
}

impl Program {
    fn open(arguments: &str) -> Result<Self> {
        let [width, height, input] = arguments.splitn(3, ' ').collect::<Vec<_>>()[..] else {
            return Err("open needs a size and an input".into());
        };
        let (mut scene, settings) = load(input)?;
        let mut engine = Engine::new(&settings)?;
        let options = FrameOptions::new([width.parse()?, height.parse()?]);
        // A sample starts as in the viewer: with every material, and the geometry that has arrived.
        let mut first = options.clone();
        first.wait_for_streaming = !input.starts_with("sample:");
        engine.render(&mut scene, &first)?;
        Ok(Self { engine, scene, options, movers: Vec::new() })
    }

    fn frame(&mut self) -> Result<Frame> {
        self.options.time += 1.0 / 60.0;
        Ok(self.engine.render(&mut self.scene, &self.options)?)
    }

    fn cost_of_moving(&mut self) -> Result<f64> {
        if self.movers.is_empty() {
            let instances = self.scene.instances().step_by(100);
            self.movers = instances.map(|(id, instance)| (id, instance.transform)).collect();
        }
        let still_ms = self.frame()?.report().frame_ms.cpu;
        let step = 0.05 * self.options.time.cos();
        self.movers.iter_mut().for_each(|(_, transform)| transform.position.x += step);
        let start = Instant::now();
        self.scene.set_transforms(&self.movers)?;
        let edit_ms = start.elapsed().as_secs_f64() * 1e3;
        let moving_ms = self.frame()?.report().frame_ms.cpu;
        // One more frame lets the moved instances come to rest, before the next still one is timed.
        self.frame()?;
        Ok(edit_ms + moving_ms - still_ms)
    }

    fn answer(&mut self, command: &str, argument: &str) -> Result<f64> {
        let start = Instant::now();
        match command {
            "settle" => {
                let frame = self.engine.render_settled(&mut self.scene, &self.options)?;
                Ok(frame.report().counters.triangles as f64)
            }
            "scale" => {
                Ok(self.engine.settings_mut().set("render_scale", argument).map(|()| 0.0)?)
            }
            "frame" => self.frame().map(|_| start.elapsed().as_secs_f64() * 1e3),
            "move" => self.cost_of_moving(),
            "save" => Ok(self.frame()?.save_image(argument).map(|()| 0.0)?),
            _ => Err(format!("unknown command {command}").into()),
        }
    }
}

pub fn main() -> Result<()> {
    let mut program: Option<Program> = None;
    for line in std::io::stdin().lines() {
        let line = line?;
        let (command, argument) = line.split_once(' ').unwrap_or((&line, ""));
        match &mut program {
            Some(program) => println!("{}", program.answer(command, argument)?),
            None => {
                program = Some(Program::open(argument)?);
                println!("0");
            }
        }
    }
    Ok(())
}
