//! Finds instances that lie just above or below another, such as a poster on a rock or a road on terrain.
//!
//! The cook keeps the layers of one model apart, but cannot know what is laid on it later. So around
//! such a *label*, it and its *ground* are drawn with an error that is well below their gap. A label
//! that is found in error only costs triangles.

mod sheet;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use glam::{DAffine3, DVec3};
use obvhs::BvhBuildParams;
use obvhs::bvh2::Bvh2;
use sastrugi_geometry::CookedModel;

use self::sheet::{REACH, Sheet};
use crate::rays::{build, enclose, transformed};
use crate::{Changes, InstanceId, InstanceKind, ModelId, Ray, RayTarget, Scene};

/// These bound the work of the host, and of a thread that culls.
const MAX_SHEETS: usize = 4096;
const MAX_GROUNDS: usize = 64;
const MAX_ZONES_OF_ONE: usize = 256;
/// Surfaces that are nearer than this share of a label's length coincide, and have no order.
const LEAST_GAP: f64 = 1.0 / 262_144.0;
/// A label is kept until it is so many pixels long or wide.
const LAST_PIXELS: [f64; 2] = [12.0, 3.0];

/// A sphere within which an instance is drawn with a smaller error. Lengths are metres.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LabelZone {
    /// A label or its ground.
    pub instance: InstanceId,
    /// In the world.
    pub center: DVec3,
    /// Around the label.
    pub radius: f64,
    /// The most error there,
    pub error: f64,
    /// unless the view allows more than this, and so hardly shows the label.
    pub released_error: f64,
}

type Corners = [DVec3; 2];

/// An instance of a [`Sheet`].
#[derive(Debug)]
struct Candidate {
    model: ModelId,
    /// What has been near enough to be tried, and those of them that it lies on.
    tried: Vec<(InstanceId, ModelId)>,
    grounds: Vec<InstanceId>,
    error: f64,
    released_error: f64,
}

#[derive(Default)]
pub(crate) struct LabelZones {
    /// For the models that have been placed.
    sheets: BTreeMap<ModelId, Option<Sheet>>,
    candidates: BTreeMap<InstanceId, Candidate>,
    /// The candidates that moved in the last frame.
    moving: BTreeSet<InstanceId>,
    /// Of all candidates, until one comes, goes or is tried again.
    boxes: Option<Boxes>,
    zones: Arc<[LabelZone]>,
}

impl std::fmt::Debug for LabelZones {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_list().entries(&*self.zones).finish()
    }
}

fn has_levels(model: &CookedModel) -> bool {
    model.meshes.iter().any(|mesh| mesh.levels.len() > 1)
}

fn length([min, max]: Corners) -> f64 {
    (max - min).max_element()
}

impl Scene {
    /// By their instances' indices, as of the last [`Self::take_changes`].
    pub fn label_zones(&self) -> &Arc<[LabelZone]> {
        &self.label_zones.zones
    }

    pub(crate) fn update_label_zones(&mut self, changes: &Changes) {
        let mut own = std::mem::take(&mut self.label_zones);
        own.update(self, changes);
        self.label_zones = own;
    }

    /// Only a placed instance or a terrain's tile, whose mesh stays as it is, takes part.
    fn rigid(&self, id: InstanceId) -> Option<(ModelId, &CookedModel, DAffine3)> {
        let kind = self.instance_kind(id)?;
        let takes_part = matches!(kind, InstanceKind::Placed | InstanceKind::Terrain);
        let instance = self.instance(id).filter(|_| takes_part && !self.splits.is_split(id))?;
        let model =
            self.model(instance.model).filter(|_| self.dynamic_mesh(instance.model).is_none())?;
        Some((instance.model, &model.cooked, instance.transform.world_from_model()))
    }

    fn corners(&self, id: InstanceId) -> Option<Corners> {
        let (_, model, world_from_model) = self.rigid(id)?;
        Some(transformed([model.bounds.min, model.bounds.max], &world_from_model))
    }
}

/// Some candidates' boxes, widened by their reach.
struct Boxes {
    all: Vec<(InstanceId, Corners)>,
    anchor: DVec3,
    bvh: Bvh2,
}

