//! Mip chains, box-filtered in linear space.

use std::ops::Range;
use std::sync::LazyLock;

use glam::Vec4;
use half::f16;
use rayon::prelude::*;

use super::{TexelBox, TexelFormat};

static LINEAR_FROM_SRGB: LazyLock<[f32; 256]> = LazyLock::new(|| {
    std::array::from_fn(|code| match code as f32 / 255.0 {
        value @ ..=0.04045 => value / 12.92,
        value => ((value + 0.055) / 1.055).powf(2.4),
    })
});

/// Indexed by a linear value in 16 bits, which is a twentieth of sRGB's smallest step.
static SRGB_FROM_LINEAR: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let encode = |value: f32| match value {
        ..=0.003_130_8 => value * 12.92,
        _ => 1.055 * value.powf(1.0 / 2.4) - 0.055,
    };
    (0..=u16::MAX).map(|at| (encode(f32::from(at) / 65_535.0) * 255.0 + 0.5) as u8).collect()
});

/// Every level from `finest` down to one texel.
pub(super) fn chain(finest: Vec<u8>, mut size: [u32; 3], format: TexelFormat) -> Vec<Vec<u8>> {
    let mut levels = vec![finest];
    while size != [1; 3] {
        let whole = TexelBox::whole(size).coarser(size);
        let part = Part { finer_size: size, texels: whole, rows_at_once: 16 };
        levels.push(filter(&levels[levels.len() - 1], part, format));
        size = whole.size();
    }
    levels
}

/// A box of the level after `finer`, exactly as [`chain`] makes it. It runs on this thread alone, so
/// that its caller may hold a lock.
pub(super) fn part(
    finer: &[u8],
    finer_size: [u32; 3],
    texels: TexelBox,
    format: TexelFormat,
) -> Vec<u8> {
    filter(finer, Part { finer_size, texels, rows_at_once: usize::MAX }, format)
}

struct Part {
    finer_size: [u32; 3],
    texels: TexelBox,
    /// The fewest that are handed to another thread.
    rows_at_once: usize,
}

fn filter(finer: &[u8], part: Part, format: TexelFormat) -> Vec<u8> {
    let (linear, srgb) = (&*LINEAR_FROM_SRGB, &SRGB_FROM_LINEAR[..]);
    match format {
        TexelFormat::Rgba8Srgb => halve(
            finer,
            part,
            |[r, g, b, a]: [u8; 4]| {
                let decode = |code: u8| linear[usize::from(code)];
                Vec4::new(decode(r), decode(g), decode(b), f32::from(a))
            },
            |sum| {
                let encode = |value: f32| srgb[usize::from((value * 65_535.0 + 0.5) as u16)];
                [encode(sum.x), encode(sum.y), encode(sum.z), (sum.w + 0.5) as u8]
            },
        ),
        TexelFormat::Rgba8 => halve(
            finer,
            part,
            |[r, g, b, a]: [u8; 4]| Vec4::new(r.into(), g.into(), b.into(), a.into()),
            |sum| {
                let rounded = sum + 0.5;
                [rounded.x as u8, rounded.y as u8, rounded.z as u8, rounded.w as u8]
            },
        ),
        TexelFormat::Rgba16Float => halve(
            finer,
            part,
            |texel: [u8; 8]| {
                let halves: [u16; 4] = bytemuck::cast(texel);
                Vec4::from(halves.map(|bits| f16::from_bits(bits).to_f32()))
            },
            |sum| bytemuck::cast(sum.to_array().map(|value| f16::from_f32(value).to_bits())),
        ),
        TexelFormat::Rgba32Float => halve::<16>(finer, part, bytemuck::cast, bytemuck::cast),
    }
}

/// For each coarser texel along a side, the finer ones under it and their weights. On an odd side
/// it covers parts of three, so that none is dropped and the mean is kept.
fn footprints(side: u32, wanted: Range<u32>) -> Vec<Vec<(usize, f32)>> {
    let (fine, coarse) = (side as usize, (side as usize / 2).max(1));
    let footprint = |at: usize| {
        let (start, end) = (at * fine, (at + 1) * fine);
        let overlap = |texel: usize| end.min((texel + 1) * coarse) - start.max(texel * coarse);
        let texels = start / coarse..end.div_ceil(coarse);
        texels.map(|texel| (texel, overlap(texel) as f32 / fine as f32)).collect()
    };
    wanted.map(|at| footprint(at as usize)).collect()
}

fn halve<const BYTES: usize>(
    finer: &[u8],
    Part { finer_size: size, texels, rows_at_once }: Part,
    decode: impl Fn([u8; BYTES]) -> Vec4 + Sync,
    encode: impl Fn(Vec4) -> [u8; BYTES] + Sync,
) -> Vec<u8> {
    let finer = finer.as_chunks::<BYTES>().0;
    let (width, height) = (size[0] as usize, size[1] as usize);
    let [columns, rows, slices] =
        [0, 1, 2].map(|axis| footprints(size[axis], texels.start[axis]..texels.end[axis]));
    let left = columns[0][0].0;
    let span = columns.iter().flatten().next_back().map_or(0, |&(x, _)| x + 1 - left);
    let mut coarser = vec![[0; BYTES]; columns.len() * rows.len() * slices.len()];
    let outputs = coarser.par_chunks_mut(columns.len()).enumerate();
    outputs.with_min_len(rows_at_once).for_each(|(row, out)| {
        let mut sums = vec![Vec4::ZERO; span];
        for &(z, z_weight) in &slices[row / rows.len()] {
            for &(y, y_weight) in &rows[row % rows.len()] {
                let line = &finer[(z * height + y) * width + left..][..span];
                for (sum, &texel) in sums.iter_mut().zip(line) {
                    *sum += decode(texel) * (z_weight * y_weight);
                }
            }
        }
        for (texel, footprint) in out.iter_mut().zip(&columns) {
            *texel = encode(footprint.iter().map(|&(x, weight)| sums[x - left] * weight).sum());
        }
    });
    coarser.into_flattened()
}
