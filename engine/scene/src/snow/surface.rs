//! Keeps the models and instances of the snow's patches, and the material that they share.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use glam::{Vec3, Vec4, vec3, vec4};
use rayon::prelude::*;

use super::cover::Cover;
use super::quadtree::{Eye, Leaf, Node, Quadtree, Relief};
use super::{Snow, patch};
use crate::{
    Instance, InstanceId, MAX_POSITION, Material, MaterialId, ModelId, Param, PlacedView, Result,
    Scene, Shader,
};

/// A patch's `instance_data` holds this many of the low bits of its first texel, which a float can.
pub const PATCH_ORIGIN_BITS: u32 = 22;
/// Patches are chosen again when the camera has moved by this many texels.
const SLACK_TEXELS: f64 = 12.0;

const OFFSET_HOOK: &str =
    "\nvec3 world_position_offset(Vertex v) { return snow_surface_offset(v); }\n";

#[derive(Debug, Default)]
pub(super) struct Surface {
    /// The scene's material with the offset hook, and what it was made from.
    material: Option<(MaterialId, Option<Material>, f32)>,
    /// `None` for a leaf without snow.
    patches: HashMap<Leaf, Option<(ModelId, InstanceId)>>,
    reliefs: HashMap<Node, Relief>,
    /// The snow and the ground's revision that the patches were built for.
    built_for: Option<(Snow, u64)>,
    /// The view, and the trails' generation and turnover, that they were chosen for.
    chosen_for: Option<(Vec<Eye>, [u64; 2])>,
}

/// The user's material, or the engine's, made to follow the trails.
fn dress(own: Option<&Material>, max_offset: f32) -> Material {
    let mut material = own.cloned().unwrap_or_else(|| Material {
        base_color: vec4(0.86, 0.88, 0.92, 1.0),
        roughness: 0.7,
        ..Material::new("snow")
    });
    let shader = material.shader.take().unwrap_or_else(|| {
        let colors =
            [("packed_color", vec3(0.6, 0.67, 0.78)), ("ground_color", vec3(0.13, 0.1, 0.075))];
        for (name, color) in colors {
            material.params.entry(name.into()).or_insert(Param::Color(color));
        }
        Shader::new("snow.glsl", include_str!("snow.glsl"))
    });
    let shader = Shader::new(shader.name, &format!("{}{OFFSET_HOOK}", shader.source));
    Material { max_offset, ..material.with_shader(shader) }
}

/// Leaves out what the patches' meshes do not depend on.
fn shape_of(snow: &Snow) -> Snow {
    let Snow { depth, texel_size, area, .. } = *snow;
    Snow { depth, texel_size, area, mask: snow.mask.clone(), ..Snow::default() }
}

impl Scene {
    /// Whether a material is the copy that the snow's patches are drawn with.
    pub fn is_snow_material(&self, id: MaterialId) -> bool {
        self.snow.surface.material.as_ref().is_some_and(|&(own, ..)| own == id)
    }

    /// That copy and its original, if the snow has a material of the program's.
    pub fn snow_materials(&self) -> Option<[MaterialId; 2]> {
        Some([self.snow.surface.material.as_ref()?.0, self.snow()?.material?])
    }

    /// Whether an instance is one of those patches.
    pub fn is_snow_patch(&self, instance: &Instance) -> bool {
        let Some((material, ..)) = &self.snow.surface.material else { return false };
        self.model(instance.model).is_some_and(|model| model.materials == [*material])
    }

    /// Picking tells a program a patch's handle, so it may have removed or copied one.
    fn remove_patches(&mut self, patches: impl IntoIterator<Item = (ModelId, InstanceId)>) {
        for (model, instance) in patches {
            let _ = (self.remove_instance(instance), self.remove_model(model));
        }
    }

    pub(super) fn remove_snow_surface(&mut self) {
        let Surface { material, patches, .. } = std::mem::take(&mut self.snow.surface);
        self.remove_patches(patches.into_values().flatten());
        if let Some((id, ..)) = material {
            let _ = (self.count_material_use(Some(id), -1), self.remove_material(id));
        }
    }

    pub(super) fn dress_snow(&mut self, snow: &Snow) -> Result<MaterialId> {
        let (own, max_offset) = (snow.material.and_then(|id| self.material(id)), snow.max_offset());
        let known = self.snow.surface.material.as_ref();
        if let Some((id, ..)) =
            known.filter(|known| (known.1.as_ref(), known.2) == (own, max_offset))
        {
            return Ok(*id);
        }
        let (dressed, own) = (dress(own, max_offset), own.cloned());
        let id = match known {
            Some(&(id, ..)) => self.set_material(id, dressed).map(|()| id)?,
            None => {
                let id = self.add_material(dressed)?;
                self.count_material_use(Some(id), 1).map(|()| id)?
            }
        };
        self.snow.surface.material = Some((id, own, max_offset));
        Ok(id)
    }

