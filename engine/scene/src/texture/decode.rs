//! Textures from image files.

use std::path::Path;

use half::f16;
use sastrugi_image::{Image, ImageError, Purpose, Samples};

use super::{ColorSpace, TexelFormat, Texture};
use crate::{Error, ErrorKind, Result};

/// Decodes an image file, and logs what of it was not honoured. Errors start with `name`.
fn decode_image(name: &str, bytes: &[u8], purpose: Purpose) -> Result<Image> {
    let image = sastrugi_image::decode(bytes, purpose).map_err(|cause| match cause {
        ImageError::Limit(_) => Error::new(ErrorKind::Limit, cause.to_string()).at(name),
        ImageError::Invalid(_) => Error::invalid(cause).at(name),
    })?;
    image.warnings.iter().for_each(|warning| log::warn!("{name}: {warning}"));
    Ok(image)
}

impl Texture {
    /// From a PNG, JPEG, WebP, BMP, TGA, TIFF, DDS, KTX2, OpenEXR or Radiance `.hdr` file. Floats
    /// are always linear. KTX2 states its own colour space. KTX2 and DDS may be 3D.
    pub fn load(path: impl AsRef<Path>, color_space: ColorSpace) -> Result<Self> {
        let path = path.as_ref();
        let bytes = sastrugi_geometry::files::read(path).map_err(|cause| Error::io(path, cause))?;
        Ok(Self::decode(&path.display().to_string(), &bytes, color_space)?.with_file(
            path,
            color_space,
            None,
        ))
    }

    /// From the bytes of such a file.
    pub fn decode(name: &str, bytes: &[u8], color_space: ColorSpace) -> Result<Self> {
        let is_color = color_space == ColorSpace::Srgb;
        let image =
            decode_image(name, bytes, if is_color { Purpose::Color } else { Purpose::Data })?;
        let Image { size, samples, is_srgb, .. } = image.into_rgba();
        let is_srgb = is_srgb.unwrap_or(is_color);
        // A sun that was too bright for half floats is stored as infinity.
        let finite = |value: f32| match value {
            _ if value.is_finite() => value,
            f32::INFINITY => f16::MAX.to_f32(),
            _ => 0.0,
        };
        let half = |value: f32| f16::from_f32(value).to_ne_bytes();
        let (format, texels) = match samples {
            Samples::U8(all) if is_srgb => (TexelFormat::Rgba8Srgb, all),
            Samples::U8(all) => (TexelFormat::Rgba8, all),
            Samples::U16(all) if is_srgb => {
                let narrow = |code: u16| ((u32::from(code) + 128) / 257) as u8;
                (TexelFormat::Rgba8Srgb, all.into_iter().map(narrow).collect())
            }
            Samples::U16(all) => {
                let halves = all.into_iter().map(|code| half(f32::from(code) / 65_535.0));
                (TexelFormat::Rgba16Float, halves.collect::<Vec<_>>().into_flattened())
            }
            Samples::F16(all) => {
                let kept = |it: f16| {
                    if it.is_finite() { it.to_ne_bytes() } else { half(finite(it.into())) }
                };
                (
                    TexelFormat::Rgba16Float,
                    all.into_iter().map(kept).collect::<Vec<_>>().into_flattened(),
                )
            }
            Samples::F32(all) => {
                let floats = all.into_iter().map(|value| finite(value).to_ne_bytes());
                (TexelFormat::Rgba32Float, floats.collect::<Vec<_>>().into_flattened())
            }
        };
        Self::new(name, size, format, texels)
    }

    /// Reads a 2D image whose values are used on the host, in the file's own precision.
    #[doc(hidden)]
    pub fn load_values(path: &Path) -> Result<Image> {
        let bytes = sastrugi_geometry::files::read(path).map_err(|cause| Error::io(path, cause))?;
        let image = decode_image(&path.display().to_string(), &bytes, Purpose::Data)?;
        if image.size[2] > 1 {
            return Err(Error::invalid("it is 3D, where a 2D image is needed").at(path.display()));
        }
        Ok(image)
    }
}