impl Boxes {
    fn new(scene: &Scene, ids: impl Iterator<Item = InstanceId>) -> Self {
        let widened = |it: Corners| [it[0] - REACH * length(it), it[1] + REACH * length(it)];
        let all = Vec::from_iter(ids.filter_map(|id| Some((id, widened(scene.corners(id)?)))));
        let anchor = all.first().map_or(DVec3::ZERO, |(_, corners)| corners[0]);
        let boxes = all.iter().map(|(_, corners)| enclose(corners.map(|it| it - anchor)));
        Self { bvh: build(boxes.collect(), BvhBuildParams::fastest_build()), all, anchor }
    }

    /// Calls `found` for those that may lie on an instance. That is a tile of the terrain, or reaches
    /// over a third of the label along each axis: things that only stand on a floor do not.
    fn lying_on(&self, scene: &Scene, ground: InstanceId, mut found: impl FnMut(InstanceId)) {
        let Some([low, high]) = scene.corners(ground) else { return };
        let is_tile = scene.instance_kind(ground) == Some(InstanceKind::Terrain);
        let is_fine = |id| scene.rigid(id).is_some_and(|(_, model, _)| has_levels(model));
        self.bvh.aabb_traverse(enclose([low, high].map(|it| it - self.anchor)), |bvh, node| {
            let first = bvh.nodes[node as usize].first_index as usize;
            let (label, [min, max]) = self.all[bvh.primitive_indices[first] as usize];
            let reach = REACH * length([min, max]);
            let shared = max.min(high + reach) - min.max(low - reach);
            // The nodes of one model were cooked together.
            let is_own = || {
                label == ground
                    || scene
                        .node_owner(label)
                        .is_some_and(|it| Some(it) == scene.node_owner(ground))
            };
            if (is_tile || (3.0 * shared).cmpge(max - min).all())
                && !is_own()
                && (is_fine(ground) || is_fine(label))
            {
                found(label);
            }
            true
        });
    }
}

impl LabelZones {
    fn update(&mut self, scene: &Scene, changes: &Changes) {
        changes.models.iter().for_each(|model| drop(self.sheets.remove(model)));
        let (mut due, mut moving, mut is_stale) = (BTreeSet::new(), BTreeSet::new(), false);
        for &id in &changes.instances {
            let model = self.sheet_model(scene, id);
            let old = self.candidates.get(&id).map(|it| it.model);
            if model.is_some() && old == model {
                moving.insert(id);
            } else if let Some(model) =
                model.filter(|_| old.is_some() || self.candidates.len() < MAX_SHEETS)
            {
                let (tried, grounds, error, released_error) = Default::default();
                self.candidates
                    .insert(id, Candidate { model, tried, grounds, error, released_error });
                due.insert(id);
            } else if self.candidates.remove(&id).is_some() {
                (self.boxes, is_stale) = (None, true);
            }
        }
        if !self.candidates.is_empty() {
            moving.extend(
                changes.moved.iter().map(|it| it.0).filter(|id| self.candidates.contains_key(id)),
            );
        }
        // One that keeps moving keeps its ground, and is tried when it starts and when it stops.
        due.extend(
            moving.symmetric_difference(&self.moving).filter(|id| self.candidates.contains_key(id)),
        );
        is_stale |= moving.iter().any(|id| !self.candidates[id].grounds.is_empty());
        self.moving = moving;

        if !due.is_empty() {
            self.boxes = None;
        }
        if due.len() < self.candidates.len() && !changes.instances.is_empty() {
            let boxes = self
                .boxes
                .get_or_insert_with(|| Boxes::new(scene, self.candidates.keys().copied()));
            for &ground in &changes.instances {
                boxes.lying_on(scene, ground, |label| {
                    let (tried, model) =
                        (&self.candidates[&label].tried, scene.instance(ground).map(|it| it.model));
                    let is_known = tried.len() == MAX_GROUNDS
                        || tried.iter().any(|it| (it.0, Some(it.1)) == (ground, model));
                    due.extend((!is_known).then_some(label));
                });
            }
        }
        if !due.is_empty() {
            self.find_grounds(scene, &due);
        }
        if is_stale || !due.is_empty() {
            self.list_zones(scene);
        }
    }

    /// An instance's model, if it is placed and that is a sheet.
    fn sheet_model(&mut self, scene: &Scene, id: InstanceId) -> Option<ModelId> {
        let model = scene
            .instance(id)
            .filter(|_| scene.instance_kind(id) == Some(InstanceKind::Placed))?
            .model;
        let cooked = &scene.model(model).filter(|_| scene.dynamic_mesh(model).is_none())?.cooked;
        self.sheets.entry(model).or_insert_with(|| Sheet::of(cooked)).as_ref().map(|_| model)
    }

