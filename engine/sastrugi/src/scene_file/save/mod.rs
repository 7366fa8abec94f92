//! Writes a scene as a scene file.
//!
//! Each module writes the tables that its namesake reads. Models and materials get their names as they
//! are first referred to, and so are written last.

mod assets;
mod cameras;
mod instances;
mod land;
mod lighting;
mod materials;
mod models;
mod text;

use std::collections::{HashMap, HashSet};
use std::hash::Hash;
use std::path::Path;

use self::assets::Assets;
use self::text::{Fields, Raw};
use super::{SceneFile, VERSION};
use crate::{Error, ErrorKind, MaterialId, ModelId, Result, Scene, Settings, files};

/// The most that a scene file is read to.
const MAX_BYTES: usize = 2 << 30;

/// The keys of a file's models, or of its materials.
struct Names<Id> {
    names: HashMap<Id, String>,
    taken: HashSet<String>,
    in_order: Vec<Id>,
}

impl<Id: Copy + Eq + Hash> Names<Id> {
    fn new() -> Self {
        Self { names: HashMap::new(), taken: HashSet::new(), in_order: Vec::new() }
    }

    /// At the first call it gets `wanted`, with a number if that is taken.
    fn of(&mut self, id: Id, wanted: impl FnOnce() -> String) -> String {
        let name = self.names.entry(id).or_insert_with(|| {
            let wanted = wanted();
            let numbered = (self.in_order.len()..).map(|number| format!("{wanted}-{number}"));
            let mut names = [wanted.clone()].into_iter().chain(numbered);
            self.in_order.push(id);
            names.find(|name| self.taken.insert(name.clone())).expect("the numbers have no end")
        });
        name.clone()
    }
}

struct Saver<'a> {
    scene: &'a Scene,
    assets: Assets,
    models: Names<ModelId>,
    materials: Names<MaterialId>,
    /// What names each texture's texels, by its `id`.
    images: HashMap<usize, materials::Image>,
    /// The text after the models and materials.
    out: String,
}

/// A setting's value, in quotes if it is a word.
fn setting(value: &str) -> Raw {
    let is_bare = value.parse::<bool>().is_ok()
        || value.parse::<f32>().is_ok_and(|it| it.to_string() == value);
    Raw(if is_bare { value.into() } else { text::Value::text(value) })
}

impl<'a> Saver<'a> {
    fn new(scene: &'a Scene, path: &Path) -> Self {
        let (models, materials, images) = (Names::new(), Names::new(), HashMap::new());
        Self { scene, assets: Assets::new(path), models, materials, images, out: String::new() }
    }

    fn note(&mut self, note: impl Into<String>) {
        self.assets.notes.push(note.into());
    }

    fn save(mut self, settings: &Settings, target: Option<glam::DVec3>) -> Result<Vec<String>> {
        if files::extension(&self.assets.scene) != "toml" {
            return Err(Error::invalid("a scene file's name must end in .toml"));
        }
        settings.check()?;
        let (mut text, mut changed) = (format!("version = {VERSION}\n"), Fields::default());
        for key in Settings::list().iter().map(|info| info.key) {
            changed.put_unless(
                key,
                setting(&settings.get(key)?),
                setting(&Settings::default().get(key)?),
            );
        }
        changed.write_any("[settings]", &mut text);
        self.write_cameras(target, &mut text);
        self.write_weather(&mut text)?;
        if self.scene.animation.followers.iter().any(|it| it.can_move(self.scene)) {
            self.note(
                "the camera and the sun of a model are saved as they stand, and follow no clip",
            );
        }

        self.list_models();
        self.list_materials();
        self.write_volumes()?;
        self.write_land()?;
        let entries = self.write_instances()?;
        self.write_lights(&entries)?;
        self.write_decals(&entries);
        self.write_models(&mut text)?;
        self.write_materials(&mut text)?;
        text.push_str(&self.out);
        if text.len() > MAX_BYTES {
            return Err(Error::new(ErrorKind::Limit, "it would be over the limit of 2 GiB"));
        }
        let mut said = HashSet::new();
        self.assets.notes.retain(|note| said.insert(note.clone()));
        self.assets.finish(&text)
    }
}

fn not_saved(path: &Path) -> impl FnOnce(Error) -> Error {
    move |error| error.at(format_args!("{} was not saved", path.display()))
}

impl Scene {
    /// Writes a `.toml` scene file that loads to the same picture, and returns a line for each thing
    /// that will differ. On an error, all files are as they were.
    ///
    /// What came from a file is named by its path. All else goes into the folder `NAME.assets`.
    pub fn save(&self, path: impl AsRef<Path>, settings: &Settings) -> Result<Vec<String>> {
        Saver::new(self, path.as_ref()).save(settings, None).map_err(not_saved(path.as_ref()))
    }
}

impl SceneFile {
    /// As [`Scene::save`], with its settings, and the names that its file gave models and materials.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<Vec<String>> {
        self.save_with(path, &self.settings)
    }

    /// The same with other settings.
    #[doc(hidden)]
    pub fn save_with(&self, path: impl AsRef<Path>, settings: &Settings) -> Result<Vec<String>> {
        let (scene, mut saver) = (&self.scene, Saver::new(&self.scene, path.as_ref()));
        let mut models =
            Vec::from_iter(self.models.iter().filter(|it| scene.tables.model(*it.1).is_some()));
        models.sort_by_key(|(_, id)| id.index());
        for (name, &id) in models {
            saver.models.of(id, || name.clone());
        }
        for (name, ids) in &self.materials {
            let own = ids.first().filter(|&&id| scene.material(id).is_some());
            own.map(|&id| saver.materials.of(id, || name.clone()));
        }
        #[cfg(feature = "procgen")]
        if !self.zones.is_empty() {
            saver.note("the props of its zones are saved as plain instances");
        }
        saver.save(settings, self.camera_target).map_err(not_saved(path.as_ref()))
    }
}
