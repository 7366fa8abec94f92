//! The command line. Whatever is refused here is wrong usage, and exits with status 2.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use clap::builder::{PathBufValueParser, TypedValueParser};
use clap::{Args, Parser, Subcommand, value_parser};
use sastrugi::internal::extension;
use sastrugi::{DebugView, ErrorKind, Film, Settings};

/// Draws dense, moving geometry with Vulkan.
#[derive(Parser)]
#[command(name = "sastrugi", version)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// Let models read textures and buffers under this folder too; can be repeated
    #[arg(long = "asset-root", global = true, value_name = "FOLDER", value_parser = folder())]
    pub asset_roots: Vec<PathBuf>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Open a model, scene or sample in a window
    View(Input),
    /// Draw a model, scene or sample into an image file
    Render(Render),
    /// Build a model's cluster hierarchy and save it as .sgeo
    Cook(Cook),
    /// Print a model's triangles, bounds and materials
    Info(Info),
    /// Turn a heightmap into a model
    Terrain(crate::terrain::Terrain),
    /// Assemble a zone's buildings and parks, and save their props
    Build(crate::build::Build),
    /// Turn heightmaps into geometry, and save the model as .glb or .sgeo
    Displace(crate::displace::Displace),
    /// Generate a texture of noise, or a tree's motion in wind
    #[command(subcommand)]
    Bake(crate::bake::Bake),
    /// Print a frame's passes, queues, barriers and memory aliasing for Graphviz
    Graph(Graph),
    /// Say which device and paths are used, and what an unfit device lacks
    Doctor,
}

#[derive(Args)]
pub struct Input {
    /// A model (.gltf .glb .fbx .obj .ply .stl .sgeo), a scene (.toml) or sample:NAME
    #[arg(default_value = "sample:showcase")]
    pub input: PathBuf,
    /// Change a setting, such as lod.pixel_error=0.5; wins over the scene
    #[arg(long = "set", value_name = "KEY=VALUE", value_parser = setting)]
    pub settings: Vec<(String, String)>,
    /// Light it by this equirectangular image, in place of the sky and the default sun
    #[arg(long, value_name = "FILE")]
    pub environment: Option<PathBuf>,
    /// Show this material variant of every model that has it
    #[arg(long, value_name = "NAME")]
    pub variant: Option<String>,
    /// Play the clip with this name or number in every model that has it [default: a bare model's first]
    #[arg(long, value_name = "NAME")]
    pub animation: Option<String>,
}

/// What `render` and `graph` both need to draw a frame.
#[derive(Args)]
pub struct Shot {
    #[command(flatten)]
    pub input: Input,
    /// The picture's size in pixels
    #[arg(long, value_name = "WxH", default_value = "1280x720", value_parser = size)]
    pub size: [u32; 2],
    /// The time of frame 0, in seconds
    #[arg(long, value_name = "S", default_value = "0", value_parser = finite)]
    #[arg(allow_negative_numbers = true)]
    pub time: f64,
    #[arg(long, value_name = "NAME", default_value = "lit", value_parser = view, help = view_help())]
    pub view: String,
}

#[derive(Args)]
pub struct Render {
    /// A .png (tone-mapped) or .exr (linear); with %04d in its name, every frame is written
    #[arg(short, long, value_name = "IMAGE", value_parser = ending_in(&["png", "exr"]))]
    pub output: PathBuf,
    #[command(flatten)]
    pub shot: Shot,
    /// How many frames to draw
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u32).range(1..))]
    pub frames: u32,
    /// Frames per second of scene time
    #[arg(long, value_name = "F", default_value = "60", value_parser = positive)]
    pub fps: f64,
    /// Write only these of the frames, counted from 0; they equal those of a whole run
    #[arg(long, value_name = "FIRST-LAST", value_parser = frame_range)]
    pub frame_range: Option<RangeInclusive<u32>>,
    /// Settle every frame by itself, with so many samples in each pixel
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=Film::MAX_SAMPLES.into()))]
    pub samples: Option<u32>,
    /// Blur motion: spread the samples, 16 by default, over this share of each frame's time
    #[arg(long, value_name = "SHARE", default_value = "0", value_parser = share)]
    #[arg(allow_negative_numbers = true)]
    pub shutter: f64,
    /// Leave the sky out, and write each pixel's coverage as alpha
    #[arg(long)]
    pub transparent: bool,
    /// Write the distance along the view axis as channel Z; takes %04d too
    #[arg(long, value_name = "FILE.exr", value_parser = ending_in(&["exr"]))]
    pub depth: Option<PathBuf>,
    /// Write times and counters
    #[arg(long, value_name = "FILE.json")]
    pub report: Option<PathBuf>,
    /// Write a timeline of CPU threads and GPU queues for Perfetto
    #[arg(long, value_name = "FILE.json")]
    pub trace: Option<PathBuf>,
    /// Capture the last frame for RenderDoc
    #[arg(long, value_name = "FILE.rdc", conflicts_with_all = ["samples", "shutter"])]
    pub capture: Option<PathBuf>,
}

