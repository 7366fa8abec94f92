//! Chooses the instances that rays meet, and the detail of each: what looks largest comes first, and a
//! scene of any size costs the same.

use std::collections::{BinaryHeap, HashMap};

use glam::{DAffine3, DMat4, DVec3, DVec4};
use sastrugi_geometry::{Bounds, CookedMesh};
use sastrugi_scene::Scene;

use super::cut::{Detail, Focus};
use super::layout::RAY_ORIGIN_STEP;
use super::meshes::{MeshBvhs, MeshKey};
use crate::core::frame_view::FrameView;
use crate::core::workers::Workers;
use crate::world::instances::PlacedSlot;
use crate::world::tables::SceneTables;

/// What is smaller than this, over its distance, is left out.
const LEAST_SIZE: f64 = 1.0 / 128.0;
/// The most error of a mesh, likewise.
const ERROR: f64 = 1.0 / 200.0;
/// The most triangles of one mesh, and of one that deforms. Coarser cuts keep to that.
const MESH_TRIANGLES: [u32; 2] = [1 << 16, 1 << 10];
/// A mesh gets at most one part in so many of the triangles that are left.
const TRIANGLE_SHARE: u32 = 8;
/// All posed meshes together, whose BVHs are built for each pose.
const POSED_TRIANGLES: u32 = 1 << 13;
/// The eye may move so many metres before anything is chosen again.
const LEEWAY: f64 = 4.0;

/// From where a view judges sizes.
#[derive(Clone, Copy, PartialEq)]
pub struct Eye {
    position: DVec3,
    /// For an orthographic view: its axis, from which distances then count, and half its height.
    axis: Option<(DVec3, f64)>,
    /// A long lens brings things nearer by this power of two.
    zoom: f64,
}

impl Eye {
    pub fn of(view: &FrameView) -> Self {
        let half_height = f64::from(view.size.y as f32 / 2.0 / view.pose.focal_px.y.abs());
        let rounded = half_height.log2().ceil().exp2();
        let axis =
            (view.pose.perspective == 0).then(|| (view.camera.forward().as_dvec3(), rounded));
        let zoom = if axis.is_some() { 1.0 } else { (4.0 * rounded).min(1.0) };
        Self { position: view.camera.position, axis, zoom }
    }

    pub fn origin(&self) -> DVec3 {
        let step = f64::from(RAY_ORIGIN_STEP);
        (self.position / step).round() * step
    }

    /// Whether what was chosen for `earlier` no longer serves. `clearance` was its least distance then.
    pub fn has_left(&self, earlier: &Self, clearance: f64) -> bool {
        let has_turned = match (self.axis, earlier.axis) {
            (Some(now), Some(before)) => now.1 != before.1 || now.0.dot(before.0) < 0.999,
            (now, before) => now != before,
        };
        let leeway = LEEWAY.max(clearance / 4.0);
        has_turned || self.zoom != earlier.zoom || self.position.distance(earlier.position) > leeway
    }

    /// The least that it may be before things are chosen again.
    fn distance(&self, &Bounds { min, max }: &Bounds) -> f64 {
        let metres = match self.axis {
            Some((axis, half_height)) => {
                let aside = (min.midpoint(max) - self.position).reject_from_normalized(axis);
                (aside.length() - min.distance(max) / 2.0).max(2.0 * half_height)
            }
            None => self.position.distance(self.position.clamp(min, max.max(min))),
        };
        (metres - LEEWAY).max(metres / 8.0)
    }

    /// How large something of this `size` within these bounds can look.
    fn rank(&self, bounds: &Bounds, size: f64) -> Option<u64> {
        let looks = size / (self.zoom * self.distance(bounds)).max(1e-3);
        (looks >= LEAST_SIZE).then_some(looks.to_bits())
    }

    pub fn rank_of(&self, bounds: &Bounds) -> Option<u64> {
        self.rank(bounds, (bounds.max - bounds.min).max_element())
    }

    /// The slots that look largest, in that order.
    pub fn largest(&self, tables: &SceneTables, count: usize) -> Vec<u32> {
        let cells = tables.cells();
        // A cell ranks no lower than its members, which replace it when its turn comes.
        let ranked = cells
            .extents()
            .filter_map(|(cell, bounds, largest)| Some((self.rank(bounds, largest)?, true, cell)));
        let (mut waiting, mut slots) = (BinaryHeap::from_iter(ranked), Vec::new());
        while let Some((_, is_cell, index)) = waiting.pop().filter(|_| slots.len() < count) {
            if is_cell {
                let rank = |&slot| Some((self.rank_of(cells.bounds_of(slot))?, false, slot));
                waiting.extend(cells.slots_of(index).iter().filter_map(rank));
            } else {
                slots.push(index);
            }
        }
        slots
    }

