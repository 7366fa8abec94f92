//! Radiance pictures. The header is read here, and the `image` crate unpacks the scanlines.

use std::io::Read as _;

use glam::Vec3;
use image::DynamicImage;
use image::codecs::hdr::HdrDecoder;

use crate::primaries::{self, Primaries};
use crate::{Image, Purpose, Result, Samples, damaged};

const NAME: &str = "Radiance";
/// XYZ pictures hold candela per square metre, and RGB ones watts.
const LUMENS_PER_WATT: f32 = 179.0;

fn numbers<const N: usize>(text: &str) -> Option<[f32; N]> {
    let all: Option<Vec<f32>> = text.split_whitespace().map(|word| word.parse().ok()).collect();
    all?.try_into().ok()
}

pub fn read(bytes: &[u8], purpose: Purpose) -> Result<Image> {
    let mut body = bytes;
    // What the stored values have been multiplied by.
    let mut applied = Vec3::ONE;
    let (mut own_primaries, mut is_xyz, mut is_fisheye) = (None::<Primaries>, false, false);
    let ((outer, lines), (inner, length)) = loop {
        let end = body.iter().position(|&byte| byte == b'\n');
        let (line, rest) = body.split_at(end.ok_or(damaged(NAME, "it states no size"))? + 1);
        body = rest;
        let line = String::from_utf8_lossy(line);
        let factor = |factor: Option<Vec3>| {
            factor.filter(|it| it.is_finite() && it.min_element() > 0.0).unwrap_or(Vec3::ONE)
        };
        // Indented lines are the headers of the pictures that this one was made from.
        match line.split_once('=') {
            Some(("FORMAT", format)) => is_xyz = format.contains("xyze"),
            Some(("EXPOSURE", it)) => applied *= factor(numbers(it).map(|[it]| Vec3::splat(it))),
            Some(("COLORCORR", it)) => applied *= factor(numbers(it).map(Vec3::from)),
            Some(("PRIMARIES", it)) => own_primaries = numbers::<8>(it).map(bytemuck::cast),
            Some(("VIEW", view)) => is_fisheye = ["-vta", "-vth"].iter().any(|t| view.contains(t)),
            _ => {}
        }
        if let Some(axes) = resolution(&line) {
            break axes;
        }
    };
    let is_by_columns = outer[1] == b'X';
    let size = if is_by_columns { [lines, length, 1] } else { [length, lines, 1] };
    purpose.admit(size, 16)?;

    let header = format!("#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y {lines} +X {length}\n");
    let image = HdrDecoder::new(header.as_bytes().chain(body)).and_then(DynamicImage::from_decoder);
    let mut samples = image.map_err(|cause| damaged(NAME, cause))?.into_rgb32f().into_raw();
    if is_xyz {
        (applied, own_primaries) = (applied * LUMENS_PER_WATT, Some(primaries::XYZ));
    }
    if applied != Vec3::ONE {
        for texel in samples.chunks_exact_mut(3) {
            (Vec3::from_slice(texel) / applied).write_to_slice(texel);
        }
    }
    if let Some(own) = own_primaries.filter(|_| purpose == Purpose::Color) {
        primaries::convert(&mut samples, 3, own);
    }
    let mut image = Image::new([length, lines, 1], 3, Samples::F32(samples));
    image.warnings.extend(is_fisheye.then(|| "its fisheye view is read as a flat picture".into()));
    // The format's Y points up.
    let runs = |axis: &[u8; 2]| [outer, inner].contains(axis);
    Ok(image.turned(is_by_columns, [runs(b"-X"), runs(b"+Y"), false]))
}

/// A sign with an axis's letter, and the texels along it.
type Axis = ([u8; 2], u32);

/// A line such as `-Y 512 +X 1024`.
fn resolution(line: &str) -> Option<(Axis, Axis)> {
    let mut words = line.split_whitespace();
    let mut axis = || match *words.next()?.as_bytes() {
        [sign @ (b'+' | b'-'), letter @ (b'X' | b'Y')] => {
            Some(([sign, letter], words.next()?.parse().ok()?))
        }
        _ => None,
    };
    Some((axis()?, axis()?)).filter(|(outer, inner)| outer.0[1] != inner.0[1])
}
