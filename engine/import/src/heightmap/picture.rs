//! Heights in an image: its grey, or its colours as map services pack them.

use std::ops::RangeInclusive;

use sastrugi_image::{Image, Samples};

use super::HeightEncoding::{self, Grey, TerrainRgb, Terrarium};
use super::{Grid, voids};
use crate::Read;
use crate::files::Files;

/// From the deepest trench to the highest mountain of Mars, and of Earth. The two leave no red in
/// common.
const TERRAIN_RGB_M: RangeInclusive<f32> = -10_000.0..=30_000.0;
const TERRARIUM_M: RangeInclusive<f32> = -11_500.0..=9000.0;
/// Lossy compression and dithering part a grey's channels by up to so much of 255.
const GREY_NOISE: f32 = 4.0;

pub fn read(image: Image, encoding: Option<HeightEncoding>, files: &mut Files) -> Read<Grid> {
    if image.size[2] > 1 {
        return Err("it is 3D, where a 2D image is needed".into());
    }
    image.warnings.iter().for_each(|warning| files.warn(warning));
    let is_unsigned = !image.is_float();
    let (mut values, mut is_whole) = match (encoding, image.channels) {
        (Some(raw), _) if raw.is_raw() => {
            return Err(format!("it is an image, and {} is for raw samples", raw.name()));
        }
        (None | Some(Grey), 1 | 2) => (image.channel(0), is_unsigned),
        (Some(Grey), _) => (grey(&image).0, is_unsigned),
        (Some(packing), _) => (unpack(&image, packing)?.0, false),
        (None, _) => detect(&image, files)?,
    };
    if image.has_alpha() {
        let alphas = image.channel(image.channels - 1);
        // Some programs leave the channel at zero.
        if alphas.iter().any(|&alpha| alpha > 0.0) {
            let clear = values.iter_mut().zip(alphas).filter(|&(_, alpha)| alpha == 0.0);
            clear.for_each(|(value, _)| (*value, is_whole) = (f32::NAN, false));
        }
    }
    Ok(Grid { size: [image.size[0], image.size[1]], values, is_whole, survey: image.survey })
}

/// Each pixel's median channel, and how many pixels have any colour and a strong one.
fn grey(image: &Image) -> (Vec<f32>, [usize; 2]) {
    fn of<T: Copy + Into<f32>>(all: &[T], channels: usize, noise: f32) -> (Vec<f32>, [usize; 2]) {
        let mut counts = [0; 2];
        let median = |pixel: &[T]| {
            let [r, g, b]: [f32; 3] = [pixel[0].into(), pixel[1].into(), pixel[2].into()];
            let spread = r.max(g).max(b) - r.min(g).min(b);
            counts[0] += usize::from(spread > 0.0);
            counts[1] += usize::from(spread > noise);
            r.min(g).max(r.max(g).min(b))
        };
        (all.chunks_exact(channels).map(median).collect(), counts)
    }
    match &image.samples {
        Samples::U8(all) => of(all, image.channels, GREY_NOISE),
        Samples::U16(all) => of(all, image.channels, 257.0 * GREY_NOISE),
        Samples::F16(all) => of(all, image.channels, 0.0),
        Samples::F32(all) => of(all, image.channels, 0.0),
    }
}

/// The heights, and the lowest and highest of them with black among those.
fn unpack(image: &Image, packing: HeightEncoding) -> Read<(Vec<f32>, [f32; 2])> {
    let (Samples::U8(bytes), 3..) = (&image.samples, image.channels) else {
        return Err(format!("{} needs an RGB image of 8 bits", packing.name()));
    };
    let (per_metre, lowest) =
        if packing == Terrarium { (256.0, -32_768.0) } else { (10.0, -10_000.0) };
    let metres = |code: u32| (f64::from(code) / per_metre + lowest) as f32;
    let (mut least, mut most) = (u32::MAX, 0);
    let mut values = vec![0.0; bytes.len() / image.channels];
    let mut rest = &bytes[..];
    for value in &mut values {
        let code = u32::from(rest[2]) | u32::from(rest[1]) << 8 | u32::from(rest[0]) << 16;
        rest = &rest[image.channels..];
        (least, most) = (least.min(code), most.max(code));
        // Map services fill areas without data with black.
        *value = if code == 0 { f32::NAN } else { metres(code) };
    }
    Ok((values, [least, most].map(metres)))
}

/// The heights, and whether all are there. One pixel in a hundred may be stray.
fn detect(image: &Image, files: &mut Files) -> Read<(Vec<f32>, bool)> {
    let count = image.size[0] as usize * image.size[1] as usize;
    let few = (count / 100).max(usize::from(count >= 16));
    let is_colored =
        |pixel: &&[u8]| pixel[..3].iter().any(|it| f32::from(it.abs_diff(pixel[1])) > GREY_NOISE);
    // A quick test, so that a Terrain-RGB tile skips the full check for a grey image.
    let is_plainly_colored = match &image.samples {
        Samples::U8(all) => all.chunks_exact(image.channels).filter(is_colored).nth(few).is_some(),
        _ => false,
    };
    if !is_plainly_colored {
        let (greys, [tinted, colored]) = grey(image);
        // A colour tile with almost no data is mostly black, which would pass for grey.
        let lit = || greys.iter().filter(|&&grey| grey > 0.0).count();
        if colored == 0 || (colored <= few && 2 * colored < lit()) {
            if tinted > 0 {
                files.warn(format!(
                    "pixels that are not quite grey are read as grey: {tinted} of {count}"
                ));
            }
            return Ok((greys, !image.is_float()));
        }
    }
    // The colour of a transparent pixel means nothing.
    let alphas = image.has_alpha().then(|| image.channel(image.channels - 1));
    let is_shown = |at: usize| alphas.as_ref().is_none_or(|alphas| alphas[at] > 0.0);
    for (packing, range) in [(TerrainRgb, TERRAIN_RGB_M), (Terrarium, TERRARIUM_M)] {
        let Ok((mut values, [low, high])) = unpack(image, packing) else { break };
        let (lowest, highest, mut strays) = (*range.start(), *range.end(), 0);
        let is_whole = low > voids::HIGHEST_CUSTOMARY && high <= highest;
        for (at, value) in values.iter_mut().enumerate().take(if is_whole { 0 } else { count }) {
            if *value < lowest || *value > highest {
                strays += usize::from(is_shown(at));
                *value = f32::NAN;
            }
        }
        if strays <= few && (packing == TerrainRgb || is_continuous(&values)) {
            return Ok((values, is_whole));
        }
    }
    Err("its colours are neither grey nor heights on Earth; say how to read them with --encoding, \
         or `encoding` in a scene: grey, terrain-rgb or terrarium"
        .into())
}

/// In Terrarium, blue is a fraction of a metre and green runs through all its values for each step
/// of red. In a tinted picture they rise together.
fn is_continuous(metres: &[f32]) -> bool {
    let steps =
        || metres.windows(2).map(|pair| (pair[1] - pair[0]).abs()).filter(|&step| step > 0.0);
    2 * steps().filter(|&step| step > 200.0).count() <= steps().count()
}
