//! The first image of a TIFF or BigTIFF file.

use std::io::Cursor;

use ::tiff::decoder::{ChunkType, Decoder, DecodingResult, Limits};
use ::tiff::tags::{ByteOrder, Tag};
use ::tiff::{ColorType, TiffError, TiffResult, TiffUnsupportedError};

use crate::picture::{Source::Channel, map_samples};
use crate::{Image, ImageError, Purpose, Result, Samples, damaged, geotiff, invalid};

pub type Tiff<'a> = Decoder<Cursor<&'a [u8]>>;

const PALETTE: u16 = 3;
const GREY: u16 = 1;
const ASSOCIATED_ALPHA: u16 = 1;
const UNASSOCIATED_ALPHA: u16 = 2;
/// Samples for each texel. Satellite images with more are no textures.
const MAX_CHANNELS: u16 = 8;

fn failed(cause: TiffError) -> ImageError {
    match cause {
        TiffError::UnsupportedError(TiffUnsupportedError::UnsupportedCompressionMethod(method)) => {
            ImageError::Invalid(format!(
                "its TIFF compression, {method:?}, is not read; save it with LZW or Deflate"
            ))
        }
        _ => damaged("TIFF", cause),
    }
}

fn open(bytes: &[u8]) -> Result<Tiff<'_>> {
    // The crate allocates a tag's values before it reads them, so tags need a limit. We check the
    // image's size ourselves.
    let mut limits = Limits::default();
    (limits.decoding_buffer_size, limits.intermediate_buffer_size) =
        ((64 << 20).max(bytes.len()), usize::MAX);
    Ok(Decoder::new(Cursor::new(bytes)).map_err(failed)?.with_limits(limits))
}

fn numbers(tiff: &mut Tiff, tag: Tag) -> Vec<u16> {
    tiff.find_tag_unsigned_vec(tag).ok().flatten().unwrap_or_default()
}

pub fn read(bytes: &[u8], purpose: Purpose) -> Result<Image> {
    let mut tiff = open(bytes)?;
    if numbers(&mut tiff, Tag::PhotometricInterpretation) == [PALETTE] {
        let palette = numbers(&mut tiff, Tag::ColorMap);
        let as_grey = relabel_as_grey(bytes, &mut tiff).ok_or(damaged("TIFF", "it is cut off"))?;
        return decode(open(&as_grey)?, purpose, Some(palette));
    }
    decode(tiff, purpose, None)
}

/// The crate refuses a palette, but reads the indices if the file calls them grey.
fn relabel_as_grey(bytes: &[u8], tiff: &mut Tiff) -> Option<Vec<u8>> {
    let is_big_tiff = bytes[2..4].contains(&43);
    let (count_bytes, entry_bytes, value_at) = if is_big_tiff { (8, 20, 12) } else { (2, 12, 8) };
    let is_little = matches!(tiff.byte_order(), ByteOrder::LittleEndian);
    let code = |value: u16| if is_little { value.to_le_bytes() } else { value.to_be_bytes() };
    let mut bytes = bytes.to_vec();
    let entries = bytes.get_mut(tiff.ifd_pointer()?.0 as usize + count_bytes..)?;
    let tag = code(Tag::PhotometricInterpretation.to_u16());
    let entry = entries.chunks_exact_mut(entry_bytes).find(|entry| entry.starts_with(&tag))?;
    entry[value_at..][..2].copy_from_slice(&code(GREY));
    Some(bytes)
}

fn decode(mut tiff: Tiff, purpose: Purpose, palette: Option<Vec<u16>>) -> Result<Image> {
    let (width, height) = tiff.dimensions().map_err(failed)?;
    let color = tiff.colortype().map_err(failed)?;
    let (size, bits) = ([width, height, 1], color.bit_depth());
    purpose.admit(size, if bits > 16 { 16 } else { 4 })?;
    let chunk = tiff.chunk_dimensions();
    if tiff.get_chunk_type() == ChunkType::Tile {
        Purpose::Heights.admit([chunk.0, chunk.1, 1], 4)?;
    }
    let is_packed = matches!(color, ColorType::Gray(1 | 2 | 4));
    if color.num_samples() > MAX_CHANNELS || !(is_packed || matches!(bits, 8 | 16 | 32 | 64)) {
        return invalid(format!("it is TIFF of the kind {color:?}, which is not read"));
    }
    let survey = geotiff::read(&mut tiff, height);
    let extra = numbers(&mut tiff, Tag::ExtraSamples).first().copied();
    let orientation = numbers(&mut tiff, Tag::Orientation).first().copied().unwrap_or(1);
    let channels = usize::from(color.num_samples());
    let mut samples = samples(tiff, channels).map_err(failed)?;
    if let (Samples::U8(bytes), true) = (&mut samples, is_packed) {
        *bytes = unpack_bits(bytes, width as usize, bits, palette.is_none());
    }
    let held = match &samples {
        Samples::U8(all) => all.len(),
        Samples::U16(all) => all.len(),
        Samples::F16(all) => all.len(),
        Samples::F32(all) => all.len(),
    };
    if held != width as usize * height as usize * channels {
        return Err(damaged("TIFF", "its samples do not fill its size"));
    }

    let mut image = Image { survey, ..Image::new(size, channels, samples) };
    let has_alpha = matches!(extra, Some(ASSOCIATED_ALPHA | UNASSOCIATED_ALPHA));
    image = match (color, palette) {
        (ColorType::Gray(_), Some(palette)) => look_up(image, &palette)?,
        (ColorType::Gray(_) | ColorType::RGB(_) | ColorType::RGBA(_), _) => image,
        (ColorType::Multiband { .. }, _) if has_alpha => image.with_channels([0, 1].map(Channel)),
        (ColorType::Multiband { .. }, _) if channels < 3 || image.is_float() => {
            image.warnings.push(format!("only the first of its {channels} bands is read"));
            image.with_channels([Channel(0)])
        }
        (ColorType::Multiband { .. }, _) => image.with_channels([0, 1, 2].map(Channel)),
        (ColorType::CMYK(8) | ColorType::CMYKA(8), _) => to_rgb(image, |ink| {
            [0, 1, 2].map(|at| (255.0 - f32::from(ink[at])) * (1.0 - f32::from(ink[3]) / 255.0))
        }),
        (ColorType::YCbCr(8), _) => to_rgb(image, |texel| {
            let [y, cb, cr] = [0, 1, 2].map(|at| f32::from(texel[at]));
            let (cb, cr) = (cb - 128.0, cr - 128.0);
            [y + 1.402 * cr, y - 0.344_136 * cb - 0.714_136 * cr, y + 1.772 * cb]
        }),
        _ => return invalid(format!("it is TIFF of the kind {color:?}; save it as RGB or grey")),
    };
    if extra == Some(ASSOCIATED_ALPHA) && purpose == Purpose::Color && image.has_alpha() {
        divide_by_alpha(&mut image);
    }
    let flip = [matches!(orientation, 2 | 3 | 6 | 7), matches!(orientation, 3 | 4 | 7 | 8), false];
    Ok(image.turned(matches!(orientation, 5..=8), flip))
}

