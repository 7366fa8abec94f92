//! The dragon field: where the dragons, the camera and the sun are, for every renderer.

use glam::{UVec2, Vec3, vec3};

pub const SIZE: UVec2 = UVec2::new(1280, 720);
pub const FOV_Y_DEGREES: f32 = 45.0;
pub const PIXEL_ERROR: f32 = 1.0;
/// The way the light travels.
pub const SUN_DIRECTION: Vec3 = vec3(-1.0, -2.0, -1.0);
pub const BASE_COLOR: f32 = 0.8;
pub const PITCH_METRES: f32 = 1.25;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Viewpoint {
    Close,
    Overview,
    Ground,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Field {
    pub count: u32,
    pub viewpoint: Viewpoint,
}

impl Field {
    pub const ALL: [Self; 5] = [
        Self { count: 1, viewpoint: Viewpoint::Close },
        Self { count: 1000, viewpoint: Viewpoint::Overview },
        Self::GROUND_1000,
        Self { count: 100_000, viewpoint: Viewpoint::Overview },
        Self { count: 100_000, viewpoint: Viewpoint::Ground },
    ];
    pub const GROUND_1000: Self = Self { count: 1000, viewpoint: Viewpoint::Ground };

    pub fn name(self) -> String {
        format!("{}-{:?}", self.count, self.viewpoint).to_lowercase()
    }

    fn columns(self) -> u32 {
        f64::from(self.count).sqrt().ceil() as u32
    }

    pub fn side_metres(self) -> f32 {
        self.columns() as f32 * PITCH_METRES
    }

    /// Rows run along x, and fill from the far side.
    pub fn positions(self) -> impl Iterator<Item = Vec3> {
        let columns = self.columns();
        let place = move |index: u32| (index as f32 - (columns - 1) as f32 / 2.0) * PITCH_METRES;
        (0..self.count).map(move |index| vec3(place(index % columns), 0.0, place(index / columns)))
    }

    /// The camera's position and the point that it looks at.
    pub fn eye_and_target(self) -> (Vec3, Vec3) {
        let side = self.side_metres();
        match self.viewpoint {
            Viewpoint::Close => (vec3(0.0, 0.6, 1.6), vec3(0.0, 0.4, 0.0)),
            Viewpoint::Overview => (vec3(0.0, 0.6, 0.9) * side, vec3(0.0, 0.0, 0.1) * side),
            Viewpoint::Ground => {
                (vec3(0.0, 2.0, side / 2.0 + 2.0), vec3(0.0, 0.0, side / 2.0 - 8.0))
            }
        }
    }
}
