//! Ray casts on the host, against source triangles.
//!
//! A ray goes down four BVHs: over the scene's instances, a model's placements, a mesh's parts and a
//! part's triangles. Each is built when a ray first reaches it, so a scene that casts none has none,
//! and only the parts that rays come near are decoded.

mod bvh;
mod collapse;
mod compressed;
mod deformed;
mod instances;
mod model;
mod triangles;
mod wide;

use glam::{DAffine3, DMat3, DVec3, Vec3};
use rayon::prelude::*;

use self::bvh::{Line, Walk};
pub(crate) use self::bvh::{build, enclose};
pub use self::compressed::CompressedBvh;
pub(crate) use self::instances::InstanceBvh;
use self::model::Contact;
pub(crate) use self::model::LazyModelBvh;
use crate::error::{in_batch, require};
use crate::{Error, InstanceId, InstanceKind, MaterialId, ModelId, Result, Scene, Transform};

/// A batch is handed to other threads in parts of so many rays.
const RAYS_PER_TASK: usize = 256;

/// Where to look for a surface.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Ray {
    /// Where it starts.
    pub origin: DVec3,
    /// Of any length but 0.
    pub direction: DVec3,
    /// How far it reaches, in metres.
    pub max_distance: f64,
}

impl Ray {
    /// A ray without end.
    pub fn new(origin: DVec3, direction: DVec3) -> Self {
        Self { origin, direction, max_distance: f64::INFINITY }
    }

    /// From one point to another.
    pub fn between(from: DVec3, to: DVec3) -> Self {
        Self { origin: from, direction: to - from, max_distance: from.distance(to) }
    }

    fn checked(&self) -> Result<Line> {
        let Self { origin, direction, max_distance } = *self;
        require(origin.as_vec3().is_finite(), "origin", "finite", origin)?;
        let unit = (direction / direction.abs().max_element()).normalize_or_zero();
        require(unit != DVec3::ZERO, "direction", "finite and not zero", direction)?;
        require(max_distance >= 0.0, "max_distance", "at least 0", max_distance)?;
        Ok(Line { origin, direction: unit })
    }
}

/// What rays are cast at.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum RayTarget {
    /// Every instance that the filter lets through.
    #[default]
    Scene,
    /// One instance, whatever the rest of the filter says.
    Instance(InstanceId),
    /// A model in its own space. It needs no instance.
    Model(ModelId),
}

/// What rays can hit. By default that is every visible instance.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RayFilter {
    /// The whole scene, or one thing in it.
    pub target: RayTarget,
    /// Whether they hit instances that a program, a scene file or a zone has placed.
    pub placed: bool,
    /// Whether they hit the terrain.
    pub terrain: bool,
    /// Whether they hit the copies of scatter and grass.
    pub scatter: bool,
    /// Whether they also hit instances that are not `visible`; `false` by default.
    pub hidden: bool,
    /// A few instances that they pass through, such as the one that shoots. Stale ones do no harm.
    pub ignored: Vec<InstanceId>,
}

impl Default for RayFilter {
    fn default() -> Self {
        let (target, ignored) = Default::default();
        Self { target, placed: true, terrain: true, scatter: true, hidden: false, ignored }
    }
}

impl From<RayTarget> for RayFilter {
    fn from(target: RayTarget) -> Self {
        Self { target, ..Self::default() }
    }
}

/// Where a ray first meets a triangle, from either side.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct RayHit {
    /// `None` only for a [`RayTarget::Model`].
    pub instance: Option<InstanceId>,
    /// The material that is drawn there.
    pub material: MaterialId,
    /// Where it is.
    pub position: DVec3,
    /// The triangle's unit normal, on the side that the ray came from.
    pub normal: Vec3,
    /// From the ray's origin, in metres.
    pub distance: f64,
    /// Whether the ray met the triangle's back, as it does from inside a closed mesh.
    pub is_back_face: bool,
}

/// Not finite if a scale is 0.
#[inline(always)]
fn model_from_world(transform: &Transform, origin: DVec3) -> (DMat3, DVec3) {
    // A scene's rotations are so near unit length that one step of Newton's method normalizes them.
    let rotation = transform.rotation.as_dquat();
    let back = DMat3::from_quat(rotation.conjugate() * (1.5 - 0.5 * rotation.length_squared()));
    let shrink = transform.scale.as_dvec3().recip();
    let matrix = DMat3::from_cols(back.x_axis * shrink, back.y_axis * shrink, back.z_axis * shrink);
    // The difference comes first, which keeps its precision far from the origin.
    (matrix, matrix * (origin - transform.position))
}

impl Scene {
    /// The nearest hit, if any.
    pub fn cast_ray(&self, ray: &Ray, filter: &RayFilter) -> Result<Option<RayHit>> {
        self.check_target(filter.target)?;
        self.trace(ray, filter, &mut Walk::default())
    }

