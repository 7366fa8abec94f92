//! Rules files, and the model files that they apply to.

use std::path::{Path, PathBuf};

use glam::{DMat3, DVec3, Vec2};
use sastrugi_geometry::{Bounds, Model as Source};
use sastrugi_import::Imported;
use sastrugi_scene::names;
use sastrugi_scene::node::{self, Node};

use super::{ANY_MATERIAL, Displacement, DisplacementRule};
use crate::scene_file::WRAPS;
use crate::{CookOptions, Error, Loader, Model, Result, Texture, glb, load};

/// The newest version of the format.
const VERSION: i64 = 1;
const DEFAULT_MAX_ERROR: f32 = 0.002;
const RULE_KEYS: [&str; 10] = [
    "heightmap",
    "channel",
    "height_scale",
    "midlevel",
    "uv_set",
    "uv_scale",
    "wrap",
    "pin_borders",
    "blend",
    "keep_normals",
];
const CHANNELS: [(&str, usize); 4] = [("r", 0), ("g", 1), ("b", 2), ("a", 3)];

impl Displacement {
    /// Reads a TOML file of rules, and the heightmaps that it names.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let text = node::read_text(path, "rules")?;
        let source = &node::Source::new(path, &text);
        let value = source.parse()?;
        let root = Node { source, key: "rules file", value: &value, offset: 0 };
        root.check_version(VERSION)?;
        let root = root.table(&["version", "max_error", "materials"])?;
        let max_error = root.read("max_error", |node| match node.float()? {
            error if error > 0.0 => Ok(error),
            _ => Err(node.must_be("above 0")),
        })?;
        let mut rules = Self::new(max_error.unwrap_or(DEFAULT_MAX_ERROR));
        rules.files.push(path.into());
        for entry in root.require("materials")?.entries()? {
            rules.materials.insert(entry.key.into(), read_rule(entry, &mut rules.files)?);
        }
        Ok(rules)
    }

    /// Imports a model and displaces it.
    fn import(&self, loader: &Loader, path: &Path) -> Result<Imported> {
        if load::is_cooked(path) {
            let message = "it is already cooked; displace the file that it came from";
            return Err(Error::invalid(message).at(path.display()));
        }
        let mut imported = loader.import_still(path)?;
        let warnings =
            self.displace_model(&mut imported.model).map_err(|e| e.at(path.display()))?;
        imported.warnings.extend(warnings.iter().map(|text| format!("{}: {text}", path.display())));
        imported.files.extend_from_slice(&self.files);
        Ok(imported)
    }

    /// Returns its warnings.
    fn displace_model(&self, model: &mut Source) -> Result<Vec<String>> {
        let looks = model.materials.iter().map(|material| {
            let color = material.base_color_texture;
            (material.name.as_str(), color.map(|color| (color.uv_set, color.texture_from_uv)))
        });
        let rules = self.rules_for(&looks.collect::<Vec<_>>())?;
        let own_names = || model.materials.iter().map(|material| material.name.as_str());
        // One file may serve a whole kit, of which a piece has only some materials.
        let unused = self.materials.keys().filter(|name| *name != ANY_MATERIAL);
        let unused = unused.filter(|name| own_names().all(|own| own != *name));
        let mut warnings: Vec<_> = unused
            .map(|name| {
                format!("a rule is unused: {}", names::unknown("material", name, own_names()))
            })
            .collect();

        // The least and the most that each mesh is stretched along any of its axes.
        let mut scales = vec![(f64::INFINITY, 0.0f64); model.meshes.len()];
        for placement in &model.placements {
            let DMat3 { x_axis, y_axis, z_axis } = placement.model_from_mesh.matrix3;
            let (least, most) = &mut scales[placement.mesh as usize];
            for length in [x_axis, y_axis, z_axis].map(DVec3::length) {
                (*least, *most) = (least.min(length), most.max(length));
            }
        }
        for (mesh, (least, most)) in model.meshes.iter_mut().zip(scales) {
            let used = if mesh.triangle_materials.is_empty() {
                &[0][..]
            } else {
                &mesh.triangle_materials
            };
            if most == 0.0 || used.iter().all(|&material| rules[material as usize].is_none()) {
                continue;
            }
            if most > 1.01 * least {
                warnings.push(format!(
                    "mesh {:?} is scaled by {least} to {most}; its relief has the stated size at {most}",
                    mesh.name
                ));
            }
            *mesh = self.displace(mesh, &rules, most)?;
        }
        model.bounds = bounds(model);
        Ok(warnings)
    }
}

