//! Reads heightmaps: grey and Terrain-RGB PNG, raw 16-bit and OpenEXR.

use std::io::Cursor;
use std::path::Path;

use exr::prelude::{ReadChannels, ReadLayers};
use image::{DynamicImage, ImageFormat, ImageReader};

use crate::files::Files;
use crate::{ImportError, Read};

/// The most samples along a side.
const MAX_SIDE: usize = 16_385;

/// A heightmap's values, row after row.
#[derive(Clone, Debug)]
pub struct HeightSamples {
    /// Columns and rows.
    pub size: [u32; 2],
    /// As the file has them, so an OpenEXR file's may not be finite.
    pub values: Vec<f32>,
}

/// Reads a heightmap. Its extension chooses the format.
pub fn import_heightmap(path: impl AsRef<Path>) -> Result<HeightSamples, ImportError> {
    let path = path.as_ref();
    read(path).map_err(|cause| ImportError { file: path.into(), cause })
}

fn read(path: &Path) -> Read<HeightSamples> {
    let bytes = Files::new(path).read(path).map_err(|error| format!("cannot be read: {error}"))?;
    let reader = match &*path.extension().unwrap_or_default().to_string_lossy().to_lowercase() {
        "png" => png,
        "r16" | "raw" => raw,
        "exr" => open_exr,
        _ => return Err("a heightmap's name ends in .png, .r16, .raw or .exr".into()),
    };
    if bytes.is_empty() {
        return Err("the file is empty".into());
    }
    reader(&bytes)
}

fn checked_size(columns: usize, rows: usize) -> Read<[u32; 2]> {
    if columns.max(rows) > MAX_SIDE {
        return Err(format!("it is {columns}x{rows}, past the limit of {MAX_SIDE}"));
    }
    Ok([columns as u32, rows as u32])
}

fn raw(bytes: &[u8]) -> Read<HeightSamples> {
    let side = (bytes.len() / 2).isqrt();
    if 2 * side * side != bytes.len() {
        return Err(format!("its {} bytes are no square of 16-bit samples", bytes.len()));
    }
    let values = bytes.as_chunks().0.iter().map(|&pair| u16::from_le_bytes(pair).into());
    Ok(HeightSamples { size: checked_size(side, side)?, values: values.collect() })
}

fn png(bytes: &[u8]) -> Read<HeightSamples> {
    let reader = || ImageReader::with_format(Cursor::new(bytes), ImageFormat::Png);
    let damaged = |error| format!("not a readable PNG: {error}");
    let (columns, rows) = reader().into_dimensions().map_err(damaged)?;
    let size = checked_size(columns as usize, rows as usize)?;
    let mut reader = reader();
    reader.no_limits();
    let image = reader.decode().map_err(damaged)?;
    let channels = usize::from(image.color().channel_count());
    let values = match image.as_flat_samples_u16() {
        Some(wide) => grey(wide.samples, channels)
            .ok_or("it has 16-bit colour, but heights are grey, or Terrain-RGB in 8 bits")?,
        None => grey(image.as_bytes(), channels).unwrap_or_else(|| terrain_rgb(&image, channels)),
    };
    Ok(HeightSamples { size, values })
}

/// `None` if any pixel has a colour. Paint programs save grey pictures as RGB too.
fn grey<T: Copy + PartialEq + Into<f32>>(samples: &[T], channels: usize) -> Option<Vec<f32>> {
    let pixels = samples.chunks(channels);
    pixels.map(|p| (channels < 3 || p[0] == p[1] && p[0] == p[2]).then(|| p[0].into())).collect()
}

fn terrain_rgb(image: &DynamicImage, channels: usize) -> Vec<f32> {
    let decimetres = |p: &[u8]| f64::from(u32::from_be_bytes([0, p[0], p[1], p[2]]));
    image.as_bytes().chunks(channels).map(|p| (decimetres(p) / 10.0 - 10_000.0) as f32).collect()
}

fn open_exr(bytes: &[u8]) -> Read<HeightSamples> {
    let damaged = |error| format!("not a readable OpenEXR file: {error}");
    let meta = exr::meta::MetaData::read_from_buffered(bytes, false).map_err(damaged)?;
    for header in &meta.headers {
        checked_size(header.layer_size.width(), header.layer_size.height())?;
    }
    let reader = exr::prelude::read().no_deep_data().largest_resolution_level().all_channels();
    let image = reader.first_valid_layer().all_attributes().from_buffered(Cursor::new(bytes));
    let layer = image.map_err(damaged)?.layer_data;
    let channels = &layer.channel_data.list;
    let named =
        |name: &str| channels.iter().find(|it| it.name.to_string().eq_ignore_ascii_case(name));
    let channel = match &channels[..] {
        [only] => only,
        _ => ["height", "Y", "R", "Z"].into_iter().find_map(named).ok_or_else(|| {
            let names: Vec<_> = channels.iter().map(|channel| channel.name.to_string()).collect();
            format!("it has the channels {names:?}; name the heights' one height, Y, R or Z")
        })?,
    };
    let size = checked_size(layer.size.width(), layer.size.height())?;
    Ok(HeightSamples { size, values: channel.sample_data.values_as_f32().collect() })
}
