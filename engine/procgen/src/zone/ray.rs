//! Rays through the grid.

use glam::{DVec3, IVec3};

use super::Zone;

/// The face at which a ray meets a solid voxel or the ground.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hit {
    /// The voxel. For the ground, its Y is −1.
    pub cell: IVec3,
    /// Points out of the face, so `cell + normal` is the cell in front of it.
    pub normal: IVec3,
    /// In the world.
    pub position: DVec3,
    /// From the ray's origin, in metres.
    pub distance: f64,
}

impl Zone {
    /// The first exposed face that a ray meets from its front: a solid voxel's, or the ground's
    /// beneath the grid. Surface-only voxels let it through. `direction` need not be a unit.
    pub fn raycast(&self, origin: DVec3, direction: DVec3) -> Option<Hit> {
        let direction = direction.try_normalize().filter(|_| origin.is_finite())?;
        // In cells, and cells per metre.
        let start = (origin - self.origin()) / self.cell_size();
        let speed = direction / self.cell_size();
        let step = IVec3::from(speed.to_array().map(|s| i32::from(s > 0.0) - i32::from(s < 0.0)));

        // Start in the ring of empty cells around the grid, so that its outer faces count too.
        let (low, high) = (DVec3::splat(-0.5), self.size().as_dvec3() + 0.5);
        let moving = step.cmpne(IVec3::ZERO);
        let enters = ((low - start) / speed).min((high - start) / speed);
        let entry = DVec3::select(moving, enters, DVec3::ZERO).max_element().max(0.0);
        let mut cell = (start + speed * entry).floor().as_ivec3();

        let is_near =
            |cell: IVec3| cell.cmpge(IVec3::NEG_ONE).all() && cell.cmple(self.size()).all();
        while is_near(cell) {
            let planes = (cell + step.max(IVec3::ZERO)).as_dvec3();
            let distances = DVec3::select(moving, (planes - start) / speed, DVec3::INFINITY);
            let axis = distances.min_position();
            let (from, normal) = (cell, IVec3::AXES[axis] * -step[axis]);
            cell -= normal;
            let is_ground = from.y == 0 && cell.y < 0 && self.voxels.contains(from);
            if (is_ground || self.voxels.is_solid(cell)) && !self.voxels.is_solid(from) {
                let distance = distances[axis].abs();
                return Some(Hit {
                    cell,
                    normal,
                    position: origin + direction * distance,
                    distance,
                });
            }
        }
        None
    }
}