fn bounds(model: &Source) -> Bounds {
    let mut bounds = Bounds { min: DVec3::INFINITY, max: DVec3::NEG_INFINITY };
    for placement in &model.placements {
        let mesh = &model.meshes[placement.mesh as usize];
        for position in &mesh.positions {
            let at = placement.model_from_mesh.transform_point3(mesh.origin + position.as_dvec3());
            bounds = Bounds { min: bounds.min.min(at), max: bounds.max.max(at) };
        }
    }
    bounds
}

fn read_rule(node: Node, files: &mut Vec<PathBuf>) -> Result<DisplacementRule> {
    let table = node.table(&RULE_KEYS)?;
    let (heightmap, height_scale) = (table.require("heightmap")?, table.require("height_scale")?);
    let channel = table.read("channel", |node| node.choice(&CHANNELS))?.unwrap_or(0);
    let mut rule = load_heightmap(&heightmap.path()?, channel).map_err(|e| heightmap.place(e))?;
    files.push(heightmap.path()?);
    rule.height_scale = height_scale.float()?;
    rule.midlevel = table.read("midlevel", Node::float)?.unwrap_or(rule.midlevel);
    rule.uv_set = table.read("uv_set", |node| node.whole(0, 3))?.map(|set| set as u32);
    let uv_scale = table.read("uv_scale", |node| match node.array_len() {
        Some(_) => node.array(Node::float).map(Vec2::from_array),
        None => node.float().map(Vec2::splat),
    })?;
    rule.uv_scale = uv_scale.unwrap_or(rule.uv_scale);
    rule.wrap = table.read("wrap", |node| node.choice(&WRAPS))?.unwrap_or_default();
    rule.pin_borders = table.read("pin_borders", Node::flag)?.unwrap_or(false);
    rule.blend = table.read("blend", Node::float)?;
    rule.keep_normals = table.read("keep_normals", Node::flag)?.unwrap_or(false);
    rule.checked().map_err(|error| table.place(error))?;
    Ok(rule)
}

/// A texture would round 16 bits to half floats, and spend memory on mips.
fn load_heightmap(path: &Path, channel: usize) -> Result<DisplacementRule> {
    let image = Texture::load_values(path)?;
    let heights = image.shares(channel);
    if !heights.iter().all(|height| height.is_finite()) {
        return Err(Error::invalid("it holds a value that is not finite").at(path.display()));
    }
    Ok(DisplacementRule::new([image.size[0], image.size[1]], heights))
}

impl Loader {
    /// Loads a `.gltf`, `.glb`, `.fbx`, `.obj`, `.ply` or `.stl` file, displaces it and cooks it. Lengths in
    /// the rules are in the model's space, whatever scale its nodes give to its meshes.
    pub fn displaced_model(
        &self,
        path: impl AsRef<Path>,
        displacement: &Displacement,
        options: &CookOptions,
    ) -> Result<Model> {
        let path = path.as_ref();
        self.cook_imported(path, displacement.import(self, path)?, options)
    }
}

/// A displaced model as a `.glb` file, or cooked as a `.sgeo` file.
pub struct Displaced {
    /// The file.
    pub bytes: Vec<u8>,
    /// Counted once for each use of a mesh.
    pub triangles: u64,
    /// The files that were read.
    pub files: Vec<PathBuf>,
    /// What was repaired or left out.
    pub warnings: Vec<String>,
}

/// Cooks the result if `to_cook`.
pub fn displace_file(
    loader: &Loader,
    path: &Path,
    displacement: &Displacement,
    options: &CookOptions,
    to_cook: bool,
) -> Result<Displaced> {
    let mut imported = displacement.import(loader, path)?;
    let (triangles, files) = (imported.model.triangle_count(), imported.files.clone());
    if !to_cook {
        if options.z_up {
            load::z_up::stand_up(&mut imported.model);
        }
        let bytes = glb::model_to_glb(&imported.model)?;
        return Ok(Displaced { bytes, triangles, files, warnings: imported.warnings });
    }
    let model = loader.cook_imported(path, imported, options)?;
    Ok(Displaced {
        bytes: model.cooked().to_bytes(),
        triangles,
        files,
        warnings: model.info().warnings,
    })
}