    fn detail(&self, part: &PlacedSlot) -> Detail {
        let (own, bounds) = (&part.placed.transform, &part.placed.bounds);
        let (scale, size) = (f64::from(own.signed_scale.abs()), bounds.min.distance(bounds.max));
        let distance = self.distance(bounds).max(size.min(2.0) / 4.0);
        // Only even levels, so that a mesh has few cuts.
        let level = |metres: f64| (ERROR * self.zoom * metres / scale).log2().floor() as i32 & !1;
        let radius = (distance / 2.0).max(2.0 * LEEWAY);
        if size < 8.0 * radius || self.axis.is_some() {
            return Detail { level: level(distance), focus: None };
        }
        let [x, y, z] = own.rows.map(|row| row.as_dvec4());
        let cell_from_grid = DAffine3::from_mat4(DMat4::from_cols(x, y, z, DVec4::W).transpose());
        let in_grid =
            cell_from_grid.inverse().transform_point3(self.position - own.cell.as_dvec3());
        let radius_level = (radius / scale).log2().round();
        let center = (in_grid / radius_level.exp2()).round().as_ivec3();
        let focus = Some(Focus { center, level: radius_level as i32 });
        Detail { level: level(distance.max(LEEWAY)), focus }
    }
}

/// One mesh of an instance that rays are to meet.
#[derive(Clone, Copy)]
pub struct Chosen {
    pub slot: u32,
    pub bounds: Bounds,
    pub mesh: MeshKey,
}

/// Shares out triangles among slots, which come largest first.
pub struct Chooser<'a> {
    eye: Eye,
    sources: (&'a Scene, &'a SceneTables, &'a Workers),
    /// Those that are left for all meshes, and for posed ones.
    triangles: [u32; 2],
    /// For a mesh and the detail that was asked: what it got, and its triangles.
    granted: HashMap<(u32, Detail), Option<(Detail, u32)>>,
    /// Each BVH that is used, with about its count of triangles.
    pub meshes: HashMap<MeshKey, u32>,
    /// The least distance of anything chosen.
    pub clearance: f64,
}

impl<'a> Chooser<'a> {
    pub fn new(
        eye: Eye,
        sources: (&'a Scene, &'a SceneTables, &'a Workers),
        triangles: u32,
    ) -> Self {
        let (granted, meshes) = Default::default();
        let triangles = [triangles, POSED_TRIANGLES];
        Self { eye, sources, triangles, granted, meshes, clearance: f64::INFINITY }
    }

    pub fn choose(&mut self, bvhs: &mut MeshBvhs, slot: u32) -> Option<Chosen> {
        let (scene, tables, workers) = self.sources;
        let part =
            tables.placed_slot(scene, slot).filter(|it| it.is_met_from(self.eye.position))?;
        let (decoder, kind) =
            (tables.geometry.decoder(part.mesh), usize::from(part.pose.is_some()));
        let (asked, left) = (self.eye.detail(&part), self.triangles[kind]);
        let most = MESH_TRIANGLES[kind].min(self.triangles[0] / TRIANGLE_SHARE);
        let grant = || within(decoder.cooked(), asked, most).filter(|&(_, count)| count <= left);
        let (detail, count) = (*self.granted.entry((part.mesh, asked)).or_insert_with(grant))?;
        if part.pose.is_some() && count > left {
            return None;
        }
        let pose = part.pose.as_ref().map(|(pose, placement)| (pose, *placement));
        let mesh = bvhs.request(workers, decoder, detail, pose);
        if self.meshes.insert(mesh, count).is_none() {
            self.triangles[kind] = left.saturating_sub(count);
        }
        self.clearance = self.clearance.min(self.eye.distance(&part.placed.bounds));
        Some(Chosen { slot, bounds: part.placed.bounds, mesh })
    }
}

/// The first detail from `asked` on that has at most so many triangles, or else the coarsest.
fn within(mesh: &CookedMesh, asked: Detail, most: u32) -> Option<(Detail, u32)> {
    let details = (asked.level.max(-32)..).map(|level| Detail { level, ..asked }).take(96);
    let mut counted = details.map(|detail| (detail, detail.estimate(mesh)));
    counted.find(|&(_, count)| count <= most.max(mesh.root_triangles))
}
