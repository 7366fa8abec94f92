//! Lays out each light's levels and their views, and notices when all their pages go stale.
//!
//! A lamp's levels serve every view. A directional light has levels around each camera, and a level
//! whose window has room for another camera's pages holds those too.

use glam::{DMat3, DVec3, IVec2, Mat4, UVec2, Vec2, Vec3};
use sastrugi_scene::Sun;

use super::lamps::Lamp;
use super::layout::*;
use crate::core::layout::{FAR_AWAY, Pose, split_position};
use crate::core::table::entry;
use crate::raster::MAX_VIEWS;
use crate::raster::layout::{DEPTH_PAGE_SIDE, Region, View};
use crate::world::layout::INSTANCE_MASK_SHIFT;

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

const LEVELS_PER_LAMP: u32 = 6 * LAMP_LEVELS;
/// Each takes a raster view for each layer.
pub const MAX_LEVELS: u32 = MAX_VIEWS as u32 / 2;
/// No page is ever drawn with it.
const BORROWED_EPOCH: u32 = u32::MAX;
/// A level gives up its own pages only once its camera is this many times nearer than it must be.
const SHARING_HYSTERESIS: f64 = 1.25;

/// The lamps that fit beside the sun's levels for so many views.
pub fn lamp_room(views: usize) -> usize {
    ((MAX_LEVELS - views as u32 * SUN_LEVELS) / LEVELS_PER_LAMP) as usize
}

/// All that decides what a level's pages hold, but for the casters.
#[derive(Clone, Copy, PartialEq)]
struct Projection {
    position: DVec3,
    view_from_world: DMat3,
    focal_px: f32,
    far: f32,
    mask: u8,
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

    fn anchor(&self, level: u32) -> Option<DVec3> {
        Some(self.known.get(level as usize)?.as_ref()?.0.position)
    }

    fn of(&mut self, level: usize, projection: Projection) -> u32 {
        match entry(&mut self.known, level as u32) {
            Some((known, epoch)) if *known == projection => *epoch,
            stale => {
                self.latest = self.latest % (BORROWED_EPOCH - 1) + 1;
                stale.insert((projection, self.latest)).1
            }
        }
    }
}

/// A camera, as far as the levels of directional lights depend on it.
pub struct Eye {
    pub position: DVec3,
    /// The picture's height.
    height_texels: f32,
    /// Pages along a side of a window with room for all that it can want of one level.
    window_pages: f32,
    /// How far from the camera those can lie, in pages.
    reach_pages: f64,
}

impl Eye {
    pub fn new(position: DVec3, pose: &Pose, size: UVec2, resolution: f32) -> Self {
        // A level serves pixels up to √2 times as wide as its texels.
        let pages = |px: f32| px * resolution * std::f32::consts::SQRT_2 / DEPTH_PAGE_SIDE as f32;
        let depth = if pose.perspective == 0 { f32::INFINITY } else { pose.focal_px.y };
        let (size, center) = (size.as_vec2(), pose.center_px);
        let to_corner = pages(depth.hypot(center.abs().max((size - center).abs()).length()));
        Self {
            position,
            height_texels: size.y * resolution,
            window_pages: pages(size.length()).max(to_corner) + 3.0,
            reach_pages: f64::from(to_corner) + 2.0,
        }
    }
}

/// One frame's levels. Each keeps its index for as long as the views and the lamps' slots do.
pub struct Levels<'a> {
    epochs: &'a mut Epochs,
    /// Pages along a side of a directional light's windows.
    side: u32,
    /// For each directional level: its origin along the light's axes, in pages.
    anchors: Vec<DVec3>,
    pub levels: Vec<ShadowLevel>,
    pub views: Vec<View>,
    /// Virtual pages of all levels.
    pub entry_count: u32,
}

/// The cameras that have levels of one directional light so far, each with the first of those.
pub type Placed<'a> = Vec<(&'a Eye, u32)>;

fn texel_metres(level: u32) -> f64 {
    2_f64.powi(SUN_FINEST_EXPONENT + level as i32)
}

impl<'a> Levels<'a> {
    /// `max_side` is the most pages along a side of a window.
    pub fn new(epochs: &'a mut Epochs, eyes: &[Eye], max_side: u32) -> Self {
        let widest = eyes.iter().fold(0.0, |widest, eye| eye.window_pages.max(widest));
        let wanted = widest * eyes.len().min(2) as f32;
        let side = (wanted.min(max_side as f32) as u32).next_power_of_two();
        let (anchors, levels, views) = Default::default();
        Self { epochs, side, anchors, levels, views, entry_count: 0 }
    }

    /// The level of an earlier camera that can hold all of this one's pages of a size.
    fn find_home(&self, eye: &Eye, earlier: &Placed, level: u32, is_own: bool) -> Option<u32> {
        let (room, page) = (f64::from(self.side / 2), texel_metres(level) * PAGE_TEXELS);
        let holds = |&&(other, first_level): &&(&Eye, u32)| {
            let pages_apart = other.position.distance(eye.position) / page;
            self.levels[(first_level + level) as usize].home == first_level + level
                && other.reach_pages <= room
                && pages_apart * if is_own { SHARING_HYSTERESIS } else { 1.0 } + eye.reach_pages
                    <= room
        };
        earlier.iter().find(holds).map(|(_, first_level)| first_level + level)
    }

