//! Noise recipes. `docs/fog.md` is their manual.

use std::path::Path;

use sastrugi_scene::Result;
use sastrugi_scene::node::{Node, Source, Table};

/// The newest version of the format.
const VERSION: i64 = 1;
const MAX_SIDE: i64 = 256;
const MAX_OCTAVES: i64 = 8;
const MAX_LAYERS: usize = 8;
const NOISE_KEYS: [&str; 7] =
    ["type", "frequency", "octaves", "lacunarity", "gain", "distance", "invert"];

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Perlin,
    /// Perlin noise of several octaves.
    Fractal,
    Worley,
    PerlinWorley,
    Curl,
}

const KINDS: [(&str, Kind); 5] = [
    ("perlin", Kind::Perlin),
    ("fractal", Kind::Fractal),
    ("worley", Kind::Worley),
    ("perlin-worley", Kind::PerlinWorley),
    ("curl", Kind::Curl),
];

#[derive(Clone, Copy)]
pub enum Combine {
    Add,
    Subtract,
    Multiply,
    Min,
    Max,
    Mix,
}

const COMBINES: [(&str, Combine); 6] = [
    ("add", Combine::Add),
    ("subtract", Combine::Subtract),
    ("multiply", Combine::Multiply),
    ("min", Combine::Min),
    ("max", Combine::Max),
    ("mix", Combine::Mix),
];

pub struct Layer {
    pub kind: Kind,
    frequency: [usize; 3],
    pub octaves: u32,
    lacunarity: usize,
    pub gain: f32,
    pub second_nearest: bool,
    pub invert: bool,
    pub combine: Combine,
    pub weight: f32,
}

pub struct Channel {
    pub base: Layer,
    pub layers: Vec<Layer>,
    pub normalize: bool,
}

pub struct Recipe {
    pub size: [usize; 3],
    pub seed: u64,
    pub channels: Vec<Channel>,
}

impl Recipe {
    pub fn read(text: &str, path: &Path) -> Result<Self> {
        let source = &Source::new(path, text);
        let value = source.parse()?;
        let root = Node { source, key: "recipe", value: &value, offset: 0 };
        root.check_version(VERSION)?;
        let root = root.table(&["version", "size", "seed", "channels"])?;
        let size = root.read("size", |node| along_axes(node, 2))?.unwrap_or([128; 3]);
        let seed = root.read("seed", |node| node.whole(0, 1 << 53))?.unwrap_or(0) as u64;

        let list = root.require("channels")?;
        let (mut channels, mut width) = (Vec::new(), 0);
        for node in list.items("written as [[channels]]")? {
            let channel = Channel::read(node)?;
            width += if channel.base.kind == Kind::Curl { 3 } else { 1 };
            if width > 4 {
                return Err(node.invalid("a texture has four channels, and a curl takes three"));
            }
            channels.push(channel);
        }
        if channels.is_empty() {
            return Err(list.must_be("one to four channels"));
        }
        Ok(Self { size, seed, channels })
    }
}

impl Channel {
    fn read(node: Node) -> Result<Self> {
        let table = node.table(&[&NOISE_KEYS[..], &["layers", "normalize"]].concat())?;
        let base = Layer::read(&table)?;
        let layers = table.read("layers", |node| node.items("an array of tables"))?;
        let read_layer = |(index, node): (usize, Node)| {
            let layer = node.table(&[&NOISE_KEYS[..], &["combine", "weight"]].concat())?;
            let layer = Layer::read(&layer)?;
            if base.kind == Kind::Curl || layer.kind == Kind::Curl {
                Err(node.invalid("a curl is a vector, and cannot be combined with other noise"))
            } else if index == MAX_LAYERS {
                Err(node.invalid(format!("a channel has at most {MAX_LAYERS} layers")))
            } else {
                Ok(layer)
            }
        };
        let layers = layers.into_iter().flatten().enumerate().map(read_layer);
        let layers = layers.collect::<Result<_>>()?;
        Ok(Self { base, layers, normalize: table.read("normalize", Node::flag)?.unwrap_or(true) })
    }
}

impl Layer {
    fn read(table: &Table) -> Result<Self> {
        let kind = table.require("type")?.choice(&KINDS)?;
        let share = |node: Node| match node.float()? {
            share @ 1e-3..=1.0 => Ok(share),
            _ => Err(node.must_be("from 0.001 to 1")),
        };
        let distance = |node: Node| match kind {
            Kind::Worley | Kind::PerlinWorley => {
                node.choice(&[("nearest", false), ("second-nearest", true)])
            }
            _ => Err(node.invalid("`distance` is for worley and perlin-worley noise")),
        };
        let octaves = table.read("octaves", |node| node.whole(1, MAX_OCTAVES))?;
        let layer = Self {
            kind,
            frequency: table.read("frequency", |node| along_axes(node, 1))?.unwrap_or([4; 3]),
            octaves: octaves.unwrap_or(if kind == Kind::Fractal { 4 } else { 1 }) as u32,
            lacunarity: table.read("lacunarity", |node| node.whole(2, 4))?.unwrap_or(2) as usize,
            gain: table.read("gain", share)?.unwrap_or(0.5),
            second_nearest: table.read("distance", distance)?.unwrap_or(false),
            invert: table.read("invert", Node::flag)?.unwrap_or(false),
            combine: table.read("combine", |node| node.choice(&COMBINES))?.unwrap_or(Combine::Add),
            weight: table.read("weight", Node::float)?.unwrap_or(1.0),
        };
        let finest = layer.cells(layer.octaves - 1).into_iter().max().unwrap_or(0);
        if finest > MAX_SIDE as usize {
            return Err(table.get("octaves").unwrap_or(table.node).invalid(format!(
                "the last octave has {finest} cells along a side, and {MAX_SIDE} is the most"
            )));
        }
        Ok(layer)
    }

    /// An octave's cells along each side. They are whole, so that it tiles.
    pub fn cells(&self, octave: u32) -> [usize; 3] {
        self.frequency.map(|cells| cells * self.lacunarity.pow(octave))
    }
}

/// One whole number for all axes, or three.
fn along_axes(node: Node, least: i64) -> Result<[usize; 3]> {
    let side = |node: Node| node.whole(least, MAX_SIDE).map(|side| side as usize);
    if node.value.is_array() { node.array(side) } else { side(node).map(|side| [side; 3]) }
}
