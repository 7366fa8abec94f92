//! What is open: its loading and reloading, the edits made to it, and saving them.

mod place;
mod pose;
mod save;
#[cfg(test)]
mod tests;
mod watch;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use sastrugi::glam::DVec3;
use sastrugi::internal::write_atomically;
use sastrugi::{Camera, Clip, Error, Material, MaterialId, Result, SceneFile, Settings, Shader};

pub use self::place::{Field, MaterialName, Place, SKY, SUN, Value, factor, materials};
pub use self::pose::{InstanceName, Part};
use self::save::SceneText;
use self::watch::Watch;
use crate::Content;
use crate::source::{Loading, Opener, Source};

/// After a failed load, at most this many files beside the source are watched.
const MAX_NEIGHBORS: usize = 256;

/// Whether a material is known to compile as it is now.
type Compiles<'a> = dyn Fn(MaterialId) -> bool + 'a;

struct Edit {
    /// What the file said.
    was: Value,
    now: Value,
}

/// What came of [`Document::poll`].
pub enum News {
    /// Another source is shown.
    Opened,
    /// The same source was read again.
    Reloaded,
    /// These hooks were read again.
    Hooks(String),
    /// The source did not load: see [`Document::error`].
    Failed,
    /// Another source did not load, and this one stays.
    Refused(Error),
}

pub struct Document {
    pub source: Source,
    /// The last state that loaded.
    pub content: Option<Content>,
    pub loading: Option<Loading>,
    /// Why the last load failed.
    pub error: Option<Error>,
    /// The file's own camera.
    pub home: Camera,
    overrides: Vec<(String, String)>,
    opener: Opener,
    edits: BTreeMap<Place, Edit>,
    watch: Watch,
    /// Each material as it last compiled.
    last_good: BTreeMap<MaterialName, Material>,
    /// Whether it has been reloaded, and not drawn since.
    is_fresh: bool,
}

impl Document {
    pub fn new(source: Source, overrides: Vec<(String, String)>, opener: Opener) -> Self {
        Self {
            loading: Some(Loading::start(source.clone(), false, &opener)),
            source,
            content: None,
            error: None,
            home: Camera::default(),
            overrides,
            opener,
            edits: BTreeMap::new(),
            watch: Watch::default(),
            last_good: BTreeMap::new(),
            is_fresh: false,
        }
    }

    /// What is open stays until the file has loaded.
    pub fn open(&mut self, path: PathBuf) {
        (self.opener.variant, self.opener.animation) = (None, None);
        self.loading = Some(Loading::start(Source::File(path), false, &self.opener));
    }

    /// The clips of the first instance that plays one, and that one's index.
    pub fn clips(&self) -> Option<(Vec<Clip>, usize)> {
        let SceneFile { scene, instances, .. } = &self.content.as_ref()?.file;
        let mut playing =
            instances.iter().filter_map(|it| Some((*it.first()?, scene.animation(*it.first()?)?)));
        let (id, animation) = playing.next()?;
        Some((scene.model_clips(scene.instance(id)?.model)?, animation.clip))
    }

    /// Plays a clip by its name or number, also after a reload.
    pub fn play(&mut self, name: String) -> Result<()> {
        self.content.iter_mut().try_for_each(|content| content.file.set_animation(&name))?;
        self.opener.animation = Some(name);
        Ok(())
    }

    pub fn reload(&mut self) {
        self.loading =
            Some(Loading::start(self.source.clone(), self.content.is_some(), &self.opener));
    }

    pub fn settings(&self) -> Settings {
        let settings = self.content.as_ref().map(|content| content.file.settings.clone());
        settings.unwrap_or_else(|| self.overridden(Settings::default()))
    }

    fn overridden(&self, mut settings: Settings) -> Settings {
        for (key, value) in &self.overrides {
            settings.set(key, value).expect("they were checked before the window opened");
        }
        settings
    }

    /// Takes in a load that has finished, or else looks for changed files.
    pub fn poll(&mut self, compiles: &Compiles) -> Option<News> {
        if let Some(loading) = self.loading.take_if(|loading| loading.is_finished()) {
            return Some(self.finish(loading, compiles));
        }
        let changed = if self.loading.is_none() { self.watch.poll() } else { Vec::new() };
        if changed.is_empty() {
            return None;
        }
        self.note_good_materials(compiles);
        if self.error.is_none() && self.reload_hooks(&changed) {
            let names = changed.iter().filter_map(|path| Some(path.file_name()?.to_string_lossy()));
            return Some(News::Hooks(names.collect::<Vec<_>>().join(", ")));
        }
        self.reload();
        None
    }

