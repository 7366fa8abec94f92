//! Hands a resident model to another scene. Its clusters name materials by the scene's indices, so
//! one word of each header is rewritten where it lies in the pool.

use std::sync::Arc;

use sastrugi_geometry::cluster::NO_PAGE;
use sastrugi_graph::Buffer;
use sastrugi_scene::{MaterialId, SceneModel};

use super::loading::LIVE;
use super::pages::UNIT_BYTES;
use super::{GeometryPool, ResidentModel};
use crate::core::context::{Context, fold_groups};
use crate::core::programs::{Shader, Variant};

/// It is the same for every scene, so it is compiled as [`Variant::PLAIN`].
pub const REBIND: Shader = Shader::new(&["world/streaming/rebind.comp"]);

impl GeometryPool {
    /// Has `twin` read its pages from `model`, and name the materials of that.
    pub(super) fn bind(&mut self, twin: &ResidentModel, model: &SceneModel) {
        let [old, new] =
            [&twin.materials, &model.materials].map(|ids| ids.iter().map(|id| id.index()));
        let (differs, materials) = (old.ne(new), Arc::<[MaterialId]>::from(&model.materials[..]));
        for index in twin.mesh_range.clone() {
            let mesh = self.resident[index as usize].as_mut().expect(LIVE);
            let decoder = Arc::make_mut(&mut mesh.decoder);
            (decoder.model, decoder.materials) = (model.cooked.clone(), materials.clone());
            self.latest_revision = self.latest_revision.wrapping_add(1);
            mesh.revision = self.latest_revision;
            self.dirty.insert(index);
            if differs {
                let runs = mesh.material_runs.iter().flatten();
                mesh.materials =
                    runs.map(|&[_, own]| materials[usize::from(own)].index()).collect();
                self.mesh_materials.0.free(std::mem::take(&mut mesh.material_range));
                self.to_rebind.insert(index);
            }
        }
    }

    /// To be called after the pool's upload, and before any pass reads it.
    pub fn rebind(&mut self, cx: &mut Context, pool: &mut [Buffer]) {
        if self.to_rebind.is_empty() {
            return;
        }
        let chunk_units = (self.chunk_bytes / UNIT_BYTES) as u32;
        let mut chunks = vec![Vec::new(); pool.len()];
        let meshes = std::mem::take(&mut self.to_rebind).into_iter();
        for mesh in meshes.filter_map(|index| self.resident[index as usize].as_ref()) {
            let pages = mesh.addresses.iter().zip(&mesh.material_runs);
            for (&address, runs) in pages.filter(|&(&address, _)| address != NO_PAGE) {
                let mut first = address % chunk_units;
                for &[count, own] in runs {
                    let material = mesh.decoder.materials[usize::from(own)].index();
                    chunks[(address / chunk_units) as usize]
                        .push([first, u32::from(count) << 16 | material]);
                    first += u32::from(count);
                }
            }
        }
        for (runs, chunk) in chunks.iter().zip(pool).filter(|(runs, _)| !runs.is_empty()) {
            let (count, runs) = (runs.len() as u32, cx.graph.upload("streaming/runs", runs));
            (cx.graph.compute("streaming/rebind", cx.programs.get(REBIND, Variant::PLAIN)))
                .read("runs", &runs)
                .write("clusters", chunk)
                .constants(count)
                .dispatch(fold_groups(count));
        }
    }
}
