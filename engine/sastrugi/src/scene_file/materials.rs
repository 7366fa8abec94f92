//! `[materials.NAME]`.

use std::collections::HashMap;
use std::path::PathBuf;

use glam::Vec4;
use sastrugi_geometry::{FACTORS, Factor, FactorKind, FactorValue, Sampler, TEXTURE_SLOTS};
use sastrugi_geometry::{factor_index, slot_index};
use sastrugi_scene::names;

use super::colors::{self, Role};
use super::instances::unless_false;
use super::node::{Node, Table};
use super::{SceneFile, params};
use crate::load::volumes::voxel_grid;
use crate::{
    ColorSpace, Filter, Material, MaterialTexture, Result, Shader, Texture, ViewId, ViewTarget,
    VoxelGrid, Wrap,
};

const OTHER_KEYS: [&str; 4] = ["name", "shader", "params", "textures"];
const TEXTURE_KEYS: [&str; 6] = ["path", "view", "color_space", "wrap", "filter", "editable"];
const VOLUME_TEXTURE_KEYS: [&str; 2] = ["slices", "grid"];
pub(super) const COLOR_SPACES: [(&str, ColorSpace); 2] =
    [("srgb", ColorSpace::Srgb), ("linear", ColorSpace::Linear)];
pub(crate) const WRAPS: [(&str, Wrap); 3] =
    [("repeat", Wrap::Repeat), ("clamp", Wrap::Clamp), ("mirror", Wrap::Mirror)];
pub(super) const FILTERS: [(&str, Filter); 2] =
    [("linear", Filter::Linear), ("nearest", Filter::Nearest)];

/// The file's materials. They stay tables, because laying one over a model's own material changes
/// only the keys that it states.
pub(super) struct MaterialReader<'a> {
    tables: Vec<Node<'a>>,
    by_name: HashMap<&'a str, Node<'a>>,
    /// By file, colour space and slices, so that materials share texels.
    textures: HashMap<(PathBuf, ColorSpace, Option<[u32; 2]>), Texture>,
    /// By the same, those that were asked for as `editable`.
    editable: HashMap<(PathBuf, ColorSpace, Option<[u32; 2]>), Texture>,
    /// Each of `[[views]]`.
    pub views: Vec<(ViewId, ViewTarget)>,
    /// By file and name.
    grids: HashMap<(PathBuf, Option<String>), Result<VoxelGrid>>,
    /// A table that is laid over several materials repeats its own.
    pub warnings: Vec<String>,
}

impl<'a> MaterialReader<'a> {
    pub fn new(tables: Vec<Node<'a>>) -> Self {
        let by_name = tables.iter().map(|table| (table.key, *table)).collect();
        Self {
            tables,
            by_name,
            textures: HashMap::new(),
            editable: HashMap::new(),
            views: Vec::new(),
            grids: HashMap::new(),
            warnings: Vec::new(),
        }
    }

