//! Stores one integer per vertex, without loss, as its difference from a prediction.

use super::bits::{BitReader, BitWriter};
use super::topology::Parents;

const CONSTANT: u32 = 0;
const PARALLELOGRAM: u32 = 1;
const MIDPOINT: u32 = 2;
/// Floats that are multiples of the inverse of this are stored as integers, which predict well.
const FIXED_POINT: f32 = (1 << 20) as f32;

fn predict(mode: u32, values: &[i32], parents: Parents) -> i32 {
    let [a, b, behind] = parents.map(|vertex| values[usize::from(vertex)]);
    match mode {
        PARALLELOGRAM => a.wrapping_add(b).wrapping_sub(behind),
        _ => ((i64::from(a) + i64::from(b)) >> 1) as i32,
    }
}

/// Writes one value for each entry of `parents`.
pub(super) fn write(out: &mut BitWriter, parents: &[Parents], values: impl Iterator<Item = i32>) {
    let mut values: Vec<i32> = values.collect();
    // Quantized values end in zero bits.
    let shift = values.iter().fold(0, |all, value| all | value).trailing_zeros().min(31);
    values.iter_mut().for_each(|value| *value >>= shift);
    out.put(shift, 5);
    out.put(values[0] as u32, 32 - shift);
    if values.iter().all(|&value| value == values[0]) {
        return out.put(CONSTANT, 2);
    }
    let residuals = |mode| {
        let values = &values;
        (1..values.len()).map(move |vertex| {
            let residual = values[vertex].wrapping_sub(predict(mode, values, parents[vertex]));
            (residual << 1 ^ residual >> 31) as u32
        })
    };
    let bits = |mode| residuals(mode).map(|r| 32 - r.leading_zeros()).sum::<u32>();
    let (bits, mode) = (bits(PARALLELOGRAM), PARALLELOGRAM).min((bits(MIDPOINT), MIDPOINT));
    let order = (bits / (values.len() as u32 - 1)).min(31);
    out.put(mode, 2);
    out.put(order, 5);
    residuals(mode).for_each(|residual| out.put_golomb(residual, order));
}

/// Reads one value for each entry of `parents`.
pub(super) fn read(input: &mut BitReader, parents: &[Parents]) -> Vec<i32> {
    let shift = input.get(5);
    let mut values = vec![(input.get(32 - shift) << shift) as i32 >> shift; parents.len()];
    let mode = input.get(2);
    if mode != CONSTANT {
        let order = input.get(5);
        for vertex in 1..values.len() {
            let code = input.get_golomb(order);
            let residual = (code >> 1) as i32 ^ -((code & 1) as i32);
            values[vertex] = predict(mode, &values, parents[vertex]).wrapping_add(residual);
        }
    }
    values.iter_mut().for_each(|value| *value <<= shift);
    values
}

fn float_bits(fixed: i32) -> u32 {
    (fixed as f32 / FIXED_POINT).to_bits()
}

/// Writes the bits of floats.
pub(super) fn write_floats(
    out: &mut BitWriter,
    parents: &[Parents],
    floats: impl Iterator<Item = u32> + Clone,
) {
    let fixed = |bits| (f32::from_bits(bits) * FIXED_POINT) as i32;
    let is_fixed = floats.clone().all(|bits| float_bits(fixed(bits)) == bits);
    out.put(is_fixed.into(), 1);
    write(out, parents, floats.map(|bits| if is_fixed { fixed(bits) } else { bits as i32 }));
}

/// Reads the bits of floats.
pub(super) fn read_floats(input: &mut BitReader, parents: &[Parents]) -> Vec<u32> {
    let is_fixed = input.get(1) == 1;
    let values = read(input, parents).into_iter();
    values.map(|value| if is_fixed { float_bits(value) } else { value as u32 }).collect()
}
