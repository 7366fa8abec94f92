//! Patterns of bricks and stones in courses. Each gives a heightmap and a texture that repeat.

use rayon::prelude::*;
use sastrugi::glam::{IVec2, Vec2, Vec3, Vec4, ivec2, vec2, vec3};
use sastrugi::{ColorSpace, DisplacementRule, Material, Result, Texture};

use crate::content::rock::smoothstep;

/// Lengths are in metres.
pub struct Bond {
    pub name: &'static str,
    /// The side of the square that repeats, and its texels.
    pub side: f32,
    texels: u32,
    courses: i32,
    /// For even and odd courses: how many stones, and by what share of one they are shifted.
    stones: [(i32, f32); 2],
    /// How much their lengths differ, and how far their outlines wander.
    unevenness: f32,
    wander: f32,
    joint: f32,
    /// The radius of their corners, and the width over which they rise from the joint.
    corner: f32,
    shoulder: f32,
    relief: f32,
    /// How much their heights and slopes differ, as a share of the relief.
    settling: f32,
    roughness: f32,
    /// Stones take a colour between two neighbours of these.
    colors: [Vec3; 4],
    /// Bare and overgrown.
    mortar: [Vec3; 2],
}

/// English bond: courses of stretchers and of headers in turn.
pub const BRICK: Bond = Bond {
    name: "brick",
    side: 1.8,
    texels: 1024,
    courses: 24,
    stones: [(8, 0.0), (16, 0.5)],
    unevenness: 0.03,
    wander: 0.002,
    joint: 0.011,
    corner: 0.007,
    shoulder: 0.006,
    relief: 0.016,
    settling: 0.8,
    roughness: 0.85,
    colors: [
        vec3(0.11, 0.055, 0.05),
        vec3(0.33, 0.085, 0.045),
        vec3(0.46, 0.15, 0.065),
        vec3(0.55, 0.3, 0.15),
    ],
    mortar: [vec3(0.48, 0.43, 0.35), vec3(0.3, 0.27, 0.21)],
};

pub const RUBBLE: Bond = Bond {
    name: "rubble",
    side: 2.4,
    texels: 512,
    courses: 10,
    stones: [(5, 0.0), (6, 0.4)],
    unevenness: 0.55,
    wander: 0.018,
    joint: 0.02,
    corner: 0.05,
    shoulder: 0.04,
    relief: 0.06,
    settling: 0.8,
    roughness: 0.9,
    colors: [
        vec3(0.25, 0.22, 0.19),
        vec3(0.4, 0.33, 0.24),
        vec3(0.5, 0.41, 0.28),
        vec3(0.56, 0.5, 0.4),
    ],
    mortar: [vec3(0.3, 0.27, 0.21), vec3(0.14, 0.14, 0.08)],
};

/// No stone crosses the square's edge, where tiles are pinned.
pub const SETTS: Bond = Bond {
    name: "setts",
    side: 2.4,
    texels: 768,
    courses: 16,
    stones: [(10, 0.0), (13, 0.0)],
    unevenness: 0.55,
    wander: 0.008,
    joint: 0.012,
    corner: 0.04,
    shoulder: 0.04,
    relief: 0.028,
    settling: 0.6,
    roughness: 0.55,
    colors: [
        vec3(0.12, 0.125, 0.135),
        vec3(0.2, 0.19, 0.18),
        vec3(0.27, 0.235, 0.2),
        vec3(0.34, 0.28, 0.22),
    ],
    mortar: [vec3(0.075, 0.06, 0.045), vec3(0.07, 0.11, 0.02)],
};

/// From -0.5 to 0.5.
fn hash(at: IVec2, salt: u32) -> f32 {
    let mixed = (at.x as u32).wrapping_mul(0x9e37_79b9)
        ^ (at.y as u32).wrapping_mul(0x85eb_ca6b)
        ^ salt.wrapping_mul(0xc2b2_ae35);
    let mixed = (mixed ^ mixed >> 15).wrapping_mul(0x2c1b_3c6d);
    ((mixed ^ mixed >> 13).wrapping_mul(0x297a_2d39) >> 8) as f32 / (1 << 24) as f32 - 0.5
}

/// Value noise from -0.5 to 0.5, with 2 to the `octave` cells in the square.
fn noise(uv: Vec2, octave: u32, salt: u32) -> f32 {
    let at = uv * (1 << octave) as f32;
    let (cell, last) = (at.as_ivec2(), (1 << octave) - 1);
    let within = at - cell.as_vec2();
    let share = within * within * (3.0 - 2.0 * within);
    let corner = |x: i32, y: i32| hash((cell + ivec2(x, y)) & last, salt + 16 * octave);
    let row = |y: i32| corner(0, y) * (1.0 - share.x) + corner(1, y) * share.x;
    row(0) * (1.0 - share.y) + row(1) * share.y
}

