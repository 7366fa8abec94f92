//! PNG, JPEG, WebP, BMP and TGA, which the `image` crate reads as they are.

use std::io::Cursor;

use image::ImageFormat::{self, Bmp, Jpeg, Png, Tga, WebP};
use image::{DynamicImage, ImageDecoder, ImageReader};

use crate::{FORMATS, Image, Purpose, Result, Samples, damaged, invalid};

/// The header of a file that glTF can hold as it is.
#[derive(Clone, Copy, Debug)]
pub struct Portable {
    /// Width and height.
    pub size: [u32; 2],
    /// Whether it has an alpha channel, which may still be opaque.
    pub has_alpha: bool,
}

/// Checks the header of a PNG, JPEG or WebP file, without decoding it. `None` for other formats.
pub fn portable(bytes: &[u8]) -> Option<Result<Portable>> {
    let format = format(bytes).ok().filter(|format| matches!(format, Png | Jpeg | WebP))?;
    Some(open(bytes, format, Purpose::Color).map(|decoder| Portable {
        size: decoder.dimensions().into(),
        has_alpha: decoder.color_type().has_alpha(),
    }))
}

fn format(bytes: &[u8]) -> Result<ImageFormat> {
    // TGA has no signature, but few other files have a colour map flag, type and depth that fit.
    if let [_, 0 | 1, 1..=3 | 9..=11, ..] = bytes
        && let Some(8 | 15 | 16 | 24 | 32) = bytes.get(16)
    {
        return Ok(Tga);
    }
    let other = match image::guess_format(bytes) {
        Ok(format @ (Png | Jpeg | WebP | Bmp)) => return Ok(format),
        Ok(format) => format!("{format:?}").to_uppercase(),
        _ if bytes.starts_with(b"8BPS") => "Photoshop".into(),
        _ if bytes.starts_with(b"\xabKTX 11") => "KTX 1".into(),
        _ => return invalid(format!("not a readable {FORMATS} image")),
    };
    invalid(format!("its format is {other}; save it as {FORMATS}"))
}

fn failed(format: ImageFormat) -> impl Fn(image::ImageError) -> crate::ImageError {
    move |cause| damaged(&format!("{format:?}").to_uppercase(), cause)
}

fn open(bytes: &[u8], format: ImageFormat, purpose: Purpose) -> Result<impl ImageDecoder> {
    let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
    reader.no_limits();
    let decoder = reader.into_decoder().map_err(failed(format))?;
    let (width, height) = decoder.dimensions();
    purpose.admit([width, height, 1], 4).map(|()| decoder)
}

pub fn read(bytes: &[u8], purpose: Purpose) -> Result<Image> {
    let format = format(bytes)?;
    let image =
        DynamicImage::from_decoder(open(bytes, format, purpose)?).map_err(failed(format))?;
    let (size, channels) = ([image.width(), image.height(), 1], image.color().channel_count());
    let samples = match image {
        DynamicImage::ImageLuma16(texels) => Samples::U16(texels.into_raw()),
        DynamicImage::ImageLumaA16(texels) => Samples::U16(texels.into_raw()),
        DynamicImage::ImageRgb16(texels) => Samples::U16(texels.into_raw()),
        DynamicImage::ImageRgba16(texels) => Samples::U16(texels.into_raw()),
        bytes => Samples::U8(bytes.into_bytes()),
    };
    Ok(Image::new(size, channels.into(), samples))
}
