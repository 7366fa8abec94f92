//! Trails in snow.
//!
//! In: the scene's trails, and its plan of what presses where. Out: the world's trail maps, which hooks
//! read, and prints that go back to the scene when the frame has finished. The snow's surface needs
//! nothing more here: the scene makes it of ordinary instances.
//!
//! The host has every trail, and the device a cache of those near each camera. Both only ever keep
//! the lower of two texels, so they agree whatever the order in which they hear of prints.

mod capture;
pub mod layout;
mod map;
mod readiness;
mod residency;

use std::collections::HashMap;

use glam::I64Vec2;
use sastrugi_graph::FinishedFrame;
use sastrugi_scene::Scene;
use sastrugi_scene::snow::{SharedTrails, Texels};

use self::capture::{Batch, Capture};
use self::layout::TrailConstants;
use self::map::Map;
use self::readiness::Readiness;
use crate::Result;
use crate::core::context::{Context, With};
use crate::core::frame_view::FrameView;
use crate::core::readbacks::Feedback;
use crate::raster::Options;
use crate::world::WorldFrame;
use crate::world::tables::SceneTables;
use crate::world::trails::TrailBuffers;

pub mod shaders {
    use crate::core::programs::Shader;

    pub const LOAD: Shader = Shader::new(&["snow/load.comp"]);
    /// For a paged target.
    pub const PRESS: Shader = Shader::new(&["snow/press.comp"]);
    pub const SHAPE: Shader = Shader::new(&["snow/shape.comp"]);
}

/// A frame's prints, on their way back from the device.
struct Prints {
    trails: SharedTrails,
    /// The trails' generation and filling when they were made, and the cache's update.
    generation: u64,
    filled: u64,
    update: u32,
    batches: Vec<Batch>,
}

/// What is kept between frames.
#[derive(Default)]
pub struct Snow {
    /// One for each vantage, by the key of its first view.
    maps: Feedback<HashMap<u64, Map>>,
    /// Counts the frames with snow. It outlives a map, so that no revision comes twice.
    update: u32,
    readiness: Readiness,
    /// Whether this frame captures without keeping its prints.
    is_rehearsing: bool,
}

impl Snow {
    /// To be called after a frame has been recorded. Returns whether all prints that are due were made.
    pub fn end_frame(&mut self, scene: &mut Scene, tables: &SceneTables) -> bool {
        let is_refined = self.readiness.take_refined(tables);
        let is_done = scene.end_pressing(!self.is_rehearsing);
        if is_refined {
            scene.repeat_pressing();
        }
        is_done && !is_refined
    }

    /// Gives the world its trail maps, with this frame's prints in them.
    pub fn press(
        &mut self,
        cx: &mut Context,
        world: &mut WorldFrame,
        views: &[FrameView],
    ) -> Result<()> {
        let (scene, mut maps) = (world.scene, self.maps.lock());
        self.is_rehearsing = !self.readiness.keeps_prints(scene, world.tables);
        let mut old_maps = std::mem::take(&mut *maps);
        let Some(snow) = scene.snow() else { return Ok(()) };
        self.update = self.update.wrapping_add(1).max(1);
        let (update, trails) = (self.update, scene.shared_trails());
        let vantages = Vec::from_iter(views.iter().filter(|view| view.vantage == view.index));
        let budget_mb = views[0].frame.settings.snow.budget_mb / vantages.len() as u32;
        let capacity = Map::slots_within(budget_mb.max(2), cx.device.caps());

        let (store, mut changed) = (trails.lock(), Vec::new());
        for view in &vantages {
            let mut map =
                match old_maps.remove(&view.key()).filter(|map| map.serves(&store, snow, capacity))
                {
                    Some(map) => map,
                    None => Map::new(cx, &store, snow, capacity)?,
                };
            let center = scene.trail_center(view.index);
            let (buffers, tiles) = map.update(cx, scene, snow, &store.trails, center, update)?;
            world.trails[view.index] = buffers;
            changed.push(tiles);
            maps.insert(view.key(), map);
        }
        let (generation, filled) = (store.generation, store.trails.filled());
        drop(store);

        let constants = TrailConstants { update, filled: 0 };
        let capture = Capture {
            scene,
            snow,
            view: &views[0],
            options: Options::new(cx, &views[0])?,
            maps: vantages.iter().map(|view| (view.index, &maps[&view.key()].residency)).collect(),
            constants,
            is_rehearsal: self.is_rehearsing,
        };
        let batches = capture.draw(cx, world);
        for (view, tiles) in vantages.iter().zip(changed) {
            shape(cx, &tiles, constants, &mut world.trails[view.index]);
        }

        let prints = Prints { trails: trails.clone(), generation, filled, update, batches };
        let (is_over_budget, maps) =
            (maps.values().any(|map| map.residency.cut_off.is_some()), self.maps.clone());
        cx.readbacks.on_finish(move |frame, stats| {
            stats.trails_left_out = is_over_budget;
            prints.finish(frame, &mut maps.lock());
        });
        Ok(())
    }
}

fn shape(
    cx: &mut Context,
    tiles: &[I64Vec2],
    constants: TrailConstants,
    buffers: &mut TrailBuffers,
) {
    if !tiles.is_empty() {
        let low_bits: Vec<_> = tiles.iter().map(|tile| tile.as_uvec2()).collect();
        let uploaded = cx.graph.upload("snow/changed-tiles", &low_bits);
        cx.compute("snow/shape", shaders::SHAPE)
            .with(|pass| buffers.write(pass))
            .read("tiles", &uploaded)
            .constants(constants)
            .dispatch([tiles.len() as u32, 1, 1]);
    }
}

impl Prints {
    /// Writes them into the scene's trails.
    fn finish(self, frame: &mut FinishedFrame, maps: &mut HashMap<u64, Map>) {
        let mut store = self.trails.lock();
        if self.batches.is_empty() || store.generation != self.generation {
            return;
        }
        let mut maps =
            Vec::from_iter(maps.values_mut().filter(|map| map.revision == store.revision));
        for Batch { tiles, prints } in self.batches {
            let bytes = frame.take(&prints).unwrap_or_default();
            for (tile, print) in tiles.into_iter().zip(bytes.chunks_exact(size_of::<Texels>())) {
                store.trails.press(tile, bytemuck::pod_read_unaligned(print), self.filled);
                maps.iter_mut().for_each(|map| map.note_print(tile, self.update));
            }
        }
        store.note_writing();
        maps.into_iter().for_each(|map| map.revision = store.revision);
    }
}
