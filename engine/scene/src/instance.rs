//! One use of a model in the world.

use std::sync::Arc;

use glam::{DAffine3, DVec3, Quat, Vec3, Vec4};
use sastrugi_geometry::animation::Pose;

use crate::error::require;
use crate::{MaterialId, ModelId, Result, SlotMaterials, wind};

/// How far from the origin a position may lie on each axis, in metres.
pub const MAX_POSITION: f64 = 2e9;

/// Scales, then rotates, then moves.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Transform {
    /// In metres, within 2·10⁹ of the origin on each axis.
    pub position: DVec3,
    /// Normalized when it enters a scene.
    pub rotation: Quat,
    /// Along the model's axes. A negative factor mirrors.
    pub scale: Vec3,
}

impl Default for Transform {
    fn default() -> Self {
        Self::at(DVec3::ZERO)
    }
}

impl Transform {
    /// Only moves.
    pub const fn at(position: DVec3) -> Self {
        Self { position, rotation: Quat::IDENTITY, scale: Vec3::ONE }
    }

    /// As a matrix.
    #[inline]
    pub fn world_from_model(&self) -> DAffine3 {
        let rotation = self.rotation.as_dquat().normalize();
        DAffine3::from_scale_rotation_translation(self.scale.as_dvec3(), rotation, self.position)
    }

    #[inline]
    pub(crate) fn check(&self) -> Result<()> {
        check_pose(self.position, self.rotation)?;
        require(self.scale.is_finite(), "scale", "finite", self.scale)
    }

    pub(crate) fn checked(&self) -> Result<Self> {
        self.check().map(|()| self.normalized())
    }

    #[inline]
    pub(crate) fn normalized(&self) -> Self {
        Self { rotation: unit(self.rotation), ..*self }
    }
}

#[inline]
pub(crate) fn check_pose(position: DVec3, rotation: Quat) -> Result<()> {
    let near = position.abs().cmple(DVec3::splat(MAX_POSITION)).all();
    require(near, "position", "within 2e9 m of the origin", position)?;
    let usable = rotation.length_squared().is_normal();
    require(usable, "rotation", "a finite quaternion other than zero", rotation)
}

/// Leaves a unit quaternion's bits alone, so that writing back what was read is no change.
#[inline]
pub(crate) fn unit(rotation: Quat) -> Quat {
    if (rotation.length_squared() - 1.0).abs() < 1e-6 { rotation } else { rotation.normalize() }
}

pub(crate) fn check_data(data: Vec4) -> Result<()> {
    require(data.is_finite(), "data", "finite", data)
}

/// A model placed in the world.
///
/// The four distances are in metres from the camera to the model's bounding sphere, and infinite by
/// default. A hook fades out over the last fifth of its distance.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
// With the transform first, a move touches as few cache lines as it can.
#[repr(C)]
pub struct Instance {
    /// Where it stands in the world, even if it has a parent.
    pub transform: Transform,
    /// What is drawn.
    pub model: ModelId,
    /// Replaces all of the model's own materials.
    pub material: Option<MaterialId>,
    /// Whether `world_position_offset` and baked wind run. When they do not, they cost nothing.
    pub evaluate_offset: bool,
    /// A view, a light or a decal takes it if its own mask shares a bit with this one. It is 1 by
    /// default, and theirs have every bit.
    pub mask: u8,
    /// Beyond this, they do not run.
    pub offset_distance: f32,
    /// Beyond this, no pixel is masked out.
    pub mask_distance: f32,
    /// Beyond this, `pixel_depth_offset` does not run.
    pub depth_offset_distance: f32,
    /// Beyond this, the instance is not drawn.
    pub cull_distance: f32,
    /// Whether the camera sees it, and its lights shine. `false` hides all that follows it too.
    pub visible: bool,
    /// Whether lights see it, even when the camera does not.
    pub casts_shadow: bool,
    /// Whether it is in the distance field that fog reads, even when the camera does not see it.
    pub in_distance_field: bool,
    /// Whether it leaves trails in snow, even when the camera does not see it.
    pub deforms_snow: bool,
    /// What hooks read as `instance_data`.
    pub data: Vec4,
    /// Replace single ones of the model's materials, and win over `material`.
    pub slot_materials: SlotMaterials,
    /// Multiplies the base colour of all its materials, after their hooks. Linear, from 0 to 4.
    pub tint: Vec3,
    /// Multiplies the wind's strength for a model with baked wind, from 0 to 16.
    pub wind_strength: f32,
    /// How far through its loop of wind it is at time 0, in loops. By default that follows from its
    /// position, so give one to an instance that moves.
    pub wind_phase: Option<f32>,
    /// The time that hooks read while it presses into snow, in place of the frame's.
    #[doc(hidden)]
    pub pose_time: Option<f32>,
    /// Where a clip or the program has put its joints. A copy keeps it, and it counts only under the
    /// model that it was made for.
    #[doc(hidden)]
    pub pose: Option<Arc<Pose>>,
}

impl Instance {
    /// The model at the origin, with its own materials.
    pub fn new(model: ModelId) -> Self {
        Self {
            model,
            material: None,
            transform: Transform::default(),
            evaluate_offset: true,
            mask: 1,
            offset_distance: f32::INFINITY,
            mask_distance: f32::INFINITY,
            depth_offset_distance: f32::INFINITY,
            cull_distance: f32::INFINITY,
            visible: true,
            casts_shadow: true,
            in_distance_field: true,
            deforms_snow: false,
            data: Vec4::ZERO,
            slot_materials: SlotMaterials::default(),
            tint: Vec3::ONE,
            wind_strength: 1.0,
            wind_phase: None,
            pose_time: None,
            pose: None,
        }
    }

    /// With this transform.
    #[must_use]
    pub fn with_transform(self, transform: Transform) -> Self {
        Self { transform, ..self }
    }

    /// With this material in place of the model's own.
    #[must_use]
    pub fn with_material(self, material: MaterialId) -> Self {
        Self { material: Some(material), ..self }
    }

    /// With this tint.
    #[must_use]
    pub fn with_tint(self, tint: Vec3) -> Self {
        Self { tint, ..self }
    }

    /// Its phase in the wind, from 0 to 1.
    #[doc(hidden)]
    pub fn phase(&self) -> f32 {
        let own = self.wind_phase.map(|phase| phase.rem_euclid(1.0));
        own.unwrap_or_else(|| wind::phase_at(self.transform.position))
    }

    pub(crate) fn checked(self) -> Result<Self> {
        check_data(self.data)?;
        let is_tint = self.tint.cmpge(Vec3::ZERO).all() && self.tint.cmple(Vec3::splat(4.0)).all();
        require(is_tint, "tint", "linear, from 0 to 4", self.tint)?;
        wind::check_strength("wind_strength", self.wind_strength)?;
        let phase = self.wind_phase.unwrap_or_default();
        require(phase.is_finite(), "wind_phase", "finite", phase)?;
        for (name, distance) in [
            ("offset_distance", self.offset_distance),
            ("mask_distance", self.mask_distance),
            ("depth_offset_distance", self.depth_offset_distance),
            ("cull_distance", self.cull_distance),
        ] {
            require(distance >= 0.0, name, "at least 0", distance)?;
        }
        Ok(Self { transform: self.transform.checked()?, ..self })
    }
}
