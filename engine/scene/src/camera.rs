//! Where the picture is taken from.

use glam::{DMat3, DQuat, DVec3, Quat, Vec3};

use crate::Result;
use crate::error::require;
use crate::instance::{check_pose, unit};

/// How the view maps to the picture. The picture's shape sets its width.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Projection {
    /// Rays leave one point.
    Perspective {
        /// The vertical field of view in degrees.
        fov_y: f32,
    },
    /// Rays are parallel.
    Orthographic {
        /// The picture's full height in metres.
        height: f32,
    },
}

/// The main view. It has no far plane.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Camera {
    /// In metres.
    pub position: DVec3,
    /// The camera looks along its own -Z, with its +Y up.
    pub rotation: Quat,
    /// A 50° perspective by default.
    pub projection: Projection,
    /// Nothing nearer than this is drawn; 0.01 m by default.
    pub near: f32,
}

impl Default for Camera {
    fn default() -> Self {
        Self::look_at(DVec3::new(0.0, 2.0, 6.0), DVec3::Y, Vec3::Y)
    }
}

impl Camera {
    /// Looks from `position` at `target`, with `up` as near to the picture's top as it can be.
    ///
    /// Looking straight along `up` is fine: looking down the Y axis puts -Z at the top.
    pub fn look_at(position: DVec3, target: DVec3, up: Vec3) -> Self {
        let back = (position - target).normalize_or(DVec3::Z);
        let right = [up.as_dvec3().normalize_or(DVec3::Y), DVec3::Y, -DVec3::Z * back.y.signum()]
            .map(|up| up.cross(back))
            .into_iter()
            .find(|right| right.length() > 1e-9)
            .map_or(DVec3::X, DVec3::normalize);
        let world_from_view = DMat3::from_cols(right, back.cross(right), back);
        Self {
            position,
            rotation: DQuat::from_mat3(&world_from_view).as_quat(),
            projection: Projection::Perspective { fov_y: 50.0 },
            near: 0.01,
        }
    }

    /// With this projection.
    #[must_use]
    pub fn with_projection(self, projection: Projection) -> Self {
        Self { projection, ..self }
    }

    /// The way it looks.
    pub fn forward(&self) -> Vec3 {
        self.rotation * Vec3::NEG_Z
    }

    #[doc(hidden)]
    pub fn checked(self) -> Result<Self> {
        check_pose(self.position, self.rotation)?;
        let positive = |value: f32| value.is_normal() && value > 0.0;
        require(positive(self.near), "near", "finite and above 0", self.near)?;
        match self.projection {
            Projection::Perspective { fov_y } => {
                require((0.001..=179.0).contains(&fov_y), "fov_y", "0.001 to 179 degrees", fov_y)?;
            }
            Projection::Orthographic { height } => {
                require(positive(height), "ortho_height", "finite and above 0", height)?;
            }
        }
        Ok(Self { rotation: unit(self.rotation), ..self })
    }
}
