//! Checks the images that materials name.

use std::io::Cursor;

use image::{DynamicImage, ImageFormat, ImageReader};
use sastrugi_geometry::EncodedImage;

use crate::Read;
use crate::files::Files;
use crate::ktx::Basis;
use crate::limits::MAX_IMAGE_SIDE;

/// Checks an image's header, and turns KTX2, BMP and TGA into PNG.
pub fn checked(name: &str, bytes: Vec<u8>, files: &mut Files) -> Read<EncodedImage> {
    use ImageFormat::{Bmp, Jpeg, Png, Tga, WebP};
    let mut check_size = |(width, height): (u32, u32)| {
        if width.max(height) > MAX_IMAGE_SIDE {
            return Err(format!("{name} is {width}x{height}, past the limit of {MAX_IMAGE_SIDE}"));
        }
        files.count_texels(width as usize * height as usize)
    };
    if bytes.starts_with(&ktx2::MAGIC) {
        let named = |cause: String| format!("{name} {cause}");
        let image = Basis::open(&bytes).map_err(named)?;
        check_size(image.size())?;
        return png(name, &image.decode().map_err(named)?.into());
    }
    // TGA has no signature.
    let by_name = ImageFormat::from_path(name).ok().filter(|&format| format == Tga);
    let format = by_name.or(image::guess_format(&bytes).ok());
    let Some(format @ (Png | Jpeg | WebP | Bmp | Tga)) = format else {
        return Err(format!("{name} is not PNG, JPEG, WebP, KTX2, BMP or TGA"));
    };
    let reader = || ImageReader::with_format(Cursor::new(&bytes), format);
    let damaged = |error| format!("{name} is damaged: {error}");
    check_size(reader().into_dimensions().map_err(damaged)?)?;
    if matches!(format, Bmp | Tga) {
        return png(name, &reader().decode().map_err(damaged)?);
    }
    Ok(EncodedImage { name: name.into(), bytes: bytes.into() })
}

pub fn decode(image: &EncodedImage) -> Read<DynamicImage> {
    image::load_from_memory(&image.bytes).map_err(|e| format!("{} is damaged: {e}", image.name))
}

pub fn png(name: &str, image: &DynamicImage) -> Read<EncodedImage> {
    let mut bytes = Cursor::new(Vec::new());
    image.write_to(&mut bytes, ImageFormat::Png).map_err(|error| format!("{name}: {error}"))?;
    Ok(EncodedImage { name: name.into(), bytes: bytes.into_inner().into() })
}
