//! Heightmaps as paint programs, surveyors and map services deliver them.
//!
//! A reader gives a [`Grid`] of the file's own samples. They are then cleared of no-data, scaled to
//! metres and, if the file's cells are not square, resampled.

mod ascii;
mod picture;
mod raw;
mod resample;
mod voids;

use std::path::Path;

use sastrugi_image::{MAX_HEIGHTS_SIDE, Survey};

use crate::files::Files;
use crate::{ImportError, Read};

/// How a heightmap file stores its heights.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum HeightEncoding {
    /// An image's grey is the height.
    Grey,
    /// An 8-bit image of (65536 R + 256 G + B) / 10 - 10000 metres.
    TerrainRgb,
    /// An 8-bit image of 256 R + G + B / 256 - 32768 metres.
    Terrarium,
    /// A square of unsigned 16-bit samples without a header, low byte first.
    U16Le,
    /// The same, high byte first.
    U16Be,
    /// Signed, low byte first.
    I16Le,
    /// Signed, high byte first.
    I16Be,
}

impl HeightEncoding {
    /// Each with its name in scene files and in the command.
    #[doc(hidden)]
    pub const NAMED: [(&'static str, Self); 7] = [
        ("grey", Self::Grey),
        ("terrain-rgb", Self::TerrainRgb),
        ("terrarium", Self::Terrarium),
        ("u16le", Self::U16Le),
        ("u16be", Self::U16Be),
        ("i16le", Self::I16Le),
        ("i16be", Self::I16Be),
    ];

    fn name(self) -> &'static str {
        Self::NAMED.iter().find(|(_, own)| *own == self).expect("all are named").0
    }

    /// How a user asks for it.
    fn request(self) -> String {
        let name = self.name();
        format!("--encoding {name}, or encoding = \"{name}\" in a scene")
    }

    fn is_raw(self) -> bool {
        !matches!(self, Self::Grey | Self::TerrainRgb | Self::Terrarium)
    }
}

/// How a heightmap file is read.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct HeightmapOptions {
    /// By default the file's contents decide, or else it is refused with the choices.
    pub encoding: Option<HeightEncoding>,
    /// A sample that stands for no height, besides those that the file or custom marks. In
    /// Terrain-RGB and Terrarium it is in metres.
    pub no_data: Option<f64>,
    /// Whether the spacing that a surveyed file states is kept, as by default.
    pub keep_spacing: bool,
}

impl Default for HeightmapOptions {
    fn default() -> Self {
        Self { encoding: None, no_data: None, keep_spacing: true }
    }
}

/// A heightmap's values, row after row.
#[derive(Clone, Debug)]
pub struct HeightSamples {
    /// Columns and rows.
    pub size: [u32; 2],
    /// In metres if the file has a unit.
    pub values: Vec<f32>,
    /// Metres from one sample to the next, if the file says.
    pub spacing: Option<f64>,
    /// What was repaired or guessed. Each starts with the file's name.
    pub warnings: Vec<String>,
}

/// A file's samples. Those that its format marks as missing are NaN.
struct Grid {
    size: [u32; 2],
    values: Vec<f32>,
    /// Whether it is known that none is missing, or is a customary value for that.
    is_whole: bool,
    survey: Survey,
}

/// Reads a heightmap.
pub fn import_heightmap(
    path: impl AsRef<Path>,
    options: &HeightmapOptions,
) -> Result<HeightSamples, ImportError> {
    let path = path.as_ref();
    read(path, options).map_err(|cause| ImportError { file: path.into(), cause })
}

fn read(path: &Path, options: &HeightmapOptions) -> Read<HeightSamples> {
    let mut files = Files::new(path);
    let Grid { mut size, mut values, is_whole, survey } = read_grid(path, options, &mut files)?;
    let stated = [options.no_data, survey.no_data];
    let voids = if is_whole && stated == [None; 2] { 0 } else { voids::mark(&mut values, stated) };
    voids::fill(size, &mut values, voids, &mut files)?;
    if (survey.unit_m, survey.offset_m) != (1.0, 0.0) {
        let metres = |value: f32| (f64::from(value) * survey.unit_m + survey.offset_m) as f32;
        values.iter_mut().for_each(|value| *value = metres(*value));
    }
    if survey.is_south_first {
        values = values.rchunks(size[0] as usize).flatten().copied().collect();
    }
    let steps = survey.spacing_m.filter(|_| options.keep_spacing);
    let spacing = steps.map(|steps| resample::to_square_cells(&mut size, &mut values, steps));
    Ok(HeightSamples { size, values, spacing, warnings: files.into_warnings() })
}

fn read_grid(path: &Path, options: &HeightmapOptions, files: &mut Files) -> Read<Grid> {
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let encoding = options.encoding;
    let is_raw = matches!(&*extension, "r16" | "raw" | "hgt" | "r32");
    if is_raw && let Ok(metadata) = std::fs::metadata(path) {
        raw::side(metadata.len() as usize, &extension)?;
    }
    let bytes = files.read(path).map_err(|error| format!("cannot be read: {error}"))?;
    if bytes.is_empty() {
        return Err("the file is empty".into());
    }
    match &*extension {
        "asc" => ascii::read(bytes),
        _ if is_raw => raw::read(&bytes, &extension, encoding, files),
        _ => match (sastrugi_image::decode(&bytes, sastrugi_image::Purpose::Heights), encoding) {
            (Ok(image), _) => picture::read(image, encoding, files),
            (Err(_), Some(named)) if named.is_raw() => {
                raw::read(&bytes, &extension, encoding, files)
            }
            (Err(cause), _) if raw::side(bytes.len(), &extension).is_ok() => Err(format!(
                "{cause}; if it holds raw samples, say which: `encoding` u16le, u16be, i16le or i16be"
            )),
            (Err(cause), _) => Err(cause.to_string()),
        },
    }
}

fn checked_size(columns: usize, rows: usize) -> Read<[u32; 2]> {
    if columns.max(rows) > MAX_HEIGHTS_SIDE as usize {
        return Err(format!("it is {columns}x{rows}, past the limit of {MAX_HEIGHTS_SIDE} a side"));
    }
    Ok([columns as u32, rows as u32])
}
