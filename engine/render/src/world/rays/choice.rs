//! Chooses the instances that rays meet, and the detail of each: what looks largest comes first, and a
//! scene of any size costs the same.

use std::collections::{BinaryHeap, HashMap, HashSet};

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
/// To fit the triangles of all meshes, their errors double at most so many times.
const MOST_COARSENING: i32 = 8;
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
        if part.is_snow {
            return Detail { level: 0, focus: None, is_sheet: true };
        } else if size < 8.0 * radius || self.axis.is_some() {
            return Detail { level: level(distance), focus: None, is_sheet: false };
        }
        let [x, y, z] = own.rows.map(|row| row.as_dvec4());
        let cell_from_grid = DAffine3::from_mat4(DMat4::from_cols(x, y, z, DVec4::W).transpose());
        let in_grid =
            cell_from_grid.inverse().transform_point3(self.position - own.cell.as_dvec3());
        let radius_level = (radius / scale).log2().round();
        let center = (in_grid / radius_level.exp2()).round().as_ivec3();
        let focus = Some(Focus { center, level: radius_level as i32 });
        Detail { level: level(distance.max(LEEWAY)), focus, is_sheet: false }
    }
}

/// One mesh of an instance that rays are to meet.
#[derive(Clone, Copy)]
pub struct Chosen {
    pub slot: u32,
    pub bounds: Bounds,
    pub mesh: MeshKey,
}

/// The instances of one BVH.
#[derive(Default)]
pub struct Choice {
    pub chosen: Vec<Chosen>,
    /// Their meshes, smallest first, each with about its count of triangles.
    pub meshes: Vec<(u32, MeshKey)>,
    /// The least distance of any of them, and the diagonal of the box around them.
    pub clearance: f64,
    pub size: f64,
}

/// A mesh, and the detail that an instance asks of it.
type Wish = (u32, Detail);

impl Choice {
    /// Of `slots`, which come largest first, with about so many triangles in all. It starts on their BVHs.
    pub fn new(
        eye: &Eye,
        (scene, tables, workers): (&Scene, &SceneTables, &Workers),
        bvhs: &mut MeshBvhs,
        (slots, triangles): (Vec<u32>, u32),
    ) -> Self {
        let parts = slots.into_iter().filter_map(|slot| {
            let part = tables.placed_slot(scene, slot).filter(|it| it.is_met_from(eye.position))?;
            Some((slot, (part.mesh, eye.detail(&part)), part))
        });
        let parts = Vec::from_iter(parts);
        let granted = grant(tables, parts.iter().map(|(_, wish, _)| *wish).collect(), triangles);

        let mut choice = Self { clearance: f64::INFINITY, ..Self::default() };
        // Where even the coarsest cuts are too many, the smallest instances are left out.
        let (mut meshes, mut left) = (HashSet::new(), [2 * triangles, POSED_TRIANGLES]);
        for (slot, wish, PlacedSlot { placed, pose, .. }) in parts {
            let ((detail, count), left) = (granted[&wish], &mut left[usize::from(pose.is_some())]);
            let pose = pose.as_ref().map(|(pose, placement)| (pose, *placement));
            let decoder = tables.geometry.decoder(wish.0);
            let mesh = MeshKey::new(decoder, detail, pose);
            if !meshes.contains(&mesh) {
                let Some(rest) = left.checked_sub(count) else { continue };
                *left = rest;
                bvhs.request(workers, mesh, decoder, pose);
                meshes.insert(mesh);
                choice.meshes.push((count, mesh));
            }
            choice.clearance = choice.clearance.min(eye.distance(&placed.bounds));
            choice.chosen.push(Chosen { slot, bounds: placed.bounds, mesh });
        }
        choice.meshes.sort_by_key(|(count, _)| *count);
        let corners = choice.chosen.iter().map(|it| [it.bounds.min, it.bounds.max]);
        let around = corners.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]);
        Self { size: around.map_or(0.0, |[min, max]| min.distance(max)), ..choice }
    }
}

/// Each wish's detail and its triangles. All get coarser together until they fit.
fn grant(
    tables: &SceneTables,
    wishes: HashSet<Wish>,
    triangles: u32,
) -> HashMap<Wish, (Detail, u32)> {
    let mut granted = HashMap::new();
    for coarsening in 0..MOST_COARSENING {
        granted.extend(wishes.iter().map(|&(mesh, asked)| {
            let cooked = tables.geometry.decoder(mesh).cooked();
            let most = MESH_TRIANGLES[usize::from(cooked.deformation.is_some())];
            let level = asked.level.max(-32) + coarsening * i32::from(!asked.is_sheet);
            ((mesh, asked), within(cooked, Detail { level, ..asked }, most))
        }));
        let cuts =
            HashMap::<_, _>::from_iter(granted.iter().map(|(wish, it)| ((wish.0, it.0), it.1)));
        if cuts.values().map(|&count| u64::from(count)).sum::<u64>() <= triangles.into() {
            break;
        }
    }
    granted
}

/// The first detail from `asked` on that has at most so many triangles, or else the coarsest.
fn within(mesh: &CookedMesh, mut asked: Detail, most: u32) -> (Detail, u32) {
    loop {
        let count = asked.estimate(mesh);
        if count <= most.max(mesh.root_triangles) || asked.level > 128 {
            return (asked, count);
        }
        asked.level += 1;
    }
}