    pub(super) fn fit_snow_surface(&mut self, snow: &Snow, views: &[PlacedView]) -> Result<()> {
        if snow.depth == 0.0 {
            self.remove_snow_surface();
            return Ok(());
        }
        let material = self.dress_snow(snow)?;
        let built_for = Some((shape_of(snow), self.ground_revision()));
        if self.snow.surface.built_for != built_for {
            let material = self.snow.surface.material.take();
            let fresh = Surface { material, built_for, ..Surface::default() };
            let old = std::mem::replace(&mut self.snow.surface, fresh);
            self.remove_patches(old.patches.into_values().flatten());
        }
        let eye = |(index, view)| Eye::new(view, snow.window(self.trail_center(index)));
        let eyes = views.iter().enumerate().map(eye).collect();
        let Some(wanted) = self.choose_patches(snow, eyes) else { return Ok(()) };
        self.show_patches(snow, &wanted, material)
            .inspect_err(|_| self.snow.surface.chosen_for = None)
    }

    /// The leaves, each with whether it holds trails; `None` if the present ones still serve.
    fn choose_patches(&mut self, snow: &Snow, eyes: Vec<Eye>) -> Option<Vec<(Leaf, bool)>> {
        let shared = self.snow.trails.clone();
        let store = shared.lock();
        let tiles = [store.generation, store.trails.turnover];
        let slack = SLACK_TEXELS * f64::from(snow.texel_size);
        let serves = |(old_eyes, old_tiles): &(Vec<Eye>, _)| {
            (*old_tiles, old_eyes.len()) == (tiles, eyes.len())
                && eyes.iter().zip(old_eyes).all(|(eye, old)| eye.is_near(old, slack))
        };
        if self.snow.surface.chosen_for.as_ref().is_some_and(serves) {
            return None;
        }
        let reliefs = std::mem::take(&mut self.snow.surface.reliefs);
        let cover = Cover::new(self, snow);
        let mut tree = Quadtree::new(&cover, &eyes, &store.trails, reliefs);
        let leaves =
            tree.leaves().into_iter().map(|leaf| (leaf, tree.has_trails(leaf.node))).collect();
        self.snow.surface.reliefs = tree.reliefs;
        self.snow.surface.chosen_for = Some((eyes, tiles));
        Some(leaves)
    }

    fn show_patches(
        &mut self,
        snow: &Snow,
        wanted: &[(Leaf, bool)],
        material: MaterialId,
    ) -> Result<()> {
        let kept: HashSet<&Leaf> = wanted.iter().map(|(leaf, _)| leaf).collect();
        let gone = self.snow.surface.patches.extract_if(|leaf, _| !kept.contains(leaf));
        let mut gone: Vec<_> = gone.filter_map(|(_, patch)| patch).collect();
        // The order decides which slots are reused, and must not depend on a hash.
        gone.sort();
        self.remove_patches(gone);

        let (cover, patches) = (Cover::new(self, snow), &self.snow.surface.patches);
        let new: Vec<_> =
            wanted.iter().map(|&(leaf, _)| leaf).filter(|it| !patches.contains_key(it)).collect();
        let built: Vec<_> = new.par_iter().map(|leaf| patch::build(&cover, leaf)).collect();
        for (leaf, built) in new.into_iter().zip(built) {
            let add = |(cooked, position)| {
                let model = self.add_model_with(Arc::new(cooked), &[material])?;
                let mut instance = Instance::new(model);
                (instance.transform.position, instance.transform.scale) =
                    (position, Vec3::splat(snow.texel_size));
                instance.in_distance_field = false;
                self.add_instance(instance).map(|id| (model, id))
            };
            // Snow ends where the world does.
            let built = built.filter(|(_, position)| position.abs().max_element() <= MAX_POSITION);
            let patch = built.map(add).transpose()?;
            self.snow.surface.patches.insert(leaf, patch);
        }

        for &(leaf, has_trails) in wanted {
            let Some((_, id)) = self.snow.surface.patches[&leaf] else { continue };
            let origin = (leaf.node.first_texel() & ((1 << PATCH_ORIGIN_BITS) - 1)).as_vec2();
            let data = if has_trails { vec4(origin.x, origin.y, 1.0, 0.0) } else { Vec4::ZERO };
            if self
                .instance(id)
                .is_some_and(|it| (it.evaluate_offset, it.data) != (has_trails, data))
            {
                self.edit_instance(id, |it| (it.evaluate_offset, it.data) = (has_trails, data))?;
            }
        }
        Ok(())
    }
}
