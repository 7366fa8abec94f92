//! Checks the images that materials name.

use sastrugi_geometry::EncodedImage;
use sastrugi_image::{Image, Purpose};

use crate::Read;
use crate::files::Files;

/// Checks an image. What glTF could not hold becomes PNG, unless it has floats.
pub fn checked(name: &str, bytes: Vec<u8>, files: &mut Files) -> Read<EncodedImage> {
    let named = |cause| format!("{name}: {cause}");
    let texels = |size: &[u32]| size[0] as usize * size[1] as usize;
    if let Some(header) = sastrugi_image::portable(&bytes) {
        files.count_texels(texels(&header.map_err(named)?.size))?;
        return Ok(EncodedImage { name: name.into(), bytes: bytes.into() });
    }
    // Past the limit, nothing more is decoded.
    files.count_texels(0)?;
    let image = sastrugi_image::decode(&bytes, Purpose::Color).map_err(named)?;
    files.count_texels(texels(&image.size))?;
    image.warnings.iter().for_each(|warning| files.warn(format!("{name}: {warning}")));
    if image.is_float() && image.size[2] == 1 {
        return Ok(EncodedImage { name: name.into(), bytes: bytes.into() });
    }
    png(name, image)
}

pub fn decode(image: &EncodedImage, purpose: Purpose) -> Read<Image> {
    sastrugi_image::decode(&image.bytes, purpose)
        .map_err(|cause| format!("{}: {cause}", image.name))
}

/// Floats are taken for colours.
pub fn png(name: &str, image: Image) -> Read<EncodedImage> {
    let bytes = image.into_png(true).map_err(|cause| format!("{name}: {cause}"))?;
    Ok(EncodedImage { name: name.into(), bytes: bytes.into() })
}
