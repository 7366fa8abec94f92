//! Noise for shapes on the CPU, and as a texture for hooks.

use fastnoise_lite::{FastNoiseLite, FractalType, NoiseType};
use sastrugi::glam::{IVec3, Vec3};
use sastrugi::{ColorSpace, Result, Texture};

/// Octaves of gradient noise, between about -1 and 1.
pub struct Fractal(FastNoiseLite);

impl Fractal {
    /// `frequency` is the first octave's, in features per unit.
    pub fn new(seed: u64, frequency: f32, octaves: i32) -> Self {
        let mut noise = FastNoiseLite::with_seed(seed as i32);
        noise.set_noise_type(Some(NoiseType::OpenSimplex2));
        noise.set_fractal_type(Some(FractalType::FBm));
        noise.set_fractal_octaves(Some(octaves));
        noise.set_frequency(Some(frequency));
        Self(noise)
    }

    pub fn at(&self, point: Vec3) -> f32 {
        self.0.get_noise_3d(point.x, point.y, point.z)
    }
}

/// The side of [`volume`] in texels. `NOISE_TEXELS` in `common.glsl` is the same.
const SIDE: i32 = 64;

/// Repeating 3D noise with features about four texels wide: its slope in RGB and its value in A.
///
/// With the slope stored, one lookup both colours and bumps a surface that has no UVs.
pub fn volume() -> Result<Texture> {
    let texels = || (0..SIDE.pow(3)).map(|i| IVec3::new(i, i / SIDE, i / SIDE / SIDE) % SIDE);
    let read = |field: &[f32], at: IVec3| {
        let at = at & (SIDE - 1);
        field[((at.z * SIDE + at.y) * SIDE + at.x) as usize]
    };
    let mut random = fastrand::Rng::with_seed(1);
    let mut field: Vec<f32> = texels().map(|_| random.f32() - 0.5).collect();
    for axis in IVec3::AXES.repeat(3) {
        let blur = |at| read(&field, at - axis) + read(&field, at) + read(&field, at + axis);
        field = texels().map(blur).collect();
    }
    let deviation = (field.iter().map(|v| v * v).sum::<f32>() / field.len() as f32).sqrt();
    // Three standard deviations fill a byte.
    let encode = |value: f32| (128.0 + value / (3.0 * deviation) * 127.0).round() as u8;
    let texel = |at: IVec3| {
        let [x, y, z] = IVec3::AXES.map(|axis| read(&field, at + axis) - read(&field, at - axis));
        [x, y, z, read(&field, at)].map(encode)
    };
    let bytes = texels().flat_map(texel).collect();
    Texture::from_rgba8("noise", [SIDE as u32; 3], bytes, ColorSpace::Linear)
}
