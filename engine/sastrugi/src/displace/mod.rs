//! Displacement: heightmaps become geometry before a mesh is cooked.

#[cfg(feature = "import")]
pub(crate) mod file;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use glam::{Affine2, Vec2};
use sastrugi_cook::HeightRule;
use sastrugi_geometry::{self as geometry, MAX_UV_SETS};

use crate::{Error, Material, Mesh, Result, Wrap};

/// The name of the rule for every material that has none of its own.
const ANY_MATERIAL: &str = "*";

/// How a heightmap moves one material's triangles along their normals: by
/// `(height - midlevel) * height_scale` metres.
#[derive(Clone, PartialEq)]
#[non_exhaustive]
pub struct DisplacementRule {
    /// The heightmap's width and height.
    pub size: [u32; 2],
    /// Its values in rows from the top, which are filtered bilinearly.
    pub heights: Arc<[f32]>,
    /// 1 by default.
    pub height_scale: f32,
    /// The value that leaves the surface in place; 0 by default.
    pub midlevel: f32,
    /// The UV set to read. By default the heightmap lies on the mesh as the material's base colour
    /// texture does, transform included, or else by set 0.
    pub uv_set: Option<u32>,
    /// Multiplies the UVs; 1 by default.
    pub uv_scale: Vec2,
    /// What lies outside 0 to 1; it repeats by default.
    pub wrap: Wrap,
    /// Leaves open borders exactly as they are, so that modular pieces still meet. Cook the result
    /// with [`CookOptions::lock_borders`](crate::CookOptions::lock_borders).
    pub pin_borders: bool,
    /// The metres over which the surface gives way to a seam, a hard edge or a pinned border. By
    /// default twice the furthest that the rule moves anything.
    pub blend: Option<f32>,
    /// Keeps the coarse mesh's normals, for a material whose normal map already shows the relief.
    pub keep_normals: bool,
}

impl std::fmt::Debug for DisplacementRule {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut fields = f.debug_struct("DisplacementRule");
        fields.field("size", &self.size).field("height_scale", &self.height_scale);
        fields.field("midlevel", &self.midlevel).finish_non_exhaustive()
    }
}

impl DisplacementRule {
    /// For a heightmap in metres.
    pub fn new(size: [u32; 2], heights: impl Into<Arc<[f32]>>) -> Self {
        Self {
            size,
            heights: heights.into(),
            height_scale: 1.0,
            midlevel: 0.0,
            uv_set: None,
            uv_scale: Vec2::ONE,
            wrap: Wrap::Repeat,
            pin_borders: false,
            blend: None,
            keep_normals: false,
        }
    }

    /// Checks it, and gives it as it applies to a mesh whose unit is the metre.
    fn checked(&self) -> Result<HeightRule<'_>> {
        let refuse =
            |name: &str, rule: &str| Err(Error::invalid(format!("`{name}` must be {rule}")));
        let ([width, height], count) = (self.size, self.heights.len());
        if count == 0 || count as u64 != u64::from(width) * u64::from(height) {
            return refuse(
                "heights",
                &format!("{width}x{height} values, at least one, not {count}"),
            );
        }
        for (name, values) in [
            ("heights", &self.heights[..]),
            ("height_scale", &[self.height_scale]),
            ("midlevel", &[self.midlevel]),
            ("uv_scale", &self.uv_scale.to_array()),
        ] {
            if !values.iter().all(|value| value.is_finite()) {
                return refuse(name, "finite");
            }
        }
        if self.uv_set.is_some_and(|set| set as usize >= MAX_UV_SETS) {
            return refuse("uv_set", "0 to 3");
        }
        if self.blend.is_some_and(|blend| !(blend > 0.0 && blend.is_finite())) {
            return refuse("blend", "finite and above 0");
        }
        let (scale, midlevel) = (f64::from(self.height_scale), f64::from(self.midlevel));
        let furthest = || {
            let moves = self.heights.iter().map(|&h| ((f64::from(h) - midlevel) * scale).abs());
            moves.fold(f32::MIN_POSITIVE.into(), f64::max)
        };
        Ok(HeightRule {
            size: self.size.into(),
            heights: &self.heights,
            scale,
            midlevel,
            uv_set: self.uv_set.unwrap_or(0) as usize,
            texture_from_uv: Affine2::from_scale(self.uv_scale).as_daffine2(),
            wrap: self.wrap,
            pin_borders: self.pin_borders,
            blend: self.blend.map_or_else(|| 2.0 * furthest(), f64::from),
            keep_normals: self.keep_normals,
        })
    }
}

