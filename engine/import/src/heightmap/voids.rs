//! Samples without a height, which are filled from the ground around them.

use crate::Read;
use crate::files::Files;

/// Customary no-data values. Real ground at such a height is filled in from its neighbours, with nearly
/// the same result.
const CUSTOMARY: [f32; 6] =
    [HIGHEST_CUSTOMARY, -32_767.0, -32_768.0, -99_999.0, -999_999.0, -1_000_000.0];
pub const HIGHEST_CUSTOMARY: f32 = -9999.0;
/// The ends of a float's range serve too.
const MAX_HEIGHT: f32 = 1e30;
/// Samples that are enough to tell how a map's heights are spread.
const SURVEYED: usize = 1 << 16;

/// Turns each sample that stands for no height into NaN, and counts them.
pub fn mark(values: &mut [f32], stated: [Option<f64>; 2]) -> usize {
    let [a, b] = stated.map(|value| value.map_or(f32::NAN, |value| value as f32));
    let mut count = 0;
    // Without branches, for the many stretches that have nothing to mark.
    let is_suspect =
        |it: f32| !((it > HIGHEST_CUSTOMARY) & (it < MAX_HEIGHT)) | (it == a) | (it == b);
    for stretch in values.chunks_mut(256) {
        if !stretch.iter().fold(false, |any, &it| any | is_suspect(it)) {
            continue;
        }
        for it in stretch.iter_mut().filter(|it| is_suspect(**it)) {
            if it.is_nan()
                || it.abs() >= MAX_HEIGHT
                || [a, b].contains(it)
                || CUSTOMARY.contains(it)
            {
                *it = f32::NAN;
                count += 1;
            }
        }
    }
    count
}

/// Replaces each of the `count` NaNs by a blend of heights nearby, in linear time.
pub fn fill(size: [u32; 2], values: &mut [f32], count: usize, files: &mut Files) -> Read<()> {
    if count == values.len() {
        return Err("all of its samples stand for no height".into());
    }
    point_out_pits(values, files);
    if count > 0 {
        let all = values.len();
        files.warn(format!(
            "samples without a height are filled from those around them: {count} of {all}"
        ));
        push_pull(size.map(|side| side as usize), values);
    }
    Ok(())
}

/// One value far below all others is often no-data. It may as well be a moat, so it stays.
fn point_out_pits(values: &[f32], files: &mut Files) {
    // An odd stride avoids sampling the same columns in every row.
    let some = || values.iter().copied().step_by((values.len() / SURVEYED) | 1);
    let (lowest, highest) = (some().fold(f32::MAX, f32::min), some().fold(f32::MIN, f32::max));
    let next = some().filter(|&value| value > lowest).fold(f32::MAX, f32::min);
    if highest > next && next - lowest > highest - next {
        files.warn(format!(
            "its samples of {lowest} lie far below all others; if they stand for no height, give \
             --no-data {lowest}, or no_data = {lowest} in a scene"
        ));
    }
}

/// Averages what is known into a map of half the size, fills that, and reads the voids from it.
fn push_pull([width, height]: [usize; 2], values: &mut [f32]) {
    if !values.iter().any(|value| value.is_nan()) {
        return;
    }
    let half = [width.div_ceil(2), height.div_ceil(2)];
    let mean = |at: usize| {
        let (x, y) = (at % half[0] * 2, at / half[0] * 2);
        let rows = (y..height.min(y + 2)).flat_map(|y| &values[y * width..][x..width.min(x + 2)]);
        let known = rows.filter(|value| !value.is_nan());
        let (sum, count) =
            known.fold((0.0, 0.0), |(sum, count), &it| (sum + f64::from(it), count + 1.0));
        (sum / count) as f32
    };
    let mut coarse: Vec<f32> = (0..half[0] * half[1]).map(mean).collect();
    push_pull(half, &mut coarse);
    // Bilinear upsampling: a fine sample lies a quarter of the way from its coarse sample to the next.
    let pair = |at: usize, axis: usize| {
        [at / 2, (at / 2 + at % 2 * 2).saturating_sub(1).min(half[axis] - 1)]
    };
    let mix = |[own, next]: [f32; 2]| own + (next - own) / 4.0;
    for (at, value) in values.iter_mut().enumerate().filter(|(_, value)| value.is_nan()) {
        let along = |y: usize| mix(pair(at % width, 0).map(|x| coarse[y * half[0] + x]));
        *value = mix(pair(at / width, 1).map(along));
    }
}
