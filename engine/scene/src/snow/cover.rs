//! Where snow lies, how thickly, and on what.

use std::sync::Arc;

use glam::{DVec2, Vec3Swizzles};
use half::f16;

use super::Snow;
use super::tile::Span;
use crate::ground::Ground;
use crate::{Scene, TexelFormat, TextureData};

/// The most of the heightmap's points that are searched for its range under a box.
const SEARCHED_POINTS: i64 = 64;

/// Untouched snow, as a function of X and Z.
pub(super) struct Cover<'a> {
    pub snow: &'a Snow,
    pub texel_size: f64,
    ground: Option<&'a Ground>,
    /// The snow's area, cut to the terrain. It may be inside out.
    pub area: Option<[DVec2; 2]>,
    mask: Option<(Arc<TextureData>, [DVec2; 2])>,
}

fn footprint(ground: &Ground) -> [DVec2; 2] {
    [ground.position.xz(), ground.position.xz() + ground.extent()]
}

fn red(mask: &TextureData, at: DVec2) -> f32 {
    let index = at.y as usize * mask.size[0] as usize + at.x as usize;
    let bytes = &mask.levels[0][index * mask.format.bytes()..];
    let value = match mask.format {
        TexelFormat::Rgba16Float => f16::from_ne_bytes([bytes[0], bytes[1]]).to_f32(),
        TexelFormat::Rgba32Float => bytemuck::pod_read_unaligned(&bytes[..4]),
        _ => f32::from(bytes[0]) / 255.0,
    };
    if value > 0.0 { value.min(1.0) } else { 0.0 }
}

impl<'a> Cover<'a> {
    pub fn new(scene: &'a Scene, snow: &'a Snow) -> Self {
        let ground = scene.ground();
        let of_ground = ground.map(footprint);
        let both = snow.area.zip(of_ground).map(|(a, b)| [a[0].max(b[0]), a[1].min(b[1])]);
        let stated = snow.area.or(of_ground);
        Self {
            snow,
            texel_size: snow.texel_size.into(),
            ground,
            area: both.or(stated),
            mask: snow.mask.as_ref().map(|mask| mask.data()).zip(stated),
        }
    }

    pub fn has_terrain(&self) -> bool {
        self.ground.is_some()
    }

    pub fn is_flat(&self) -> bool {
        self.ground.is_none() && self.mask.is_none()
    }

    /// The nearest point of the area.
    pub fn clamp(&self, at: DVec2) -> DVec2 {
        self.area.map_or(at, |[min, max]| at.max(min).min(max))
    }

    /// The distance between the heightmap's points.
    pub fn spacing(&self) -> f64 {
        self.ground.map_or(0.0, |ground| ground.spacing)
    }

    /// The ground's height, which stays that of its edge beyond it.
    pub fn ground(&self, at: DVec2) -> f64 {
        self.ground.map_or(0.0, |ground| ground.clamped_height(at.x, at.y))
    }

    /// No more than the lowest ground under a box, and no less than the highest.
    pub fn ground_range(&self, [min, max]: [DVec2; 2]) -> [f64; 2] {
        let Some(ground) = self.ground else { return [0.0; 2] };
        let origin = ground.position.xz();
        let mut points = Span::covering([min - origin, max - origin], ground.spacing);
        points.max += 1;
        let sides = points.max - points.min + 1;
        if sides.x.saturating_mul(sides.y) > SEARCHED_POINTS {
            return ground.height_range().map(|height| ground.position.y + f64::from(height));
        }
        let heights = points.iter().map(|at| self.ground(origin + at.as_dvec2() * ground.spacing));
        heights.fold([f64::MAX, f64::MIN], |[low, high], y| [low.min(y), high.max(y)])
    }

    /// The share of the depth that the mask leaves, which stays that of its edge beyond it.
    pub fn share(&self, at: DVec2) -> f32 {
        let Some((mask, [min, max])) = &self.mask else { return 1.0 };
        let size = DVec2::new(mask.size[0].into(), mask.size[1].into());
        let place = ((at - min) / (max - min) * size - 0.5).clamp(DVec2::ZERO, size - 1.0);
        let (first, last, part) = (place.floor(), place.ceil(), place.fract().as_vec2());
        let row = |z| {
            let [left, right] = [first.x, last.x].map(|x| red(mask, DVec2::new(x, z)));
            left + (right - left) * part.x
        };
        let (top, bottom) = (row(first.y), row(last.y));
        top + (bottom - top) * part.y
    }

    /// The same, but 0 beyond the area.
    pub fn share_within(&self, at: DVec2) -> f32 {
        let is_inside = |[min, max]: [DVec2; 2]| at.cmpge(min).all() && at.cmple(max).all();
        if self.area.is_none_or(is_inside) { self.share(at) } else { 0.0 }
    }

    pub fn thickness(&self, at: DVec2) -> f64 {
        f64::from(self.snow.depth * self.share(at))
    }
}
