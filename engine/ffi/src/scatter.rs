//! Scatter and grass.

use sastrugi::{Grass, Result, Scatter, ScatterId, Scene};

use crate::handles::{Handle, scene_id, stale};
use crate::instance::{SastrugiInstanceDesc, SastrugiInstanceId, instances};
use crate::loans::Question;
use crate::pointers::*;
use crate::scene::{SastrugiArea, SastrugiScene, about};
use crate::status::{SastrugiStatus, call};
use crate::terrain::SastrugiLayerMap;

#[repr(C)]
#[derive(Clone, Copy, Default, PartialEq)]
pub struct SastrugiScatterId {
    pub id: u64,
}
scene_id!(SastrugiScatterId, ScatterId);

/// Copies of instances, spread over the terrain by rules. If every prototype has a finite
/// `cull_distance`, copies exist only around the camera.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct SastrugiScatterDesc {
    pub struct_size: usize,
    /// Each place gets a copy of one of these, whose transform is relative to the place.
    pub prototypes: *const SastrugiInstanceDesc,
    pub prototype_count: usize,
    /// The terrain's types or layers whose weights multiply the density. With none, all ground.
    pub layers: *const u32,
    pub layer_count: usize,
    pub area: SastrugiArea,
    /// Copies to a square metre, where no rule thins them out; 1 by default.
    pub density: f32,
    pub seed: u32,
    /// The least and the most slope, and the degrees beyond over which the density falls to 0.
    pub slope: [f32; 2],
    pub slope_fade: f32,
    /// The same for the ground's height in the world.
    pub height: [f32; 2],
    pub height_fade: f32,
    /// The least and the most that a copy is scaled by.
    pub scale: [f32; 2],
    /// From 0, upright, to 1, along the ground's normal.
    pub align: f32,
    /// From 0, rows as in an orchard, to 1.
    pub jitter: f32,
    /// Scatters that are added later keep this many metres away from each copy.
    pub clearance: f32,
    /// Times four random numbers from 0 to 1, this is added to each copy's `data`.
    pub random_data: [f32; 4],
}

impl Default for SastrugiScatterDesc {
    fn default() -> Self {
        Self::of(&Scatter::new(Vec::new(), 1.0), std::ptr::null())
    }
}

impl SastrugiScatterDesc {
    fn of(scatter: &Scatter, layers: *const u32) -> Self {
        Self {
            struct_size: 0,
            prototypes: std::ptr::null(),
            prototype_count: scatter.prototypes.len(),
            layers,
            layer_count: scatter.layers.len(),
            area: scatter.area.into(),
            density: scatter.density,
            seed: scatter.seed,
            slope: scatter.slope,
            slope_fade: scatter.slope_fade,
            height: scatter.height,
            height_fade: scatter.height_fade,
            scale: scatter.scale,
            align: scatter.align,
            jitter: scatter.jitter,
            clearance: scatter.clearance,
            random_data: scatter.random_data.into(),
        }
    }

    unsafe fn laid_over(self, mut scatter: Scatter) -> Result<Scatter> {
        if !self.prototypes.is_null() {
            scatter.prototypes = instances(self.prototypes, self.prototype_count)?;
        }
        scatter.layers = slice(self.layers, self.layer_count, "layers")?.into();
        scatter.area = self.area.into();
        (scatter.density, scatter.seed) = (self.density, self.seed);
        (scatter.slope, scatter.slope_fade) = (self.slope, self.slope_fade);
        (scatter.height, scatter.height_fade) = (self.height, self.height_fade);
        (scatter.scale, scatter.align) = (self.scale, self.align);
        (scatter.jitter, scatter.clearance) = (self.jitter, self.clearance);
        scatter.random_data = self.random_data.into();
        Ok(scatter)
    }
}

/// Blades of opaque geometry that sway.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct SastrugiGrassDesc {
    pub struct_size: usize,
    pub blade_height: f32,
    pub blade_width: f32,
    pub blades_per_m2: f32,
    /// At the roots, and at the tips.
    pub color: [f32; 3],
    pub tip_color: [f32; 3],
    /// How far along X and Z the wind bends a tip at most.
    pub sway: [f32; 2],
    /// Blades sink into the ground toward this distance from the camera.
    pub cull_distance: f32,
    pub seed: u32,
}
growable!(SastrugiScatterDesc, SastrugiGrassDesc);

impl Default for SastrugiGrassDesc {
    fn default() -> Self {
        let grass = Grass::default();
        Self {
            struct_size: 0,
            blade_height: grass.blade_height,
            blade_width: grass.blade_width,
            blades_per_m2: grass.blades_per_m2,
            color: grass.color.into(),
            tip_color: grass.tip_color.into(),
            sway: grass.sway.into(),
            cull_distance: grass.cull_distance,
            seed: grass.seed,
        }
    }
}

impl From<SastrugiGrassDesc> for Grass {
    fn from(desc: SastrugiGrassDesc) -> Self {
        let mut grass = Self::default();
        (grass.blade_height, grass.blade_width) = (desc.blade_height, desc.blade_width);
        (grass.blades_per_m2, grass.sway) = (desc.blades_per_m2, desc.sway.into());
        (grass.color, grass.tip_color) = (desc.color.into(), desc.tip_color.into());
        (grass.cull_distance, grass.seed) = (desc.cull_distance, desc.seed);
        grass
    }
}

