//! A decoded image.

use std::io::Cursor;

use half::f16;
use image::{DynamicImage, ImageBuffer, ImageFormat, Pixel};

use crate::{Result, Survey, invalid};

/// The channels of each texel in turn: rows from the top, then slices.
#[derive(Clone, Debug, PartialEq)]
pub enum Samples {
    /// 255 stands for 1.
    U8(Vec<u8>),
    /// 65,535 stands for 1.
    U16(Vec<u16>),
    /// Linear, and not always finite.
    F16(Vec<f16>),
    /// Linear, and not always finite. Signed and wider integers come as their values.
    F32(Vec<f32>),
}

/// Evaluates `$body` on the samples, whatever their type, and keeps that type.
macro_rules! map_samples {
    ($samples:expr, $values:ident => $body:expr) => {
        match $samples {
            $crate::Samples::U8($values) => $crate::Samples::U8($body),
            $crate::Samples::U16($values) => $crate::Samples::U16($body),
            $crate::Samples::F16($values) => $crate::Samples::F16($body),
            $crate::Samples::F32($values) => $crate::Samples::F32($body),
        }
    };
}
pub(crate) use map_samples;

/// A type of sample.
pub(crate) trait Sample: Copy + Default {
    /// The sample value that represents 1.
    const FULL: Self;
}

impl Sample for u8 {
    const FULL: Self = Self::MAX;
}

impl Sample for u16 {
    const FULL: Self = Self::MAX;
}

impl Sample for f16 {
    const FULL: Self = Self::ONE;
}

impl Sample for f32 {
    const FULL: Self = 1.0;
}

/// Where a channel's values come from.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Source {
    Channel(usize),
    Zero,
    One,
}

/// A decoded image.
#[derive(Clone, Debug)]
pub struct Image {
    /// Width, height and depth.
    pub size: [u32; 3],
    /// 1 for grey, 2 for grey and alpha, 3 for RGB and 4 for RGBA.
    pub channels: usize,
    /// Its values.
    pub samples: Samples,
    /// Whether its integers are sRGB, if its format states that.
    pub is_srgb: Option<bool>,
    /// What a GeoTIFF says about its samples.
    pub survey: Survey,
    /// What the file states, and was not honoured.
    pub warnings: Vec<String>,
}

impl Image {
    pub(crate) fn new(size: [u32; 3], channels: usize, samples: Samples) -> Self {
        let (survey, warnings) = Default::default();
        Self { size, channels, samples, is_srgb: None, survey, warnings }
    }

    /// Whether its last channel is alpha.
    pub fn has_alpha(&self) -> bool {
        self.channels.is_multiple_of(2)
    }

    /// Whether its samples are floats.
    pub fn is_float(&self) -> bool {
        matches!(self.samples, Samples::F16(_) | Samples::F32(_))
    }

    /// One channel as the file has it, with integers not scaled.
    pub fn channel(&self, channel: usize) -> Vec<f32> {
        fn pick<T: Copy + Into<f32>>(values: &[T], channel: usize, channels: usize) -> Vec<f32> {
            if channels == 1 {
                return values.iter().map(|&value| value.into()).collect();
            }
            values.chunks_exact(channels).map(|texel| texel[channel].into()).collect()
        }
        match &self.samples {
            Samples::U8(values) => pick(values, channel, self.channels),
            Samples::U16(values) => pick(values, channel, self.channels),
            Samples::F16(values) => pick(values, channel, self.channels),
            Samples::F32(values) => pick(values, channel, self.channels),
        }
    }

    /// Red, green, blue or alpha, by its number, with integers scaled to run from 0 to 1.
    pub fn shares(&self, rgba_channel: usize) -> Vec<f32> {
        let full = match self.samples {
            Samples::U8(_) => 255.0,
            Samples::U16(_) => 65_535.0,
            _ => 1.0,
        };
        match self.rgba_sources()[rgba_channel] {
            Source::Channel(own) => self.channel(own).into_iter().map(|it| it / full).collect(),
            _ => vec![1.0; self.size.iter().map(|&side| side as usize).product()],
        }
    }

    pub(crate) fn rgba_sources(&self) -> [Source; 4] {
        let color = |channel: usize| Source::Channel(if self.channels < 3 { 0 } else { channel });
        let alpha = if self.has_alpha() { Source::Channel(self.channels - 1) } else { Source::One };
        [color(0), color(1), color(2), alpha]
    }

    /// With four channels.
    #[must_use]
    pub fn into_rgba(self) -> Self {
        // The usual case, in a form that the compiler vectorizes.
        if let (Samples::U8(all), 3) = (&self.samples, self.channels) {
            let texels = all.as_chunks().0.iter().map(|&[r, g, b]| [r, g, b, u8::MAX]);
            let samples = Samples::U8(texels.collect::<Vec<_>>().into_flattened());
            return Self { channels: 4, samples, ..self };
        }
        let sources = self.rgba_sources();
        self.with_channels(sources)
    }

