//! Snow: what a scene says of it, its trails, and the host's part of each frame.
//!
//! The trails live here, and a renderer caches those near the camera. Before a frame,
//! [`Scene::prepare_snow`] works out what is pressed where (`press`) and fits the surface to the
//! view (`surface`). Both add ordinary instances, which the public scene does not list.

mod cover;
mod file;
mod patch;
mod press;
mod quadtree;
mod surface;
#[cfg(test)]
mod tests;
mod tile;
mod trails;
mod window;

use std::ops::RangeInclusive;

use glam::{DVec2, DVec3, I64Vec2, Vec3Swizzles};

use self::cover::Cover;
use self::press::Presser;
pub use self::press::{Pressing, STEP_TEXELS};
pub use self::surface::PATCH_ORIGIN_BITS;
use self::surface::Surface;
pub use self::tile::{CHUNK_BITS, Span, TILE_SIDE, Texels, UNTOUCHED};
pub use self::trails::{SharedTrails, TrailStore, Trails};
use crate::error::{require, require_amount};
use crate::scene::next_revision;
use crate::{Error, ErrorKind, MAX_POSITION, MaterialId, PlacedView, Result, Scene, Texture};

/// Trails are drawn in this many chunks to each side of the camera's.
pub const WINDOW_REACH: i64 = 15;

const TEXEL_SIZES: RangeInclusive<f32> = 0.002..=1.0;
const MAX_HEIGHT: f32 = 60.0;
/// The most texels along a side of the captured square, or of a stamp.
const MAX_EXTENT_TEXELS: f32 = 4096.0;
const MAX_FOCI: usize = 64;

/// A layer of snow on the terrain, or at y = 0 in a scene without one. Lengths are in metres.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Snow {
    /// Measured straight up; 0.25 by default. At 0 there is no snow, and only the trail map is kept.
    pub depth: f32,
    /// The width of the trail map's texels, from 0.002 to 1; 0.02 by default.
    pub texel_size: f32,
    /// The side of the square around each focus, if there are any, in which instances leave trails;
    /// 32 by default, and at most 4,096 texels.
    pub extent: f32,
    /// What comes nearer to the ground than this leaves a trail. By default it is `depth`, or 0.25
    /// where that is 0.
    pub contact_height: Option<f32>,
    /// How high snow rises beside a deep print; 0.04 by default.
    pub rim_height: f32,
    /// The metres that trails fill in each second. At 0, the default, they stay.
    pub fill_rate: f32,
    /// An instance that moves farther in one frame leaves no trail on the way; 8 by default.
    pub teleport_distance: f32,
    /// The lowest and the highest X and Z at which snow lies. By default it covers the terrain, or
    /// has no end.
    pub area: Option<[DVec2; 2]>,
    /// Its red channel, as stored, scales `depth`. It is stretched over `area`, with its top row at
    /// the lowest Z.
    pub mask: Option<Texture>,
    /// What the snow is drawn with. It cannot have a `world_position_offset` hook of its own.
    pub material: Option<MaterialId>,
}

impl Default for Snow {
    fn default() -> Self {
        Self {
            depth: 0.25,
            texel_size: 0.02,
            extent: 32.0,
            contact_height: None,
            rim_height: 0.04,
            fill_rate: 0.0,
            teleport_distance: 8.0,
            area: None,
            mask: None,
            material: None,
        }
    }
}

impl Snow {
    /// The contact height in millimetres.
    #[doc(hidden)]
    pub fn ceiling(&self) -> u16 {
        let usual = if self.depth > 0.0 { self.depth } else { Self::default().depth };
        (self.contact_height.unwrap_or(usual) * 1000.0).round().max(1.0) as u16
    }

    /// The farthest that trails move the surface.
    #[doc(hidden)]
    pub fn max_offset(&self) -> f32 {
        self.depth.max(self.rim_height).max(0.001)
    }

    /// The chunks whose trails are drawn around [`Scene::trail_center`].
    #[doc(hidden)]
    pub fn window(&self, center: DVec3) -> Span {
        Span::from(self.tile_at(center) >> CHUNK_BITS).widened(WINDOW_REACH)
    }

    #[doc(hidden)]
    pub fn tile_at(&self, position: DVec3) -> I64Vec2 {
        Span::covering([position.xz(); 2], self.texel_size.into()).tiles().min
    }