    /// The nearest hit of each ray. A large batch runs on the current `rayon` pool.
    pub fn cast_rays(&self, rays: &[Ray], filter: &RayFilter) -> Result<Vec<Option<RayHit>>> {
        self.check_target(filter.target)?;
        if filter.target == RayTarget::Scene && !rays.is_empty() {
            self.instance_bvh().prepare_for(rays.len());
        }
        let mut hits = vec![None; rays.len()];
        let run = |(task, (rays, hits)): (usize, (&[Ray], &mut [Option<RayHit>]))| {
            let mut walk = Walk::default();
            for (index, (ray, hit)) in (task * RAYS_PER_TASK..).zip(rays.iter().zip(hits)) {
                *hit = self.trace(ray, filter, &mut walk).map_err(in_batch("ray", index))?;
            }
            Ok(())
        };
        let tasks = rays.par_chunks(RAYS_PER_TASK).zip(hits.par_chunks_mut(RAYS_PER_TASK));
        let fault = tasks.enumerate().map(run).find_map_first(Result::<(), Error>::err);
        fault.map_or(Ok(hits), Err)
    }

    fn check_target(&self, target: RayTarget) -> Result<()> {
        match target {
            RayTarget::Scene => Ok(()),
            RayTarget::Instance(id) => self.instances.live(id).map(drop),
            RayTarget::Model(id) => self.models.live(id).map(drop),
        }
    }

    #[inline(always)]
    fn lets_through(&self, filter: &RayFilter, id: InstanceId) -> bool {
        let is_wanted = match InstanceKind::of_tag(self.instances.tag(id)) {
            InstanceKind::Placed => filter.placed,
            InstanceKind::Terrain => filter.terrain,
            InstanceKind::Scatter => filter.scatter,
            InstanceKind::Snow => false,
        };
        is_wanted
            && (filter.hidden || self.is_shown(id))
            && !filter.ignored.iter().any(|&it| it == id || Some(it) == self.node_owner(id))
    }

    fn trace(&self, ray: &Ray, filter: &RayFilter, walk: &mut Walk) -> Result<Option<RayHit>> {
        let line = ray.checked()?;
        walk.reach = ray.max_distance;
        let mut nearest = None;
        let mut try_instance = |id: InstanceId, walk: &mut Walk| {
            let Some(instance) = self.instance(id).filter(|_| !self.splits.is_split(id)) else {
                return;
            };
            let Some(model) = self.model(instance.model) else { return };
            let (matrix, origin) = model_from_world(&instance.transform, line.origin);
            let local = Line { origin, direction: matrix * line.direction };
            let pose = model.poses.as_ref().and_then(|_| self.pose_of(instance));
            if let Some(contact) =
                model.bvh().cast(&model.cooked, pose.map(|it| &**it), &local, walk)
            {
                let material = instance.material_in(contact.material, &model.materials);
                nearest = Some((Some(id), material, contact.seen_from(&matrix).normal));
            }
        };
        match filter.target {
            RayTarget::Scene => self.instance_bvh().cast(&line, walk, |id, walk| {
                if self.lets_through(filter, id) {
                    try_instance(id, walk);
                }
            }),
            RayTarget::Instance(id) => {
                let is_hit =
                    |&&node: &&_| filter.hidden || self.is_shown(node) || !self.is_shown(id);
                let nodes = self.instance_nodes(id).iter().filter(is_hit);
                nodes.chain([&id]).for_each(|&id| try_instance(id, walk));
            }
            RayTarget::Model(id) => {
                nearest = self.model(id).and_then(|model| {
                    let rest = model.poses.as_ref().map(|(_, rest)| &**rest);
                    let Contact { material, normal } =
                        model.bvh().cast(&model.cooked, rest, &line, walk)?;
                    Some((None, model.materials[material], normal))
                });
            }
        }
        if let Some(fault) = walk.fault.take() {
            return Err(fault);
        }
        Ok(nearest.map(|(instance, material, front)| {
            let is_back_face = front.dot(line.direction) > 0.0;
            RayHit {
                instance,
                material,
                position: line.origin + line.direction * walk.reach,
                normal: if is_back_face { -front } else { front }.normalize().as_vec3(),
                distance: walk.reach,
                is_back_face,
            }
        }))
    }
}

/// The lowest and the highest corner of a box around a transformed box.
pub(crate) fn transformed([min, max]: [DVec3; 2], transform: &DAffine3) -> [DVec3; 2] {
    let center = transform.transform_point3(min.midpoint(max));
    let extent = transform.matrix3.abs() * ((max - min) / 2.0);
    [center - extent, center + extent]
}
