//! A terrain's cells are square, and those of a grid in degrees are not.

use sastrugi_image::MAX_HEIGHTS_SIDE;

/// Resamples to the finer of `steps_m`, or as near it as the limit allows, and returns that step.
pub fn to_square_cells(size: &mut [u32; 2], values: &mut Vec<f32>, steps_m: [f64; 2]) -> f64 {
    let lengths_m = [0, 1].map(|axis| f64::from(size[axis] - 1) * steps_m[axis]);
    let (finer, coarser) = (steps_m[0].min(steps_m[1]), steps_m[0].max(steps_m[1]));
    let allowed = lengths_m[0].max(lengths_m[1]) / f64::from(MAX_HEIGHTS_SIDE - 1);
    // Near a pole, the finer step would multiply the samples without bound.
    let step = finer.max(coarser / 4.0).max(allowed);
    let new = lengths_m.map(|length| (length / step).round().max(1.0) as u32 + 1);
    if new == *size || size.contains(&1) {
        return step;
    }
    // For each new sample along an axis, the old one before it and its share of the next.
    let [columns, rows] = [0, 1].map(|axis| {
        let last = f64::from(size[axis] - 1);
        let place = |index: u32| {
            let at = f64::from(index) * last / f64::from(new[axis] - 1);
            let before = at.floor().min(last - 1.0);
            (before as usize, (at - before) as f32)
        };
        (0..new[axis]).map(place).collect::<Vec<_>>()
    });
    let (old, width) = (&*values, size[0] as usize);
    let mix = |a: f32, b: f32, share: f32| a + (b - a) * share;
    let row = |&(y, down): &(usize, f32)| {
        columns.iter().map(move |&(x, right)| {
            let along = |y: usize| mix(old[y * width + x], old[y * width + x + 1], right);
            mix(along(y), along(y + 1), down)
        })
    };
    (*values, *size) = (rows.iter().flat_map(row).collect(), new);
    step
}
