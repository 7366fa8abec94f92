//! The public face of a scene.

use std::collections::{BTreeMap, HashMap};

use glam::{DVec3, Vec3, Vec4};
use sastrugi_geometry::Bounds;

use crate::animation::{Follower, Keyed};
use crate::framing;
use crate::load::ModelOrigin;
use crate::snow_history::SnowHistory;
use crate::{Camera, Instance, InstanceId, Material, MaterialId, Model, ModelId};
use crate::{Light, LightId, Param, Result, Sun, Transform, Wind};

/// What there is to draw: models, materials, instances, a camera and light.
///
/// A scene needs no device, so it can be built on any thread. Edit it freely between frames: a frame
/// costs the CPU what changed, not what there is. An edit that fails changes nothing.
///
/// It holds up to 65,535 materials, 2²⁰ lights and 2²⁴ instances, counting each mesh that a model places.
/// A device may draw fewer: see [`Engine::max_instances`](crate::Engine::max_instances).
#[derive(Debug, Default)]
pub struct Scene {
    pub(crate) tables: sastrugi_scene::Scene,
    #[cfg(feature = "cook")]
    pub(crate) terrain: Option<crate::Terrain>,
    pub(crate) animation: Keyed,
    pub(crate) snow_history: SnowHistory,
    pub(crate) model_origins: HashMap<ModelId, ModelOrigin>,
    pub(crate) lens: framing::Lens,
    /// `None` while it is the default.
    pub(crate) stated_sun: Option<Sun>,
}

fn in_world(Bounds { min, max }: Bounds, instance: &Instance) -> [DVec3; 2] {
    let world_from_model = instance.transform.world_from_model();
    let center = world_from_model.transform_point3(min.midpoint(max));
    let extent = world_from_model.matrix3.abs() * ((max - min) / 2.0);
    [center - extent, center + extent]
}

impl Scene {
    /// An empty scene with the default camera, sun and sky.
    pub fn new() -> Self {
        Self::default()
    }

    /// The main camera: that of the first view with a viewport, or else the scene's own.
    pub fn camera(&self) -> Camera {
        self.tables.camera()
    }

    /// Sets the main camera, and drops its keys if a scene file gave it any.
    pub fn set_camera(&mut self, camera: Camera) -> Result<()> {
        self.tables.set_camera(None, camera)?;
        let main = self.tables.main_view();
        self.animation.cameras.remove(&main);
        self.animation
            .followers
            .retain(|it| !matches!(it, Follower::Camera { view, .. } if *view == main));
        Ok(())
    }

    /// Points the camera so that all visible instances, or else all volumes of fog, fill a picture
    /// of this size, all through their clips. It keeps the lens of a scene file's camera that has no position.
    pub fn frame_all(&mut self, size: [u32; 2]) -> Result<()> {
        let aspect = f64::from(size[0].max(1)) / f64::from(size[1].max(1));
        let bounds =
            self.bounds_by(|id| self.tables.swept_bounds(id)).or_else(|| self.bounds_of_volumes());
        let mut camera = Camera::default();
        camera.projection = self.lens.projection.unwrap_or(camera.projection);
        let camera = bounds.map_or(camera, |bounds| framing::camera(bounds, aspect, self.lens));
        if camera.position.abs().max_element() > sastrugi_scene::MAX_POSITION {
            let message = "to frame the scene, the camera would lie past the limit of 2e9 m from \
                the origin; place it yourself";
            return Err(crate::Error::invalid(message));
        }
        self.set_camera(camera)
    }

    /// What sways the models that have baked wind.
    pub fn wind(&self) -> Wind {
        self.tables.wind
    }

    /// Sets the wind.
    pub fn set_wind(&mut self, wind: Wind) -> Result<()> {
        wind.checked().map(|wind| self.tables.wind = wind)
    }

    /// Adds a light beside the sun.
    pub fn add_light(&mut self, light: Light) -> Result<LightId> {
        self.tables.add_light(light)
    }

    /// `None` when the handle is stale.
    pub fn light(&self, id: LightId) -> Option<&Light> {
        self.tables.light(id)
    }