impl Bond {
    /// The stone at a place, the place relative to its centre, and half its size.
    fn stone(&self, uv: Vec2) -> (IVec2, Vec2, Vec2) {
        let down = uv.y * self.courses as f32;
        let course = (down.floor() as i32).rem_euclid(self.courses);
        let (count, shift) = self.stones[course as usize % 2];
        let start = |stone: i32| match stone.rem_euclid(count) {
            0 => stone as f32,
            wrapped => stone as f32 + self.unevenness * hash(ivec2(wrapped, course), 1),
        };
        let along = uv.x * count as f32 + shift;
        let nearest = along.round() as i32;
        let stone = nearest - i32::from(along < start(nearest));
        let (left, right) = (start(stone), start(stone + 1));
        let metres = self.side / vec2(count as f32, self.courses as f32);
        let from_center = vec2(along - left.midpoint(right), down - down.floor() - 0.5) * metres;
        (
            ivec2(stone.rem_euclid(count), course),
            from_center,
            vec2(right - left, 1.0) * metres / 2.0,
        )
    }

    /// The height above the joints, and the colour.
    fn texel(&self, uv: Vec2) -> (f32, Vec3) {
        let wander = vec2(noise(uv, 4, 2), noise(uv, 4, 3)) * 2.0 * self.wander / self.side;
        let (stone, from_center, half) = self.stone(uv + wander);
        let (patches, lumps) = (noise(uv, 3, 4), noise(uv, 5, 5) + 0.6 * noise(uv, 6, 6));
        let (pits, grain) = (noise(uv, 7, 7), noise(uv, 9, 8));

        // Frost has taken the faces off a few stones, and chips off the edges of more.
        let wear = smoothstep(0.25, 0.5, hash(stone, 9) + 0.3 * patches);
        let chips = smoothstep(0.1, 0.7, lumps + 0.3 * wear) * 0.011 + 0.002 * pits;
        let outside = from_center.abs() - half + self.joint / 2.0 + self.corner;
        let inside =
            self.corner - outside.max(Vec2::ZERO).length() - outside.max_element().min(0.0);
        let rise = ((inside - chips) / self.shoulder).clamp(0.0, 1.0);
        let slope = vec2(hash(stone, 10), hash(stone, 11)).dot(from_center / half);
        let face = 1.0 + self.settling * (hash(stone, 12) + 0.3 * slope) - 0.35 * wear
            + (0.14 + 0.4 * wear) * (lumps + 0.4 * pits);
        let height = self.relief * face.max(0.15) * rise * (2.0 - rise);

        let pick =
            (1.5 + 2.0 * hash(stone, 13) + 1.2 * hash(stone, 14) + 0.7 * lumps).clamp(0.0, 2.999);
        let color = self.colors[pick as usize].lerp(self.colors[pick as usize + 1], pick.fract());
        let color = color.lerp(self.colors[2] * 1.1, 0.5 * wear);
        let bloom = smoothstep(0.25, 0.75, patches + 0.35 * lumps + 0.3 * pits);
        let color = color.lerp(self.colors[3].lerp(self.mortar[0], 0.7), 0.55 * bloom);
        let mortar =
            self.mortar[0].lerp(self.mortar[1], smoothstep(-0.2, 0.3, 0.5 * pits - patches));
        let color = mortar.lerp(color, smoothstep(-0.001, 0.002, inside - 0.5 * chips));
        (height, color * (1.0 + 0.3 * pits + 0.4 * grain))
    }

    /// Its material, and the rule that displaces it. Both take UVs in sides.
    pub fn generate(&self) -> Result<(Material, DisplacementRule)> {
        let side = self.texels;
        let uv =
            |index: u32| (vec2((index % side) as f32, (index / side) as f32) + 0.5) / side as f32;
        let encode = |(height, color): (f32, Vec3)| {
            (height, (color.powf(1.0 / 2.2).extend(1.0) * 255.0).to_array().map(|part| part as u8))
        };
        let (heights, colors): (Vec<f32>, Vec<[u8; 4]>) =
            (0..side * side).into_par_iter().map(|index| encode(self.texel(uv(index)))).unzip();
        let texture = Texture::from_rgba8(
            self.name,
            [side, side, 1],
            colors.into_flattened(),
            ColorSpace::Srgb,
        )?;
        let mut material = Material::new(self.name);
        (material.base_color, material.roughness) = (Vec4::ONE, self.roughness);
        material.base_color_texture = Some(texture.into());
        let mut rule = DisplacementRule::new([side; 2], heights);
        (rule.pin_borders, rule.blend) = (true, Some(self.shoulder.min(0.015)));
        Ok((material, rule))
    }
}