    /// Where only hooks have changed, they are put into the running scene, and no model is read.
    fn reload_hooks(&mut self, changed: &[PathBuf]) -> bool {
        let Some(Content { file, .. }) = &mut self.content else { return false };
        changed.iter().all(|path| {
            let name = path.display().to_string();
            let uses_it =
                |material: &Material| material.shader.as_ref().is_some_and(|s| s.name == name);
            let users = file.scene.materials().filter(|(_, material)| uses_it(material));
            let users: Vec<_> = users.map(|(id, _)| id).collect();
            !users.is_empty()
                && Shader::load(path).is_ok_and(|shader| {
                    let replace = |material: &mut Material| material.shader = Some(shader.clone());
                    users.into_iter().all(|id| file.scene.edit_material(id, replace).is_ok())
                })
        })
    }

    fn finish(&mut self, loading: Loading, compiles: &Compiles) -> News {
        let (source, is_reload) = (loading.source.clone(), loading.is_reload);
        let read_after = loading.files_read_after;
        let mut content = match loading.finish() {
            Ok(content) => content,
            Err(error) if !is_reload && self.content.is_some() => return News::Refused(error),
            Err(error) => {
                self.source = source;
                self.watch.follow(self.suspects(), read_after);
                self.error = Some(error);
                return News::Failed;
            }
        };
        let file = &mut content.file;
        file.settings = self.overridden(file.settings.clone());
        self.watch.follow(file.files.iter().cloned(), read_after);
        let home = std::mem::replace(&mut self.home, file.scene.camera());
        if is_reload {
            self.note_good_materials(compiles);
            // An unsaved edit lasts, unless the file has changed that very value.
            self.edits.retain(|place, edit| {
                place.get(file).as_ref() == Some(&edit.was) && place.set(file, &edit.now).is_ok()
            });
            // So does the view, unless the file has changed its camera.
            let view = self.content.as_ref().map(|before| before.file.scene.camera());
            let same_camera = file.camera_target.is_none() || home == self.home;
            if let Some(view) = view.filter(|view| same_camera && *view != self.home) {
                let _ = file.scene.set_camera(view);
            }
        } else {
            self.edits.clear();
            self.last_good.clear();
        }
        self.is_fresh = is_reload;
        (self.source, self.content, self.error) = (source, Some(content), None);
        if is_reload { News::Reloaded } else { News::Opened }
    }

    /// A failed load does not say which files it wanted, so any near the source may put it right.
    fn suspects(&self) -> Vec<PathBuf> {
        let mut files =
            self.content.as_ref().map_or(Vec::new(), |content| content.file.files.clone());
        if let Some(path) = self.source.path() {
            let folder = path.parent().filter(|folder| *folder != Path::new(""));
            let folder = folder.unwrap_or(Path::new("."));
            let neighbors = folder.read_dir().into_iter().flatten().flatten().take(MAX_NEIGHBORS);
            files.extend(neighbors.map(|entry| entry.path()).chain([folder.into(), path.into()]));
        }
        files
    }

    fn note_good_materials(&mut self, compiles: &Compiles) {
        let Some(Content { file, .. }) = &self.content else { return };
        for (name, ids) in materials(file) {
            let good = ids.iter().all(|&id| compiles(id));
            if let Some(material) = file.scene.material(ids[0]).filter(|_| good) {
                self.last_good.insert(name, material.clone());
            }
        }
    }

    /// Runs `draw`, which is told whether to wait for shaders.
    ///
    /// To the engine a reloaded scene is a new one, which has no last good hooks. So its first frame
    /// has the hooks that are known to compile, and the engine builds on those from then on.
    pub fn draw<T>(&mut self, draw: impl FnOnce(&mut sastrugi::Scene, bool) -> T) -> Option<T> {
        let file = &mut self.content.as_mut()?.file;
        if !std::mem::take(&mut self.is_fresh) {
            return Some(draw(&mut file.scene, false));
        }
        let mut held_back = Vec::new();
        for (name, ids) in materials(file) {
            let good = self.last_good.get(&name);
            for id in ids {
                let Some(real) = file.scene.material(id).cloned() else { continue };
                if real.shader.is_none() || good.is_some_and(|good| same_hooks(good, &real)) {
                    continue;
                }
                let _ = file.scene.edit_material(id, |material| {
                    material.shader = good.and_then(|good| good.shader.clone());
                    material.params = good.map(|good| good.params.clone()).unwrap_or_default();
                    material.textures = good.map(|good| good.textures.clone()).unwrap_or_default();
                });
                held_back.push((id, real));
            }
        }
        let result = draw(&mut file.scene, true);
        for (id, real) in held_back {
            let _ = file.scene.edit_material(id, |material| *material = real);
        }
        Some(result)
    }

