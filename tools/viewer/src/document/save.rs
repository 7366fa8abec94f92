//! Writes values into a scene file's text, and leaves all else as it was typed.

use std::path::Path;

use sastrugi::glam::{DVec3, Vec3};
use sastrugi::{Camera, Error, Param, Projection, Result};
use toml_edit::{Array, DocumentMut, InlineTable, Item, Table, TableLike};

use super::place::{MaterialName, Place, Value};

const BOM: &str = "\u{feff}";

pub struct SceneText {
    document: DocumentMut,
    has_bom: bool,
    has_crlf: bool,
}

impl SceneText {
    pub fn parse(text: &str) -> Result<Self> {
        let document = text.strip_prefix(BOM).unwrap_or(text).parse().map_err(Error::invalid)?;
        Ok(Self { document, has_bom: text.starts_with(BOM), has_crlf: text.contains("\r\n") })
    }

    /// A scene that shows a model file of its own folder.
    pub fn of_model(model: &Path) -> Result<Self> {
        let name = model.file_name().and_then(|name| name.to_str());
        let name =
            name.ok_or_else(|| Error::invalid("a scene file cannot hold this file's name"))?;
        let path = toml_edit::Value::from(name);
        Self::parse(&format!(
            "version = 1\n\n[models.model]\npath = {path}\n\n[[instances]]\nmodel = \"model\"\n"
        ))
    }

    pub fn text(&self) -> String {
        let text = self.document.to_string().replace("\r\n", "\n");
        let text = if self.has_crlf { text.replace('\n', "\r\n") } else { text };
        if self.has_bom { format!("{BOM}{text}") } else { text }
    }

    /// Returns false, and changes nothing, if no file can name the place.
    pub fn set(&mut self, place: &Place, value: &Value) -> Result<bool> {
        match (place, value) {
            (
                Place::Factor(MaterialName::Index(_), _) | Place::Param(MaterialName::Index(_), _),
                _,
            ) => {
                return Ok(false);
            }
            (Place::Setting(key), Value::Text(text)) => {
                let value = text.parse().unwrap_or_else(|_| text.as_str().into());
                put_setting(self.section(&["settings"])?, key, value)?;
            }
            (Place::Sun(key), Value::Param(value)) => {
                put(self.section(&["sun"])?, key, bare(value))
            }
            (Place::Sky(key), Value::Param(value)) => {
                put(self.section(&["sky"])?, key, bare(value))
            }
            (Place::SceneParam(name), Value::Param(value)) => {
                put_param(self.section(&["params"])?, name, value);
            }
            (Place::Factor(material, key), Value::Param(value)) => {
                put(self.material(material)?, key, bare(value));
            }
            (Place::Param(material, name), Value::Param(value)) => {
                put_param(child(self.material(material)?, "params", true)?, name, value);
            }
            _ => unreachable!("settings are text, and nothing else is"),
        }
        Ok(true)
    }

    pub fn set_camera(&mut self, camera: &Camera, target: DVec3) -> Result<()> {
        let table = self.section(&["camera"])?;
        if table.contains_key("keys") {
            return Err(Error::invalid("its camera follows `keys`, which a view would replace"));
        }
        // Five digits of the distance are far below a pixel, and spare the file a row of noise.
        let digits = 5 - camera.position.distance(target).log10().ceil().clamp(-9.0, 5.0) as i32;
        let round = |value: f64| (value * 10f64.powi(digits)).round() / 10f64.powi(digits);
        for (key, point) in [("position", camera.position), ("target", target)] {
            put(table, key, Array::from_iter(point.to_array().map(round)).into());
        }
        if table.contains_key("up") {
            put(table, "up", numbers(&(camera.rotation * Vec3::Y).to_array()));
        }
        match camera.projection {
            Projection::Perspective { fov_y } => put(table, "fov_y", number(fov_y)),
            Projection::Orthographic { height } => put(table, "ortho_height", number(height)),
            _ => {}
        }
        if camera.near != Camera::default().near {
            put(table, "near", number(camera.near));
        }
        Ok(())
    }

    fn section(&mut self, path: &[&str]) -> Result<&mut dyn TableLike> {
        let root: &mut dyn TableLike = self.document.as_table_mut();
        path.iter().try_fold(root, |table, key| child(table, key, false))
    }

    /// A model's own material gets a table that is laid over it.
    fn material(&mut self, material: &MaterialName) -> Result<&mut dyn TableLike> {
        let name = match material {
            MaterialName::Table(name) => name.clone(),
            MaterialName::OfModel { model, own } => {
                let taken = self.section(&["materials"])?;
                let stem = if own.is_empty() { model } else { own };
                let numbered = (2..).map(|number| format!("{stem}-{number}"));
                let free =
                    [stem.clone()].into_iter().chain(numbered).find(|n| !taken.contains_key(n));
                let overlays = child(self.section(&["models", model])?, "materials", true)?;
                let laid = overlays.get(own).and_then(Item::as_str).map(str::to_owned);
                let name = laid.or(free).expect("the numbers have no end");
                put(overlays, own, name.as_str().into());
                name
            }
            MaterialName::Index(_) => unreachable!("`set` leaves these out"),
        };
        self.section(&["materials", &name])
    }
}

