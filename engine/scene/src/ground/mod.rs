//! A scene's terrain: the heights and layers that hooks and scatter read, and the tiles that show it.

mod heights;
mod layers;
mod rows;

use std::sync::Arc;

use glam::{DVec2, DVec3, Quat, UVec2, Vec3, Vec3Swizzles};
use sastrugi_geometry::CookedModel;

pub use self::heights::Heights;
pub use self::layers::LayerMap;
use crate::instance::check_pose;
use crate::scatter::Stale;
use crate::scene::next_revision;
use crate::{Error, ErrorKind, Instance, InstanceId, Material, MaterialId, ModelId};
use crate::{InstanceKind, Result, Scene, Transform};

/// The most samples or texels along a map's side.
const MAX_SIDE: u32 = 16_385;
/// The most values in a map.
const MAX_VALUES: u64 = 1 << 29;

fn check_size(what: &str, [columns, rows]: [u32; 2], each: u32, given: usize) -> Result<()> {
    let needed = (u64::from(columns) * u64::from(rows)).saturating_mul(each.into());
    if columns.max(rows) > MAX_SIDE || needed > MAX_VALUES {
        let limits = format!("{MAX_SIDE} along a side and {MAX_VALUES} values in all");
        let message = format!("a {what} of {columns}x{rows} is past the limits of {limits}");
        Err(Error::new(ErrorKind::Limit, message))
    } else if needed == 0 {
        Err(Error::invalid(format!("a {what} of {columns}x{rows} is empty")))
    } else if needed != given as u64 {
        Err(Error::invalid(format!(
            "a {what} of {columns}x{rows} needs {needed} values, not {given}"
        )))
    } else {
        Ok(())
    }
}

fn check_fit([column, row]: [u32; 2], patch: UVec2, map: UVec2) -> Result<()> {
    if patch.saturating_add(UVec2::new(column, row)).cmple(map).all() {
        return Ok(());
    }
    Err(Error::invalid(format!(
        "a rectangle of {}x{} at column {column}, row {row} leaves the map of {}x{}",
        patch.x, patch.y, map.x, map.y
    )))
}

/// A terrain as a scene holds it. Clones share their data.
#[derive(Clone, Debug)]
pub struct Ground {
    /// Of the first sample, at height 0.
    pub position: DVec3,
    /// Metres between samples.
    pub spacing: f64,
    /// Replaces the tiles' own.
    pub material: Option<MaterialId>,
    /// Whether that material is cached in pages.
    pub virtual_texture: bool,
    /// In metres above `position`; at least two columns and rows.
    pub heights: Heights,
    /// Stretched over the heights.
    pub layers: Option<LayerMap>,
    /// Each with one material.
    pub tiles: Vec<Arc<CookedModel>>,
}

impl Ground {
    /// Columns and rows of samples.
    pub fn size(&self) -> UVec2 {
        self.heights.size()
    }

    /// Its length along X and Z.
    pub fn extent(&self) -> DVec2 {
        (self.size() - 1).as_dvec2() * self.spacing
    }

    /// The lowest and the highest point of its tiles, above `position`.
    pub fn height_range(&self) -> [f32; 2] {
        let ranges = self.tiles.iter().map(|tile| [tile.bounds.min.y, tile.bounds.max.y]);
        let all = ranges.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]);
        all.unwrap_or_default().map(|height| height as f32)
    }

    /// A place in the world, in samples; `None` beyond the edge.
    fn place(&self, x: f64, z: f64) -> Option<DVec2> {
        let place = (DVec2::new(x, z) - self.position.xz()) / self.spacing;
        let inside = place.max(DVec2::ZERO).min((self.size() - 1).as_dvec2());
        // The far edge, worked out from the spacing, may round to just outside.
        (inside.distance_squared(place) < 1e-12).then_some(inside)
    }

    /// In the world; `None` beyond the edge.
    pub fn height(&self, x: f64, z: f64) -> Option<f64> {
        Some(self.position.y + self.heights.height(self.place(x, z)?))
    }

    /// The same, which stays that of the edge beyond it.
    pub fn clamped_height(&self, x: f64, z: f64) -> f64 {
        let place = (DVec2::new(x, z) - self.position.xz()) / self.spacing;
        self.position.y
            + self.heights.height(place.max(DVec2::ZERO).min((self.size() - 1).as_dvec2()))
    }

    /// Smooth from sample to sample; `None` beyond the edge.
    pub fn normal(&self, x: f64, z: f64) -> Option<Vec3> {
        let slope = self.heights.slope(self.place(x, z)?) / self.spacing as f32;
        Some(Vec3::new(-slope.x, 1.0, -slope.y).normalize_or(Vec3::Y))
    }

    fn layers_at(&self, x: f64, z: f64) -> Option<(&LayerMap, DVec2)> {
        Some((self.layers.as_ref()?, self.place(x, z)? / (self.size() - 1).as_dvec2()))
    }

    /// `None` beyond the edge, or without layers.
    pub fn type_at(&self, x: f64, z: f64) -> Option<u32> {
        self.layers_at(x, z).map(|(layers, share)| layers.type_at(share))
    }

    /// `None` beyond the edge, or without layers.
    pub fn weight_at(&self, x: f64, z: f64, layer: u32) -> Option<f32> {
        self.layers_at(x, z).map(|(layers, share)| layers.weight_at(share, layer))
    }

    /// Where heights or layers read otherwise than on `old`.
    fn changed_since(&self, old: &Self) -> Stale {
        if (self.position, self.spacing, self.size()) != (old.position, old.spacing, old.size()) {
            return Stale::Everywhere;
        }
        let layers = match (&self.layers, &old.layers) {
            (Some(new), Some(old)) => new.changed_since(old),
            (None, None) => None,
            _ => return Stale::Everywhere,
        };
        let layers = layers.map(|shares| shares.map(|share| share * self.extent()));
        // A changed height affects normals up to this many samples away.
        let reach = 2.0;
        let heights = self.heights.changed_since(&old.heights).map(|[first, last]| {
            [first.as_dvec2() - reach, last.as_dvec2() + reach].map(|at| at * self.spacing)
        });
        let both =
            layers.into_iter().chain(heights).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]);
        both.map_or(Stale::Nowhere, |area| Stale::Within(area.map(|at| self.position.xz() + at)))
    }
}