    /// Rearranges the channels, of which there may be any number before.
    pub(crate) fn with_channels<const N: usize>(self, sources: [Source; N]) -> Self {
        fn arrange<T: Sample, const N: usize>(all: &[T], from: usize, to: [Source; N]) -> Vec<T> {
            let fixed =
                to.map(|source| if source == Source::Zero { T::default() } else { T::FULL });
            // A constant gets a channel index that is out of range.
            let places = to.map(|it| if let Source::Channel(own) = it { own } else { usize::MAX });
            let new = |old: &[T]| -> [T; N] {
                std::array::from_fn(|at| old.get(places[at]).copied().unwrap_or(fixed[at]))
            };
            all.chunks_exact(from).map(new).collect::<Vec<_>>().into_flattened()
        }
        if sources.into_iter().eq((0..self.channels).map(Source::Channel)) {
            return self;
        }
        let samples = map_samples!(&self.samples, all => arrange(all, self.channels, sources));
        Self { channels: N, samples, ..self }
    }

    /// Swaps X and Y if `transpose`, and then reverses the axes in `flip`.
    pub(crate) fn turned(self, transpose: bool, flip: [bool; 3]) -> Self {
        if !transpose && flip == [false; 3] {
            return self;
        }
        let [width, height, depth] = self.size;
        let size = if transpose { [height, width, depth] } else { self.size };
        let along = |axis: usize| {
            (0..size[axis] as usize)
                .map(move |at| if flip[axis] { size[axis] as usize - 1 - at } else { at })
        };
        let samples = map_samples!(&self.samples, old => {
            let mut new = Vec::with_capacity(old.len());
            for (z, y) in along(2).flat_map(|z| along(1).map(move |y| (z, y))) {
                for (x, y) in along(0).map(|x| if transpose { (y, x) } else { (x, y) }) {
                    let texel = (z * height as usize + y) * width as usize + x;
                    new.extend_from_slice(&old[texel * self.channels..][..self.channels]);
                }
            }
            new
        });
        Self { size, samples, ..self }
    }

    /// As the `image` crate's type. Floats become RGBA.
    pub fn into_dynamic(self) -> Result<DynamicImage> {
        fn buffer<P: Pixel>(size: [u32; 3], all: Vec<P::Subpixel>) -> DynamicImage
        where
            DynamicImage: From<ImageBuffer<P, Vec<P::Subpixel>>>,
        {
            ImageBuffer::from_raw(size[0], size[1], all).expect("an image fills its size").into()
        }
        use image::{Luma, LumaA, Rgb, Rgba};
        if self.size[2] > 1 {
            return invalid("it is 3D, where a 2D image is needed");
        }
        let Self { size, channels, samples, .. } =
            if self.is_float() { self.into_rgba() } else { self };
        Ok(match (samples, channels) {
            (Samples::U8(all), 1) => buffer::<Luma<u8>>(size, all),
            (Samples::U8(all), 2) => buffer::<LumaA<u8>>(size, all),
            (Samples::U8(all), 3) => buffer::<Rgb<u8>>(size, all),
            (Samples::U8(all), _) => buffer::<Rgba<u8>>(size, all),
            (Samples::U16(all), 1) => buffer::<Luma<u16>>(size, all),
            (Samples::U16(all), 2) => buffer::<LumaA<u16>>(size, all),
            (Samples::U16(all), 3) => buffer::<Rgb<u16>>(size, all),
            (Samples::U16(all), _) => buffer::<Rgba<u16>>(size, all),
            (Samples::F16(all), _) => {
                buffer::<Rgba<f32>>(size, all.into_iter().map(f32::from).collect())
            }
            (Samples::F32(all), _) => buffer::<Rgba<f32>>(size, all),
        })
    }

    /// As [`Self::into_dynamic`], with floats taken for colours and clamped to 16 bits of sRGB.
    pub fn into_srgb(self) -> Result<DynamicImage> {
        let encode = |linear: f32| match linear {
            ..=0.003_130_8 => 12.92 * linear,
            _ => 1.055 * linear.powf(1.0 / 2.4) - 0.055,
        };
        Ok(match self.into_dynamic()? {
            DynamicImage::ImageRgba32F(mut texels) => {
                texels.pixels_mut().for_each(|texel| texel.apply_without_alpha(encode));
                DynamicImage::from(texels).into_rgba16().into()
            }
            integers => integers,
        })
    }

    /// As a PNG file. Floats are clamped to 16 bits, in sRGB if they are colours.
    pub fn into_png(self, is_color: bool) -> Result<Vec<u8>> {
        let image = match self.is_float() && !is_color {
            true => self.into_dynamic()?.into_rgba16().into(),
            false => self.into_srgb()?,
        };
        let mut bytes = Cursor::new(Vec::new());
        image.write_to(&mut bytes, ImageFormat::Png).or_else(|cause| invalid(cause.to_string()))?;
        Ok(bytes.into_inner())
    }
}

impl From<image::RgbaImage> for Image {
    fn from(texels: image::RgbaImage) -> Self {
        Self::new([texels.width(), texels.height(), 1], 4, Samples::U8(texels.into_raw()))
    }
}