fn about_scatter(what: &str, id: SastrugiScatterId) -> Question<sastrugi::SceneFile> {
    about(format!("{what} of scatter {}", id.id), move |scene| find(scene, id).is_ok())
}

fn find(scene: &Scene, id: SastrugiScatterId) -> Result<&Scatter> {
    scene.scatter(id.into()).ok_or_else(|| stale("scatter"))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scatter_desc_init(
    desc: *mut SastrugiScatterDesc,
    size: usize,
) -> SastrugiStatus {
    init(desc, size)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_grass_desc_init(
    desc: *mut SastrugiGrassDesc,
    size: usize,
) -> SastrugiStatus {
    init(desc, size)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_add_scatter(
    scene: SastrugiScene,
    desc: *const SastrugiScatterDesc,
    out: *mut SastrugiScatterId,
) -> SastrugiStatus {
    give(out, || {
        let scatter = read(desc)?.laid_over(Scatter::new(Vec::new(), 0.0))?;
        Ok(scene.edit(|scene| scene.add_scatter(scatter))?.into())
    })
}

/// Adds a patch of grass as a model, and a scatter that spreads it over all ground. Narrow that
/// with sastrugi_scene_get_scatter and sastrugi_scene_set_scatter.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_add_grass(
    scene: SastrugiScene,
    desc: *const SastrugiGrassDesc,
    out: *mut SastrugiScatterId,
) -> SastrugiStatus {
    give(out, || {
        let grass = Grass::from(read(desc)?);
        scene.edit(|scene| {
            let scatter = grass.scatter(scene)?;
            let patch = scatter.prototypes[0].model;
            Ok(scene.add_scatter(scatter).inspect_err(|_| drop(scene.remove_model(patch)))?.into())
        })
    })
}

/// `prototypes` is left null: see sastrugi_scene_get_prototype.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_get_scatter(
    scene: SastrugiScene,
    scatter: SastrugiScatterId,
    out: *mut SastrugiScatterDesc,
) -> SastrugiStatus {
    fill(out, || {
        scene.lend(about_scatter("layers", scatter), |file, loan| {
            let scatter = find(&file.scene, scatter)?;
            Ok(SastrugiScatterDesc::of(scatter, loan.all(scatter.layers.clone()).first))
        })
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_get_prototype(
    scene: SastrugiScene,
    scatter: SastrugiScatterId,
    index: u32,
    out: *mut SastrugiInstanceDesc,
) -> SastrugiStatus {
    fill(out, || {
        let found =
            scene.edit(|scene| choose(index, "index", &find(scene, scatter)?.prototypes))?;
        SastrugiInstanceDesc::of(&found, scene, || {
            about_scatter(&format!("slots {index}"), scatter)
        })
    })
}

/// Places it anew. It keeps its density map, and with null `prototypes` those too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_set_scatter(
    scene: SastrugiScene,
    scatter: SastrugiScatterId,
    desc: *const SastrugiScatterDesc,
) -> SastrugiStatus {
    call(|| {
        scene.edit(|scene| {
            let new = read(desc)?.laid_over(find(scene, scatter)?.clone())?;
            scene.edit_scatter(scatter.into(), |old| *old = new)
        })
    })
}

/// A map that is stretched over the area, and whose first layer multiplies the density, or none.
#[unsafe(no_mangle)]
pub extern "C" fn sastrugi_scene_set_density_map(
    scene: SastrugiScene,
    scatter: SastrugiScatterId,
    map: SastrugiLayerMap,
) -> SastrugiStatus {
    call(|| {
        let map = map.cloned_if_any()?;
        scene.edit(|scene| scene.edit_scatter(scatter.into(), |scatter| scatter.density_map = map))
    })
}

/// Removes a scatter and its copies.
#[unsafe(no_mangle)]
pub extern "C" fn sastrugi_scene_remove_scatter(
    scene: SastrugiScene,
    scatter: SastrugiScatterId,
) -> SastrugiStatus {
    call(|| scene.edit(|scene| scene.remove_scatter(scatter.into())))
}

/// In the order in which they were added.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_list_scatters(
    scene: SastrugiScene,
    out: *mut *const SastrugiScatterId,
    count: *mut usize,
) -> SastrugiStatus {
    give_all(out, count, || {
        scene.list("scatters", |scene| Ok(scene.scatters().map(|(id, _)| id.into()).collect()))
    })
}

/// The copies that exist now. What is done to one lasts until its cell is placed anew.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_list_scatter_instances(
    scene: SastrugiScene,
    scatter: SastrugiScatterId,
    out: *mut *const SastrugiInstanceId,
    count: *mut usize,
) -> SastrugiStatus {
    give_all(out, count, || {
        scene.list(about_scatter("instances", scatter), |scene| {
            find(scene, scatter)?;
            Ok(scene.scatter_instances(scatter.into()).map(Into::into).collect())
        })
    })
}
