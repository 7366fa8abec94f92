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
    let convert = || -> Read<_> {
        let mut image = sastrugi_image::decode(&bytes, Purpose::Color).map_err(named)?;
        let (size, warnings) = (image.size, std::mem::take(&mut image.warnings));
        let encoded = match image.is_float() && size[2] == 1 {
            true => EncodedImage { name: name.into(), bytes: bytes[..].into() },
            false => png(name, image)?,
        };
        Ok((encoded, size, warnings))
    };
    let bytes_of = |it: &Read<(EncodedImage, _, _)>| it.as_ref().map_or(0, |it| it.0.bytes.len());
    let (image, size, warnings) = files.memo.recall((name, &bytes), bytes_of, convert)?;
    files.count_texels(texels(&size))?;
    warnings.iter().for_each(|warning| files.warn(format!("{name}: {warning}")));
    Ok(image)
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
