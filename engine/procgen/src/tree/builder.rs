//! What all trees are made of: limbs, and the leaves or cards on them.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3, vec2, vec3};
use sastrugi_geometry::Mesh;

use crate::random::{Random, mix};
use crate::wind::{Branch, Rig};

const BARK: u32 = 0;
pub const LEAVES: u32 = 1;
/// In radians. Successive turns by it never line up.
pub const GOLDEN_ANGLE: f32 = 2.399_963;

/// A stream of numbers.
pub struct Dice(Random);

impl Dice {
    pub fn between(&mut self, min: f32, max: f32) -> f32 {
        min + (max - min) * self.0.unit() as f32
    }

    /// Within the unit cube around zero.
    pub fn vector(&mut self) -> Vec3 {
        Vec3::from_array([0; 3].map(|_| self.between(-1.0, 1.0)))
    }

    /// Rounds up or down, so that the mean is `value`.
    pub fn round(&mut self, value: f32) -> usize {
        (value + self.between(0.0, 1.0)) as usize
    }
}

/// The horizontal direction at an angle from +X.
pub fn compass(angle: f32) -> Vec3 {
    vec3(angle.cos(), 0.0, angle.sin())
}

/// A cubic Bézier curve, and the branches of the rig that lie along it.
#[derive(Clone, Copy)]
pub struct Limb {
    points: [Vec3; 4],
    first_branch: u32,
    branches: u32,
}

impl Limb {
    pub fn position(&self, t: f32) -> Vec3 {
        let ([a, b, c, d], s) = (self.points, 1.0 - t);
        a * (s * s * s) + b * (3.0 * s * s * t) + c * (3.0 * s * t * t) + d * (t * t * t)
    }

    pub fn direction(&self, t: f32) -> Vec3 {
        let ([a, b, c, d], s) = (self.points, 1.0 - t);
        ((b - a) * (s * s) + (c - b) * (2.0 * s * t) + (d - c) * (t * t)).normalize_or(Vec3::Y)
    }

    /// Square to the limb and level, where that says which way.
    pub fn side(&self, t: f32) -> Vec3 {
        self.direction(t).cross(Vec3::Y).normalize_or(Vec3::X)
    }

    /// Square to the limb, at an angle around it.
    pub fn around(&self, t: f32, angle: f32) -> Vec3 {
        let side = self.side(t);
        side * angle.cos() + side.cross(self.direction(t)) * angle.sin()
    }

    pub fn branch(&self, t: f32) -> u32 {
        self.first_branch + ((t * self.branches as f32) as u32).min(self.branches - 1)
    }
}

/// Where a leaf starts, and how it lies.
#[derive(Clone, Copy)]
pub struct Leaf {
    pub base: Vec3,
    /// To its tip.
    pub along: Vec3,
    /// About the way that it faces.
    pub facing: Vec3,
    pub width: f32,
    pub color: Vec3,
    pub branch: u32,
}

impl Leaf {
    /// Its normal, and half its width to the left.
    pub fn frame(&self) -> (Vec3, Vec3) {
        let along = self.along.normalize();
        let left = self.facing.cross(along).normalize_or(along.any_orthonormal_vector());
        (along.cross(left), left * (0.5 * self.width))
    }
}

pub struct Builder {
    /// For the limbs, which are the same at any detail.
    pub shape: Dice,
    /// For what depends on the detail.
    pub dice: Dice,
    pub detail: f32,
    pub cards: bool,
    mesh: Mesh,
    uvs: Vec<Vec2>,
    rig: Rig,
}

impl Builder {
    pub fn new(seed: u64, detail: f32, cards: bool) -> Self {
        let [shape, dice] = [0, 1].map(|stream| Dice(Random::new(mix(seed, stream))));
        let (mesh, uvs, rig) = Default::default();
        Self { shape, dice, detail, cards, mesh, uvs, rig }
    }

    /// A limb that bends at this many joints; with none it rides on `parent`.
    pub fn limb(&mut self, parent: Option<u32>, points: [Vec3; 4], joints: u32) -> Limb {
        let first_branch = self.rig.branches.len() as u32;
        let limb = Limb { points, first_branch, branches: joints };
        for joint in 0..joints {
            let parent = if joint == 0 { parent } else { Some(first_branch + joint - 1) };
            let pivot = limb.position(joint as f32 / joints as f32);
            self.rig.branches.push(Branch { parent, pivot });
        }
        match joints {
            0 => Limb { points, first_branch: parent.unwrap_or(0), branches: 1 },
            _ => limb,
        }
    }

    /// A limb from `t` on another to `reach` from there, whose middle is pushed by `bow`.
    pub fn fork(&mut self, from: &Limb, t: f32, reach: Vec3, bow: Vec3, joints: u32) -> Limb {
        let start = from.position(t);
        let points = [Vec3::ZERO, reach / 3.0 + bow, reach / 1.5 + bow, reach].map(|p| start + p);
        self.limb(Some(from.branch(t)), points, joints)
    }

    /// How many of `full` pieces are left along one of two directions.
    pub fn pieces(&self, full: u32, least: u32) -> u32 {
        ((full as f32 * self.detail.sqrt()).round() as u32).max(least)
    }

    pub fn vertex(&mut self, position: Vec3, normal: Vec3, color: Vec3, branch: u32) -> u32 {
        self.mesh.positions.push(position);
        self.mesh.normals.push(normal.normalize_or(Vec3::Y));
        self.mesh.colors.push(color.clamp(Vec3::ZERO, Vec3::ONE).extend(1.0));
        self.rig.vertex_branches.push(branch);
        self.mesh.positions.len() as u32 - 1
    }