    fn check(&self) -> Result<()> {
        for (name, height) in [("depth", self.depth), ("rim_height", self.rim_height)] {
            require((0.0..=MAX_HEIGHT).contains(&height), name, "0 to 60", height)?;
        }
        if let Some(height) = self.contact_height {
            let fits = (0.001..=MAX_HEIGHT).contains(&height);
            require(fits, "contact_height", "0.001 to 60", height)?;
        }
        let Self { texel_size, extent, teleport_distance, .. } = *self;
        require(TEXEL_SIZES.contains(&texel_size), "texel_size", "0.002 to 1", texel_size)?;
        let most = MAX_EXTENT_TEXELS * texel_size;
        let rule = format!("1 to 4096 texels, which is {texel_size} to {most}");
        require((texel_size..=most).contains(&extent), "extent", &rule, extent)?;
        require_amount("fill_rate", self.fill_rate)?;
        require(teleport_distance >= 0.0, "teleport_distance", "at least 0", teleport_distance)?;
        if let Some([min, max]) = self.area {
            let is_near = min.abs().max(max.abs()).max_element() <= MAX_POSITION;
            let rule = "a lowest and a highest corner within 2e9 m of the origin";
            require(is_near && min.cmplt(max).all(), "area", rule, format_args!("{min}, {max}"))?;
        }
        require(
            !self.mask.iter().any(Texture::changes),
            "mask",
            "fixed",
            "a texture that changes",
        )?;
        require(self.mask.as_ref().is_none_or(|mask| mask.size()[2] == 1), "mask", "2D", "3D")
    }
}

/// All of a scene that has to do with snow.
#[derive(Debug)]
pub(crate) struct SnowState {
    layer: Option<Snow>,
    foci: Vec<DVec3>,
    /// What this frame draws trails around.
    /// For each view.
    centers: Vec<DVec3>,
    trails: SharedTrails,
    presser: Presser,
    surface: Surface,
    /// The last frame's time, and the part of a millimetre that had filled in by then.
    clock: Option<(f64, f64)>,
    revision: u64,
    /// Whether an edit has not been drawn yet.
    pub(crate) is_stale: bool,
}

impl Default for SnowState {
    fn default() -> Self {
        Self {
            layer: None,
            foci: Vec::new(),
            centers: Vec::new(),
            trails: SharedTrails::new(Trails::new(Snow::default().texel_size)),
            presser: Presser::default(),
            surface: Surface::default(),
            clock: None,
            revision: 0,
            is_stale: false,
        }
    }
}

impl SnowState {
    fn note_edit(&mut self) {
        (self.revision, self.is_stale) = (next_revision(), true);
        self.presser.repeat();
    }

    /// Lets the time since the last frame fill trails in.
    fn fill(&mut self, rate: f32, time: f64) {
        let (then, part) = self.clock.unwrap_or((time, 0.0));
        let millimetres = part + f64::from(rate) * 1000.0 * (time - then).clamp(0.0, 1e9);
        self.clock = Some((time, millimetres.fract()));
        if millimetres >= 1.0 && self.trails.lock().trails.fill(millimetres as u16) {
            self.note_edit();
        }
    }
}

fn check_texel_sizes(trails: &Trails, snow: &Snow) -> Result<()> {
    let (theirs, ours) = (trails.texel_size, snow.texel_size);
    if theirs == ours || trails.is_empty() {
        return Ok(());
    }
    let text =
        format!("the trails have texels of {theirs} m, and the snow's `texel_size` is {ours}");
    Err(Error::invalid(text))
}

impl Scene {
    /// `None` until it is set.
    pub fn snow(&self) -> Option<&Snow> {
        self.snow.layer.as_ref()
    }

    /// Sets or removes the snow. Its trails stay.
    pub fn set_snow(&mut self, snow: Option<Snow>) -> Result<()> {
        if snow == self.snow.layer {
            return Ok(());
        }
        if let Some(snow) = &snow {
            snow.check()?;
            check_texel_sizes(&self.snow.trails.lock().trails, snow)?;
            if snow.mask.is_some() && snow.area.is_none() && self.ground().is_none() {
                return Err(Error::invalid("a `mask` needs an `area` or a terrain to lie on"));
            }
            self.count_material_use(snow.material, 1)?;
        }
        let old = std::mem::replace(&mut self.snow.layer, snow);
        self.count_material_use(old.and_then(|old| old.material), -1)?;
        if self.snow.layer.is_none() {
            self.snow.presser.forget_instances();
            self.remove_snow_surface();
        }
        // Now, so that it can be compiled ahead. If there is no room for it, the next frame says so.
        if let Some(snow) = self.snow.layer.clone().filter(|snow| snow.depth > 0.0) {
            let _ = self.dress_snow(&snow);
        }
        self.fit_trails();
        Ok(())
    }

