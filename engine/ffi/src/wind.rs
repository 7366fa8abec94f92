//! The wind, and how a tree's answer to it is baked.

use sastrugi::{BranchSource, Result, Wind, WindBake};

use crate::pointers::*;
use crate::scene::SastrugiScene;
use crate::status::{SastrugiBool, SastrugiStatus, call};

/// Where a model's branches come from.
pub type SastrugiBranchSource = u32;
pub const SASTRUGI_BRANCH_SOURCE_AUTO: SastrugiBranchSource = 0;
pub const SASTRUGI_BRANCH_SOURCE_SKIN: SastrugiBranchSource = 1;
pub const SASTRUGI_BRANCH_SOURCE_NODES: SastrugiBranchSource = 2;
pub const SASTRUGI_BRANCH_SOURCE_GEOMETRY: SastrugiBranchSource = 3;

/// How a model's motion in wind is baked.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct SastrugiWindBake {
    /// If not, the model stands still.
    pub is_on: SastrugiBool,
    pub source: SastrugiBranchSource,
    /// From 1 to 4,096.
    pub max_branches: u32,
    /// Multiplies how far branches bend, from 0 to 4.
    pub flexibility: f32,
    /// The length of the loop, from 1 to 50.
    pub seconds: f32,
}

impl SastrugiWindBake {
    pub(crate) fn new(is_on: bool) -> Self {
        let WindBake { max_branches, flexibility, seconds, .. } = WindBake::default();
        let source = SASTRUGI_BRANCH_SOURCE_AUTO;
        Self { is_on: is_on.into(), source, max_branches, flexibility, seconds }
    }

    pub(crate) fn bake(self) -> Result<Option<WindBake>> {
        let mut bake = WindBake::default();
        bake.source = choose(self.source, "source", &BranchSource::NAMES)?.1;
        (bake.max_branches, bake.flexibility) = (self.max_branches, self.flexibility);
        bake.seconds = self.seconds;
        Ok((self.is_on != 0).then_some(bake))
    }
}

/// What sways the models that have baked wind.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct SastrugiWindDesc {
    pub struct_size: usize,
    /// The way that it blows, along X and Z.
    pub direction: [f32; 2],
    /// From 0 to 16: 1 is a fresh breeze and 3 a gale.
    pub strength: f32,
}
growable!(SastrugiWindDesc);

impl From<Wind> for SastrugiWindDesc {
    fn from(wind: Wind) -> Self {
        Self { struct_size: 0, direction: wind.direction.into(), strength: wind.strength }
    }
}

impl Default for SastrugiWindDesc {
    fn default() -> Self {
        Wind::default().into()
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_wind_desc_init(
    desc: *mut SastrugiWindDesc,
    size: usize,
) -> SastrugiStatus {
    init(desc, size)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_get_wind(
    scene: SastrugiScene,
    out: *mut SastrugiWindDesc,
) -> SastrugiStatus {
    fill(out, || scene.edit(|scene| Ok(scene.wind().into())))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_set_wind(
    scene: SastrugiScene,
    desc: *const SastrugiWindDesc,
) -> SastrugiStatus {
    call(|| {
        let desc = read(desc)?;
        scene.edit(|scene| scene.set_wind(Wind::new(desc.direction.into(), desc.strength)))
    })
}
