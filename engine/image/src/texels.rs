//! The layouts of texels that GPUs read, as KTX2 and DDS files hold them.

use half::f16;

use crate::picture::Source::{self, Channel, One, Zero};
use crate::{Image, Result, Samples, invalid};

#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    /// The number is the count of channels: R, RG, RGB or RGBA.
    U8(usize),
    U16(usize),
    F16(usize),
    F32(usize),
    /// Blue first.
    Bgr8(usize),
    /// Floats of 11, 11 and 10 bits.
    Rg11B10,
    /// Three mantissas with one exponent.
    Rgb9E5,
    /// BC1, whose fourth colour is black or, with alpha, clear.
    Bc1 {
        has_alpha: bool,
    },
    Bc2,
    Bc3,
    Bc4,
    Bc5,
    Bc6 {
        is_signed: bool,
    },
    Bc7,
}

impl Layout {
    /// The bytes of the finest level.
    pub fn bytes(self, size: [u32; 3]) -> usize {
        let [width, height, depth] = size.map(|side| side as usize);
        let (texels, blocks) =
            (width * height * depth, width.div_ceil(4) * height.div_ceil(4) * depth);
        match self {
            Self::U8(channels) | Self::Bgr8(channels) => texels * channels,
            Self::U16(channels) | Self::F16(channels) => texels * channels * 2,
            Self::F32(channels) => texels * channels * 4,
            Self::Rg11B10 | Self::Rgb9E5 => texels * 4,
            Self::Bc1 { .. } | Self::Bc4 => blocks * 8,
            _ => blocks * 16,
        }
    }

    /// What a texel takes as part of a texture.
    pub fn decoded_bytes(self) -> u64 {
        match self {
            Self::F32(_) | Self::Rgb9E5 => 16,
            Self::F16(_) | Self::Rg11B10 | Self::Bc6 { .. } => 8,
            _ => 4,
        }
    }

    /// Decodes the first level in `bytes`.
    pub fn decode(self, size: [u32; 3], bytes: &[u8]) -> Result<Image> {
        let Some(bytes) = bytes.get(..self.bytes(size)) else {
            return invalid("the file is cut off within its texels");
        };
        let halves = || bytes.as_chunks().0.iter().map(|&pair| u16::from_le_bytes(pair));
        let words = || bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word));
        let bytes_of = |channels, block_bytes, decode: fn(&[u8], &mut [u8], usize)| {
            (channels, Samples::U8(blocks(size, channels, bytes.chunks(block_bytes), decode)))
        };
        let (channels, samples) = match self {
            Self::U8(channels) | Self::Bgr8(channels) => (channels, Samples::U8(bytes.to_vec())),
            Self::U16(channels) => (channels, Samples::U16(halves().collect())),
            Self::F16(channels) => (channels, Samples::F16(halves().map(f16::from_bits).collect())),
            Self::F32(channels) => (channels, Samples::F32(words().map(f32::from_bits).collect())),
            Self::Rg11B10 => {
                // Each channel is a half float without its sign bit and its lowest mantissa bits.
                let unpack = |it: u32| [it << 4 & 0x7ff0, it >> 7 & 0x7ff0, it >> 17 & 0x7fe0];
                let bits = words().flat_map(unpack);
                (3, Samples::F16(bits.map(|bits| f16::from_bits(bits as u16)).collect()))
            }
            Self::Rgb9E5 => {
                let unit = |word: u32| ((word >> 27) as f32 - 24.0).exp2();
                let unpack = |it: u32| [0, 9, 18].map(|at| (it >> at & 511) as f32 * unit(it));
                (3, Samples::F32(words().flat_map(unpack).collect()))
            }
            Self::Bc1 { .. } => bytes_of(4, 8, bcdec_rs::bc1),
            Self::Bc2 => bytes_of(4, 16, bcdec_rs::bc2),
            Self::Bc3 => bytes_of(4, 16, bcdec_rs::bc3),
            Self::Bc4 => bytes_of(1, 8, |from, to, pitch| bcdec_rs::bc4(from, to, pitch, false)),
            Self::Bc5 => bytes_of(2, 16, |from, to, pitch| bcdec_rs::bc5(from, to, pitch, false)),
            Self::Bc6 { is_signed } => {
                let bits = blocks(size, 3, bytes.chunks(16), |from, to, pitch| {
                    bcdec_rs::bc6h_half(from, to, pitch, is_signed);
                });
                (3, Samples::F16(bits.into_iter().map(f16::from_bits).collect()))
            }
            Self::Bc7 => bytes_of(4, 16, bcdec_rs::bc7),
        };
        let image = Image::new(size, channels, samples);
        const BGR: [Source; 3] = [Channel(2), Channel(1), Channel(0)];
        Ok(match (self, channels) {
            (Self::Bgr8(_), 3) => image.with_channels(BGR),
            (Self::Bgr8(_), _) => image.with_channels([BGR[0], BGR[1], BGR[2], Channel(3)]),
            (Self::Bc1 { has_alpha: false }, _) => image.with_channels([0, 1, 2].map(Channel)),
            (Self::Bc5, _) => with_normal_z(image.with_channels([Channel(0), Channel(1), One])),
            (_, 2) => image.with_channels([Channel(0), Channel(1), Zero]),
            _ => image,
        })
    }
}

/// Decodes blocks of 4x4 texels. `decode` takes a block, room for its texels and a row's samples.
fn blocks<'a, T: Copy + Default>(
    size: [u32; 3],
    channels: usize,
    mut blocks: impl Iterator<Item = &'a [u8]>,
    decode: impl Fn(&[u8], &mut [T], usize),
) -> Vec<T> {
    let [width, height, depth] = size.map(|side| side as usize);
    let (row, pitch) = (width * channels, 4 * channels);
    let mut samples = vec![T::default(); row * height * depth];
    let mut texels = [T::default(); 64];
    for strip in samples.chunks_mut(row * height).flat_map(|slice| slice.chunks_mut(4 * row)) {
        for (start, block) in (0..row).step_by(pitch).zip(blocks.by_ref()) {
            decode(block, &mut texels, pitch);
            let length = pitch.min(row - start);
            for (to, from) in strip.chunks_mut(row).zip(texels.chunks(pitch)) {
                to[start..][..length].copy_from_slice(&from[..length]);
            }
        }
    }
    samples
}

/// BC5 is the format of normal maps, which leave Z to their reader.
fn with_normal_z(mut image: Image) -> Image {
    if let Samples::U8(samples) = &mut image.samples {
        for [x, y, z] in samples.as_chunks_mut().0 {
            let square = |code: u8| (f32::from(code) / 127.5 - 1.0).powi(2);
            *z = (128.0 + 127.5 * (1.0 - square(*x) - square(*y)).max(0.0).sqrt()) as u8;
        }
    }
    image
}
