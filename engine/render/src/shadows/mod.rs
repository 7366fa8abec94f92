//! Virtual shadow maps for the sun and for lamps.
//!
//! In: the world and each view's visibility buffer. Out: each view's [`Shadows`], which
//! `shadows/sample.glsl` reads.
//!
//! A light has levels, each a grid of virtual pages with texels of one size. Pixels mark the pages
//! that they will read. A marked page gets a place in one pool, where it stays until a caster changes
//! in it or the place is needed. `raster` draws the missing ones, all in one go. Each page has a
//! layer for still casters and, where there are any, one for moving casters. Transparent casters go
//! into a filter beside each page, which dims and tints the light.

mod cache;
mod casters;
mod lamps;
pub mod layout;
mod maps;
mod pages;
mod readers;
mod sizing;

use std::collections::HashMap;

use self::cache::Cache;
pub use self::readers::{Receiver, Shadows};
use crate::Result;
use crate::core::context::Context;
use crate::core::frame_view::FrameView;
use crate::core::programs::Shader;
use crate::core::readbacks::Feedback;
use crate::world::WorldFrame;

pub mod shaders {
    use crate::core::programs::Shader;

    pub const CASTERS: Shader = Shader::new(&["shadows/casters.comp"]);
    pub const MARK_SURFACES: Shader = Shader::new(&["shadows/mark_surfaces.comp"]);
    pub const MARK_LAYERS: Shader = MARK_SURFACES.with("OF_LAYERS");
    pub const MARK_AIR: Shader = Shader::new(&["shadows/mark_air.comp"]);
    pub const WINDOWS: Shader = Shader::new(&["shadows/windows.comp"]);
    pub const INVALIDATE: Shader = Shader::new(&["shadows/invalidate.comp"]);
    pub const KEEP: Shader = Shader::new(&["shadows/keep.comp"]);
    pub const ALLOCATE: Shader = Shader::new(&["shadows/allocate.comp"]);
    pub const CLEAR_FILTERS: Shader = Shader::new(&["shadows/clear_filters.comp"]);
    pub const BLOCKS: Shader = Shader::new(&["shadows/blocks.comp"]);
}

/// The form of a shader with `shadows/sample.glsl` that a view's [`Shadows`] serve.
pub fn reader(view: &FrameView, shader: Shader) -> Shader {
    shader.with_if(view.filters_light(), "WITH_FILTER")
}

/// The most error that a pixel's own level allows, in drawn pixels. Its texels are within √2 of their aim.
pub fn error_px(view: &FrameView) -> f32 {
    let texel_px = view.detail_px() / view.settings.shadows.resolution;
    std::f32::consts::SQRT_2 * view.settings.lod.pixel_error * texel_px
}

/// The cached pages, by the key of the first view that reads them.
///
/// All views share one cache, unless they would draw the casters differently: with another
/// `lod` setting, or from far apart in a scene where casters follow the camera.
#[derive(Default)]
pub struct ShadowCaches(HashMap<u64, Feedback<Cache>>);

impl ShadowCaches {
    /// To be called in every frame, with every view. A cache that no view reads is emptied, since it
    /// would miss that frame's changes.
    pub fn update(
        &mut self,
        cx: &mut Context,
        world: &WorldFrame,
        receivers: &[Receiver],
    ) -> Result<Vec<Shadows>> {
        let follows_camera = world.tables.follows_the_camera() || world.scene.snow().is_some();
        let mut waiting =
            Vec::from_iter(receivers.iter().filter(|it| it.visibility.view.draws_shadows()));
        let mut all = Vec::from_iter(receivers.iter().map(|_| None));
        let mut groups = Vec::new();
        while let Some(first) = waiting.first().map(|it| it.visibility.view) {
            let shares = |other: &mut &Receiver| {
                let other = other.visibility.view;
                other.settings.lod == first.settings.lod
                    && (!follows_camera || other.vantage == first.vantage)
            };
            groups.push((first.key(), Vec::from_iter(waiting.extract_if(.., shares))));
        }
        self.0.retain(|key, _| groups.iter().any(|(first, _)| first == key));
        for (key, group) in &groups {
            let shadows =
                cache::draw(cx, self.0.entry(*key).or_default(), world, group, groups.len())?;
            for (receiver, shadows) in group.iter().zip(shadows) {
                all[receiver.visibility.view.index] = Some(shadows);
            }
        }
        Ok(all
            .into_iter()
            .map(|shadows| shadows.unwrap_or_else(|| Shadows::none(cx.graph)))
            .collect())
    }
}