    /// Every light but the sun.
    pub fn lights(&self) -> impl Iterator<Item = (LightId, &Light)> {
        self.tables.all_lights()
    }

    /// The lights that came with an instance's model, in the order of [`Model::lights`]. They move
    /// and go with the instance, and shine only while it is shown. They can be edited like any
    /// other, and one that is removed leaves this list.
    pub fn instance_lights(&self, id: InstanceId) -> &[LightId] {
        self.tables.instance_lights(id)
    }

    /// Changes a light. The change is kept only if the result is valid.
    pub fn edit_light(&mut self, id: LightId, edit: impl FnOnce(&mut Light)) -> Result<()> {
        self.tables.edit_light(id, edit)
    }

    /// Removes a light.
    pub fn remove_light(&mut self, id: LightId) -> Result<()> {
        self.tables.remove_light(id)
    }

    /// What every hook reads as `scene_params.NAME`.
    pub fn params(&self) -> &BTreeMap<String, Param> {
        self.tables.params()
    }

    /// Adds or changes a scene-wide parameter.
    pub fn set_param(&mut self, name: &str, value: impl Into<Param>) -> Result<()> {
        self.tables.set_param(name, value.into())
    }

    /// Removes a scene-wide parameter, and returns its value.
    pub fn remove_param(&mut self, name: &str) -> Option<Param> {
        self.tables.remove_param(name)
    }

    /// Adds a model, which is drawn once it has instances. Its own materials become materials of
    /// the scene: see [`Self::model_materials`].
    pub fn add_model(&mut self, model: &Model) -> Result<ModelId> {
        self.add_model_lit(model, 1.0)
    }

    /// With its lights' intensities times `light_scale`, or at 0 without them.
    pub(crate) fn add_model_lit(&mut self, model: &Model, light_scale: f32) -> Result<ModelId> {
        let mut lights = if light_scale > 0.0 { model.lights() } else { Vec::new() };
        lights.iter_mut().for_each(|light| light.intensity *= light_scale);
        let id = self.tables.add_model(
            model.read_meshes()?.clone(),
            model.materials().to_vec(),
            lights,
        )?;
        self.tables.note_light_scale(id, light_scale)?;
        let (file, variant) = (model.origin.clone(), String::new());
        self.model_origins.insert(id, ModelOrigin { file, light_scale, variant });
        Ok(id)
    }

    /// Every model, those of the terrain's tiles included.
    pub fn models(&self) -> impl Iterator<Item = ModelId> {
        let is_snow = |id: &MaterialId| self.tables.is_snow_material(*id);
        self.tables
            .models()
            .filter(move |(_, it)| !it.materials.iter().any(is_snow))
            .filter(|&(id, _)| self.tables.whole_model(id).is_none())
            .map(|(id, _)| id)
    }

    /// Removes a model that no instance or scatter uses, and those of its materials that no instance uses.
    pub fn remove_model(&mut self, id: ModelId) -> Result<()> {
        self.tables.remove_model(id).map(|()| drop(self.model_origins.remove(&id)))
    }

    /// A model's own materials, in the order of [`Model::materials`]. Edit one to add a hook to it.
    pub fn model_materials(&self, id: ModelId) -> Option<&[MaterialId]> {
        self.tables.model(id).map(|model| &model.materials[..])
    }

    /// Adds a material.
    pub fn add_material(&mut self, material: Material) -> Result<MaterialId> {
        self.tables.add_material(material)
    }

    /// `None` when the handle is stale.
    pub fn material(&self, id: MaterialId) -> Option<&Material> {
        self.tables.material(id)
    }

    /// Every material, the models' own included.
    pub fn materials(&self) -> impl Iterator<Item = (MaterialId, &Material)> {
        self.tables.materials().filter(|&(id, _)| !self.tables.is_snow_material(id))
    }

    /// Changes a material. The change is kept only if the result is valid.
    pub fn edit_material(
        &mut self,
        id: MaterialId,
        edit: impl FnOnce(&mut Material),
    ) -> Result<()> {
        self.tables.edit_material(id, edit)
    }

    /// Removes a material that no instance, model, volume or decal uses.
    pub fn remove_material(&mut self, id: MaterialId) -> Result<()> {
        self.tables.remove_material(id)
    }

