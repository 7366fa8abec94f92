//! What a picture shows.

use std::str::FromStr;

use crate::{Error, names};

/// What a picture shows. All but [`DebugView::Lit`] skip tone mapping.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DebugView {
    /// The shaded scene.
    #[default]
    Lit,
    /// Base colour.
    Albedo,
    /// Shading normals in world space.
    Normals,
    /// A colour for each triangle.
    Triangles,
    /// A colour for each cluster.
    Clusters,
    /// A colour for each instance.
    Instances,
    /// A colour for each level of detail.
    Lod,
    /// Which rasterizer drew the pixel.
    RasterPath,
    /// A colour for each raster program.
    RasterBins,
    /// Green where `world_position_offset` runs, red where it does not.
    EvaluateOffset,
    /// How many triangles covered the pixel.
    Overdraw,
    /// Motion vectors.
    Motion,
    /// How much of the sun is visible, from 0 to 1.
    Shadow,
    /// A colour for each of the sun's shadow pages.
    ShadowPages,
    /// The light that fog adds, over black.
    Fog,
    /// The surfaces that the distance field holds, tinted by level.
    DistanceField,
    /// The trail map: red where it is pressed, and green on rims.
    Snow,
    /// How many transparent surfaces lie in front of the opaque one.
    Transparency,
    /// What a white surface would show of the sky and of bounced light.
    Indirect,
    /// What smooth surfaces mirror, before their own colour.
    Reflections,
    /// The geometry that rays meet, with a colour for each instance.
    RayScene,
    /// The finest mip level that a material samples, from green for 0 to blue; red where it is missing.
    TextureLevels,
}

impl DebugView {
    /// Every view.
    pub const ALL: &[Self] = &[
        Self::Lit,
        Self::Albedo,
        Self::Normals,
        Self::Triangles,
        Self::Clusters,
        Self::Instances,
        Self::Lod,
        Self::RasterPath,
        Self::RasterBins,
        Self::EvaluateOffset,
        Self::Overdraw,
        Self::Motion,
        Self::Shadow,
        Self::ShadowPages,
        Self::Fog,
        Self::DistanceField,
        Self::Snow,
        Self::Transparency,
        Self::Indirect,
        Self::Reflections,
        Self::RayScene,
        Self::TextureLevels,
    ];

    /// The name that `--view` and [`str::parse`] take.
    pub fn name(self) -> &'static str {
        match self {
            Self::Lit => "lit",
            Self::Albedo => "albedo",
            Self::Normals => "normals",
            Self::Triangles => "triangles",
            Self::Clusters => "clusters",
            Self::Instances => "instances",
            Self::Lod => "lod",
            Self::RasterPath => "raster-path",
            Self::RasterBins => "raster-bins",
            Self::EvaluateOffset => "evaluate-offset",
            Self::Overdraw => "overdraw",
            Self::Motion => "motion",
            Self::Shadow => "shadow",
            Self::ShadowPages => "shadow-pages",
            Self::Fog => "fog",
            Self::DistanceField => "distance-field",
            Self::Snow => "snow",
            Self::Transparency => "transparency",
            Self::Indirect => "indirect",
            Self::Reflections => "reflections",
            Self::RayScene => "ray-scene",
            Self::TextureLevels => "texture-levels",
        }
    }
}

impl std::fmt::Display for DebugView {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for DebugView {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let view = Self::ALL.iter().copied().find(|view| view.name() == name);
        view.ok_or_else(|| names::unknown("view", name, Self::ALL.iter().map(|view| view.name())))
    }
}
