//! Courses of bricks and stones. One pattern gives both a wall's relief and its texture.

use std::f32::consts::TAU;

use sastrugi::glam::{Affine3A, IVec2, Vec2, Vec3, vec2, vec3};
use sastrugi::{ColorSpace, Result, Texture};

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

fn on_wall(uv: Vec2, relief: f32) -> Vec3 {
    vec3((uv.x * 2.0 - 1.0) * HALF, (1.0 - uv.y) * 2.0 * HALF, HALF + relief)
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
        let bytes = (0..SIDE * SIDE).flat_map(texel).collect();
        Texture::from_rgba8(name, [SIDE, SIDE, 1], bytes, ColorSpace::Srgb)
    }

    /// A cell's +Z wall with every stone in relief. `is_open` cuts holes, by (x, y) in metres.
    pub fn wall(&self, is_open: impl Fn(Vec2) -> bool) -> Part {
        let rough = Fractal::new(4, 5.0, 2);
        let mut mesh = shapes::sheet("wall", [128, 144], |uv| {
            let (stone, within, to_edge) = self.stone(uv);
            let [out, lean, tilt] = [7, 8, 9].map(|salt| hash(stone.x + 20 * salt, stone.y) - 0.5);
            let face =
                1.0 + 0.7 * out + 0.5 * within.dot(vec2(lean, tilt)) + 0.25 * weather(&rough, uv);
            let height = self.relief * face * smoothstep(0.0, 1.3 * self.joint, to_edge);
            on_wall(uv, height)
        });
        let positions = &mesh.positions;
        mesh.triangles.retain(|t| !t.iter().all(|&i| is_open(positions[i as usize].truncate())));
        let mut part = Part::default();
        part.add(mesh, self.finish, Vec3::ONE, Affine3A::IDENTITY);

        // Walls that meet are simplified apart, so strips behind their edges hide the cracks.
        for (min, size) in [(vec2(0.96, 0.0), vec2(0.07, 1.0)), (vec2(0.0, -0.03), vec2(1.0, 0.07))]
        {
            let mut strip = shapes::sheet("strip", [1, 1], |uv| on_wall(min + uv * size, -0.02));
            strip.uv_sets[0].iter_mut().for_each(|uv| *uv = min + *uv * size);
            part.add(strip, self.finish, Vec3::ONE, Affine3A::IDENTITY);
        }
        part
    }
}