/// The table under `key`. A new one is written as `key.name = ..` if `dotted`, else under a header.
fn child<'a>(
    parent: &'a mut dyn TableLike,
    key: &str,
    dotted: bool,
) -> Result<&'a mut dyn TableLike> {
    if !parent.contains_key(key) {
        let mut table = Table::new();
        table.set_implicit(true);
        table.set_dotted(dotted);
        parent.insert(key, table.into());
    }
    let table = parent.get_mut(key).and_then(Item::as_table_like_mut);
    table.ok_or_else(|| Error::invalid(format!("`{key}` must be a table")))
}

/// A setting may be written with dotted keys, in nested tables or as one quoted key.
fn put_setting(table: &mut dyn TableLike, key: &str, value: toml_edit::Value) -> Result<()> {
    match key.split_once('.').filter(|_| !table.contains_key(key)) {
        Some((branch, rest)) => put_setting(child(table, branch, true)?, rest, value)?,
        None => put(table, key, value),
    }
    Ok(())
}

fn put_param(params: &mut dyn TableLike, name: &str, param: &Param) {
    let form = match param {
        Param::Color(_) => "color",
        Param::Int(_) => "int",
        Param::Curve(_) => "curve",
        _ => "value",
    };
    match params.get_mut(name).and_then(Item::as_table_like_mut) {
        Some(table) => put(table, form, bare(param)),
        None if form == "value" => put(params, name, bare(param)),
        None => put(params, name, InlineTable::from_iter([(form, bare(param))]).into()),
    }
}

fn put(table: &mut dyn TableLike, key: &str, value: toml_edit::Value) {
    match table.get_mut(key).and_then(Item::as_value_mut) {
        Some(old) => merge(old, value),
        None => drop(table.insert(key, value.into())),
    }
}

/// Changes as little as it can, since comments and spacing cling to each value.
fn merge(old: &mut toml_edit::Value, new: toml_edit::Value) {
    use toml_edit::Value::{Array, InlineTable};
    let as_number =
        |value: &toml_edit::Value| value.as_float().or(value.as_integer().map(|n| n as f64));
    match (old, new) {
        (Array(old), Array(new)) => {
            // A curve can lose keys. A longer array of numbers holds an alpha that is not edited.
            while old.len() > new.len() && new.iter().any(|item| item.is_inline_table()) {
                old.remove(old.len() - 1);
            }
            for (index, item) in new.into_iter().enumerate() {
                match old.get_mut(index) {
                    Some(old) => merge(old, item),
                    None => old.push(item),
                }
            }
        }
        (InlineTable(old), InlineTable(new)) => {
            for (key, value) in new {
                // Leaves out an alpha of 1 where the file does.
                let value = match (old.get(&key), value) {
                    (Some(Array(typed)), Array(mut color))
                        if typed.len() == 3 && color.get(3).and_then(as_number) == Some(1.0) =>
                    {
                        color.remove(3);
                        Array(color)
                    }
                    (_, value) => value,
                };
                put(old, &key, value);
            }
        }
        (old, new) if as_number(old).is_some() && as_number(old) == as_number(&new) => {}
        (old, mut new) => {
            *new.decor_mut() = old.decor().clone();
            *old = new;
        }
    }
}

fn bare(param: &Param) -> toml_edit::Value {
    match param {
        Param::Float(value) => number(*value),
        Param::Int(value) => i64::from(*value).into(),
        Param::Bool(value) => (*value).into(),
        Param::Vec2(value) => numbers(&value.to_array()),
        Param::Vec3(value) | Param::Color(value) => numbers(&value.to_array()),
        Param::Vec4(value) => numbers(&value.to_array()),
        Param::Curve(keys) => {
            let key = |key: &sastrugi::CurveKey| {
                InlineTable::from_iter([
                    ("at", number(key.at)),
                    ("color", numbers(&key.color.to_array())),
                ])
            };
            Array::from_iter(keys.iter().map(key)).into()
        }
        _ => unreachable!("the viewer edits no other kind"),
    }
}

/// By way of text, so that 0.1 is not written as 0.10000000149.
fn number(value: f32) -> toml_edit::Value {
    value.to_string().parse::<f64>().expect("a float reads its own text").into()
}

fn numbers(values: &[f32]) -> toml_edit::Value {
    Array::from_iter(values.iter().copied().map(number)).into()
}
