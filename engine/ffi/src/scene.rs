//! Scenes, their files and their models.

use std::collections::BTreeMap;
use std::ffi::c_char;

use sastrugi::glam::{DVec2, DVec3};
use sastrugi::{Error, ModelId, Result, Scene, SceneFile};

use crate::engine::SastrugiEngine;
use crate::handles::{Handle, handle, scene_id, stale};
use crate::instance::SastrugiInstanceId;
use crate::loading::{SastrugiLoadDesc, load};
use crate::loans::{Lent, Question};
use crate::material::SastrugiMaterialId;
use crate::model::SastrugiModel;
use crate::pointers::*;
use crate::status::{SastrugiBool, SastrugiStatus, call};

/// What there is to draw. It needs no engine, and an edit that fails changes nothing.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct SastrugiScene {
    pub id: u64,
}
handle!(SastrugiScene, SceneFile, "scene");

impl SastrugiScene {
    pub(crate) fn edit<T>(self, work: impl FnOnce(&mut Scene) -> Result<T>) -> Result<T> {
        self.with(|file| work(&mut file.scene))
    }

    pub(crate) fn list<T: PartialEq + 'static>(
        self,
        question: impl Into<Question<SceneFile>>,
        work: impl FnOnce(&Scene) -> Result<Vec<T>>,
    ) -> Result<Lent<T>> {
        self.lend_all(question, |file| work(&file.scene))
    }
}

/// A question about a part of a scene, whose answer is kept while that part `exists`.
pub(crate) fn about(
    text: String,
    exists: impl Fn(&Scene) -> bool + Send + 'static,
) -> Question<SceneFile> {
    Question::about_part(text, move |file: &SceneFile| exists(&file.scene))
}

#[repr(C)]
#[derive(Clone, Copy, Default, PartialEq)]
pub struct SastrugiModelId {
    pub id: u64,
}
scene_id!(SastrugiModelId, ModelId);

/// The lowest and the highest corner of a box. The box around nothing has `min` above `max`.
#[repr(C)]
#[derive(Clone, Copy, Default, PartialEq)]
pub struct SastrugiBox {
    pub min: [f64; 3],
    pub max: [f64; 3],
}

impl From<[DVec3; 2]> for SastrugiBox {
    fn from([min, max]: [DVec3; 2]) -> Self {
        Self { min: min.into(), max: max.into() }
    }
}

/// A rectangle of the world, seen from above.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct SastrugiArea {
    /// The lowest and the highest X and Z.
    pub min: [f64; 2],
    pub max: [f64; 2],
    /// If not, as by default, the area is the terrain's.
    pub is_given: SastrugiBool,
}

impl From<Option<[DVec2; 2]>> for SastrugiArea {
    fn from(area: Option<[DVec2; 2]>) -> Self {
        let [min, max] = area.unwrap_or_default().map(Into::into);
        Self { min, max, is_given: area.is_some().into() }
    }
}

impl From<SastrugiArea> for Option<[DVec2; 2]> {
    fn from(area: SastrugiArea) -> Self {
        (area.is_given != 0).then(|| [area.min.into(), area.max.into()])
    }
}

pub(crate) fn ids<Id: Copy, C: From<Id>>(ids: &[Id]) -> Vec<C> {
    ids.iter().map(|&id| id.into()).collect()
}

pub(crate) fn named<'a, T>(what: &str, name: &str, all: &'a BTreeMap<String, T>) -> Result<&'a T> {
    let known = all.keys().map(String::as_str);
    all.get(name).ok_or_else(|| sastrugi::internal::unknown(what, name, known))
}

/// An empty scene with the default camera, sun and sky.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_create(out: *mut SastrugiScene) -> SastrugiStatus {
    give(out, || Ok(Handle::new(SceneFile::default())))
}

/// Loads a .toml scene file. Any other file is loaded as a model, and stands alone in the scene.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_load(
    path: *const c_char,
    how: *const SastrugiLoadDesc,
    out: *mut SastrugiScene,
) -> SastrugiStatus {
    give(out, || {
        let path = text(path, "path")?.to_owned();
        load(how, |loader, _| loader.scene(path))
    })
}

/// Reads `toml` as if it were the scene file at `path`, which need not exist.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_from_text(
    toml: *const c_char,
    path: *const c_char,
    how: *const SastrugiLoadDesc,
    out: *mut SastrugiScene,
) -> SastrugiStatus {
    give(out, || {
        let (toml, path) = (text(toml, "toml")?.to_owned(), text(path, "path")?.to_owned());
        load(how, move |loader, _| loader.scene_from_text(&toml, path))
    })
}

/// As sastrugi_model_poll. The progress starts again for each model.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_poll(
    scene: SastrugiScene,
    is_done: *mut SastrugiBool,
    progress: *mut f32,
) -> SastrugiStatus {
    scene.poll(is_done, progress)
}

#[unsafe(no_mangle)]
pub extern "C" fn sastrugi_scene_destroy(scene: SastrugiScene) -> SastrugiStatus {
    scene.destroy()
}