    /// The table of the material that `reference` names.
    pub fn find(&self, reference: Node) -> Result<Node<'a>> {
        let name = reference.text()?;
        self.by_name.get(name).copied().ok_or_else(|| {
            reference.place(names::unknown("material", name, self.tables.iter().map(|t| t.key)))
        })
    }

    pub fn add_all(&mut self, file: &mut SceneFile) -> Result<()> {
        for node in self.tables.clone() {
            let material = self.lay_over(node, Material::new(node.key), &mut file.files)?;
            let id = file.scene.add_material(material).map_err(|error| node.place(error))?;
            file.materials.insert(node.key.into(), vec![id]);
        }
        Ok(())
    }

    pub fn lay_over(
        &mut self,
        node: Node,
        mut material: Material,
        files: &mut Vec<PathBuf>,
    ) -> Result<Material> {
        let factors = FACTORS.iter().map(|factor| factor.key);
        let slots = TEXTURE_SLOTS.iter().map(|slot| slot.key);
        let table = node.table(&Vec::from_iter(factors.chain(slots).chain(OTHER_KEYS)))?;
        let mut values = material.factors();
        let m = &mut material;
        for &entry in &table.entries {
            if let Some(at) = factor_index(entry.key) {
                values[at] = read_factor(entry, &FACTORS[at], values[at], &mut self.warnings)?;
            } else if let Some(at) = slot_index(entry.key) {
                let space = Material::color_space_of_slot(at);
                *m.standard_textures_mut()[at] =
                    unless_false(entry, |node| self.standard_texture(node, space, files))?;
            }
            match entry.key {
                "name" => m.name = entry.text()?.into(),
                "shader" => {
                    m.shader = Some(Shader::load(entry.path()?).map_err(|e| entry.place(e))?);
                    files.push(entry.path()?);
                }
                "params" => {
                    for param in entry.entries()? {
                        let (value, range) = params::read(param, &mut self.warnings)?;
                        m.params.insert(param.key.into(), value);
                        m.param_ranges.extend(range.map(|range| (param.key.into(), range)));
                    }
                }
                "textures" => {
                    for named in entry.entries()? {
                        names::check_identifier("texture", named.key)
                            .map_err(|e| named.place(e))?;
                        let texture = self.texture(
                            &texture_table(named, &VOLUME_TEXTURE_KEYS)?,
                            ColorSpace::Srgb,
                            files,
                        )?;
                        m.textures.insert(named.key.into(), texture);
                    }
                }
                _ => {}
            }
        }
        whiten_unstated_factors(&table, &mut values);
        material.set_factors(values);
        material.check_values().map_err(|error| table.place(error))?;
        Ok(material)
    }

    pub fn environment(&mut self, node: Node, files: &mut Vec<PathBuf>) -> Result<Texture> {
        self.texture(&texture_table(node, &[])?, ColorSpace::Srgb, files)
    }

    /// A volume's own texture, and the grid that it comes from if any.
    pub fn volume_texture(
        &mut self,
        node: Node,
        files: &mut Vec<PathBuf>,
    ) -> Result<(Texture, Option<VoxelGrid>)> {
        let table = texture_table(node, &VOLUME_TEXTURE_KEYS)?;
        Ok((self.texture(&table, ColorSpace::Linear, files)?, self.grid(&table)?))
    }

    /// `None` unless the table names an OpenVDB file.
    fn grid(&mut self, table: &Table) -> Result<Option<VoxelGrid>> {
        let path = table.require("path")?;
        let is_vdb = crate::files::extension(&path.path()?) == "vdb";
        if let Some(misplaced) = table.get(if is_vdb { "slices" } else { "grid" }) {
            return Err(misplaced.invalid("`grid` is for .vdb files, and `slices` for images"));
        } else if !is_vdb {
            return Ok(None);
        }
        let key = (path.path()?, table.read("grid", Node::text)?.map(String::from));
        let grid = self
            .grids
            .entry(key)
            .or_insert_with_key(|(file, name)| voxel_grid(file, name.as_deref()));
        grid.clone().map(Some).map_err(|error| path.place(error))
    }

    fn standard_texture(
        &mut self,
        node: Node,
        space: ColorSpace,
        files: &mut Vec<PathBuf>,
    ) -> Result<MaterialTexture> {
        let table = texture_table(node, &["uv_set", "transform"])?;
        let mut slot = MaterialTexture::from(self.texture(&table, space, files)?);
        slot.uv_set = table.read("uv_set", |node| node.whole(0, 3))?.unwrap_or(0) as u32;
        let columns = table.read("transform", |node| node.array(Node::float))?;
        slot.texture_from_uv =
            columns.map_or(slot.texture_from_uv, |it| glam::Affine2::from_cols_array(&it));
        Ok(slot)
    }

    fn texture(
        &mut self,
        table: &Table,
        usual_space: ColorSpace,
        files: &mut Vec<PathBuf>,
    ) -> Result<Texture> {
        let (texture, usual_wrap) = match table.get("view") {
            Some(number) => (self.view_texture(table, number)?, Wrap::Clamp),
            None => self.file_texture(table, usual_space, files)?,
        };
        with_sampler(texture.with_wrap(usual_wrap), table)
    }

    fn view_texture(&self, table: &Table, number: Node) -> Result<Texture> {
        let of_files = ["path", "color_space", "editable", "slices", "grid"];
        if let Some(misplaced) = of_files.into_iter().find_map(|key| table.get(key)) {
            return Err(misplaced.invalid("this is for a file, and cannot go with `view`"));
        } else if self.views.is_empty() {
            return Err(number.invalid("the scene has no `[[views]]`"));
        }
        let (id, target) = self.views[number.whole(1, self.views.len() as _)? as usize - 1];
        target.texture(id).map_err(|error| number.place(error))
    }

    /// Also returns how it wraps unless the table says.
    fn file_texture(
        &mut self,
        table: &Table,
        usual_space: ColorSpace,
        files: &mut Vec<PathBuf>,
    ) -> Result<(Texture, Wrap)> {
        let path = table.require("path")?;
        let space = table.read("color_space", |node| node.choice(&COLOR_SPACES))?;
        let count = |node: Node| node.whole(1, 2048).map(|count| count as u32);
        let slices = table.read("slices", |node| node.array(count))?;
        let key = (path.path()?, space.unwrap_or(usual_space), slices);
        let grid = self.grid(table)?;
        if let Some(grid) = &grid {
            files.push(key.0.clone());
            self.textures.insert(key.clone(), grid.texture.clone());
        } else if !self.textures.contains_key(&key) {
            let sheet = Texture::load(&key.0, key.1);
            let texture = match slices {
                Some([columns, rows]) => sheet.and_then(|sheet| sheet.to_volume(columns, rows)),
                None => sheet,
            };
            files.push(key.0.clone());
            self.textures.insert(key.clone(), texture.map_err(|error| path.place(error))?);
        }
        let mut texture = self.textures[&key].clone();
        if table.read("editable", Node::flag)? == Some(true) {
            texture = self.editable.entry(key).or_insert(texture.to_editable()?).clone();
        }
        Ok((texture, grid.map(|_| Wrap::Clamp).unwrap_or_default()))
    }
}

