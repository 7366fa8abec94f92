//! Writes values into a scene file's text, and leaves all else as it was typed.

use std::path::Path;

use sastrugi::glam::{DVec3, Vec3};
use sastrugi::{Camera, Error, LightKind, Param, Projection, Result, SceneFile, Sky, Sun};
use toml_edit::visit_mut::VisitMut;
use toml_edit::{Array, ArrayOfTables, DocumentMut, InlineTable, Item, KeyMut, Table, TableLike};

use super::place::{MaterialName, Place, SUN, Value};
use super::pose::InstanceName;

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

    /// A scene that shows a model file of its own folder, under an image or the usual sky.
    pub fn of_model(model: &Path, environment: Option<&Path>, clip: Option<usize>) -> Result<Self> {
        let quoted = |path: &Path| {
            let text = path.to_str().map(toml_edit::Value::from);
            text.ok_or_else(|| Error::invalid("a scene file cannot hold this file's name"))
        };
        let absolute = |path| std::path::absolute(path).map_err(|cause| Error::io(path, cause));
        let path = quoted(model.file_name().unwrap_or_default().as_ref())?;
        let clip = clip.map(|clip| format!("animation = {clip}\n")).unwrap_or_default();
        let mut text = Self::parse(&format!(
            "version = 1\n\n[models.model]\npath = {path}\n\n[[instances]]\nmodel = \"model\"\n{clip}"
        ))?;
        if let Some(image) = environment {
            let (image, folder) = (absolute(image)?, absolute(model)?.with_file_name(""));
            let image = quoted(image.strip_prefix(folder).unwrap_or(&image))?;
            put(text.section(&["sky"])?, "environment", image);
        }
        Ok(text)
    }

    /// A `[sun]` takes the place of the models' directional lights, and shines under an image. So
    /// before the file gets one, this writes down the light that the scene has without it.
    pub fn state_daylight(&mut self, file: &SceneFile) -> Result<()> {
        if self.document.contains_key("sun") {
            return Ok(());
        }
        let (sun, sky) = (file.scene.shining_sun(), file.scene.sky());
        for field in SUN.iter().filter(|it| (it.get)(&sun) != (it.get)(&Sun::default())) {
            put(self.section(&["sun"])?, field.key, bare(&(field.get)(&sun)));
        }
        if sky.lowest_sun != Sky::default().lowest_sun {
            put(self.section(&["sky"])?, "lowest_sun", number(sky.lowest_sun));
        }
        for (_, light) in file.scene.lights().filter(|(id, _)| !file.lights.contains(id)) {
            let LightKind::Directional { direction } = light.kind else { continue };
            let entry = InlineTable::from_iter([
                ("type", "directional".into()),
                ("direction", numbers(&direction.to_array())),
                ("intensity", number(light.intensity)),
                ("color", numbers(&light.color.to_array())),
            ]);
            match self.document.entry("lights").or_insert(ArrayOfTables::new().into()) {
                Item::ArrayOfTables(lights) => lights.push(entry.into_table()),
                Item::Value(toml_edit::Value::Array(lights)) => lights.push(entry),
                _ => return Err(Error::invalid("`lights` must be written as [[lights]]")),
            }
        }
        Ok(())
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
            (Place::Pose(InstanceName::Index(_), _), _) => return Ok(false),
            (Place::Pose(InstanceName::Entry(entry), part), Value::Vector(value)) => {
                let table = self.entry("instances", *entry)?;
                if table.contains_key("keys") {
                    return Ok(false);
                }
                // Angles take the place of a quaternion.
                if let Some(old) = table
                    .get_mut(part.key())
                    .and_then(Item::as_array_mut)
                    .filter(|it| it.len() == 4)
                {
                    old.remove(3);
                }
                put(table, part.key(), Array::from_iter(value.to_array()).into());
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
            (Place::Variant(model), Value::Text(name)) => {
                put(self.section(&["models", model])?, "variant", name.into());
            }
            (Place::Factor(material, key), Value::Text(word)) => {
                put(self.material(material)?, key, word.into());
            }
            (Place::Factor(material, key), Value::Param(value)) => {
                put(self.material(material)?, key, bare(value));
            }
            (Place::Param(material, name), Value::Param(value)) => {
                put_param(child(self.material(material)?, "params", true)?, name, value);
            }
            _ => unreachable!("each place has one kind of value"),
        }
        Ok(true)
    }

    pub fn set_camera(&mut self, camera: &Camera, target: DVec3) -> Result<()> {
        if self.document.contains_key("views") && !self.document.contains_key("camera") {
            return Err(Error::invalid(
                "its cameras are those of `[[views]]`, which are not saved",
            ));
        }
        let table = self.section(&["camera"])?;
        if table.contains_key("keys") {
            return Err(Error::invalid("its camera follows `keys`, which a view would replace"));
        }
        // Round to five significant digits of the distance, which is far below a pixel and keeps the
        // file readable.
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

    fn entry(&mut self, array: &str, number: usize) -> Result<&mut dyn TableLike> {
        let entry = self.document.get_mut(array).and_then(|all| all.get_mut(number));
        let entry = entry.and_then(Item::as_table_like_mut);
        entry.ok_or_else(|| Error::invalid(format!("one of its `[[{array}]]` has gone")))
    }

    /// A table that says what this material is, and no other. A model's own material gets one that
    /// is laid over it, and a table that is shared is copied first.
    fn material(&mut self, material: &MaterialName) -> Result<&mut dyn TableLike> {
        let (stem, own) = match material {
            MaterialName::Table(name) => {
                if self.references(name).overlays > 0 {
                    let copy = self.new_material(name, Some(name))?;
                    self.visit_references(name, &mut |value, is_overlay| {
                        if is_overlay {
                            merge(value, copy.as_str().into());
                        }
                    });
                }
                return self.section(&["materials", name]);
            }
            MaterialName::OfModel { model, own } => (if own.is_empty() { model } else { own }, own),
            MaterialName::OfZone { own, .. } => (own, own),
            MaterialName::Index(_) => unreachable!("`set` leaves these out"),
        };
        if self.overlays(material)?.get(own).is_some_and(Item::is_table_like) {
            return child(self.overlays(material)?, own, true);
        }
        let overlays = self.overlays(material)?;
        let [laid, of_all] =
            [own.as_str(), "*"].map(|key| Some(overlays.get(key)?.as_str()?.to_owned()));
        let is_unshared = |name: &String| self.references(name).all == 1;
        let name = match laid.clone().filter(is_unshared) {
            Some(name) => name,
            None => {
                let of_all = of_all.filter(|_| matches!(material, MaterialName::OfZone { .. }));
                self.new_material(stem, laid.or(of_all).as_deref())?
            }
        };
        put(self.overlays(material)?, own, name.as_str().into());
        self.section(&["materials", &name])
    }

    /// The `materials` of the model or zone that a material belongs to.
    fn overlays(&mut self, material: &MaterialName) -> Result<&mut dyn TableLike> {
        let owner = match material {
            MaterialName::OfModel { model, .. } => self.section(&["models", model])?,
            MaterialName::OfZone { zone, .. } => self.entry("zones", *zone)?,
            _ => unreachable!("nothing is laid over the others"),
        };
        child(owner, "materials", true)
    }

    /// Adds a table that has the keys of `original`, and returns its name.
    fn new_material(&mut self, stem: &str, original: Option<&str>) -> Result<String> {
        let all = self.section(&["materials"])?;
        let numbered = (2..).map(|number| format!("{stem}-{number}"));
        let mut names = [stem.to_owned()].into_iter().chain(numbered);
        let name = names.find(|name| !all.contains_key(name)).expect("the numbers have no end");
        let copy = original.and_then(|original| all.get(original)).cloned();
        all.insert(&name, copy.unwrap_or_else(|| Table::new().into()));
        Ok(name)
    }

    fn references(&mut self, name: &str) -> References {
        let mut found = References { all: 0, overlays: 0 };
        self.visit_references(name, &mut |_, is_overlay| {
            found.all += 1;
            found.overlays += usize::from(is_overlay);
        });
        found
    }

    /// Calls `visit` with each value that names a material, and whether it lays that over another.
    fn visit_references(&mut self, name: &str, visit: &mut dyn FnMut(&mut toml_edit::Value, bool)) {
        let users = self.document.iter_mut().filter(|(key, _)| key.get() != "materials");
        let mut finder = ReferenceFinder { name, in_overlays: false, visit };
        users.for_each(|(_, item)| finder.visit_item_mut(item));
    }
}

/// How often a scene names one of its materials.
struct References {
    all: usize,
    overlays: usize,
}

struct ReferenceFinder<'a> {
    name: &'a str,
    in_overlays: bool,
    visit: &'a mut dyn FnMut(&mut toml_edit::Value, bool),
}

impl VisitMut for ReferenceFinder<'_> {
    fn visit_table_like_kv_mut(&mut self, key: KeyMut<'_>, item: &mut Item) {
        let names_a_material = self.in_overlays || key.get() == "material";
        match item.as_value_mut().filter(|value| value.as_str() == Some(self.name)) {
            Some(value) if names_a_material => (self.visit)(value, self.in_overlays),
            _ => {
                let outer = std::mem::replace(&mut self.in_overlays, key.get() == "materials");
                self.visit_item_mut(item);
                self.in_overlays = outer;
            }
        }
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
