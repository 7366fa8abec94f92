//! Scene files: TOML that describes a scene and its settings.

mod animation;
mod camera;
mod changes;
mod colors;
mod decals;
mod fog;
mod instances;
mod lighting;
mod materials;
mod models;
mod nodes;
mod params;
mod properties;
mod save;
mod scatter;
mod slot_materials;
mod snow;
#[cfg(feature = "import")]
mod terrain;
mod tracks;
mod views;
mod wind;
#[cfg(feature = "procgen")]
mod zones;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use glam::DVec3;
use sastrugi_scene::node::{self, Node, Source, Table};

use self::materials::MaterialReader;
#[cfg(feature = "import")]
pub(crate) use self::materials::WRAPS;
use crate::{
    Animation, ColorSpace, CookOptions, Instance, InstanceId, Loader, MaterialId, ModelId,
};
use crate::{FrameOptions, LightId, Result, Scene, Settings, Texture, VolumeId, files};

/// The newest version of the format.
const VERSION: i64 = 1;
const KEYS: &[&str] = &[
    "version",
    "settings",
    "camera",
    "views",
    "sun",
    "sky",
    "wind",
    "lights",
    "params",
    "materials",
    "models",
    "instances",
    "terrain",
    "scatter",
    "grass",
    "snow",
    "height_fog",
    "volumes",
    "decals",
    "zones",
];

/// A scene with all else that its file says.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct SceneFile {
    /// The scene at time 0.
    pub scene: Scene,
    /// The defaults, with the file's `[settings]` laid over them.
    pub settings: Settings,
    /// What the file's main camera looks at, at time 0. `None` when the file places no camera: the scene is
    /// then framed for the default size, and [`Scene::frame_all`] frames it for another.
    pub camera_target: Option<DVec3>,
    /// The handle of each `[[views]]`.
    pub views: Vec<crate::ViewId>,
    /// The handle of each `[models.NAME]`.
    pub models: BTreeMap<String, ModelId>,
    /// The handle of each `[materials.NAME]`, then those of the models' materials that it is laid
    /// over.
    pub materials: BTreeMap<String, Vec<MaterialId>>,
    /// For each `[[instances]]`, its copies. In a grid X runs fastest, then Y, then Z.
    pub instances: Vec<Vec<InstanceId>>,
    /// The handle of each `[[scatter]]` and `[[grass]]`, in the file's order.
    pub scatters: Vec<crate::ScatterId>,
    /// The handle of each `[[lights]]`.
    pub lights: Vec<LightId>,
    /// The handle of each `[[volumes]]`.
    pub volumes: Vec<VolumeId>,
    /// The handle of each `[[decals]]`.
    pub decals: Vec<crate::DecalId>,
    /// For each `[[zones]]`, the zone and the instances that show it.
    #[cfg(feature = "procgen")]
    pub zones: Vec<(crate::building::Zone, crate::building::ZoneInstances)>,
    /// For each `[[zones]]`, the materials of the models that it loaded.
    #[doc(hidden)]
    pub zone_materials: Vec<Vec<MaterialId>>,
    /// Every file that was read or looked for, the scene's own first.
    pub files: Vec<PathBuf>,
    /// What was repaired or left out.
    pub warnings: Vec<String>,
}

impl SceneFile {
    /// Loads a file with the default [`Loader`]: see [`Loader::scene`].
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Loader::new().scene(path)
    }

    /// A model that stands alone in a scene that frames it, under its own lights if it has any. It plays
    /// its first clip.
    pub fn of_model(model: &crate::Model) -> Result<Self> {
        let (warnings, files) = (model.info().warnings, model.files.clone());
        let mut file = Self { warnings, files, ..Self::default() };
        let id = file.scene.add_model(model)?;
        file.models.insert("model".into(), id);
        file.instances.push(vec![file.scene.add_instance(Instance::new(id))?]);
        file.scene.light_by_models(&[(file.instances[0][0], 1.0)])?;
        if !model.clips().is_empty() {
            file.scene.play(&[(file.instances[0][0], Animation::new(0))])?;
        }
        file.scene.frame_all(FrameOptions::default().size)?;
        Ok(file)
    }

    /// Puts an equirectangular image in place of the sky, as `sky.environment` does.
    pub fn load_environment(&mut self, path: impl AsRef<Path>) -> Result<()> {
        let (path, mut sky) = (path.as_ref(), self.scene.sky());
        sky.environment = Some(Texture::load(path, ColorSpace::Srgb)?);
        self.scene.set_sky(sky).map_err(|error| error.at(path.display()))?;
        self.files.push(path.into());
        Ok(())
    }

    /// Loads the file that `node` names, and lists it.
    fn load_named<T>(&mut self, node: Node, load: impl FnOnce(PathBuf) -> Result<T>) -> Result<T> {
        self.files.push(node.path()?);
        load(node.path()?).map_err(|error| node.place(error))
    }
}

