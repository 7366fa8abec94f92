//! Models whose mesh is replaced while they are in use.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use sastrugi_geometry::DynamicMesh;

use crate::rays::LazyModelBvh;
use crate::{Error, InstanceId, Material, ModelId, Result, Scene};

#[derive(Debug, Default)]
pub(crate) struct DynamicModels(HashMap<ModelId, (Arc<DynamicMesh>, BTreeSet<InstanceId>)>);

impl DynamicModels {
    /// An instance has come to any model, or has left it.
    #[inline]
    pub fn note(&mut self, model: ModelId, instance: InstanceId, has_come: bool) {
        if !self.0.is_empty()
            && let Some((_, instances)) = self.0.get_mut(&model)
        {
            let _ = if has_come { instances.insert(instance) } else { instances.remove(&instance) };
        }
    }

    pub fn forget(&mut self, model: ModelId) {
        self.0.remove(&model);
    }
}

impl Scene {
    /// Adds a model whose mesh [`Self::set_dynamic_mesh`] replaces.
    pub fn add_dynamic_model(
        &mut self,
        mesh: DynamicMesh,
        materials: Vec<Material>,
    ) -> Result<ModelId> {
        let id = self.add_model(mesh.cooked.clone(), materials, Vec::new())?;
        self.dynamic.0.insert(id, (mesh.into(), BTreeSet::new()));
        Ok(id)
    }

    /// Whether there is any such model.
    pub fn has_dynamic_models(&self) -> bool {
        !self.dynamic.0.is_empty()
    }

    /// `None` unless the model is dynamic.
    pub fn dynamic_mesh(&self, id: ModelId) -> Option<&Arc<DynamicMesh>> {
        self.dynamic.0.get(&id).map(|(mesh, _)| mesh)
    }

    /// Replaces a dynamic model's mesh by what `make` makes, given the present one. The model and
    /// all its instances count as edited.
    pub fn set_dynamic_mesh(
        &mut self,
        id: ModelId,
        make: impl FnOnce(&DynamicMesh) -> Result<DynamicMesh>,
    ) -> Result<()> {
        self.models.live(id)?;
        let refusal = || Error::invalid("only a model from `add_dynamic_model` takes another mesh");
        let (mesh, instances) = self.dynamic.0.get_mut(&id).ok_or_else(refusal)?;
        *mesh = make(mesh)?.into();
        let model = &mut self.models.edit(id)?.value;
        (model.cooked, model.bvh) = (mesh.cooked.clone(), LazyModelBvh::default());
        for &instance in &*instances {
            self.instances.edit(instance)?;
            self.rays.touch(instance);
        }
        Ok(())
    }
}
