//! Moves the scene's camera, and maps between the picture and the world.
//!
//! The camera itself stays in the scene, so that a file's keys or a program can move it too.

use sastrugi::glam::{DVec2, DVec3, Quat, Vec2, Vec3};
use sastrugi::{Camera, Projection};

const RADIANS_PER_POINT: f32 = 0.005;
/// Short of straight up or down, where turning would lose its axis.
const MAX_PITCH: f32 = 1.56;
/// What one notch of the wheel multiplies a distance or a speed by.
const ZOOM_STEP: f64 = 1.15;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Orbit,
    Fly,
}

pub struct Controls {
    pub mode: Mode,
    /// From the camera to the point that it orbits, in metres.
    pub distance: f64,
    /// In metres per second.
    pub speed: f64,
}

impl Default for Controls {
    fn default() -> Self {
        Self { mode: Mode::Orbit, distance: 6.0, speed: 3.0 }
    }
}

impl Controls {
    /// Orbits `target` from now on, at a pace that suits its distance.
    pub fn focus(&mut self, camera: &Camera, target: DVec3) {
        self.distance = camera.position.distance(target).max(camera.near.into());
        self.speed = self.distance / 2.0;
    }

    pub fn pivot(&self, camera: &Camera) -> DVec3 {
        camera.position + camera.forward().as_dvec3() * self.distance
    }

    /// Turns on the spot. `drag` is in points.
    pub fn look(camera: &mut Camera, drag: Vec2) {
        let pitch = camera.forward().y.clamp(-1.0, 1.0).asin();
        let limit = MAX_PITCH.max(pitch.abs());
        let turn = (pitch - drag.y * RADIANS_PER_POINT).clamp(-limit, limit) - pitch;
        let yaw = Quat::from_rotation_y(-drag.x * RADIANS_PER_POINT);
        camera.rotation = (yaw * camera.rotation * Quat::from_rotation_x(turn)).normalize();
    }

    pub fn orbit(&self, camera: &mut Camera, drag: Vec2) {
        let pivot = self.pivot(camera);
        Self::look(camera, drag);
        camera.position = pivot - camera.forward().as_dvec3() * self.distance;
    }

    /// Slides so that the pivot follows the pointer. `drag` is in heights of the picture.
    pub fn pan(&self, camera: &mut Camera, drag: Vec2) {
        let across = camera.rotation * Vec3::new(-drag.x, drag.y, 0.0);
        camera.position += across.as_dvec3() * 2.0 * half_height(camera, self.distance);
    }

    /// Comes nearer when orbiting, and speeds up when flying.
    pub fn wheel(&mut self, camera: &mut Camera, notches: f32) {
        let factor = ZOOM_STEP.powf(notches.into());
        if self.mode == Mode::Fly {
            self.speed = (self.speed * factor).clamp(1e-4, 1e6);
        } else if let Projection::Orthographic { height } = &mut camera.projection {
            *height = (*height / factor as f32).clamp(1e-6, 1e9);
        } else {
            let pivot = self.pivot(camera);
            self.distance = (self.distance / factor).min(1e8).max(2.0 * f64::from(camera.near));
            camera.position = pivot - camera.forward().as_dvec3() * self.distance;
            self.speed = self.distance / 2.0;
        }
    }

    /// `way` is to the right, up in the world, and backward.
    pub fn fly(&self, camera: &mut Camera, way: Vec3, seconds: f64) {
        let way = camera.rotation * way.with_y(0.0) + Vec3::Y * way.y;
        camera.position += way.as_dvec3() * self.speed * seconds;
    }

    /// Keeps the direction, and moves to where the box fills the picture.
    pub fn frame(&mut self, camera: &mut Camera, [min, max]: [DVec3; 2], aspect: f64) {
        let (center, radius) = (min.midpoint(max), (min.distance(max) / 2.0).max(1e-6));
        let distance = if let Projection::Orthographic { height } = &mut camera.projection {
            *height = (2.0 * radius / aspect.min(1.0)) as f32;
            2.0 * radius
        } else {
            radius / (half_height(camera, 1.0) * aspect.min(1.0)).atan().sin()
        };
        camera.position = center - camera.forward().as_dvec3() * distance;
        self.focus(camera, center);
    }
}