/// Rules that cut coarse meshes into triangles which follow heightmaps, with no cracks at UV seams,
/// hard edges or changes of material.
///
/// ```
/// use sastrugi::glam::{vec2, vec3};
/// use sastrugi::{Displacement, DisplacementRule, Mesh, Model};
///
/// let corners = vec![vec3(0.0, 0.0, 0.0), vec3(1.0, 0.0, 0.0), vec3(0.0, 1.0, 0.0)];
/// let mut coarse = Mesh::new(corners, vec![[0, 1, 2]]);
/// coarse.uv_sets = vec![vec![vec2(0.0, 4.0), vec2(4.0, 4.0), vec2(0.0, 0.0)]];
///
/// let studs = DisplacementRule::new([2, 2], [0.0, 0.03, 0.03, 0.0]);
/// let mesh = Displacement::new(0.002).with_rule("*", studs).apply(&coarse, &[])?;
/// assert!(mesh.triangles.len() > 100);
/// let model = Model::from_mesh(mesh)?;
/// # Ok::<(), sastrugi::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Displacement {
    /// How far the triangles may lie from the displaced surface at any texel's centre, in metres.
    pub max_error: f32,
    /// By material name. The rule named `*` is for all others; without one, they stay as they are.
    pub materials: BTreeMap<String, DisplacementRule>,
    /// The files that it was read from.
    files: Vec<PathBuf>,
}

/// A material's name, and the UV set and transform of its base colour texture.
type Look<'a> = (&'a str, Option<(u32, Affine2)>);

impl Displacement {
    /// With no rules.
    pub fn new(max_error: f32) -> Self {
        Self { max_error, materials: BTreeMap::new(), files: Vec::new() }
    }

    /// With this material's rule added or changed.
    #[must_use]
    pub fn with_rule(mut self, material: &str, rule: DisplacementRule) -> Self {
        self.materials.insert(material.to_owned(), rule);
        self
    }

    /// The displaced mesh, which has normals. `materials` are those that it will be cooked with; if
    /// there are none, only the rule `*` applies. It runs on the current `rayon` pool.
    pub fn apply(&self, mesh: &Mesh, materials: &[Material]) -> Result<Mesh> {
        let default = [Material::default()];
        let materials = if materials.is_empty() { &default } else { materials };
        materials.iter().try_for_each(Material::check)?;
        let looks = materials.iter().map(|material| {
            let color = material.base_color_texture.as_ref();
            (material.name.as_str(), color.map(|color| (color.uv_set, color.texture_from_uv)))
        });
        let rules = self.rules_for(&looks.collect::<Vec<_>>())?;
        self.displace(&mesh.clone().into_geometry(), &rules, 1.0).map(Mesh::from_geometry)
    }

    /// Each material's rule. Some material must have one.
    fn rules_for(&self, materials: &[Look]) -> Result<Vec<Option<HeightRule<'_>>>> {
        if !(self.max_error > 0.0 && self.max_error.is_finite()) {
            let error = self.max_error;
            return Err(Error::invalid(format!("`max_error` must be above 0, not {error}")));
        }
        let mut checked = BTreeMap::new();
        for (name, rule) in &self.materials {
            let place = |error: Error| error.at(format!("the rule for `{}`", name.escape_debug()));
            checked.insert(name.as_str(), (rule.checked().map_err(place)?, rule.uv_set.is_none()));
        }
        let find = |&(name, color): &Look| {
            let &(mut rule, follows_color) = checked.get(name).or(checked.get(ANY_MATERIAL))?;
            if let Some((uv_set, texture_from_uv)) = color.filter(|_| follows_color) {
                rule.uv_set = uv_set as usize;
                rule.texture_from_uv *= texture_from_uv.as_daffine2();
            }
            Some(rule)
        };
        let rules: Vec<_> = materials.iter().map(find).collect();
        if rules.iter().all(Option::is_none) {
            let names: Vec<_> = materials.iter().map(|look| look.0).collect();
            return Err(Error::invalid(format!("no rule is for any of the materials {names:?}")));
        }
        Ok(rules)
    }

    /// `unit` is the mesh's, in metres.
    fn displace(
        &self,
        mesh: &geometry::Mesh,
        rules: &[Option<HeightRule>],
        unit: f64,
    ) -> Result<geometry::Mesh> {
        let mut rules = rules.to_vec();
        for rule in rules.iter_mut().flatten() {
            (rule.scale, rule.blend) = (rule.scale / unit, rule.blend / unit);
        }
        let max_error = f64::from(self.max_error) / unit;
        sastrugi_cook::displace(mesh, &rules, max_error).map_err(Error::invalid)
    }
}