    /// Adds `SUN_LEVELS` levels around a camera.
    pub fn add_directional<'e>(
        &mut self,
        sun: &Sun,
        eye: &'e Eye,
        placed: &mut Placed<'e>,
    ) -> ShadowMap {
        let (light_from_world, first_level) = (looking(sun.direction), self.levels.len() as u32);
        let (camera, size) =
            (light_from_world * eye.position, (sun.angle / 2.0).to_radians().tan());
        // Anchors are whole pages, so that the grids of all levels and cameras nest.
        let place = |level: u32| {
            let old = self.epochs.anchor(first_level + level);
            let home = self.find_home(eye, placed, level, old.is_some());
            let is_near = |old: &DVec3| {
                old.distance(eye.position) < ANCHOR_RANGE_TEXELS * texel_metres(level)
            };
            let own = old.filter(is_near).map_or(camera, |old| light_from_world * old);
            let own = (own / (texel_metres(level) * PAGE_TEXELS)).round();
            (home, home.map_or(own, |home| self.anchors[home as usize]))
        };
        let places = Vec::from_iter((0..SUN_LEVELS).map(place));
        self.anchors.resize(first_level as usize, DVec3::ZERO);
        for (&(home, pages), level) in places.iter().zip(0..) {
            let anchor = pages * texel_metres(level) * PAGE_TEXELS;
            let parent = places.get(level as usize + 1).map_or(pages, |parent| parent.1 * 2.0);
            let record = ShadowLevel {
                eye: (camera - anchor).as_vec3(),
                to_parent: (pages - parent).truncate().as_ivec2(),
                side: self.side,
                spread: if eye.reach_pages <= f64::from(self.side / 2) { size } else { 0.0 },
                last_level: first_level + SUN_LEVELS - 1,
                ..ShadowLevel::default()
            };
            let projection = Projection {
                position: light_from_world.transpose() * anchor,
                view_from_world: light_from_world,
                focal_px: texel_metres(level).recip() as f32,
                far: FAR_AWAY,
                mask: sun.mask,
            };
            match home {
                Some(home) => self.borrow_level(record, home),
                None => self.add_level(record, projection, false),
            }
            self.anchors.push(pages);
        }
        placed.push((eye, first_level));

        ShadowMap {
            light_from_world: Mat4::from_mat3(light_from_world.as_mat3()),
            first_level,
            faces: 1,
            size,
            reach: FAR_AWAY,
            cone: -1.0,
            search_px: (size * PENUMBRA_HEIGHTS * eye.height_texels.max(720.0))
                .min(MAX_PENUMBRA_PX),
            ..ShadowMap::default()
        }
    }

    /// Fills a lamp's slot with what `add` adds, and leaves the rest of it unused.
    pub fn in_slot(&mut self, add: impl FnOnce(&mut Self)) {
        let end = self.levels.len() as u32 + LEVELS_PER_LAMP;
        add(self);
        self.skip_levels(end - self.levels.len() as u32);
    }

    /// Adds a point or spot light's levels. The map lacks its `eye`.
    pub fn add_lamp(&mut self, lamp: &Lamp) -> ShadowMap {
        let (light_from_world, cone) =
            lamp.cone.map_or((DMat3::IDENTITY, 180.0), |(axis, cone)| (looking(axis), cone));
        let (faces, half_width) =
            if cone <= ONE_FACE_CONE { (1, cone.to_radians().tan()) } else { (6, 1.0) };
        let finest_side = 1 << (LAMP_LEVELS - 1);
        let focal_px = (finest_side * DEPTH_PAGE_SIDE / 2) as f32 / (half_width * FACE_MARGIN);
        let first_level = self.levels.len() as u32;
        for face in 0..faces {
            for mip in 0..LAMP_LEVELS {
                let projection = Projection {
                    position: lamp.position,
                    view_from_world: face_from_light(face) * light_from_world,
                    focal_px: focal_px / (1 << mip) as f32,
                    far: lamp.reach,
                    mask: lamp.mask,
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
        ShadowMap {
            light_from_world: Mat4::from_mat3(light_from_world.as_mat3()),
            first_level,
            faces,
            size: lamp.radius,
            reach: lamp.reach,
            cone: cone.to_radians().cos(),
            focal_px,
            ..ShadowMap::default()
        }
    }

    pub fn skip_levels(&mut self, count: u32) {
        self.levels.resize(self.levels.len() + count as usize, ShadowLevel::default());
        self.views.resize(2 * self.levels.len(), View::default());
    }

    fn borrow_level(&mut self, level: ShadowLevel, home: u32) {
        let ShadowLevel { focal_px, first_entry, .. } = self.levels[home as usize];
        *entry(&mut self.epochs.known, self.levels.len() as u32) = None;
        self.levels.push(ShadowLevel {
            focal_px,
            first_entry,
            epoch: BORROWED_EPOCH,
            home,
            ..level
        });
        self.skip_levels(0);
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
            instance_mask: u32::from(projection.mask) << INSTANCE_MASK_SHIFT,
            first_page: 2 * self.entry_count + layer * entries,
            far: projection.far,
            ..View::default()
        }));
        self.levels.push(ShadowLevel {
            focal_px: projection.focal_px,
            first_entry: self.entry_count,
            epoch: self.epochs.of(self.levels.len(), projection),
            home: self.levels.len() as u32,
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
