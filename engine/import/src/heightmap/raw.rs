//! Squares of samples without a header.

use sastrugi_image::Survey;

use super::HeightEncoding::{self, I16Be, I16Le, U16Be, U16Le};
use super::{Grid, checked_size};
use crate::Read;
use crate::files::Files;

/// If the other byte order gives heights this many times smoother, it is taken to be the right one.
const SMOOTHER: u64 = 8;
/// Signed samples that lie within this of zero are metres on Earth.
const EARTH_M: i16 = 11_000;

/// The samples along a side of a file of this length.
pub fn side(length: usize, extension: &str) -> Read<u32> {
    let width = if extension == "r32" { 4 } else { 2 };
    let side = (length / width).isqrt();
    checked_size(side, side)?;
    if width * side * side != length {
        return Err(format!("its {length} bytes are no square of {}-bit samples", 8 * width));
    }
    Ok(side as u32)
}

pub fn read(
    bytes: &[u8],
    extension: &str,
    encoding: Option<HeightEncoding>,
    files: &mut Files,
) -> Read<Grid> {
    let side = side(bytes.len(), extension)?;
    let mut survey = Survey::default();
    let pairs = bytes.as_chunks().0;
    let values = match (extension, encoding) {
        ("r32", None) => bytes.as_chunks().0.iter().map(|&it| f32::from_le_bytes(it)).collect(),
        ("r32", Some(_)) => return Err("it holds floats, and takes no `encoding`".into()),
        (_, Some(encoding)) if !encoding.is_raw() => {
            let name = encoding.name();
            return Err(format!(
                "{name} is for images; raw samples are u16le, u16be, i16le or i16be"
            ));
        }
        (_, Some(encoding)) => decode(pairs, encoding),
        ("hgt", None) => decode(pairs, I16Be),
        (_, None) => decode(pairs, check_usual(pairs, files)?),
    };
    let is_whole =
        encoding.map_or(!matches!(extension, "r32" | "hgt"), |it| matches!(it, U16Le | U16Be));
    if extension == "hgt" {
        survey.spacing_m = srtm_spacing(&files.model_name(), side);
    }
    Ok(Grid { size: [side; 2], values, is_whole, survey })
}

fn decode(pairs: &[[u8; 2]], encoding: HeightEncoding) -> Vec<f32> {
    match encoding {
        U16Be => pairs.iter().map(|&pair| u16::from_be_bytes(pair).into()).collect(),
        I16Le => pairs.iter().map(|&pair| i16::from_le_bytes(pair).into()).collect(),
        I16Be => pairs.iter().map(|&pair| i16::from_be_bytes(pair).into()).collect(),
        _ => pairs.iter().map(|&pair| u16::from_le_bytes(pair).into()).collect(),
    }
}

/// A tile spans one degree, and is named after its south-west corner: N46E007.
fn srtm_spacing(name: &str, side: u32) -> Option<[f64; 2]> {
    let degrees: f64 = name.get(1..3)?.parse().ok()?;
    let south = match name.get(..1)? {
        "N" | "n" => degrees,
        "S" | "s" => -degrees,
        _ => return None,
    };
    let step = 1.0 / f64::from(side.max(2) - 1);
    (-90.0..90.0).contains(&south).then(|| Survey::metres_of_degrees([step; 2], south + 0.5))
}

/// Refuses samples that do not look like the usual encoding, and names the one that they do.
fn check_usual(pairs: &[[u8; 2]], files: &mut Files) -> Read<HeightEncoding> {
    // A stretch from the middle is enough, and is where a survey is least likely to have a void.
    let skipped = pairs.len().saturating_sub(1 << 16) / 2;
    let stretch = pairs[skipped..pairs.len() - skipped].windows(2);
    let (mut little, mut big) = (0, 0);
    for pair in stretch.map(|pair| [pair[0], pair[1]].map(i16::from_le_bytes)) {
        if !pair.iter().any(|&sample| is_void(sample) || is_void(sample.swap_bytes())) {
            little += u64::from(pair[1].wrapping_sub(pair[0]).unsigned_abs());
            big +=
                u64::from(pair[1].swap_bytes().wrapping_sub(pair[0].swap_bytes()).unsigned_abs());
        }
    }
    let mut is_swapped = big * SMOOTHER < little;
    // Eight-bit heights that were shifted up look the same as low ones that are swapped.
    let is_filler = |byte: u8| pairs.iter().all(|pair| pair[0] == byte);
    if is_swapped && [0, 0x80, 0xff].into_iter().any(is_filler) {
        files.warn(format!(
            "only its high bytes vary; if they are its low ones, give {}",
            U16Be.request()
        ));
        is_swapped = false;
    }
    // Four samples at a time, since most files have no sign bit at all.
    let (words, rest) = pairs.as_flattened().as_chunks();
    let any_bits = words.iter().fold(0, |bits, &word| bits | u64::from_le_bytes(word));
    let is_signed = match is_swapped {
        false
            if any_bits & 0x8000_8000_8000_8000 == 0
                && rest.chunks(2).all(|pair| pair[1] < 0x80) =>
        {
            false
        }
        true => looks_signed(pairs.iter().map(|&pair| i16::from_be_bytes(pair))),
        false => looks_signed(pairs.iter().map(|&pair| i16::from_le_bytes(pair))),
    };
    let (look, encoding) = match (is_swapped, is_signed) {
        (false, false) => return Ok(U16Le),
        (false, true) => ("signed", I16Le),
        (true, false) => ("byte-swapped", U16Be),
        (true, true) => ("byte-swapped and signed", I16Be),
    };
    Err(format!(
        "its samples look {look}; give {} (u16le reads them as they are)",
        encoding.request()
    ))
}

fn is_void(sample: i16) -> bool {
    sample <= -i16::MAX
}

/// Whether the samples are heights on Earth, on both sides of zero.
fn looks_signed(samples: impl Iterator<Item = i16> + Clone) -> bool {
    let (low, high) =
        samples.clone().fold((i16::MAX, i16::MIN), |(low, high), it| (low.min(it), high.max(it)));
    // An unsigned image with only two values may have 0 next to 65,535, which is not a sign change.
    (low < 0 && (0..=EARTH_M).contains(&high))
        && samples.clone().all(|it| is_void(it) || it >= -EARTH_M)
        && samples.clone().any(|it| it != low && it != high)
}