/// Half of what the picture spans at a distance along the view axis, in metres.
fn half_height(camera: &Camera, depth: f64) -> f64 {
    match camera.projection {
        Projection::Perspective { fov_y } => depth * f64::from(fov_y / 2.0).to_radians().tan(),
        Projection::Orthographic { height } => f64::from(height) / 2.0,
        _ => depth,
    }
}

/// A camera and the rectangle of the window that shows its picture.
#[derive(Clone, Copy, PartialEq)]
pub struct Lens {
    pub camera: Camera,
    pub rect: egui::Rect,
}

impl Lens {
    /// What lies at a point of the window, `depth` metres along the view axis.
    pub fn unproject(&self, point: egui::Pos2, depth: f64) -> DVec3 {
        let offset = (point - self.rect.center()) / (self.rect.height() / 2.0);
        let across =
            DVec2::new(offset.x.into(), (-offset.y).into()) * half_height(&self.camera, depth);
        self.camera.position + self.camera.rotation.as_dquat() * across.extend(-depth)
    }

    /// The origin and the direction of the ray through a point of the window.
    pub fn ray(&self, point: egui::Pos2) -> (DVec3, DVec3) {
        let origin = self.unproject(point, 0.0);
        (origin, (self.unproject(point, 1.0) - origin).normalize())
    }

    /// The part of a line that lies before the camera, in the window.
    pub fn project(&self, line: [DVec3; 2]) -> Option<[egui::Pos2; 2]> {
        let view_from_world = self.camera.rotation.as_dquat().inverse();
        let [a, b] = line.map(|point| view_from_world * (point - self.camera.position));
        let near = -f64::from(self.camera.near);
        let place = |point: DVec3| {
            let point = if point.z > near { a.lerp(b, (near - a.z) / (b.z - a.z)) } else { point };
            let offset = (point.truncate() / half_height(&self.camera, -point.z)).as_vec2();
            self.rect.center() + egui::vec2(offset.x, -offset.y) * self.rect.height() / 2.0
        };
        (a.z.min(b.z) < near).then(|| [a, b].map(place))
    }
}

#[cfg(test)]
mod tests {
    use egui::{Rect, pos2};
    use sastrugi::glam::{dvec3, vec2};

    use super::*;

    const RECT: Rect = Rect::from_min_max(pos2(10.0, 30.0), pos2(410.0, 230.0));

    #[test]
    fn the_top_right_corner_is_where_the_field_of_view_says() {
        let camera = Camera::look_at(dvec3(1e6, 0.0, 0.0), dvec3(1e6, 0.0, -1.0), Vec3::Y);
        let projections =
            [Projection::Perspective { fov_y: 90.0 }, Projection::Orthographic { height: 6.0 }];
        for projection in projections {
            let lens = Lens { camera: camera.with_projection(projection), rect: RECT };
            let corner = dvec3(1e6 + 6.0, 3.0, -3.0);
            assert!(lens.unproject(RECT.right_top(), 3.0).distance(corner) < 1e-6);
            let behind = camera.position + DVec3::Z;
            assert!(lens.project([corner, behind]).unwrap()[0].distance(RECT.right_top()) < 1e-3);
            assert!(lens.project([behind, behind + DVec3::X]).is_none());
        }
    }

    #[test]
    fn orbiting_keeps_the_pivot_and_stops_short_of_the_pole() {
        let (mut controls, mut camera) = (Controls::default(), Camera::default());
        controls.focus(&camera, DVec3::Y);
        controls.orbit(&mut camera, vec2(123.0, 5000.0));
        controls.wheel(&mut camera, 3.0);
        assert!(controls.pivot(&camera).distance(DVec3::Y) < 1e-4);
        assert!(camera.forward().y < -0.99 && (camera.rotation * Vec3::Y).y > 0.0);
        assert!(camera.position.distance(DVec3::Y) < 4.1);
    }
}
