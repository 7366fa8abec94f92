//! Courses of bricks and stones. One pattern gives both a wall's relief and its texture.

use std::f32::consts::TAU;

use rayon::prelude::*;
use sastrugi::glam::{Affine3A, IVec2, Vec2, Vec3, vec2, vec3};
use sastrugi::{ColorSpace, Displacement, DisplacementRule, Result, Texture};

use super::HALF;
use super::part::{Finish, Part, hash};
use crate::content::noise::Fractal;
use crate::content::rock::smoothstep;
use crate::content::shapes;

/// A pattern that repeats every cell. Places in it run from 0 to 1, from the top left.
pub struct Masonry {
    finish: Finish,
    /// Stones in a course, and courses.
    count: IVec2,
    /// The width of a joint, and how far stones stand out of it, in metres.
    joint: f32,
    relief: f32,
    /// Stones take a colour between two neighbours of these.
    colors: [Vec3; 3],
    mortar: Vec3,
}

pub const BRICKWORK: Masonry = Masonry {
    finish: Finish::Brickwork,
    count: IVec2::new(8, 24),
    joint: 0.02,
    relief: 0.03,
    colors: [vec3(0.2, 0.055, 0.035), vec3(0.4, 0.105, 0.05), vec3(0.52, 0.2, 0.09)],
    mortar: vec3(0.42, 0.37, 0.3),
};

pub const ASHLAR: Masonry = Masonry {
    finish: Finish::Ashlar,
    count: IVec2::new(4, 8),
    joint: 0.03,
    relief: 0.06,
    colors: [vec3(0.44, 0.35, 0.24), vec3(0.58, 0.48, 0.33), vec3(0.66, 0.58, 0.44)],
    mortar: vec3(0.24, 0.2, 0.15),
};

pub const COBBLES: Masonry = Masonry {
    finish: Finish::Cobbles,
    count: IVec2::new(8, 12),
    joint: 0.035,
    relief: 0.0,
    colors: [vec3(0.19, 0.18, 0.17), vec3(0.27, 0.245, 0.215), vec3(0.34, 0.29, 0.23)],
    mortar: vec3(0.1, 0.1, 0.075),
};

/// Noise that repeats with the pattern.
fn weather(noise: &Fractal, uv: Vec2) -> f32 {
    let (around, up) = (Vec2::from_angle(uv.x * TAU), Vec2::from_angle(uv.y * TAU));
    noise.at((around * (0.7 + 0.35 * up.x)).extend(0.5 * up.y))
}

impl Masonry {
    /// The stone at a place, the place within it from −0.5 to 0.5, and the metres to its edge.
    fn stone(&self, uv: Vec2) -> (IVec2, Vec2, f32) {
        let mut at = uv * self.count.as_vec2();
        at.x += (at.y.floor() * 0.5).fract();
        let within = at - at.floor() - 0.5;
        let to_edges = (0.5 - within.abs()) * 2.0 * HALF / self.count.as_vec2();
        (at.floor().as_ivec2().rem_euclid(self.count), within, to_edges.min_element())
    }

    pub fn texture(&self, name: &str) -> Result<Texture> {
        const SIDE: u32 = 512;
        let (stains, grain) = (Fractal::new(2, 1.5, 2), Fractal::new(3, 14.0, 2));
        let texel = |index: u32| {
            let uv = (vec2((index % SIDE) as f32, (index / SIDE) as f32) + 0.5) / SIDE as f32;
            let ((stone, _, to_edge), grain) = (self.stone(uv), weather(&grain, uv));
            let pick = hash(stone.x, stone.y) + hash(stone.y + 50, stone.x);
            let [dark, usual, light] = self.colors;
            let color = dark.lerp(usual, pick.min(1.0)).lerp(light, (pick - 1.0).max(0.0));
            let cover = smoothstep(0.35 * self.joint, 0.65 * self.joint, to_edge + 0.003 * grain);
            let color =
                self.mortar.lerp(color, cover) * (1.0 + 0.1 * weather(&stains, uv) + 0.14 * grain);
            color.powf(1.0 / 2.2).extend(1.0).to_array().map(|part| (part * 255.0) as u8)
        };
        let bytes = (0..SIDE * SIDE).into_par_iter().flat_map_iter(texel).collect();
        Texture::from_rgba8(name, [SIDE, SIDE, 1], bytes, ColorSpace::Srgb)
    }

    /// The pattern's relief. The stones' faces stay in the wall's plane, and run across its edges.
    fn displacement(&self) -> Displacement {
        const SIDE: u32 = 384;
        let rough = Fractal::new(4, 5.0, 2);
        let height = |index: u32| {
            let uv = (vec2((index % SIDE) as f32, (index / SIDE) as f32) + 0.5) / SIDE as f32;
            let (stone, within, to_edge) = self.stone(uv);
            let [out, lean, tilt] = [7, 8, 9].map(|salt| hash(stone.x + 20 * salt, stone.y) - 0.5);
            let face =
                1.0 + 0.7 * out + 0.5 * within.dot(vec2(lean, tilt)) + 0.25 * weather(&rough, uv);
            face * smoothstep(0.2 * self.joint, self.joint, to_edge)
        };
        let heights: Vec<f32> = (0..SIDE * SIDE).map(height).collect();
        let mut rule = DisplacementRule::new([SIDE; 2], heights);
        (rule.height_scale, rule.midlevel) = (self.relief, 1.0);
        (rule.pin_borders, rule.blend) = (true, Some(self.joint));
        Displacement::new(0.15 * self.relief).with_rule("*", rule)
    }

    /// A cell's +Z wall with every stone in relief. `opening` maps the outline of the square from
    /// −1 to 1 to that of a hole, in metres.
    pub fn wall(&self, opening: impl Fn(Vec2) -> Vec2) -> Part {
        // Every wall has the same 16 points on its edges, where it meets its neighbours.
        let mut coarse = shapes::sheet("wall", [16, 1], |uv| {
            let step = (uv.x * 16.0) as usize % 16;
            let on_top = vec2((step % 4) as f32 / 2.0 - 1.0, 1.0);
            let square = (0..step / 4).fold(on_top, |at, _| -at.perp());
            let at = if uv.y == 0.0 { (square + Vec2::Y) * HALF } else { opening(square) };
            at.extend(HALF + self.relief)
        });
        let uv = |at: &Vec3| vec2(at.x + HALF, 2.0 * HALF - at.y) / (2.0 * HALF);
        coarse.uv_sets[0] = coarse.positions.iter().map(uv).collect();
        coarse.normals.fill(Vec3::Z);
        let mesh =
            self.displacement().apply(&coarse, &[]).expect("the wall and its rule are sound");
        let mut part = Part::default();
        part.add(mesh, self.finish, Vec3::ONE, Affine3A::IDENTITY);
        part
    }

    /// The same without a hole.
    pub fn blank_wall(&self) -> Part {
        self.wall(|_| Vec2::Y * HALF)
    }
}
