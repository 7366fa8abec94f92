//! Lays out each light's levels and their views, and notices when all their pages go stale.

use glam::{DMat3, DVec3, IVec2, Mat4, UVec2, Vec2, Vec3};
use sastrugi_scene::Sun;

use super::lamps::Lamp;
use super::layout::*;
use crate::scene::layout::{FAR_AWAY, split_position};
use crate::visibility::layout::{DEPTH_PAGE_SIDE, Pose, Region, View};

const PAGE_TEXELS: f64 = DEPTH_PAGE_SIDE as f64;
/// A level's anchor follows the camera once that is this many texels away, so that f32 suffices.
const ANCHOR_RANGE_TEXELS: f64 = (1 << 16) as f64;
/// The sun sees casters this many metres behind its anchor.
const SUN_NEAR: f32 = -1e7;
const LAMP_NEAR: f32 = 0.01;
/// A lamp's faces overlap by this much, so that a penumbra can be filtered across their edges.
const FACE_MARGIN: f32 = 1.125;
/// A spot light up to this many degrees from its axis needs only one face.
const ONE_FACE_CONE: f32 = 50.0;
/// Casters up to this many picture heights from a surface get their full penumbra from the sun.
const PENUMBRA_HEIGHTS: f32 = 3.0;

pub const LEVELS_PER_LAMP: u32 = 6 * LAMP_LEVELS;

/// All that decides what a level's pages hold, but for the casters.
#[derive(Clone, Copy, PartialEq)]
struct Projection {
    position: DVec3,
    view_from_world: DMat3,
    focal_px: f32,
    far: f32,
}

/// What is kept of the levels between frames.
#[derive(Default)]
pub struct Epochs {
    /// By level.
    known: Vec<Option<(Projection, u32)>>,
    latest: u32,
}

impl Epochs {
    /// Makes every page stale.
    pub fn forget(&mut self) {
        self.known.clear();
    }

    fn of(&mut self, level: usize, projection: Projection) -> u32 {
        match crate::table::entry(&mut self.known, level as u32) {
            Some((known, epoch)) if *known == projection => *epoch,
            stale => {
                self.latest = self.latest.checked_add(1).unwrap_or(1);
                stale.insert((projection, self.latest)).1
            }
        }
    }
}

/// One frame's maps: the sun's, then one for each lamp's slot. A level keeps its index for good.
pub struct Maps<'a> {
    epochs: &'a mut Epochs,
    camera: DVec3,
    /// What [`Self::add_sun`] was given, which serves every directional light.
    sun_window: (u32, f32),
    pub maps: Vec<ShadowMap>,
    pub levels: Vec<ShadowLevel>,
    pub views: Vec<View>,
    /// Virtual pages of all levels.
    pub entry_count: u32,
}

impl<'a> Maps<'a> {
    pub fn new(epochs: &'a mut Epochs, camera: DVec3) -> Self {
        let (maps, levels, views) = Default::default();
        Self { epochs, camera, sun_window: (0, 0.0), maps, levels, views, entry_count: 0 }
    }

    /// `side` is the pages along a window, and `height_texels` the picture's height.
    pub fn add_sun(&mut self, sun: Option<&Sun>, side: u32, height_texels: f32) {
        self.sun_window = (side, height_texels);
        let Some(sun) = sun else { return self.add_unused(SUN_LEVELS) };
        self.add_directional(sun);
    }

    fn add_directional(&mut self, sun: &Sun) {
        let ((side, height_texels), first_level) = (self.sun_window, self.levels.len() as u32);
        let (light_from_world, size) =
            (looking(sun.direction), (sun.angle / 2.0).to_radians().tan());
        self.maps.push(ShadowMap {
            light_from_world: Mat4::from_mat3(light_from_world.as_mat3()),
            first_level,
            faces: 1,
            size,
            reach: FAR_AWAY,
            cone: -1.0,
            search_px: (size * PENUMBRA_HEIGHTS * height_texels.max(720.0)).min(MAX_PENUMBRA_PX),
            ..ShadowMap::default()
        });

        let texel = |level: u32| 2_f64.powi(SUN_FINEST_EXPONENT + level as i32);
        let camera = light_from_world * self.camera;
        // In pages, and whole, so that the levels' grids nest.
        let anchor = |level: u32| {
            let page = texel(level) * PAGE_TEXELS;
            let known = self.epochs.known.get((first_level + level) as usize).copied().flatten();
            let old = known.map(|(projection, _)| projection.position);
            let near = |old: &DVec3| old.distance(self.camera) < ANCHOR_RANGE_TEXELS * texel(level);
            (old.filter(near).map_or(camera, |old| light_from_world * old) / page).round()
        };
        let anchors: Vec<DVec3> = (0..SUN_LEVELS).map(anchor).collect();
        for (pages, level) in anchors.iter().zip(0..) {
            let anchor = pages * texel(level) * PAGE_TEXELS;
            let parent = anchors.get(level as usize + 1).map_or(*pages, |parent| parent * 2.0);
            let projection = Projection {
                position: light_from_world.transpose() * anchor,
                view_from_world: light_from_world,
                focal_px: texel(level).recip() as f32,
                far: FAR_AWAY,
            };
            let level = ShadowLevel {
                eye: (camera - anchor).as_vec3(),
                to_parent: (pages - parent).truncate().as_ivec2(),
                side,
                last_level: first_level + SUN_LEVELS - 1,
                ..ShadowLevel::default()
            };
            self.add_level(level, projection, false);
        }
    }

