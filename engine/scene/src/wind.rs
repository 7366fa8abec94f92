//! The wind, and how a tree's answer to it is baked.

use glam::{DVec3, Vec2};
use sastrugi_geometry::wind::MAX_BRANCHES;

use crate::error::require;
use crate::random::{Random, mix};
use crate::{Instance, Result, Scene};

/// The most that the wind's or an instance's strength can be.
const MAX_STRENGTH: f32 = 16.0;

/// What sways the models that have baked wind.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Wind {
    /// The way that it blows, along X and Z; +X by default. Its length does not matter.
    pub direction: Vec2,
    /// Multiplies the baked motion, from 0 to 16: 1, the default, is a fresh breeze and 3 a gale.
    pub strength: f32,
}

impl Default for Wind {
    fn default() -> Self {
        Self::new(Vec2::X, 1.0)
    }
}

impl Wind {
    /// A wind that blows along `direction`.
    pub fn new(direction: Vec2, strength: f32) -> Self {
        Self { direction, strength }
    }

    /// Itself, if it is valid.
    #[doc(hidden)]
    pub fn checked(self) -> Result<Self> {
        let usable = self.direction.try_normalize().is_some();
        require(usable, "direction", "finite and not zero", self.direction)?;
        check_strength("strength", self.strength).map(|()| self)
    }
}

impl Scene {
    /// The most metres that the wind moves any point of an instance.
    pub(crate) fn sway_reach(&self, instance: &Instance) -> f64 {
        let model = self.model(instance.model).filter(|_| instance.evaluate_offset);
        let meshes = model.into_iter().flat_map(|model| &model.cooked.meshes);
        let reaches =
            meshes.filter_map(|it| Some(f64::from(it.wind.as_ref()?.reach) * it.grid_step));
        let scale = instance.transform.scale.abs().max_element();
        reaches.fold(0.0, f64::max) * f64::from(scale * instance.wind_strength * self.wind.strength)
    }
}

pub(crate) fn check_strength(name: &str, strength: f32) -> Result<()> {
    require((0.0..=MAX_STRENGTH).contains(&strength), name, "from 0 to 16", strength)
}

/// The phase of an instance that has none of its own. Saved scenes look the same only while this does.
pub(crate) fn phase_at(position: DVec3) -> f32 {
    let place = (position * 4.0).round().as_i64vec3().to_array();
    Random::new(place.into_iter().fold(0, |seed, axis| mix(seed, axis as u64))).unit() as f32
}

/// Where a model's branches come from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum BranchSource {
    /// A skin if there is one; nodes if they are animated or nest meshes; else the geometry.
    #[default]
    Auto,
    /// The joints of a glTF skin. Each vertex follows the one that weighs most.
    Skin,
    /// The glTF nodes that hold the meshes, whatever their shape. Skins count too.
    Nodes,
    /// The shape of the triangles alone.
    Geometry,
}

impl BranchSource {
    /// As scene files and the command spell them.
    #[doc(hidden)]
    pub const NAMES: [(&'static str, Self); 4] = [
        ("auto", Self::Auto),
        ("skin", Self::Skin),
        ("nodes", Self::Nodes),
        ("geometry", Self::Geometry),
    ];
}

/// How to bake a tree's motion in wind. If its skin or nodes are animated, that animation is the
/// motion, and only `source` counts.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct WindBake {
    /// Where the branches come from.
    pub source: BranchSource,
    /// From 1 to 4,096; 256 by default. Those that carry the least area ride on their parents.
    pub max_branches: u32,
    /// Multiplies how far branches bend, from 0 to 4; 1 by default.
    pub flexibility: f32,
    /// The length of the loop, from 1 to 50; 8 by default.
    pub seconds: f32,
}

impl Default for WindBake {
    fn default() -> Self {
        Self { source: BranchSource::Auto, max_branches: 256, flexibility: 1.0, seconds: 8.0 }
    }
}

impl WindBake {
    /// Fails unless every value is in its range.
    #[doc(hidden)]
    pub fn check(&self) -> Result<()> {
        let Self { max_branches, flexibility, seconds, .. } = *self;
        let fits = (1..=MAX_BRANCHES).contains(&max_branches);
        require(fits, "max_branches", "from 1 to 4096", max_branches)?;
        require((0.0..=4.0).contains(&flexibility), "flexibility", "from 0 to 4", flexibility)?;
        require((1.0..=50.0).contains(&seconds), "seconds", "from 1 to 50", seconds)
    }
}
