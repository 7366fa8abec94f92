//! Drags an instance with the pointer. A ray finds it, so no frame is waited for.

use sastrugi::glam::DVec3;
use sastrugi::{InstanceId, Ray, RayFilter, Result};

use crate::Pointer;
use crate::app::Selection;
use crate::document::{Document, InstanceName, Part, Place, Value};

/// A view that is flatter than this sine moves things across the picture, and not along the ground.
const LEAST_SLOPE: f64 = 0.1;
/// Toward the horizon a pixel is a long way, so a drag ends at so many times the first distance.
const MOST_REACH: f64 = 20.0;

pub struct Grab {
    id: InstanceId,
    name: InstanceName,
    /// The ray that took hold of it, and how far along that it did.
    ray: Pointer,
    distance: f64,
    /// Where the instance stood in the world.
    start: DVec3,
}

impl Grab {
    /// Takes hold of the placed instance under the pointer.
    pub fn start(document: &Document, ray: &Pointer) -> Result<Option<(Self, Selection)>> {
        let Some(file) = document.content.as_ref().map(|content| &content.file) else {
            return Ok(None);
        };
        let mut filter = RayFilter::default();
        filter.scatter = false;
        let hit = file.scene.cast_ray(&Ray::new(ray.origin, ray.direction), &filter)?;
        Ok(hit.and_then(|hit| {
            let id = hit.instance?;
            let (name, start) =
                (InstanceName::of(file, id)?, file.scene.instance(id)?.transform.position);
            let grab = Self { id, name, ray: *ray, distance: hit.distance, start };
            Some((grab, Selection { instance: id, material: hit.material }))
        }))
    }

    /// Keeps the point that was taken hold of under the pointer: at its height, or with Shift above
    /// or below where it was.
    pub fn follow(&self, document: &mut Document, to: &Pointer) -> Result<()> {
        let (held, lifts) =
            (self.ray.origin + self.ray.direction * self.distance, to.modifiers.shift);
        let is_upright = lifts || self.ray.direction.y.abs() < LEAST_SLOPE;
        let normal = if is_upright { self.ray.direction.with_y(0.0) } else { DVec3::Y };
        let along = (held - to.origin).dot(normal) / to.direction.dot(normal);
        let scene = document.content.as_ref().map(|content| &content.file.scene);
        let Some(scene) = scene.filter(|_| (0.0..=MOST_REACH * self.distance).contains(&along))
        else {
            return Ok(());
        };
        let by = to.origin + to.direction * along - held;
        let by = if lifts { DVec3::Y * by.y } else { by.with_y(0.0) };
        // Steps far below a pixel keep the file readable.
        let steps = 10f64.powf(4.0 - self.distance.log10().floor());
        let world = self.start + (by * steps).round() / steps;
        let parent = scene.parent(self.id).and_then(|parent| scene.instance(parent));
        let local = parent
            .map_or(world, |it| it.transform.world_from_model().inverse().transform_point3(world));
        if scene
            .instance(self.id)
            .is_none_or(|it| it.transform.position.distance(world) * steps < 0.5)
        {
            return Ok(());
        }
        let tidy = (local * steps * 1e3).round() / (steps * 1e3);
        document.edit(Place::Pose(self.name, Part::Position), Value::Vector(tidy))
    }
}