    pub fn triangle(&mut self, corners: [u32; 3], material: u32) {
        self.mesh.triangles.push(corners);
        self.mesh.triangle_materials.push(material);
    }

    /// Wraps a limb in bark, up to a point at its end. `profile` gives the radius and the colour at
    /// a place along it and an angle around it.
    pub fn tube(
        &mut self,
        limb: &Limb,
        [sides, rings]: [u32; 2],
        profile: impl Fn(f32, f32) -> (f32, Vec3),
    ) {
        let first = self.mesh.positions.len() as u32;
        let mut right = limb.direction(0.0).any_orthonormal_vector();
        let length = limb.position(0.0).distance(limb.position(1.0));
        let (step, turn) = (1.0 / rings as f32, TAU / sides as f32);
        for ring in 0..rings {
            let t = ring as f32 * step;
            let along = limb.direction(t);
            right = right.reject_from_normalized(along).normalize();
            for side in 0..sides {
                let angle = side as f32 * turn;
                let out = right * angle.cos() + along.cross(right) * angle.sin();
                let (radius, color) = profile(t, angle);
                let taper = (profile(t + step, angle).0 - radius) / (step * length);
                let ridge = (profile(t, angle + turn).0 - profile(t, angle - turn).0)
                    / (2.0 * turn * radius);
                let normal = out - along * taper - along.cross(out) * ridge;
                self.vertex(limb.position(t) + out * radius, normal, color, limb.branch(t));
            }
        }
        let (end, color) = (limb.position(1.0), profile(1.0, 0.0).1);
        let tip = self.vertex(end, limb.direction(1.0), color, limb.branch(1.0));
        for (ring, side) in (0..rings).flat_map(|ring| (0..sides).map(move |side| (ring, side))) {
            let [a, b] = [side, (side + 1) % sides].map(|side| first + ring * sides + side);
            if ring + 1 == rings {
                self.triangle([a, b, tip], BARK);
            } else {
                self.triangle([a, b, b + sides], BARK);
                self.triangle([a, b + sides, a + sides], BARK);
            }
        }
    }

    /// A smooth tube that tapers from this radius.
    pub fn stick(&mut self, limb: &Limb, pieces: [u32; 2], radius: f32) {
        self.tube(limb, pieces, |t, _| (radius * (1.0 - 0.75 * t), Vec3::splat(0.7)));
    }

    /// A furrowed tube that flares into roots.
    pub fn trunk(&mut self, limb: &Limb, radius: f32) {
        let (sides, rings) = (self.pieces(72, 5), self.pieces(220, 6));
        let depth = if sides >= 30 { 0.045 } else { 0.0 };
        self.tube(limb, [sides, rings], |t, angle| {
            let wander = 1.6 * (31.0 * t + 2.0 * angle).sin() + (83.0 * t - 3.0 * angle).sin();
            let furrow = (13.0 * angle + wander).sin();
            let roots = (-22.0 * t).exp() * (1.0 + 0.45 * (5.0 * angle).sin());
            let size = (1.0 - 0.94 * t) * (1.0 + depth * furrow) + 0.8 * roots;
            (radius * size, Vec3::splat(0.75 + 5.0 * depth * furrow))
        });
    }

    /// A pointed oval, folded along its midrib.
    pub fn oval_leaf(&mut self, leaf: &Leaf) {
        let (normal, left) = leaf.frame();
        let outline =
            [(0.0, 0.0), (0.25, -1.0), (0.65, -0.85), (1.0, 0.0), (0.65, 0.85), (0.25, 1.0)];
        let [a, b, c, d, e, f] = outline.map(|(along, across): (f32, f32)| {
            let lift = normal * (0.18 * leaf.width * across.abs());
            let position = leaf.base + leaf.along * along + left * across + lift;
            self.vertex(
                position,
                normal - left * (0.6 * across / leaf.width),
                leaf.color,
                leaf.branch,
            )
        });
        for corners in [[a, b, c], [a, c, d], [a, d, e], [a, e, f]] {
            self.triangle(corners, LEAVES);
        }
    }

    pub fn needle(&mut self, leaf: &Leaf) {
        let (normal, left) = leaf.frame();
        let corners = [-left, leaf.along, left]
            .map(|corner| self.vertex(leaf.base + corner, normal, leaf.color, leaf.branch));
        self.triangle(corners, LEAVES);
    }

    /// A rectangle with the whole texture on it, whose V runs from the base to the tip.
    pub fn card(&mut self, leaf: &Leaf) {
        let (normal, left) = leaf.frame();
        self.uvs.resize(self.mesh.positions.len(), Vec2::ZERO);
        let [a, b, c, d] = [vec2(0.0, 0.0), vec2(0.0, 1.0), Vec2::ONE, vec2(1.0, 0.0)].map(|uv| {
            self.uvs.push(uv);
            let position = leaf.base + leaf.along * uv.y + left * (2.0 * uv.x - 1.0);
            self.vertex(position, normal, leaf.color, leaf.branch)
        });
        self.triangle([a, b, c], LEAVES);
        self.triangle([a, c, d], LEAVES);
    }

    pub fn finish(self, name: String, scale: f32) -> (Mesh, Rig) {
        let Self { mut mesh, mut uvs, mut rig, .. } = self;
        mesh.name = name;
        mesh.positions.iter_mut().for_each(|position| *position *= scale);
        rig.branches.iter_mut().for_each(|branch| branch.pivot *= scale);
        if self.cards {
            uvs.resize(mesh.positions.len(), Vec2::ZERO);
            mesh.uv_sets.push(uvs);
        }
        (mesh, rig)
    }
}