/// Interleaved, also if the file has a plane for each channel.
fn samples(tiff: Tiff, channels: usize) -> TiffResult<Samples> {
    let mut result = DecodingResult::U8(Vec::new());
    let layout = tiff.with_limits(Limits::unlimited()).read_image_to_buffer(&mut result)?;
    let samples = match result {
        DecodingResult::U8(all) => Samples::U8(all),
        DecodingResult::U16(all) => Samples::U16(all),
        DecodingResult::F16(all) => Samples::F16(all),
        DecodingResult::F32(all) => Samples::F32(all),
        DecodingResult::F64(all) => Samples::F32(all.into_iter().map(|it| it as f32).collect()),
        DecodingResult::U32(all) => Samples::F32(all.into_iter().map(|it| it as f32).collect()),
        DecodingResult::U64(all) => Samples::F32(all.into_iter().map(|it| it as f32).collect()),
        DecodingResult::I8(all) => Samples::F32(all.into_iter().map(f32::from).collect()),
        DecodingResult::I16(all) => Samples::F32(all.into_iter().map(f32::from).collect()),
        DecodingResult::I32(all) => Samples::F32(all.into_iter().map(|it| it as f32).collect()),
        DecodingResult::I64(all) => Samples::F32(all.into_iter().map(|it| it as f32).collect()),
    };
    if layout.planes < 2 || layout.planes < channels {
        return Ok(samples);
    }
    Ok(map_samples!(samples, all => {
        let texels = all.len() / layout.planes;
        (0..texels * channels).map(|at| all[at % channels * texels + at / channels]).collect()
    }))
}

/// Rows start on a byte, with the first texel in its highest bits.
fn unpack_bits(bytes: &[u8], width: usize, bits: u8, is_grey: bool) -> Vec<u8> {
    let (bits, most) = (usize::from(bits), (1_u8 << bits) - 1);
    let step = if is_grey { u8::MAX / most } else { 1 };
    let rows = bytes.chunks_exact((width * bits).div_ceil(8));
    let texel =
        |row: &[u8], x: usize| (row[x * bits / 8] >> (8 - bits - x * bits % 8) & most) * step;
    rows.flat_map(|row| (0..width).map(move |x| texel(row, x))).collect()
}

/// A palette lists all reds, then all greens, then all blues, in 16 bits.
fn look_up(image: Image, palette: &[u16]) -> Result<Image> {
    let count = palette.len() / 3;
    let indices = image.channel(0);
    if indices.iter().any(|&index| index as usize >= count) {
        return Err(damaged("TIFF", "its palette is too short"));
    }
    let color = |index: f32| [0, 1, 2].map(|c| (palette[c * count + index as usize] >> 8) as u8);
    let samples = Samples::U8(indices.into_iter().flat_map(color).collect());
    Ok(Image { channels: 3, samples, ..image })
}

/// For 8-bit texels. A fifth channel is alpha.
fn to_rgb(mut image: Image, rgb: impl Fn(&[u8]) -> [f32; 3]) -> Image {
    if let Samples::U8(all) = &mut image.samples {
        for texel in all.chunks_exact_mut(image.channels) {
            let color = rgb(texel).map(|value| value.round() as u8);
            texel[..3].copy_from_slice(&color);
        }
    }
    match image.channels {
        5 => image.with_channels([0, 1, 2, 4].map(Channel)),
        _ => image.with_channels([0, 1, 2].map(Channel)),
    }
}

/// Floats stay as they are: they hold light, as an OpenEXR file's do.
fn divide_by_alpha(image: &mut Image) {
    fn divide<T: Copy + Into<u32> + TryFrom<u32>>(all: &mut [T], channels: usize, full: T) {
        for texel in all.chunks_exact_mut(channels) {
            let alpha: u32 = texel[channels - 1].into();
            for value in texel[..channels - 1].iter_mut().filter(|_| alpha > 0) {
                *value = T::try_from(((*value).into() * full.into() + alpha / 2) / alpha)
                    .unwrap_or(full);
            }
        }
    }
    match &mut image.samples {
        Samples::U8(all) => divide(all, image.channels, u8::MAX),
        Samples::U16(all) => divide(all, image.channels, u16::MAX),
        _ => {}
    }
}