    pub fn edit(&mut self, place: Place, now: Value) -> Result<()> {
        let Some(Content { file, .. }) = &mut self.content else { return Ok(()) };
        let Some(before) = place.get(file) else { return Ok(()) };
        place.set(file, &now)?;
        let was = self.edits.remove(&place).map_or(before, |edit| edit.was);
        if was != now {
            self.edits.insert(place, Edit { was, now });
        }
        Ok(())
    }

    pub fn is_edited(&self, place: &Place) -> bool {
        self.edits.contains_key(place)
    }

    /// As it was typed, which for angles need not be how they read back.
    pub fn value(&self, place: &Place) -> Option<Value> {
        let typed = self.edits.get(place).map(|edit| edit.now.clone());
        typed.or_else(|| place.get(&self.content.as_ref()?.file))
    }

    pub fn revert(&mut self, place: Place) -> Result<()> {
        let was = self.edits.get(&place).map(|edit| edit.was.clone());
        was.map_or(Ok(()), |was| self.edit(place, was))
    }

    pub fn can_save(&self) -> bool {
        self.content.is_some() && self.source.path().is_some()
    }

    pub fn has_unsaved_edits(&self) -> bool {
        self.can_save() && !self.edits.is_empty()
    }

    /// Writes the edits, and a view if one is given, into the scene file. A model gets a new scene
    /// file beside it.
    pub fn save(&mut self, view: Option<(Camera, DVec3)>) -> Result<()> {
        let source = self.source.path().filter(|_| self.content.is_some());
        let source = source.ok_or_else(|| Error::invalid("there is no file to save into"))?;
        let path =
            self.source.scene_path().map_or_else(|| source.with_extension("toml"), Path::to_owned);
        let mut saved = Vec::new();
        let mut compose = || {
            let mut text = if path == source {
                SceneText::parse(&std::fs::read_to_string(&path).map_err(Error::invalid)?)?
            } else if path.exists() {
                return Err(Error::invalid("it exists already; open it, and make the edits there"));
            } else {
                SceneText::of_model(
                    source,
                    self.opener.environment.as_deref(),
                    self.clips().map(|it| it.1),
                )?
            };
            if self.edits.keys().any(|place| matches!(place, Place::Sun(_))) {
                self.content.iter().try_for_each(|content| text.state_daylight(&content.file))?;
            }
            if let (Some(_), Some(Content { file, .. })) = (&self.opener.variant, &self.content) {
                // Edits name materials as they are in the variant that is shown.
                for (model, &id) in &file.models {
                    let name = file.scene.model_variant(id);
                    if !name.is_empty() {
                        text.set(&Place::Variant(model.clone()), &Value::Text(name.into()))?;
                    }
                }
            }
            for (place, edit) in &self.edits {
                saved.extend(text.set(place, &edit.now)?.then(|| place.clone()));
            }
            view.map(|(camera, target)| text.set_camera(&camera, target)).transpose()?;
            Ok(text.text())
        };
        let text =
            compose().map_err(|error| error.at(format!("{} was not saved", path.display())))?;
        self.watch.ignoring(&path, || write_atomically(&path, text.as_bytes()))?;

        self.edits.retain(|place, _| !saved.contains(place));
        self.overrides.retain(|(key, _)| {
            !saved
                .iter()
                .any(|place| matches!(place, Place::Setting(saved) if *saved == key.trim()))
        });
        (self.source, self.opener.variant) = (Source::File(path), None);
        if let (Some((camera, target)), Some(content)) = (view, &mut self.content) {
            (self.home, content.file.camera_target) = (camera, Some(target));
        }
        if self.edits.is_empty() {
            return Ok(());
        }
        Err(Error::invalid(
            "all was saved but the edits to materials that share a name within their model or zone, \
            and to instances of grids, zones or keys; Ctrl+Shift+S saves a copy that has them",
        ))
    }
}

/// Whether both compile to the same programs.
fn same_hooks(a: &Material, b: &Material) -> bool {
    let kinds = |material: &Material| -> Vec<_> {
        let params = material.params.iter();
        params.map(|(name, value)| (name.clone(), std::mem::discriminant(value))).collect()
    };
    a.shader == b.shader && kinds(a) == kinds(b) && a.textures.keys().eq(b.textures.keys())
}
