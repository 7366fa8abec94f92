//! The BVH over a scene's instances. Edits only note what they touch, and the next ray catches up.

use std::sync::{Mutex, OnceLock, PoisonError};

use fearless_simd::{Level, dispatch};
use glam::DVec3;
use obvhs::BvhBuildParams;
use obvhs::aabb::Aabb;
use obvhs::bvh2::Bvh2;

use super::bvh::{Line, Walk, build, enclose};
use super::transformed;
use super::wide::WideBvh;
use crate::{Instance, InstanceId, Scene};

/// When more than one in so many instances have changed, building anew is quicker than editing.
const REBUILD_SHARE: usize = 4;

/// At most one of the two holds the tree, so that rays take no lock while it is up to date.
#[derive(Default)]
pub(crate) struct InstanceBvh {
    current: OnceLock<Box<Tree>>,
    outdated: Mutex<Option<Box<Tree>>>,
}

impl std::fmt::Debug for InstanceBvh {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("InstanceBvh").finish_non_exhaustive()
    }
}

impl InstanceBvh {
    /// If not, edits need not be noted.
    pub fn is_built(&mut self) -> bool {
        let outdated = self.outdated.get_mut().unwrap_or_else(PoisonError::into_inner);
        outdated.is_some() || self.current.get().is_some()
    }

    /// An instance has been added, moved, removed or given another model.
    #[inline(never)]
    pub fn touch(&mut self, id: InstanceId) {
        let outdated = self.outdated.get_mut().unwrap_or_else(PoisonError::into_inner);
        if let Some(tree) = self.current.take() {
            *outdated = Some(tree);
        }
        let Some(tree) = outdated else { return };
        tree.touched.push(id);
        if tree.touched.len() * REBUILD_SHARE > tree.ids.len() - tree.free.len() {
            // Further edits then cost nothing, however long it is until the next ray.
            *outdated = None;
        }
    }
}

pub(super) struct Tree {
    /// The boxes are measured from here.
    anchor: DVec3,
    bvh: Bvh2,
    /// A quicker copy, until the next edit.
    wide: OnceLock<WideBvh<InstanceId>>,
    /// The instance of each of the BVH's primitives.
    ids: Vec<InstanceId>,
    /// Primitives that are not in use.
    free: Vec<u32>,
    /// By an instance's index.
    primitives: Vec<Option<u32>>,
    touched: Vec<InstanceId>,
}

/// `None` for what no ray can hit. The snow's patches follow the cameras, so they are left out.
fn bounds(scene: &Scene, instance: &Instance, anchor: DVec3) -> Option<Aabb> {
    let model = scene.model(instance.model).filter(|_| !scene.is_snow_patch(instance))?;
    let posed = scene.pose_of(instance).map(|pose| [pose.bounds.min, pose.bounds.max]);
    let corners =
        transformed(posed.or_else(|| model.bvh().bounds)?, &instance.transform.world_from_model());
    Some(enclose(corners.map(|corner| corner - anchor)))
}

impl Tree {
    fn new(scene: &Scene) -> Self {
        // Unlike a mean, a median is not led astray by what is parked far away.
        let step = scene.instance_count() / 64 + 1;
        let centers = scene.instances().step_by(step).filter_map(|(_, instance)| {
            Some(bounds(scene, instance, DVec3::ZERO)?.center().as_dvec3())
        });
        let mut centers = Vec::from_iter(centers);
        let anchor = DVec3::from([0, 1, 2].map(|axis| {
            centers.sort_by(|a, b| a[axis].total_cmp(&b[axis]));
            centers.get(centers.len() / 2).map_or(0.0, |center| center[axis])
        }));
        let boxed = scene.instances().filter_map(|(id, it)| Some((id, bounds(scene, it, anchor)?)));
        let (ids, boxes): (Vec<_>, Vec<_>) = boxed.unzip();
        let mut primitives = vec![None; ids.last().map_or(0, |id| id.index() as usize + 1)];
        for (primitive, id) in (0..).zip(&ids) {
            primitives[id.index() as usize] = Some(primitive);
        }
        let (bvh, wide) = (build(boxes, BvhBuildParams::fast_build()), OnceLock::new());
        Self { anchor, bvh, wide, ids, free: vec![], primitives, touched: vec![] }
    }

    fn catch_up(&mut self, scene: &Scene) {
        self.wide.take();
        // In the order of the edits, so a removed instance comes before the one that took its index.
        for id in std::mem::take(&mut self.touched) {
            let index = id.index() as usize;
            if self.primitives.len() <= index {
                self.primitives.resize(index + 1, None);
            }
            if let Some(primitive) = self.primitives[index].take() {
                self.bvh.remove_primitive(primitive);
                self.free.push(primitive);
            }
            let Some(aabb) = scene.instance(id).and_then(|it| bounds(scene, it, self.anchor))
            else {
                continue;
            };
            let primitive = self.free.pop().unwrap_or_else(|| {
                self.ids.push(id);
                self.ids.len() as u32 - 1
            });
            self.ids[primitive as usize] = id;
            self.primitives[index] = Some(primitive);
            self.bvh.insert_primitive(aabb, primitive);
        }
    }

    /// Makes the quicker copy if so many rays repay it.
    pub fn prepare_for(&self, rays: usize) {
        if rays >= self.ids.len() {
            let id = |own: &[u32]| self.ids[own[0] as usize];
            self.wide.get_or_init(|| WideBvh::of_binary(&self.bvh, 1, id));
        }
    }

    /// Calls `visit` for each instance whose box the line passes within the walk's reach.
    pub fn cast(&self, line: &Line, walk: &mut Walk, mut visit: impl FnMut(InstanceId, &mut Walk)) {
        let line = Line { origin: line.origin - self.anchor, ..*line };
        match self.wide.get() {
            Some(wide) => {
                dispatch!(Level::new(), simd => wide.walk(simd, &line, walk, |&id, walk| visit(id, walk)))
            }
            None => walk.through(&self.bvh, &line, |it, walk| visit(self.ids[it as usize], walk)),
        }
    }
}

impl Scene {
    /// Other threads' rays wait while this builds. It must not use `rayon`, which could hand this
    /// thread one of those.
    pub(super) fn instance_bvh(&self) -> &Tree {
        self.rays.current.get_or_init(|| {
            let outdated = self.rays.outdated.lock().unwrap_or_else(PoisonError::into_inner).take();
            let mut tree = outdated.unwrap_or_else(|| Box::new(Tree::new(self)));
            tree.catch_up(self);
            tree
        })
    }
}