impl Render {
    /// What is wrong with these arguments together.
    pub fn conflict(&self) -> Option<String> {
        let (last, frames) = (*self.frame_range.as_ref()?.end(), self.frames);
        (last >= frames).then(|| {
            format!(
                "--frame-range ends at {last}, but --frames {frames} are numbered from 0 to {}",
                frames - 1
            )
        })
    }

    pub fn film(&self) -> Option<Film> {
        let mut film = Film::default();
        film.samples = self.samples.unwrap_or(film.samples);
        film.shutter_seconds = self.shutter / self.fps;
        (self.samples.is_some() || self.shutter > 0.0).then_some(film)
    }
}

#[derive(Args)]
pub struct Graph {
    #[command(flatten)]
    pub shot: Shot,
    /// Write to a file instead of standard output
    #[arg(short, long, value_name = "FILE.dot")]
    pub output: Option<PathBuf>,
}

#[derive(Args)]
pub struct Cook {
    /// A .gltf, .glb, .fbx, .obj, .ply or .stl file
    pub model: PathBuf,
    /// The cooked model
    #[arg(short, long, value_name = "FILE.sgeo", value_parser = ending_in(&["sgeo"]))]
    pub output: PathBuf,
    /// Keep foliage from thinning out in the distance
    #[arg(long)]
    pub preserve_area: bool,
    /// Keep open borders in place at every level, so that modular pieces meet at any distance
    #[arg(long)]
    pub lock_borders: bool,
    /// The model's Z axis points up
    #[arg(long)]
    pub z_up: bool,
    /// Round positions to this step, a power of two, so that pieces cooked apart meet
    #[arg(long, value_name = "M", value_parser = positive)]
    pub grid_step: Option<f64>,
    /// Split edges to this length, for a mesh that a material deforms
    #[arg(long, value_name = "M", value_parser = positive)]
    pub max_edge: Option<f64>,
    /// The UV sets that index data and are kept exactly; give none to keep none [default: 1,2,3]
    #[arg(long, value_name = "SET,..", num_args = 0..=1, value_delimiter = ',')]
    #[arg(value_parser = value_parser!(u8).range(0..4))]
    pub exact_uv_sets: Option<Vec<u8>>,
    /// How many threads to use; the result is the same [default: one for each core]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=1024))]
    pub threads: Option<u16>,
}

#[derive(Args)]
pub struct Info {
    /// A .gltf, .glb, .fbx, .obj, .ply, .stl or .sgeo file
    pub model: PathBuf,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
    /// Decode every page of a .sgeo, however large it is, and fail if one is damaged
    #[arg(long)]
    pub verify: bool,
}

fn setting(text: &str) -> Result<(String, String), String> {
    let (key, value) = text.split_once('=').ok_or("write KEY=VALUE, as in aa=off")?;
    Settings::default().set(key, value).map_err(|error| error.to_string())?;
    Ok((key.trim().into(), value.into()))
}

fn size(text: &str) -> Result<[u32; 2], &'static str> {
    let side = |digits: &str| digits.trim().parse().ok().filter(|&side: &u32| side > 0);
    let sides = text.split_once(['x', 'X', '×']).and_then(|(w, h)| Some([side(w)?, side(h)?]));
    sides.ok_or("write the width and height in pixels, as in 1280x720")
}

pub fn finite(text: &str) -> Result<f64, &'static str> {
    let number = text.parse().ok().filter(|&number: &f64| (number as f32).is_finite());
    number.ok_or("write a number, as in 2.5")
}

pub fn positive(text: &str) -> Result<f64, &'static str> {
    let number = finite(text)?;
    if number > 0.0 { Ok(number) } else { Err("it must be above 0") }
}

fn share(text: &str) -> Result<f64, &'static str> {
    let share = text.parse().ok().filter(|number| (0.0..=1.0).contains(number));
    share.ok_or("write a share from 0 to 1; a shutter angle of 180 degrees is 0.5")
}

fn frame_range(text: &str) -> Result<RangeInclusive<u32>, &'static str> {
    let (first, last) = text.split_once(['-', '–']).unwrap_or((text, text));
    let range = first.trim().parse().and_then(|first| Ok(first..=last.trim().parse()?));
    range
        .ok()
        .filter(|it| !it.is_empty())
        .ok_or("write the first and the last frame, as in 100-199")
}

/// A view that this version lacks is right usage, and fails later.
fn view(name: &str) -> Result<String, sastrugi::Error> {
    match name.parse::<DebugView>() {
        Err(error) if error.kind() != ErrorKind::Unavailable => Err(error),
        _ => Ok(name.into()),
    }
}

fn view_help() -> String {
    let names: Vec<_> = DebugView::ALL.iter().map(|view| view.name()).collect();
    format!("What the picture shows: {}", names.join(", "))
}

fn folder() -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new()
        .try_map(|path| if path.is_dir() { Ok(path) } else { Err("there is no such folder") })
}

pub fn ending_in(known: &'static [&'static str]) -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().try_map(move |path| {
        if known.contains(&extension(&path).as_str()) {
            Ok(path)
        } else {
            Err(format!("the name must end in .{}", known.join(" or .")))
        }
    })
}
