//! Holds a renderer's picture against a supersampled one of the source triangles.
//!
//! No rasterizer can draw 87 billion triangles for a reference, so rays are cast at them. To make
//! that each renderer's own reference, the renderer hands over its normals, and both sides are lit
//! here by one formula. Errors of geometry then count, and differences in shading do not.

use glam::Vec3;
use image::{DynamicImage, GrayAlphaImage, RgbImage, RgbaImage};
use nv_flip::FlipImageRgb8;

use crate::field::{self, SIZE};

/// World-space normals at pixel centres, top row first; `None` where nothing is drawn.
pub struct Normals(pub Vec<Option<Vec3>>);

impl Normals {
    /// From bytes that map -1..1 to 0..255, on black.
    pub fn from_bytes(picture: &RgbaImage) -> Self {
        let decode = |&image::Rgba([x, y, z, _]): &image::Rgba<u8>| {
            let normal = Vec3::from([x, y, z].map(f32::from)) / 127.5 - 1.0;
            ([x, y, z] != [0; 3]).then(|| normal.normalize())
        };
        Self(picture.pixels().map(decode).collect())
    }
}

/// Sunlit matte paint on black. Some light reaches every side, so that all silhouettes show.
fn radiance(normal: Vec3) -> f32 {
    let facing = normal.dot(-field::SUN_DIRECTION.normalize()).max(0.0);
    field::BASE_COLOR * (0.1 + 0.9 * facing)
}

/// Averages one pixel's samples into sRGB grey and coverage.
pub fn resolve(samples: &[Option<Vec3>]) -> [u8; 2] {
    let hits = samples.iter().flatten();
    let count = samples.len() as f32;
    let linear = hits.clone().map(|&normal| radiance(normal)).sum::<f32>() / count;
    let grey = match linear {
        ..0.003_130_8 => 12.92 * linear,
        _ => 1.055 * linear.powf(1.0 / 2.4) - 0.055,
    };
    [grey, hits.count() as f32 / count].map(|value| (value * 255.0).round() as u8)
}

pub fn mean_flip(reference: &RgbImage, picture: &RgbImage) -> f64 {
    let [reference, picture] =
        [reference, picture].map(|it| FlipImageRgb8::with_data(it.width(), it.height(), it));
    let errors = nv_flip::flip(reference, picture, nv_flip::DEFAULT_PIXELS_PER_DEGREE).to_vec();
    errors.iter().copied().map(f64::from).sum::<f64>() / errors.len() as f64
}

/// A picture lit by [`radiance`], with coverage for alpha.
pub struct Shaded(pub GrayAlphaImage);

/// How far a picture is from its reference.
pub struct Quality {
    /// The difference in covered area, as a share of the reference's.
    pub coverage_error: f64,
    /// The total FLIP error, per pixel that the reference covers.
    pub flip: f64,
}

impl Shaded {
    pub fn new(pixels: Vec<[u8; 2]>) -> Self {
        let picture = GrayAlphaImage::from_raw(SIZE.x, SIZE.y, pixels.into_flattened());
        Self(picture.expect("every picture has the field's size"))
    }

    pub fn from_normals(normals: &Normals) -> Self {
        Self::new(normals.0.chunks(1).map(resolve).collect())
    }

    fn covered_area(&self) -> f64 {
        self.0.pixels().map(|pixel| f64::from(pixel[1])).sum()
    }

    pub fn against(&self, reference: &Self) -> Quality {
        let [theirs, ours] =
            [reference, self].map(|it| DynamicImage::from(it.0.clone()).into_rgb8());
        let total = mean_flip(&theirs, &ours) * f64::from(SIZE.element_product());
        let covered = reference.0.pixels().filter(|pixel| pixel[1] > 0).count();
        Quality {
            coverage_error: (self.covered_area() / reference.covered_area() - 1.0).abs(),
            flip: total / covered as f64,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Columns that face up and right in turn, with every `gap`th left undrawn.
    fn stripes(gap: u32) -> Shaded {
        let normal = |index: u32| {
            let column = index % SIZE.x / 8;
            (column % gap != gap - 1).then_some([Vec3::Y, Vec3::X][column as usize % 2])
        };
        Shaded::from_normals(&Normals((0..SIZE.element_product()).map(normal).collect()))
    }

    #[test]
    fn dropping_geometry_shows_in_coverage_and_flip() {
        let whole = stripes(u32::MAX);
        let (same, thinned) = (whole.against(&whole), stripes(10).against(&whole));
        assert_eq!((same.coverage_error, same.flip), (0.0, 0.0));
        assert!((thinned.coverage_error - 0.1).abs() < 1e-9);
        assert!(thinned.flip > 0.05, "{}", thinned.flip);
    }
}