/// The ground, and what the scene made to show it.
#[derive(Debug, Default)]
pub(crate) struct Placed {
    pub ground: Option<Ground>,
    /// For each tile.
    models: Vec<ModelId>,
    instances: Vec<InstanceId>,
    /// The same, without those that a program has removed.
    pub live: Vec<InstanceId>,
    revision: u64,
}

impl Scene {
    /// The terrain, if there is one.
    pub fn ground(&self) -> Option<&Ground> {
        self.terrain.ground.as_ref()
    }

    /// The instance of each of its tiles that a program has not removed.
    pub fn ground_instances(&self) -> &[InstanceId] {
        &self.terrain.live
    }

    /// Each tile's model and instance, which a program may have removed.
    pub fn ground_tiles(&self) -> impl Iterator<Item = (ModelId, InstanceId)> {
        self.terrain.models.iter().copied().zip(self.terrain.instances.iter().copied())
    }

    /// Changes with the ground's place, heights or layers, to a number that no other ground has.
    pub fn ground_revision(&self) -> u64 {
        self.terrain.revision
    }

    /// Sets or removes the terrain. Tiles that it shares with the one before stay as they are, and
    /// scatter is placed again where the two differ.
    pub fn set_ground(&mut self, ground: Option<Ground>) -> Result<()> {
        let tiles = ground.as_ref().map_or(&[][..], |ground| &ground.tiles);
        if let Some(ground) = &ground {
            check_pose(ground.position, Quat::IDENTITY)?;
            ground.material.map(|material| self.materials.live(material)).transpose()?;
        }
        let more = tiles.len().saturating_sub(self.terrain.live.len());
        // A new tile is added before the old one is removed, so one more material must fit.
        self.check_material_room(more + usize::from(!tiles.is_empty()))?;
        let stale = match (&ground, self.ground()) {
            (Some(new), Some(old)) => new.changed_since(old),
            (None, None) => Stale::Nowhere,
            _ => Stale::Everywhere,
        };
        let sowing = self.plan_scatter_on(ground.as_ref(), stale, more)?;

        let old = std::mem::take(&mut self.terrain);
        let kept = tiles.len().min(old.models.len());
        for (&model, &instance) in old.models.iter().zip(&old.instances).skip(kept) {
            // The program may have removed either, or made more instances of the model.
            let _ = (self.remove_instance(instance), self.remove_model(model));
        }
        self.uproot(&sowing);
        for (index, tile) in tiles.iter().enumerate() {
            let before = (index < kept).then(|| (old.models[index], old.instances[index]));
            let ground = ground.as_ref().expect("it has tiles");
            let (model, instance) = self.show_tile(ground, tile, before)?;
            self.terrain.models.push(model);
            self.terrain.instances.push(instance);
            self.terrain.live.push(instance);
            self.instances.set_tag(instance, InstanceKind::Terrain as u8);
        }
        self.sow(sowing);
        self.terrain.revision = match stale {
            Stale::Nowhere => old.revision,
            _ => 1 + next_revision(),
        };
        self.terrain.ground = ground;
        Ok(())
    }

    /// The terrain's material, if it is cached in a virtual texture.
    pub fn paged_material(&self) -> Option<MaterialId> {
        let material = self.ground().filter(|ground| ground.virtual_texture)?.material;
        material.filter(|&id| self.material(id).is_some())
    }

    /// Keeps the instance that showed the tile before, with what the program has set on it.
    fn show_tile(
        &mut self,
        ground: &Ground,
        tile: &Arc<CookedModel>,
        before: Option<(ModelId, InstanceId)>,
    ) -> Result<(ModelId, InstanceId)> {
        let (old_model, old_instance) = before.unzip();
        let is_same = |&id: &ModelId| self.model(id).is_some_and(|m| Arc::ptr_eq(&m.cooked, tile));
        let model = match old_model.filter(is_same) {
            Some(model) => model,
            None => {
                let own = Material::of_model(tile, &mut Vec::new());
                self.add_model(tile.clone(), own, Vec::new())?
            }
        };
        let place = |instance: &mut Instance| {
            (instance.model, instance.material) = (model, ground.material);
            instance.transform = Transform::at(ground.position);
        };
        let instance = match old_instance.filter(|&id| self.instance(id).is_some()) {
            Some(id) => self.edit_instance(id, place).map(|()| id)?,
            None => {
                let mut instance = Instance::new(model);
                place(&mut instance);
                self.add_instance(instance)?
            }
        };
        if let Some(replaced) = old_model.filter(|&old| old != model) {
            let _ = self.remove_model(replaced);
        }
        Ok((model, instance))
    }
}
