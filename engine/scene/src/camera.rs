//! Where the picture is taken from.

use glam::{DMat3, DMat4, DQuat, DVec3, Mat4, Quat, Vec2, Vec3, Vec4, vec2, vec4};
use sastrugi_geometry::{CookedModel, ModelCamera};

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
    /// A program's own matrix, which may be off centre: see [`Camera::from_matrices`].
    Matrix {
        /// It does not follow the picture's shape.
        clip_from_view: Mat4,
    },
}

/// A picture's plane, which a view's direction or position is mapped to.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct Lens {
    pub is_perspective: bool,
    /// The shares of the picture's width and height that a unit to the right and down spans.
    pub scale: Vec2,
    /// Where the view axis meets the picture, in such shares from the top left.
    pub center: Vec2,
}

impl Lens {
    pub fn of(clip_from_view: Mat4) -> Self {
        let Mat4 { x_axis, y_axis, z_axis, w_axis } = clip_from_view;
        let is_perspective = z_axis.w != 0.0;
        let shift = if is_perspective { -z_axis } else { w_axis };
        Self {
            is_perspective,
            scale: vec2(x_axis.x, y_axis.y.abs()) / 2.0,
            center: 0.5 + vec2(shift.x, -shift.y * y_axis.y.signum()) / 2.0,
        }
    }
}

/// The distance of a projection matrix's near plane.
fn near_of(clip_from_view: Mat4) -> Result<f32> {
    let Mat4 { x_axis: x, y_axis: y, z_axis: z, w_axis: w } = clip_from_view;
    let is_perspective = (z.w, w.w) == (-1.0, 0.0) && (w.x, w.y) == (0.0, 0.0);
    let is_parallel = (z.w, w.w) == (0.0, 1.0) && (z.x, z.y) == (0.0, 0.0);
    let is_upright = [x.y, x.z, x.w, y.x, y.z, y.w] == [0.0; 6] && x.x > 0.0 && y.y != 0.0;
    // The depths at which it gives 0 and 1. One is negative or infinite without a far plane.
    let ends =
        [0.0, 1.0].map(|end| if is_perspective { w.z / (end + z.z) } else { (w.z - end) / z.z });
    let near = match is_perspective {
        true => ends.into_iter().filter(|&depth| depth > 0.0).fold(f32::INFINITY, f32::min),
        false => ends[0].min(ends[1]),
    };
    let rule = "a right-handed perspective or orthographic projection that looks along -Z, with no \
        skew or oblique plane, and with depth from 0 to 1";
    let fits = clip_from_view.is_finite() && (is_perspective || is_parallel) && is_upright;
    require(fits && near.is_finite(), "clip_from_view", rule, clip_from_view)?;
    Ok(near)
}

/// Where a view looks from, and how it projects. It has no far plane.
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
    /// A model's cameras, in its own space.
    #[doc(hidden)]
    pub fn of_model(model: &CookedModel) -> Vec<Self> {
        model.cameras.iter().map(Self::of_model_camera).collect()
    }

    #[doc(hidden)]
    pub fn of_model_camera(
        &ModelCamera { position, rotation, is_orthographic, height, near }: &ModelCamera,
    ) -> Self {
        let projection = match is_orthographic {
            true => Projection::Orthographic { height },
            false => Projection::Perspective { fov_y: height },
        };
        Self { position, rotation, projection, near }
    }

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

    /// From a program's own matrices, so that both draw the same view.
    ///
    /// `view_from_world` only turns and moves, into a space that looks along -Z with +Y up.
    /// `clip_from_view` is a perspective or orthographic projection without jitter. Its depth runs
    /// from 0 to 1 in either direction, and its Y may point up or down: the picture is upright both
    /// ways. Its far plane, if it has one, cuts nothing off.
    pub fn from_matrices(view_from_world: DMat4, clip_from_view: Mat4) -> Result<Self> {
        let turn = DMat3::from_mat4(view_from_world);
        let is_rigid = (turn * turn.transpose()).abs_diff_eq(DMat3::IDENTITY, 1e-3)
            && turn.determinant() > 0.0
            && view_from_world.row(3).abs_diff_eq(glam::DVec4::W, 1e-6);
        require(is_rigid, "view_from_world", "a rotation and a translation", view_from_world)?;
        Self {
            position: -(turn.inverse() * view_from_world.w_axis.truncate()),
            rotation: DQuat::from_mat3(&turn.transpose()).as_quat(),
            projection: Projection::Matrix { clip_from_view },
            // A parallel projection's plane may lie at the eye or behind it, where nothing is drawn.
            near: near_of(clip_from_view)?.max(1e-4),
        }
        .checked()
    }

    /// From the world into a space that looks along -Z with +Y up.
    pub fn view_from_world(&self) -> DMat4 {
        DMat4::from_quat(self.rotation.as_dquat().normalize().inverse())
            * DMat4::from_translation(-self.position)
    }

    /// The projection for a picture of this size: the program's own matrix, or else one into
    /// Vulkan's clip space, with Y down and reversed depth. That is `near / distance` in
    /// perspective. A parallel projection's falls evenly from 1 to 0 over 10 km.
    pub fn clip_from_view(&self, size: [u32; 2]) -> Mat4 {
        let [x, y] = self.depth_map();
        let (height, z_axis, w_axis) = match self.projection {
            Projection::Matrix { clip_from_view } => return clip_from_view,
            Projection::Perspective { fov_y } => {
                (2.0 * (fov_y.to_radians() / 2.0).tan(), Vec4::NEG_W, Vec4::Z * y)
            }
            Projection::Orthographic { height } => (height, Vec4::Z * -y, vec4(0.0, 0.0, x, 1.0)),
        };
        let width = height * size[0] as f32 / size[1] as f32;
        Mat4::from_cols(Vec4::X * 2.0 / width, Vec4::Y * -2.0 / height, z_axis, w_axis)
    }

    /// Device depth is `x + y / distance` in perspective, and else `x + y * distance`.
    #[doc(hidden)]
    pub fn depth_map(&self) -> [f32; 2] {
        const PARALLEL_RANGE: f32 = 1e4;
        match self.projection {
            Projection::Perspective { .. } => [0.0, self.near],
            Projection::Orthographic { .. } => {
                [1.0 + self.near / PARALLEL_RANGE, -1.0 / PARALLEL_RANGE]
            }
            Projection::Matrix { clip_from_view: Mat4 { z_axis, w_axis, .. } } => {
                if z_axis.w != 0.0 { [-z_axis.z, w_axis.z] } else { [w_axis.z, -z_axis.z] }
            }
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
            Projection::Matrix { clip_from_view } => near_of(clip_from_view).map(drop)?,
        }
        Ok(Self { rotation: unit(self.rotation), ..self })
    }
}