/// One word for all axes and cases, or one for each.
fn with_sampler(mut texture: Texture, table: &Table) -> Result<Texture> {
    let (wrap, filter) = (|node: Node| node.choice(&WRAPS), |node: Node| node.choice(&FILTERS));
    if let Some(node) = table.get("wrap") {
        let wrap = if node.value.is_array() { node.array(wrap)? } else { [wrap(node)?; 2] };
        let sampler = Sampler { wrap, ..texture.sampler() };
        texture = texture.with_sampler(sampler);
    }
    let Some(node) = table.get("filter") else { return Ok(texture) };
    if !node.value.is_array() {
        return Ok(texture.with_filter(filter(node)?));
    }
    let [mag, min, mip] = node.array(Ok)?;
    let (mag, min, mip) = (filter(mag)?, filter(min)?, unless_false(mip, filter)?);
    let sampler = Sampler { mag, min, mip, ..texture.sampler() };
    Ok(texture.with_sampler(sampler))
}

/// A colour that leaves out its alpha keeps that of `old`.
fn read_factor(node: Node, factor: &Factor, old: Vec4, warnings: &mut Vec<String>) -> Result<Vec4> {
    Ok(match factor.kind {
        FactorKind::Number(..) => node.float()?.to_vec4(),
        FactorKind::Reflectance if factor.width == 4 => {
            colors::rgba(node, old.w, Role::Reflectance, warnings)?
        }
        FactorKind::Reflectance => colors::rgb(node, Role::Reflectance, warnings)?.to_vec4(),
        FactorKind::Radiance => node.vec3()?.to_vec4(),
        FactorKind::Flag => node.flag()?.to_vec4(),
        FactorKind::Choice(words) => {
            let numbered: Vec<_> = words.iter().copied().zip(0u8..).collect();
            f32::from(node.choice(&numbered)?).to_vec4()
        }
    })
}

/// A texture that is given without its factor should show unchanged, so a factor that is still at
/// its default becomes 1. Alpha stays as it is.
fn whiten_unstated_factors(table: &Table, values: &mut [Vec4]) {
    let given = TEXTURE_SLOTS
        .iter()
        .filter(|slot| table.get(slot.key).is_some_and(|it| !it.value.is_bool()));
    let unstated = given.flat_map(|slot| slot.multiplies).filter(|key| table.get(key).is_none());
    let defaults = Material::default().factors();
    for at in unstated.filter_map(|key| factor_index(key)) {
        if values[at].truncate() == defaults[at].truncate() {
            values[at] = Vec4::ONE.with_w(values[at].w);
        }
    }
}

/// A bare string is short for `{ path = .. }`.
fn texture_table<'a>(node: Node<'a>, extra_keys: &[&str]) -> Result<Table<'a>> {
    if node.value.is_str() {
        Ok(Table { node, entries: vec![Node { key: "path", ..node }] })
    } else if node.value.is_table() {
        node.table(&[&TEXTURE_KEYS[..], extra_keys].concat())
    } else {
        Err(node.must_be("a path in quotes, or a table with `path`"))
    }
}
