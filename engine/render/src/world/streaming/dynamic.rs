//! Replaces the mesh of a dynamic model.
//!
//! The new form gets another index in the table of meshes, and the old one's record stays for this
//! frame. So an instance whose mesh differs from that of a frame ago has been reshaped, which is how
//! motion vectors and cached shadows learn of it.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use sastrugi_geometry::DynamicMesh;
use sastrugi_scene::{ModelId, Scene};

use super::{GeometryPool, ResidentModel};
use crate::Result;
use crate::world::counts::Totals;

#[derive(Default)]
pub struct Dynamic {
    /// The form that each model has on the device.
    pub forms: HashMap<ModelId, Arc<DynamicMesh>>,
    /// Indices of meshes that are free once this frame has been uploaded.
    pub retired: Vec<Range<u32>>,
}

/// What follows from a new form.
pub struct Reshaped {
    pub old_totals: Totals,
    /// If not, its instances must start afresh, with no motion of their own.
    pub has_earlier_positions: bool,
}

impl GeometryPool {
    /// To be called for each changed model before [`Self::absorb`]. `None` unless it has another form.
    pub fn reshape(&mut self, id: ModelId, scene: &Scene) -> Result<Option<Reshaped>> {
        let (Some(form), Some(model)) = (scene.dynamic_mesh(id), scene.model(id)) else {
            self.dynamic.forms.remove(&id);
            return Ok(None);
        };
        let earlier = self.dynamic.forms.insert(id, form.clone());
        let Some(earlier) = earlier.filter(|it| !Arc::ptr_eq(it, form)) else { return Ok(None) };
        let old = self.models[id.index() as usize].take().expect("it has had a form");
        let (mut model, followed) = (model.clone(), form.after(&earlier));
        let reshaped =
            Reshaped { old_totals: old.totals, has_earlier_positions: followed.is_some() };
        model.cooked = followed.map_or(model.cooked, Arc::new);
        let new = self.create(id, &model)?;

        // With the same revision it counts as a caster that moves, and still ones are not redrawn.
        for (old, new) in old.mesh_range.clone().zip(new.mesh_range.clone()) {
            let revision = self.resident[old as usize].as_ref().map_or(0, |mesh| mesh.revision);
            self.resident[new as usize].iter_mut().for_each(|mesh| mesh.revision = revision);
        }
        self.free_meshes(old.mesh_range.clone());
        self.dynamic.retired.push(old.mesh_range);
        let ResidentModel { cooked, totals, mesh_range, .. } = new;
        self.models[id.index() as usize] =
            Some(ResidentModel { cooked, totals, mesh_range, ..old });
        Ok(Some(reshaped))
    }
}
