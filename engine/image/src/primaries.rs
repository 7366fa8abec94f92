//! Linear colours of other primaries, such as ACES, in the renderer's Rec. 709.

use glam::{Mat3, Vec2, Vec3};

/// The CIE x and y of red, green, blue and white.
pub type Primaries = [[f32; 2]; 4];

const REC_709: Primaries = [[0.64, 0.33], [0.3, 0.6], [0.15, 0.06], [0.3127, 0.329]];
/// X, Y and Z themselves.
pub const XYZ: Primaries = [[1.0, 0.0], [0.0, 1.0], [0.0, 0.0], [1.0 / 3.0, 1.0 / 3.0]];
/// Bradford's cone responses to X, Y and Z.
const CONES_FROM_XYZ: Mat3 = Mat3::from_cols_array(&[
    0.8951, -0.7502, 0.0389, 0.2664, 1.7135, -0.0685, -0.1614, 0.0367, 1.0296,
]);

/// Scaled so that white excites every cone by 1, which adapts one white to another.
fn cones_from_rgb(primaries: Primaries) -> Mat3 {
    let [red, green, blue, white] = primaries.map(|[x, y]| Vec3::new(x, y, 1.0 - x - y));
    let axes = Mat3::from_cols(red, green, blue);
    let xyz_from_rgb = axes * Mat3::from_diagonal(axes.inverse() * white);
    Mat3::from_diagonal((CONES_FROM_XYZ * white).recip()) * CONES_FROM_XYZ * xyz_from_rgb
}

/// Converts texels that start with RGB. Primaries that span no colours, as the zeros that some
/// programs write, are taken for Rec. 709.
pub fn convert(samples: &mut [f32], channels: usize, own: Primaries) {
    let is_near = |(a, b): (&[f32; 2], [f32; 2])| Vec2::from(*a).abs_diff_eq(b.into(), 1e-3);
    let rec_709_from_own = cones_from_rgb(REC_709).inverse() * cones_from_rgb(own);
    if own.iter().zip(REC_709).all(is_near) || !rec_709_from_own.is_finite() {
        return;
    }
    for texel in samples.chunks_exact_mut(channels) {
        // Infinities, as in a sun too bright for half floats, would give NaN in the matrix product.
        let color =
            Vec3::from_slice(texel).map(|it| if it == f32::INFINITY { 65_504.0 } else { it });
        (rec_709_from_own * color).max(Vec3::ZERO).write_to_slice(texel);
    }
}