    pub fn add_lamp(&mut self, lamp: Option<&Lamp>) {
        let Some(lamp) = lamp else { return self.add_unused(LEVELS_PER_LAMP) };
        if let Some(sun) = &lamp.as_sun {
            self.add_directional(sun);
            return self.skip_levels(LEVELS_PER_LAMP - SUN_LEVELS);
        }
        let (light_from_world, cone) =
            lamp.cone.map_or((DMat3::IDENTITY, 180.0), |(axis, cone)| (looking(axis), cone));
        let (faces, half_width) =
            if cone <= ONE_FACE_CONE { (1, cone.to_radians().tan()) } else { (6, 1.0) };
        let finest_side = 1 << (LAMP_LEVELS - 1);
        let focal_px = (finest_side * DEPTH_PAGE_SIDE / 2) as f32 / (half_width * FACE_MARGIN);
        let first_level = self.levels.len() as u32;
        self.maps.push(ShadowMap {
            light_from_world: Mat4::from_mat3(light_from_world.as_mat3()),
            eye: (self.camera - lamp.position).as_vec3(),
            first_level,
            faces,
            size: lamp.radius,
            reach: lamp.reach,
            cone: cone.to_radians().cos(),
            focal_px,
            ..ShadowMap::default()
        });
        for face in 0..faces {
            for mip in 0..LAMP_LEVELS {
                let projection = Projection {
                    position: lamp.position,
                    view_from_world: face_from_light(face) * light_from_world,
                    focal_px: focal_px / (1 << mip) as f32,
                    far: lamp.reach,
                };
                let level = ShadowLevel {
                    side: finest_side >> mip,
                    last_level: first_level + (face + 1) * LAMP_LEVELS - 1,
                    to_parent: IVec2::ZERO,
                    ..ShadowLevel::default()
                };
                self.add_level(level, projection, true);
            }
        }
        self.skip_levels((6 - faces) * LAMP_LEVELS);
    }

    fn add_unused(&mut self, levels: u32) {
        self.maps.push(ShadowMap::default());
        self.skip_levels(levels);
    }

    fn skip_levels(&mut self, count: u32) {
        self.levels.resize(self.levels.len() + count as usize, ShadowLevel::default());
        self.views.resize(2 * self.levels.len(), View::default());
    }

    fn add_level(&mut self, level: ShadowLevel, projection: Projection, is_lamp: bool) {
        let (cell, offset) = split_position(projection.position);
        let size = UVec2::splat(level.side * DEPTH_PAGE_SIDE);
        let pose = Pose {
            view_from_world: Mat4::from_mat3(projection.view_from_world.as_mat3()),
            cell,
            perspective: is_lamp.into(),
            offset,
            near: if is_lamp { LAMP_NEAR } else { SUN_NEAR },
            focal_px: Vec2::splat(projection.focal_px),
            // The device slides the sun's windows from here.
            center_px: if is_lamp { size.as_vec2() / 2.0 } else { Vec2::ZERO },
        };
        let entries = level.side * level.side;
        self.views.extend([LAYER_STILL, LAYER_MOVING].map(|layer| View {
            pose,
            previous_pose: pose,
            region: Region::new(UVec2::ZERO, size, 0),
            instance_flag: 1 << layer,
            first_page: 2 * self.entry_count + layer * entries,
            far: projection.far,
            ..View::default()
        }));
        self.levels.push(ShadowLevel {
            focal_px: projection.focal_px,
            first_entry: self.entry_count,
            epoch: self.epochs.of(self.levels.len(), projection),
            ..level
        });
        self.entry_count += entries;
    }
}

/// The rotation into a space whose +Z is `direction`.
fn looking(direction: Vec3) -> DMat3 {
    let forward = direction.as_dvec3().normalize();
    let up = if forward.y.abs() < 0.999 { DVec3::Y } else { DVec3::Z };
    let right = forward.cross(up).normalize();
    DMat3::from_cols(right, forward.cross(right), forward).transpose()
}

/// Faces look along +Z, -Z, +X, -X, +Y and -Y, as in `shadows/maps.glsl`.
fn face_from_light(face: u32) -> DMat3 {
    let [x, y, z] = [0, 1, 2].map(|axis| DVec3::AXES[(axis + face as usize / 2) % 3]);
    let sign = if face.is_multiple_of(2) { 1.0 } else { -1.0 };
    DMat3::from_cols(x * sign, y, z * sign).transpose()
}

/// Pages along a side of the sun's windows: room for all that a camera can want of one level.
pub fn window_side(camera: &Pose, size: UVec2, resolution: f32, most: u32) -> u32 {
    let diagonal = size.as_vec2().length();
    let depth = if camera.perspective == 0 { f32::INFINITY } else { camera.focal_px.y };
    // A level serves pixels up to √2 times as wide as its texels.
    let texels = diagonal.max(depth.hypot(diagonal / 2.0)) * resolution * std::f32::consts::SQRT_2;
    let pages = (texels / DEPTH_PAGE_SIDE as f32).min(most as f32) as u32 + 3;
    pages.next_power_of_two().min(most)
}
