//! The list of benchmarks, and what they share.

mod building;
mod cook;
mod crowd;
mod decals;
mod fog;
mod forest;
mod frames;
mod glass;
mod growth;
mod indirect;
mod large_cook;
mod peers;
mod programmable;
mod rays;
mod release;
mod shadows;
mod showcase;
mod snow;
mod streaming;
mod terrain;
mod textures;
mod tiles;
mod upscaling;
mod views;
mod wide;

use std::cell::OnceCell;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use image::DynamicImage;
use sastrugi::{Counters, DeviceKind, Engine, Report, Settings};

pub use self::growth::load_once;
pub use self::large_cook::cook_once;
use self::programmable::Variant;
pub use self::showcase::start_showcase;
use self::streaming::Streaming;
use crate::Options;
use crate::bevy::Bevy;
use crate::classic::Classic;
use crate::dragon::{Dragon, PlacedModel};
use crate::driver::{PLAIN_SETTINGS, without_rays};
use crate::field::{self, Field, Viewpoint};
use crate::ours::{Content, Ours};
use crate::statistics::{Estimate, interleave};
use crate::table::{Row, Table};

#[derive(Clone, Copy)]
pub enum Benchmark {
    Hierarchy,
    WholeCook,
    LargeCook,
    Growth(&'static growth::Case),
    Streaming(Streaming),
    Field(Field),
    Scaling(Viewpoint),
    Million,
    Programmable(Variant),
    ProfilingCost,
    Shadows { cached: bool },
    Views(views::Pair),
    Decals { centimetres: u32 },
    Glass(glass::Pane),
    Crowd,
    CrowdAndBevy,
    Fog,
    SnowFrame,
    LongTrail,
    ZoneEdits,
    TileSpeed,
    TileSet(&'static str),
    TileMap,
    LargeTerrain,
    StrategyMap,
    Forest(forest::Comparison),
    Showcase,
    Indirect(indirect::Case),
    StreamedTextures,
    VirtualTexture,
    UpscaledTime,
    UpscaledQuality(&'static str),
    Rays,
    Release(release::Case),
    Wide(wide::Case),
}

impl Benchmark {
    pub fn all() -> impl Iterator<Item = Self> {
        [Self::Hierarchy, Self::WholeCook, Self::LargeCook]
            .into_iter()
            .chain(growth::CASES.iter().map(Self::Growth))
            .chain(Streaming::ALL.map(Self::Streaming))
            .chain(Field::ALL.map(Self::Field))
            .chain([Viewpoint::Overview, Viewpoint::Ground].map(Self::Scaling))
            .chain([Self::Million])
            .chain(Variant::ALL.map(Self::Programmable))
            .chain([Self::ProfilingCost])
            .chain([true, false].map(|cached| Self::Shadows { cached }))
            .chain([views::Pair::Stereo, views::Pair::Apart].map(Self::Views))
            .chain([10, 25].map(|centimetres| Self::Decals { centimetres }))
            .chain(glass::Pane::ALL.map(Self::Glass))
            .chain([Self::Crowd, Self::CrowdAndBevy, Self::Fog])
            .chain([Self::SnowFrame, Self::LongTrail])
            .chain([Self::ZoneEdits, Self::TileSpeed])
            .chain(sastrugi_tests::wfc::NAMES.map(Self::TileSet))
            .chain([Self::TileMap, Self::LargeTerrain, Self::StrategyMap])
            .chain(forest::Comparison::ALL.map(Self::Forest))
            .chain([Self::Showcase, Self::Rays])
            .chain(indirect::Case::ALL.map(Self::Indirect))
            .chain([Self::StreamedTextures, Self::VirtualTexture, Self::UpscaledTime])
            .chain(upscaling::SAMPLES.map(Self::UpscaledQuality))
            .chain(release::Case::ALL.map(Self::Release))
            .chain(wide::Case::all().map(Self::Wide))
    }

    pub fn name(self) -> String {
        match self {
            Self::Hierarchy => "cook/hierarchy".into(),
            Self::WholeCook => "cook/whole".into(),
            Self::LargeCook => "cook/large".into(),
            Self::Growth(case) => format!("growth/{}", case.name),
            Self::Streaming(which) => format!("streaming/{}", which.name()),
            Self::Field(field) => format!("field/{}", field.name()),
            Self::Scaling(viewpoint) => format!("scaling/{viewpoint:?}").to_lowercase(),
            Self::Million => "scaling/million".into(),
            Self::Programmable(variant) => format!("raster/{}", variant.name()),
            Self::ProfilingCost => "profiling".into(),
            Self::Shadows { cached: true } => "shadows/cached".into(),
            Self::Shadows { cached: false } => "shadows/redrawn".into(),
            Self::Views(pair) => format!("views/{}", pair.name()),
            Self::Decals { centimetres } => format!("decals/{centimetres}-cm"),
            Self::Glass(pane) => format!("glass/{pane:?}").to_lowercase(),
            Self::Crowd => "crowd/10000".into(),
            Self::CrowdAndBevy => "crowd/bevy".into(),
            Self::Fog => "fog".into(),
            Self::SnowFrame => "snow/frame".into(),
            Self::LongTrail => "snow/long-trail".into(),
            Self::ZoneEdits => "building/edits".into(),
            Self::TileSpeed => "building/tile-speed".into(),
            Self::TileSet(name) => format!("building/{}", name.to_lowercase()),
            Self::TileMap => "terrain/tile-map".into(),
            Self::LargeTerrain => "terrain/large".into(),
            Self::StrategyMap => "terrain/strategy-map".into(),
            Self::Forest(comparison) => format!("forest/{}", comparison.name()),
            Self::Showcase => "showcase".into(),
            Self::Indirect(case) => format!("indirect/{case:?}").to_lowercase(),
            Self::StreamedTextures => "streaming/textures".into(),
            Self::VirtualTexture => "terrain/virtual-texture".into(),
            Self::UpscaledTime => "upscaling/time".into(),
            Self::UpscaledQuality(sample) => format!("upscaling/{sample}"),
            Self::Rays => "rays".into(),
            Self::Release(case) => format!("release/{}", case.name()),
            Self::Wide(case) => format!("wide/{}", case.name()),
        }
    }

    pub fn has_ghx(self) -> bool {
        matches!(self, Self::TileSpeed)
    }

    pub fn has_release(self) -> bool {
        matches!(self, Self::Release(_) | Self::Wide(_))
    }

    pub fn has_bevy(self) -> bool {
        matches!(self, Self::WholeCook | Self::Field(_) | Self::CrowdAndBevy)
    }
}

/// Runs benchmarks. What takes long to set up is made when the first one needs it.
pub struct Runner<'a> {
    options: &'a Options,
    settings: Settings,
    device_name: String,
    dragon: Dragon,
    model: OnceCell<PlacedModel>,
    bevy: Option<Bevy>,
    classic: Option<Classic>,
    table: Table,
    /// The running benchmark's name, with which its rows' names start.
    name: String,
}

impl<'a> Runner<'a> {
    pub fn new(options: &'a Options) -> Result<Self> {
        let mut settings = without_rays(Settings::default());
        settings.lod.pixel_error = field::PIXEL_ERROR;
        PLAIN_SETTINGS.iter().try_for_each(|(key, value)| settings.set(key, value))?;
        // No peer meters its picture.
        settings.auto_exposure = false;
        for change in &options.set {
            let (key, value) = change.split_once('=').context("--set takes KEY=VALUE")?;
            settings.set(key, value)?;
        }
        let dragon = Dragon::load()?;

        let device = Engine::new(&settings)?.device().clone();
        println!("{}, {}, {} pairs", device.name, device.driver, options.pairs);
        if device.kind == DeviceKind::Cpu {
            println!("This is a software driver: its times do not predict a GPU's.");
        }
        Ok(Self {
            options,
            settings,
            device_name: device.name,
            dragon,
            model: OnceCell::new(),
            bevy: None,
            classic: None,
            table: Table::start(),
            name: String::new(),
        })
    }

    pub fn run(&mut self, benchmark: Benchmark) -> Result<()> {
        println!();
        self.name = benchmark.name();
        if benchmark.has_bevy() && !self.options.alone && self.bevy.is_none() {
            let mut bevy = Bevy::start(&self.dragon.welded)?;
            let device = bevy.device_name()?;
            ensure!(device == self.device_name, "Bevy chose another device: {device}");
            self.bevy = Some(bevy);
        }
        match benchmark {
            Benchmark::Hierarchy => self.hierarchy(),
            Benchmark::WholeCook => self.whole_cook(),
            Benchmark::LargeCook => self.large_cook(),
            Benchmark::Growth(case) => self.growth(case),
            Benchmark::Streaming(which) => self.streaming(which),
            Benchmark::Field(field) => self.field(field),
            Benchmark::Scaling(viewpoint) => self.scaling(viewpoint),
            Benchmark::Million => self.million(),
            Benchmark::Programmable(variant) => self.programmable(variant),
            Benchmark::ProfilingCost => self.profiling_cost(),
            Benchmark::Shadows { cached } => self.shadows(cached),
            Benchmark::Views(pair) => self.views(pair),
            Benchmark::Decals { centimetres } => self.decals(centimetres),
            Benchmark::Glass(pane) => self.glass(pane),
            Benchmark::Crowd => self.crowd(),
            Benchmark::CrowdAndBevy => self.crowd_and_bevy(),
            Benchmark::Fog => self.fog(),
            Benchmark::SnowFrame => self.snow_frame(),
            Benchmark::LongTrail => self.snow_long_trail(),
            Benchmark::ZoneEdits => self.zone_edits(),
            Benchmark::TileSpeed => self.tile_speed(),
            Benchmark::TileSet(name) => self.tile_set(name),
            Benchmark::TileMap => self.tile_map(),
            Benchmark::LargeTerrain => self.large_terrain(),
            Benchmark::StrategyMap => self.strategy_map(),
            Benchmark::Forest(comparison) => self.forest(comparison),
            Benchmark::Showcase => self.showcase(),
            Benchmark::Indirect(case) => self.indirect(case),
            Benchmark::StreamedTextures => self.streamed_textures(),
            Benchmark::VirtualTexture => self.virtual_texture(),
            Benchmark::UpscaledTime => self.upscaled_time(),
            Benchmark::UpscaledQuality(sample) => self.upscaled_quality(sample),
            Benchmark::Rays => self.rays(),
            Benchmark::Release(case) => self.against_release(case),
            Benchmark::Wide(case) => self.wide(case),
        }
    }

    pub fn rows(&self) -> &[Row] {
        &self.table.rows
    }

    fn row(&self, name: &str, estimate: impl Into<Estimate>) -> Row {
        Row::new(format!("{}/{name}", self.name), estimate)
    }

    /// Adds a row that has no target.
    fn note(&mut self, name: &str, estimate: impl Into<Estimate>) {
        self.table.add(self.row(name, estimate));
    }

    fn note_median(&mut self, name: &str, values: &[f64]) {
        self.note(name, Estimate::median(values.iter().copied()));
    }

    fn note_counters(&mut self, side: &str, counters: &Counters) {
        self.note(&format!("{side}-clusters"), counters.clusters as f64);
        self.note(&format!("{side}-triangles"), counters.triangles as f64);
        if counters.impostors > 0 {
            self.note(&format!("{side}-impostors"), counters.impostors as f64);
        }
        self.note(&format!("{side}-dispatches"), counters.dispatches as f64);
    }

    fn note_passes(&mut self, side: &str, frames: &[Report]) {
        if !self.options.passes {
            return;
        }
        let mut names: Vec<&str> = Vec::new();
        for pass in frames.iter().flat_map(|frame| &frame.passes) {
            if !names.contains(&pass.name.as_str()) {
                names.push(&pass.name);
            }
        }
        for name in names {
            let times = self.run_means(pass_ms(frames, |pass| pass == name));
            self.note_median(&format!("{side}-pass-ms/{name}"), &times);
        }
    }

    /// Where a picture goes, if pictures are wanted.
    fn picture_path(&self, name: &str) -> Result<Option<PathBuf>> {
        let Some(folder) = &self.options.pictures else { return Ok(None) };
        std::fs::create_dir_all(folder)?;
        Ok(Some(folder.join(format!("{}-{name}.png", self.name.replace('/', "-")))))
    }

    fn save(&self, name: &str, picture: impl Into<DynamicImage>) -> Result<()> {
        let Some(path) = self.picture_path(name)? else { return Ok(()) };
        Ok(picture.into().into_rgb8().save(path)?)
    }

    fn model(&self) -> Result<&PlacedModel> {
        if self.model.get().is_none() {
            let _ = self.model.set(self.dragon.model()?);
        }
        Ok(self.model.get().expect("it was just set"))
    }

    /// An engine with the dragon's file on `field`.
    fn ours(&self, field: Field, content: Content) -> Result<Ours> {
        Ours::new(&self.settings, self.model()?, field, content)
    }

    /// Interleaves the frames of two engines.
    fn pairs(&self, sides: &mut [Ours; 2]) -> Result<Vec<Vec<Report>>> {
        interleave(self.options.pairs.get(), 2, |side| sides[side].frame())
    }

    /// The same with a run of frames in each turn.
    fn runs(&self, sides: &mut [Ours]) -> Result<Vec<Vec<Report>>> {
        let runs = interleave(self.options.pairs.get(), sides.len(), |side| {
            (0..RUN_FRAMES).map(|_| sides[side].frame()).collect::<Result<Vec<_>>>()
        })?;
        Ok(runs.into_iter().map(|runs| runs.into_iter().flatten().collect()).collect())
    }

    /// From a value for each frame, the mean of each turn.
    fn run_means(&self, values: Vec<f64>) -> Vec<f64> {
        let runs = values.chunks(values.len().div_ceil(self.options.pairs.get()));
        runs.map(|run| run.iter().sum::<f64>() / run.len() as f64).collect()
    }
}

/// Where shadow pages are redrawn only in some frames, a median of single frames could skip those.
const RUN_FRAMES: usize = 6;

fn wall_ms(frames: &[Report]) -> Vec<f64> {
    frames.iter().map(|frame| frame.frame_ms.wall).collect()
}

fn cpu_ms(frames: &[Report]) -> Vec<f64> {
    frames.iter().map(|frame| frame.frame_ms.cpu).collect()
}

/// For each frame, the sum of the passes whose names are chosen.
fn pass_ms(frames: &[Report], chosen: impl Fn(&str) -> bool) -> Vec<f64> {
    let sum = |frame: &Report| {
        frame.passes.iter().filter(|pass| chosen(&pass.name)).map(|pass| pass.ms).sum()
    };
    frames.iter().map(sum).collect()
}

fn last_counters(frames: &[Report]) -> Counters {
    frames.last().expect("there is at least one pair").counters
}

fn is_equal_work(a: &[Report], b: &[Report]) -> bool {
    let work = |frame: &Report| {
        let Counters { dispatches, clusters, triangles, raster_bins, .. } = frame.counters;
        (dispatches, clusters, triangles, raster_bins)
    };
    a.iter().map(work).eq(b.iter().map(work))
}