    fn find_grounds(&mut self, scene: &Scene, due: &BTreeSet<InstanceId>) {
        let mut near = BTreeMap::from_iter(due.iter().map(|&id| (id, Vec::new())));
        let boxes = Boxes::new(scene, due.iter().copied());
        for (ground, instance) in scene.instances() {
            boxes.lying_on(scene, ground, |label| {
                let tried = near.entry(label).or_default();
                tried.extend((tried.len() < MAX_GROUNDS).then_some((ground, instance.model)));
            });
        }
        for (id, tried) in near {
            let Some(own) = self.candidates.get_mut(&id) else { continue };
            let sheet = self.sheets.get(&own.model).and_then(Option::as_ref);
            (own.tried, own.grounds) = (tried, Vec::new());
            sheet.into_iter().for_each(|sheet| own.probe(scene, id, sheet).unwrap_or_default());
        }
    }

    fn list_zones(&mut self, scene: &Scene) {
        let mut zones = Vec::new();
        for (id, own) in self.candidates.iter().filter(|(_, it)| !it.grounds.is_empty()) {
            let Some([min, max]) = scene.corners(*id) else { continue };
            let (center, radius) = (min.midpoint(max), (0.5 + REACH) * min.distance(max));
            let Candidate { error, released_error, .. } = *own;
            let live = own.grounds.iter().chain([id]).filter(|&&it| scene.instance(it).is_some());
            zones.extend(live.map(|&instance| LabelZone {
                instance,
                center,
                radius,
                error,
                released_error,
            }));
        }
        zones.sort_by_key(|zone| zone.instance.index());
        let of_each = zones.chunk_by(|a, b| a.instance == b.instance);
        let zones =
            Vec::from_iter(of_each.flat_map(|own| own.iter().take(MAX_ZONES_OF_ONE).copied()));
        if *self.zones != zones {
            self.zones = zones.into();
        }
    }
}

impl Candidate {
    /// Casts short rays from both its sides. It is a label if half of them meet a parallel surface.
    fn probe(&mut self, scene: &Scene, id: InstanceId, sheet: &Sheet) -> Option<()> {
        let (to_world, length) = (scene.rigid(id)?.2, length(scene.corners(id)?));
        let (mut gaps, mut grounds, mut area) = (Vec::new(), BTreeSet::new(), 0.0);
        for (count, &[point, along, across]) in sheet.probes.iter().enumerate() {
            if 2 * (count - gaps.len()) > sheet.probes.len() {
                return None;
            }
            let normal =
                to_world.transform_vector3(along).cross(to_world.transform_vector3(across));
            area += sheet.area_of_a_probe * normal.length() / along.cross(across).length();
            let (point, normal) = (to_world.transform_point3(point), normal.try_normalize()?);
            let mut nearest = None::<f64>;
            for (&(ground, _), way) in
                self.tried.iter().flat_map(|it| [(it, normal), (it, -normal)])
            {
                let ray = Ray::between(
                    point + way * (LEAST_GAP * length),
                    point + way * (REACH * length),
                );
                let hit = scene.cast_ray(&ray, &RayTarget::Instance(ground).into()).ok().flatten();
                if let Some(hit) = hit.filter(|hit| hit.normal.as_dvec3().dot(way) < -0.9) {
                    nearest = Some(nearest.unwrap_or(f64::MAX).min(hit.position.distance(point)));
                    grounds.insert(ground);
                }
            }
            gaps.extend(nearest);
        }
        gaps.sort_by(f64::total_cmp);
        // Either surface can stray by twice its error. The narrowest few gaps do not count.
        self.error =
            gaps.get(gaps.len() / 8).filter(|_| 2 * gaps.len() >= sheet.probes.len())? / 4.0;
        self.released_error = (length / LAST_PIXELS[0]).min(area / length / LAST_PIXELS[1]);
        // No ray may have met a tile whose corner it crosses.
        let tiles = self
            .tried
            .iter()
            .map(|it| it.0)
            .filter(|&it| scene.instance_kind(it) == Some(InstanceKind::Terrain));
        grounds.extend(tiles);
        self.grounds = grounds.into_iter().filter(|_| self.error < self.released_error).collect();
        Some(())
    }
}