impl Loader {
    /// Loads a `.toml` scene file. Any other file is loaded as a model, and stands alone in a scene
    /// that frames it, under its own lights if it has any.
    pub fn scene(&self, path: impl AsRef<Path>) -> Result<SceneFile> {
        let path = path.as_ref();
        if files::extension(path) == "toml" {
            let text = node::read_text(path, "scene")?;
            // An empty file is valid TOML, but is usually the result of a failed save.
            if text.is_empty() {
                return Err(crate::Error::invalid("the file is empty").at(path.display()));
            }
            return self.scene_from_text(&text, path);
        }
        let model = self.model(path, &CookOptions::default())?;
        SceneFile::of_model(&model).map_err(|error| error.at(path.display()))
    }

    /// Reads `text` as if it were the scene file at `path`, which need not exist.
    pub fn scene_from_text(&self, text: &str, path: impl AsRef<Path>) -> Result<SceneFile> {
        let source = &Source::new(path.as_ref(), text);
        let value = source.parse()?;
        let root = root_table(Node { source, key: "scene", value: &value, offset: 0 })?;
        let mut file = SceneFile { files: vec![source.path.into()], ..SceneFile::default() };

        for entry in root.entries_of("settings")? {
            read_setting(entry, entry.key, &mut |key, value| file.settings.set(key, value))?;
        }
        let view_cameras = views::read(&root, &mut file)?;
        root.read("camera", |node| camera::read(node, None, &mut file))?;
        root.read("sun", |node| lighting::read_sun(node, &mut file))?;
        let mut materials = MaterialReader::new(root.entries_of("materials")?);
        materials.views.extend(file.scene.views().map(|(id, view)| (id, view.target)));
        root.read("sky", |node| lighting::read_sky(node, &mut materials, &mut file))?;
        root.read("wind", |node| wind::read(node, &mut file.scene))?;
        root.read("lights", |node| lighting::read_lights(node, &mut file))?;
        for entry in root.entries_of("params")? {
            let (param, _) = params::read(entry, &mut file.warnings)?;
            file.scene.set_param(entry.key, param).map_err(|e| entry.place(e))?;
        }
        materials.add_all(&mut file)?;
        root.read("height_fog", |node| fog::read_height_fog(node, &mut file))?;
        root.read("volumes", |node| fog::read_volumes(node, &mut materials, &mut file))?;
        // Both are read before any model is cooked, so that a typo shows at once.
        let models = models::read(root.entries_of("models")?, &materials)?;
        let instances = instances::read(&root, &models, &materials)?;
        let loader = &self.for_models_of(source.path);
        models.iter().try_for_each(|model| model.add(loader, &mut materials, &mut file))?;
        instances::add(instances, &mut file)?;
        root.read("camera", |node| camera::take_from_model(node, None, &mut file))?;
        for (view, node) in view_cameras {
            camera::take_from_model(node, Some(view), &mut file)?;
        }
        root.read("lights", |node| lighting::attach_lights(node, &mut file))?;
        root.read("decals", |node| decals::read(node, &materials, &mut file))?;
        if root.get("sun").is_none() {
            lighting::light_by_models(&root, &models, &mut file)?;
        }
        #[cfg(feature = "import")]
        root.read("terrain", |node| terrain::add(node, self, &materials, &mut file))?;
        #[cfg(not(feature = "import"))]
        root.read("terrain", |node| Err::<(), _>(node.unavailable()))?;
        root.read("snow", |node| snow::read(node, &mut materials, &mut file))?;
        scatter::add_all(&root, self, &materials, &mut file)?;
        #[cfg(feature = "procgen")]
        for node in
            root.read("zones", |node| node.items("written as [[zones]]"))?.unwrap_or_default()
        {
            zones::add(node, loader, &mut materials, &mut file)?;
        }
        #[cfg(not(feature = "procgen"))]
        root.read("zones", |node| Err::<(), _>(node.unavailable()))?;

        if file.camera_target.is_none() {
            camera::frame(&mut file).map_err(|error| error.at(source.path.display()))?;
        }
        file.warnings.append(&mut materials.warnings);
        let mut said = std::collections::HashSet::new();
        file.warnings.retain(|warning| said.insert(warning.clone()));
        let mut seen = std::collections::HashSet::new();
        file.files.retain(|path| seen.insert(path.clone()));
        Ok(file)
    }
}

fn root_table(root: Node<'_>) -> Result<Table<'_>> {
    root.check_version(VERSION)?;
    root.table(KEYS)
}

/// Dotted keys, nested tables and quoted keys with dots all mean the same.
fn read_setting(
    node: Node,
    key: &str,
    set: &mut dyn FnMut(&str, &str) -> Result<()>,
) -> Result<()> {
    let info = Settings::list().iter().find(|info| info.key == key);
    match (node.scalar_text(), info) {
        (None, Some(info)) => Err(node.must_be(info.kind)),
        (None, None) if node.value.is_table() => node
            .entries()?
            .into_iter()
            .try_for_each(|entry| read_setting(entry, &format!("{key}.{}", entry.key), set)),
        (text, _) => set(key, &text.unwrap_or_default()).map_err(|e| node.place(e)),
    }
}