/// Writes a .toml scene file that loads to the same picture. On an error, all files are as they were.
/// What came from a file is named by its path, and all else goes into the folder NAME.assets.
///
/// It gets the settings of `engine` but those under `gpu`, or with none those that it was loaded with.
/// `notes` may be null, and gets a line for each thing that will differ.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_save(
    scene: SastrugiScene,
    path: *const c_char,
    engine: SastrugiEngine,
    notes: *mut *const c_char,
) -> SastrugiStatus {
    call(|| {
        put_if_wanted(notes, "notes", std::ptr::null())?;
        let path = text(path, "path")?;
        let given = (engine.id != 0)
            .then(|| engine.edit(|engine| Ok(engine.settings().clone())))
            .transpose()?;
        let lines = scene.lend_text("notes on saving", |file| {
            let mut settings = given.unwrap_or_else(|| file.settings.clone());
            settings.gpu = file.settings.gpu.clone();
            Ok(file.save_with(path, &settings)?.join("\n"))
        });
        put_if_wanted(notes, "notes", lines?)
    })
}

/// What loading its file repaired or left out, a line for each.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_get_warnings(
    scene: SastrugiScene,
    out: *mut *const c_char,
) -> SastrugiStatus {
    give(out, || scene.lend_text("warnings", |file| Ok(file.warnings.join("\n"))))
}

/// Every file that loading it read or looked for, its own first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_list_files(
    scene: SastrugiScene,
    out: *mut *const *const c_char,
    count: *mut usize,
) -> SastrugiStatus {
    give_all(out, count, || {
        scene.lend("files", |it, loan| {
            Ok(loan.texts(it.files.iter().map(|it| it.to_string_lossy())))
        })
    })
}

/// The file's `[models.NAME]`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_find_model(
    scene: SastrugiScene,
    name: *const c_char,
    out: *mut SastrugiModelId,
) -> SastrugiStatus {
    give(out, || {
        scene.with(|file| Ok((*named("model", text(name, "name")?, &file.models)?).into()))
    })
}

/// The file's `[materials.NAME]`, then the models' materials that it is laid over.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_find_materials(
    scene: SastrugiScene,
    name: *const c_char,
    out: *mut *const SastrugiMaterialId,
    count: *mut usize,
) -> SastrugiStatus {
    give_all(out, count, || {
        let name = text(name, "name")?;
        scene.lend_all(format!("materials called {name}"), |file| {
            Ok(ids(named("material", name, &file.materials)?))
        })
    })
}

/// The copies that one of the file's `[[instances]]` made, which are counted from 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_find_instances(
    scene: SastrugiScene,
    entry: usize,
    out: *mut *const SastrugiInstanceId,
    count: *mut usize,
) -> SastrugiStatus {
    let refusal =
        || Error::invalid(format!("the scene's file has no [[instances]] number {entry}"));
    give_all(out, count, || {
        scene.lend_all(format!("entry {entry}"), |file| {
            Ok(ids(file.instances.get(entry).ok_or_else(refusal)?))
        })
    })
}

/// Adds a model, which is drawn once it has instances.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_add_model(
    scene: SastrugiScene,
    model: SastrugiModel,
    out: *mut SastrugiModelId,
) -> SastrugiStatus {
    give(out, || {
        let model = model.cloned()?;
        Ok(scene.edit(|scene| scene.add_model(&model))?.into())
    })
}

/// Removes a model that no instance or scatter uses, and those of its materials that no instance uses.
#[unsafe(no_mangle)]
pub extern "C" fn sastrugi_scene_remove_model(
    scene: SastrugiScene,
    model: SastrugiModelId,
) -> SastrugiStatus {
    call(|| scene.edit(|scene| scene.remove_model(model.into())))
}

/// A model's own materials, which can be edited like any other.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_list_model_materials(
    scene: SastrugiScene,
    model: SastrugiModelId,
    out: *mut *const SastrugiMaterialId,
    count: *mut usize,
) -> SastrugiStatus {
    give_all(out, count, || {
        let exists = move |scene: &Scene| scene.model_materials(model.into()).is_some();
        scene.list(about(format!("materials of {}", model.id), exists), |scene| {
            scene.model_materials(model.into()).map(ids).ok_or_else(|| stale("model"))
        })
    })
}

/// A box around an instance without its offsets, or with none around all that are visible.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_get_bounds(
    scene: SastrugiScene,
    instance: SastrugiInstanceId,
    out: *mut SastrugiBox,
) -> SastrugiStatus {
    give(out, || {
        let bounds = scene.edit(|scene| match instance.into() {
            Some(id) => scene.instance_bounds(id).ok_or_else(|| stale("instance")),
            None => Ok(scene.bounds().unwrap_or([DVec3::INFINITY, DVec3::NEG_INFINITY])),
        });
        Ok(bounds?.into())
    })
}

/// Moves what the scene's file gave `keys` to where it is at `time`. Drawing a frame does this.
#[unsafe(no_mangle)]
pub extern "C" fn sastrugi_scene_animate(scene: SastrugiScene, time: f64) -> SastrugiStatus {
    call(|| scene.edit(|scene| scene.animate(time)))
}
