//! What to scatter, and where it may stand.

use glam::{DVec2, Vec4};

use crate::error::{in_batch, require, require_amount};
use crate::{Error, Instance, LayerMap, MAX_POSITION, Result};

/// Copies of instances, spread over the terrain by rules.
///
/// The result depends on these values and on the terrain alone, and is the same on every machine.
/// When a rule or the terrain changes in one place, what stands elsewhere stays.
///
/// If every prototype has a finite `cull_distance`, copies exist only around the camera, so the area
/// may be of any size. Otherwise all exist at once, up to 2²⁴.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Scatter {
    /// Each place gets a copy of one of these; list one twice to make it twice as common. Its
    /// transform is relative to the place, which is turned about its up axis at random.
    pub prototypes: Vec<Instance>,
    /// Copies to a square metre, seen from above, where no rule thins them out.
    pub density: f32,
    /// Gives another arrangement. Scatters with the same seed and density get the same places.
    pub seed: u32,
    /// The lowest and the highest X and Z; by default the terrain's. In a scene without a terrain,
    /// copies stand at height 0, and there are none without an area.
    pub area: Option<[DVec2; 2]>,
    /// Stretched over the area. Its first layer multiplies the density.
    pub density_map: Option<LayerMap>,
    /// The terrain's types or layers whose weights, summed, multiply the density. Empty means all
    /// ground.
    pub layers: Vec<u32>,
    /// The least and the most slope, in degrees.
    pub slope: [f32; 2],
    /// The degrees beyond `slope` over which the density falls to 0.
    pub slope_fade: f32,
    /// The lowest and the highest ground, in the world.
    pub height: [f32; 2],
    /// The metres beyond `height` over which the density falls to 0.
    pub height_fade: f32,
    /// The least and the most that a copy is scaled by.
    pub scale: [f32; 2],
    /// From 0, upright, to 1, along the ground's normal.
    pub align: f32,
    /// From 0, rows as in an orchard, to 1, where neighbours may touch; 0.85 by default.
    pub jitter: f32,
    /// Scatters that are added later keep this many metres away from each copy, as undergrowth does
    /// from trunks.
    pub clearance: f32,
    /// Times four random numbers from 0 to 1, this is added to each copy's `data`.
    pub random_data: Vec4,
}

impl Scatter {
    /// Everywhere on the terrain, upright and unscaled.
    pub fn new(prototypes: Vec<Instance>, density: f32) -> Self {
        Self {
            prototypes,
            density,
            seed: 0,
            area: None,
            density_map: None,
            layers: Vec::new(),
            slope: [0.0, 90.0],
            slope_fade: 0.0,
            height: [f32::NEG_INFINITY, f32::INFINITY],
            height_fade: 0.0,
            scale: [1.0; 2],
            align: 0.0,
            jitter: 0.85,
            clearance: 0.0,
            random_data: Vec4::ZERO,
        }
    }

    pub(super) fn checked(mut self) -> Result<Self> {
        if self.prototypes.is_empty() {
            return Err(Error::invalid("`prototypes` is empty, so there is nothing to scatter"));
        }
        let check = |(index, it): (_, Instance)| it.checked().map_err(in_batch("prototype", index));
        self.prototypes =
            self.prototypes.into_iter().enumerate().map(check).collect::<Result<_>>()?;
        let density = self.density;
        let usable = density == 0.0 || (1e-9..=1e6).contains(&density);
        require(usable, "density", "0, or from 1e-9 to 1e6", density)?;
        require_amount("slope_fade", self.slope_fade)?;
        require_amount("height_fade", self.height_fade)?;
        require_amount("clearance", self.clearance)?;
        require((0.0..=1.0).contains(&self.align), "align", "from 0 to 1", self.align)?;
        require((0.0..=1.0).contains(&self.jitter), "jitter", "from 0 to 1", self.jitter)?;
        require(self.random_data.is_finite(), "random_data", "finite", self.random_data)?;
        let ranges = [
            ("slope", self.slope, 0.0..=90.0, "a range within 0 to 90, lowest first"),
            ("height", self.height, f32::NEG_INFINITY..=f32::INFINITY, "a range, lowest first"),
            ("scale", self.scale, 0.0..=1e6, "a range within 0 to 1e6, lowest first"),
        ];
        for (name, range @ [low, high], limits, rule) in ranges {
            let usable = low <= high && limits.contains(&low) && limits.contains(&high);
            require(usable, name, rule, format_args!("{range:?}"))?;
        }
        if let Some([min, max]) = self.area {
            let usable = min.cmplt(max).all() && (-min).max(max).max_element() <= MAX_POSITION;
            let rule = "a lower and a higher corner within 2e9 m of the origin";
            require(usable, "area", rule, format_args!("[{min}, {max}]"))?;
        }
        // Each later copy looks at every place of this scatter within that distance.
        let crowd = self.clearance * self.clearance * density;
        require(
            crowd <= 64.0,
            "clearance",
            "at most 8 times the distance between copies",
            self.clearance,
        )?;
        Ok(self)
    }
}