    fn fit_trails(&mut self) {
        if let Some(snow) = &self.snow.layer {
            let mut store = self.snow.trails.lock();
            if store.trails.texel_size != snow.texel_size {
                *store = TrailStore::new(Trails::new(snow.texel_size));
            }
            store.trails.ceiling = snow.ceiling();
        }
        self.snow.note_edit();
    }

    /// Empty while instances leave trails everywhere.
    pub fn snow_foci(&self) -> &[DVec3] {
        &self.snow.foci
    }

    /// Sets the points around which instances leave trails.
    pub fn set_snow_foci(&mut self, foci: &[DVec3]) -> Result<()> {
        if foci.len() > MAX_FOCI {
            let message = format!("snow has at most {MAX_FOCI} foci, not {}", foci.len());
            return Err(Error::new(ErrorKind::Limit, message));
        }
        for focus in foci {
            let is_near = focus.abs().cmple(DVec3::splat(MAX_POSITION)).all();
            require(is_near, "foci", "within 2e9 m of the origin", focus)?;
        }
        self.snow.is_stale |= self.snow.foci != foci && self.snow.layer.is_some();
        self.snow.foci = foci.to_vec();
        Ok(())
    }

    /// The metres of snow that are left at a point, without rims.
    pub fn snow_depth_at(&self, x: f64, z: f64) -> f32 {
        let Some(snow) = &self.snow.layer else { return 0.0 };
        let fresh = snow.depth * Cover::new(self, snow).share_within(DVec2::new(x, z));
        self.snow.trails.lock().trails.clearance_at(x, z).map_or(fresh, |left| left.min(fresh))
    }

    /// What a renderer reads and writes.
    pub fn shared_trails(&self) -> &SharedTrails {
        &self.snow.trails
    }

    /// Replaces all trails.
    pub fn set_trails(&mut self, trails: Trails) -> Result<()> {
        self.snow.layer.iter().try_for_each(|snow| check_texel_sizes(&trails, snow))?;
        self.replace_trails(trails);
        Ok(())
    }

    /// Removes all trails, and the stamps that have not been pressed yet.
    pub fn clear_trails(&mut self) {
        let texel_size = self.snow.trails.lock().trails.texel_size;
        self.replace_trails(Trails::new(texel_size));
    }

    fn replace_trails(&mut self, trails: Trails) {
        *self.snow.trails.lock() = TrailStore::new(trails);
        self.snow.presser.forget_paths();
        self.fit_trails();
    }

    /// Differs after anything that may have changed the trails or the snow.
    pub fn snow_revision(&self) -> u64 {
        self.snow.revision
    }

    /// The point around which this frame draws trails.
    pub fn trail_center(&self, view: usize) -> DVec3 {
        self.snow.centers[view]
    }

    /// Has the next frame fill trails in as if the last one had been at `time`.
    pub fn set_snow_clock(&mut self, time: f64) {
        self.snow.clock = Some((time, 0.0));
    }

    /// Builds the surface that these views would see, and leaves the trails alone.
    pub fn build_snow_ahead(&mut self, views: &[PlacedView]) -> Result<()> {
        let Some(snow) = self.snow.layer.clone() else { return Ok(()) };
        self.snow.centers = views.iter().map(|view| window::center(self, &snow, view)).collect();
        self.fit_snow_surface(&snow, views)
    }

    /// To be called before each frame, while the list of changes is still whole.
    pub fn prepare_snow(&mut self, time: f64, views: &[PlacedView]) -> Result<()> {
        self.snow.is_stale = false;
        let Some(snow) = self.snow.layer.clone() else {
            self.snow.clock = None;
            return Ok(());
        };
        self.snow.fill(snow.fill_rate, time);
        self.snow.centers = views.iter().map(|view| window::center(self, &snow, view)).collect();
        self.plan_pressing(&snow, time)?;
        self.fit_snow_surface(&snow, views)
    }
}
