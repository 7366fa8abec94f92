//! Rays through pixels.

use glam::{DVec2, DVec3};

/// How a camera projects.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lens {
    /// With this vertical field of view, in degrees.
    Perspective(f64),
    /// With this full height, in metres.
    Orthographic(f64),
}

/// The reference's own camera.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    /// Where it is.
    pub position: DVec3,
    /// What the picture's centre shows.
    pub target: DVec3,
    /// Roughly upwards in the picture.
    pub up: DVec3,
    /// How it projects.
    pub lens: Lens,
    /// Nothing nearer along the view axis is seen.
    pub near: f64,
}

/// The points `origin + t * direction`. For a camera's ray, `t` is depth along the view axis.
#[derive(Clone, Copy, Debug)]
pub struct Ray {
    /// Where `t` is 0.
    pub origin: DVec3,
    /// Not of unit length.
    pub direction: DVec3,
}

impl Camera {
    /// A perspective camera of 50 degrees with Y up and a near plane at 1 cm.
    pub fn looking(position: impl Into<DVec3>, target: impl Into<DVec3>) -> Self {
        let (position, target) = (position.into(), target.into());
        Self { position, target, up: DVec3::Y, lens: Lens::Perspective(50.0), near: 0.01 }
    }

    /// The same camera, orthographic with this full height.
    pub fn orthographic(self, height: f64) -> Self {
        Self { lens: Lens::Orthographic(height), ..self }
    }

    /// The same camera, moved.
    pub fn shifted(self, by: DVec3) -> Self {
        Self { position: self.position + by, target: self.target + by, ..self }
    }

    /// Right, up and forward.
    pub fn axes(&self) -> [DVec3; 3] {
        let forward = (self.target - self.position).normalize();
        let right = forward.cross(self.up).normalize();
        [right, right.cross(forward), forward]
    }

    /// Metres that a pixel spans at `depth`, in a picture `height` pixels high.
    pub fn pixel_size(&self, depth: f64, height: u32) -> f64 {
        let span = match self.lens {
            Lens::Perspective(fov_y) => 2.0 * depth * (fov_y.to_radians() / 2.0).tan(),
            Lens::Orthographic(span) => span,
        };
        span / f64::from(height)
    }

    /// The ray through a point of the picture, in pixels from its top left corner.
    pub fn ray(&self, pixel: DVec2, size: [u32; 2]) -> Ray {
        let [right, up, forward] = self.axes();
        let from_center = pixel - DVec2::from(size.map(f64::from)) / 2.0;
        let aside = (right * from_center.x - up * from_center.y) * self.pixel_size(1.0, size[1]);
        match self.lens {
            Lens::Perspective(_) => Ray { origin: self.position, direction: forward + aside },
            Lens::Orthographic(_) => Ray { origin: self.position + aside, direction: forward },
        }
    }

    /// Where a point appears, in pixels from the picture's top left corner.
    pub fn project(&self, point: DVec3, size: [u32; 2]) -> DVec2 {
        let [x, y, depth] = self.axes().map(|axis| axis.dot(point - self.position));
        DVec2::from(size.map(f64::from)) / 2.0 + DVec2::new(x, -y) / self.pixel_size(depth, size[1])
    }
}