    /// Adds an instance.
    pub fn add_instance(&mut self, instance: Instance) -> Result<InstanceId> {
        self.tables.add_instance(instance)
    }

    /// `None` when the handle is stale.
    pub fn instance(&self, id: InstanceId) -> Option<&Instance> {
        self.tables.instance(id)
    }

    /// Every instance, apart from those that show the snow. See also [`Self::placed_instances`].
    pub fn instances(&self) -> impl Iterator<Item = (InstanceId, &Instance)> {
        self.tables.instances().filter(|(_, instance)| !self.tables.is_snow_patch(instance))
    }

    /// Changes an instance. The change is kept only if the result is valid.
    pub fn edit_instance(
        &mut self,
        id: InstanceId,
        edit: impl FnOnce(&mut Instance),
    ) -> Result<()> {
        self.tables.edit_instance(id, edit)
    }

    /// Removes an instance, and the nodes that it was split into. Other children stay where they are.
    pub fn remove_instance(&mut self, id: InstanceId) -> Result<()> {
        self.tables.remove_instance(id)
    }

    /// Moves many instances at once, to places in the world. Their children follow. An instance that
    /// is moved elsewhere no longer follows a scene file's keys.
    pub fn set_transforms(&mut self, transforms: &[(InstanceId, Transform)]) -> Result<()> {
        self.tables.set_transforms(transforms)
    }

    /// The same for pairs that are not in one slice.
    #[doc(hidden)]
    pub fn move_instances(
        &mut self,
        transforms: impl Iterator<Item = (InstanceId, Transform)> + Clone,
    ) -> Result<()> {
        self.tables.move_instances(transforms)
    }

    /// Sets many instances' `instance_data` at once.
    pub fn set_instance_data(&mut self, data: &[(InstanceId, Vec4)]) -> Result<()> {
        self.tables.set_instance_data(data)
    }

    /// The lowest and highest corner of a box around all visible instances, without offsets.
    /// It visits every instance.
    pub fn bounds(&self) -> Option<[DVec3; 2]> {
        self.bounds_by(|id| self.tables.local_bounds(self.instance(id)?))
    }

    /// `local` gives an instance's box in its model's space.
    fn bounds_by(&self, local: impl Fn(InstanceId) -> Option<Bounds>) -> Option<[DVec3; 2]> {
        let visible = self
            .instances()
            .filter(|&(id, _)| self.is_shown(id) && self.instance_nodes(id).is_empty());
        let boxes = visible.filter_map(|(id, instance)| Some(in_world(local(id)?, instance)));
        boxes.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])
    }

    /// The same for one instance.
    pub fn instance_bounds(&self, id: InstanceId) -> Option<[DVec3; 2]> {
        let instance = self.instance(id)?;
        let nodes = self.instance_nodes(id).iter().filter_map(|&node| self.instance_bounds(node));
        if let Some(all) = nodes.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]) {
            return Some(all);
        }
        Some(in_world(self.tables.local_bounds(instance)?, instance))
    }

    /// A model's triangles at full detail.
    #[doc(hidden)]
    pub fn model_triangles(&self, id: ModelId) -> Option<u64> {
        Some(self.tables.model(id)?.cooked.triangle_count())
    }

    /// Whether models, materials or instances have changed since the scene was last drawn.
    #[doc(hidden)]
    pub fn has_changes(&self) -> bool {
        self.tables.has_changes()
    }

    /// Whether the wind blows, and any model has baked wind.
    #[doc(hidden)]
    pub fn sways(&self) -> bool {
        let mut meshes = self.tables.models().flat_map(|(_, model)| model.cooked.meshes.first());
        self.wind().strength > 0.0 && meshes.any(|mesh| mesh.wind.is_some())
    }

    /// Looks from `position` at `target` with Y up, keeping the projection and the near plane.
    pub fn look_at(&mut self, position: DVec3, target: DVec3) -> Result<()> {
        let mut camera = self.camera();
        camera.position = position;
        camera.rotation = Camera::look_at(position, target, Vec3::Y).rotation;
        self.set_camera(camera)
    }
}
