//! What follows from an instance's transform for each mesh of its model.

use glam::{DAffine3, DVec3, Mat3A, Vec3, Vec3A, Vec3Swizzles, Vec4};
use sastrugi_geometry::animation::PosedPart;
use sastrugi_geometry::{Bounds, CookedMesh, CookedModel};
use sastrugi_scene::Transform;

use super::layout::InstanceTransform;
use crate::core::layout::split_position;

/// A box is this much larger than its mesh, for the rounding of 32 bits.
const BOX_MARGIN: f32 = 1.0 + 1e-5;

/// One mesh of a model. Only its grid's origin, which may lie far away, needs 64 bits.
pub struct Part {
    origin: DVec3,
    model_from_grid: Mat3A,
    /// Its box, on its grid.
    center: Vec3A,
    extent: Vec3A,
    /// The sphere around the whole model, from `origin`.
    model_center: Vec3A,
    model_radius: f32,
}

/// A part in the world.
pub struct Placed {
    pub transform: InstanceTransform,
    /// As in `InstanceInfo`.
    pub sphere: Vec4,
    pub bounds: Bounds,
}

impl Part {
    pub fn all_of(model: &CookedModel) -> Vec<Self> {
        let parts = model.placements.iter().map(|placement| {
            let mesh = &model.meshes[placement.mesh as usize];
            Self::new(mesh, &placement.model_from_mesh, [mesh.center, mesh.extent], model.bounds)
        });
        parts.collect()
    }

    /// A placement of `mesh` in a pose of its model, which has these bounds.
    pub fn posed(mesh: &CookedMesh, part: &PosedPart, bounds: Bounds) -> Self {
        let own = part.mesh.as_ref().map_or([mesh.center, mesh.extent], |posed| posed.bounds);
        Self::new(mesh, &part.model_from_mesh, own, bounds)
    }

    fn new(
        mesh: &CookedMesh,
        model_from_mesh: &DAffine3,
        [center, extent]: [Vec3; 2],
        Bounds { min, max }: Bounds,
    ) -> Self {
        let origin = model_from_mesh.transform_point3(mesh.grid_origin);
        Self {
            origin,
            model_from_grid: (model_from_mesh.matrix3 * mesh.grid_step).as_mat3().into(),
            center: center.into(),
            extent: Vec3A::from(extent) + center.abs().max_element() * (BOX_MARGIN - 1.0),
            model_center: (min.midpoint(max) - origin).as_vec3a(),
            model_radius: min.distance(max) as f32 * 0.5,
        }
    }

    #[inline(always)]
    pub fn place(&self, &Transform { position, rotation, scale }: &Transform) -> Placed {
        let (turn, scaled) = (rotation.as_dquat(), self.origin * scale.as_dvec3());
        // This turns by a quaternion of any length, and its 32 bits make that only nearly 1.
        let across = turn.xyz().cross(scaled) * (2.0 / turn.length_squared());
        let origin = position + scaled + across * turn.w + turn.xyz().cross(across);
        let (cell, offset) = split_position(origin);

        let Mat3A { x_axis: x, y_axis: y, z_axis: z } = Mat3A::from_quat(rotation);
        let world_from_model = Mat3A::from_cols(x * scale.x, y * scale.y, z * scale.z);
        let linear = world_from_model * self.model_from_grid;
        let Mat3A { x_axis: x, y_axis: y, z_axis: z } = linear.transpose();
        let rows = [x.extend(offset.x), y.extend(offset.y), z.extend(offset.z)];

        let model_center = world_from_model * self.model_center + Vec3A::from(offset);
        let center = origin + (linear * self.center).as_dvec3();
        let extent = (linear.abs() * self.extent * BOX_MARGIN).as_dvec3();
        Placed {
            transform: InstanceTransform { rows, cell, signed_scale: signed_scale([x, y, z]) },
            sphere: model_center.extend(self.model_radius * scale.abs().max_element()),
            bounds: Bounds { min: center - extent, max: center + extent },
        }
    }
}

/// Gershgorin's bound on the largest singular value of the matrix with these rows, which is exact
/// unless it shears. It is negative if the matrix mirrors.
#[inline(always)]
fn signed_scale([x, y, z]: [Vec3A; 3]) -> f32 {
    // Squares and cubes of a very large or small step would leave the range of 32 bits.
    let largest = x.abs().max(y.abs()).max(z.abs()).max_element();
    let [x, y, z] = [x * largest.recip(), y * largest.recip(), z * largest.recip()];
    let squares = x * x + y * y + z * z;
    let products = (x * x.yzx() + y * y.yzx() + z * z.yzx()).abs();
    let scale = largest * (squares + products + products.zxy()).max_element().sqrt();
    let scale = if largest.is_normal() { scale } else { 0.0 };
    if x.dot(y.cross(z)) < 0.0 { -scale } else { scale }
}

#[cfg(test)]
mod tests {
    use glam::{DAffine3, DQuat, Quat, Vec3, dvec3};
    use sastrugi_geometry::{CookedMesh, Placement};

    use super::*;

    #[test]
    fn a_part_far_from_its_models_origin_lands_where_64_bits_put_it() {
        let (grid_origin, grid_step) = (dvec3(4_500_000.25, -120.0, 700_000.5), 1.0 / 1024.0);
        let (center, extent) = (Vec3::splat(3000.0), Vec3::new(2000.0, 500.0, 1000.0));
        let mesh = CookedMesh { grid_origin, grid_step, center, extent, ..Default::default() };
        let model_from_mesh = DAffine3::from_quat(DQuat::from_rotation_x(0.4));
        let placements = vec![Placement { mesh: 0, model_from_mesh }];
        let model = CookedModel { meshes: vec![mesh], placements, ..Default::default() };
        let rotation = Quat::from_scaled_axis(Vec3::new(0.3, -2.0, 1.1));
        let part = &Part::all_of(&model)[0];
        for scale in [Vec3::splat(2.0), Vec3::new(-1.0, 3.0, 0.5)] {
            let own = Transform { position: dvec3(1e9, 2.0, -3e8), rotation, scale };
            let Placed { transform, bounds, .. } = part.place(&own);
            let corner = center + extent;
            let at = Vec3::from(transform.rows.map(|row| row.dot(corner.extend(1.0))));
            let wanted = (own.world_from_model() * model_from_mesh)
                .transform_point3(grid_origin + corner.as_dvec3() * grid_step);
            assert!((transform.cell.as_dvec3() + at.as_dvec3()).distance(wanted) < 1e-5);
            assert_eq!(wanted.clamp(bounds.min, bounds.max), wanted);
            let metres = transform.signed_scale * 1024.0 * scale.x.signum();
            assert!((0.999..1.3).contains(&(metres / scale.max_element())), "{metres}");
        }
        let nothing = Transform { scale: Vec3::ZERO, ..Transform::default() };
        assert_eq!(part.place(&nothing).transform.signed_scale, 0.0);
    }
}
