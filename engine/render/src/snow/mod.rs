//! Trails in snow.
//!
//! In: the scene's trails, and its plan of what presses where. Out: [`TrailBuffers`], which hooks
//! read, and prints that go back to the scene when the frame has finished. The snow's surface needs
//! nothing more here: the scene makes it of ordinary instances.
//!
//! The host has every trail, and the device a cache of those near the camera. Both only ever keep
//! the lower of two texels, so they agree whatever the order in which they hear of prints.

mod capture;
pub mod layout;
mod map;
mod readiness;
mod residency;

use glam::I64Vec2;
use sastrugi_graph::{Buffer, FinishedFrame, Graph, Image, Pass};
use sastrugi_scene::snow::{SharedTrails, Texels};
use sastrugi_scene::{Scene, Snow};

use self::capture::{Batch, Capture};
use self::layout::*;
use self::map::Map;
use self::readiness::Readiness;
use crate::Result;
use crate::context::{Context, With};
use crate::frame::Plan;
use crate::materials::radiance_image;
use crate::scene::{DeviceScene, SceneBuffers};
use crate::visibility::CameraVisibility;

pub mod shaders {
    use crate::programs::Shader;

    pub const LOAD: Shader = Shader::new(&["snow/load.comp"]);
    /// For a paged target.
    pub const PRESS: Shader = Shader::new(&["snow/press.comp"]);
    pub const SHAPE: Shader = Shader::new(&["snow/shape.comp"]);
    pub const VIEW: Shader = Shader::new(&["snow/view.comp"]);
}

/// What `snow/map.glsl` reads.
pub struct TrailBuffers {
    table: Buffer,
    pool: Buffer,
}

impl TrailBuffers {
    /// Nothing has been touched anywhere.
    pub fn none(graph: &mut Graph) -> Self {
        let (table, pool) = ([TrailMap::default(); 2], [0_u32]);
        Self { table: graph.upload("snow/table", &table), pool: graph.upload("snow/pool", &pool) }
    }

    pub fn read<'g>(&self, pass: Pass<'g>) -> Pass<'g> {
        pass.read("trail_table", &self.table).read("trail_pool", &self.pool)
    }

    fn write<'g>(&mut self, pass: Pass<'g>) -> Pass<'g> {
        pass.read("trail_table", &self.table).write("trail_pool", &mut self.pool)
    }
}

/// A frame's prints, on their way back from the device.
pub struct Prints {
    trails: SharedTrails,
    /// The trails' generation and filling when they were made, and the cache's update.
    generation: u64,
    filled: u64,
    update: u32,
    batches: Vec<Batch>,
}

/// What is kept between frames.
#[derive(Default)]
pub struct Cache {
    map: Option<Map>,
    /// Counts the frames with snow. It outlives a map, so that no revision comes twice.
    update: u32,
    readiness: Readiness,
    /// Whether this frame captures without keeping its prints.
    is_rehearsing: bool,
}

impl Cache {
    /// Whether some trails near the camera are not drawn, for lack of room.
    pub fn is_over_budget(&self) -> bool {
        self.map.as_ref().is_some_and(|map| map.residency.cut_off.is_some())
    }

    /// To be called after a frame has been recorded. Returns whether all prints that are due were made.
    pub fn end_frame(&mut self, scene: &mut Scene, on_device: &DeviceScene) -> bool {
        let is_refined = self.readiness.take_refined(on_device);
        let is_done = scene.end_pressing(!self.is_rehearsing);
        if is_refined {
            scene.repeat_pressing();
        }
        is_done && !is_refined
    }

    /// Puts the trail map into `buffers`, with this frame's prints in it.
    pub fn update(
        &mut self,
        context: &mut Context,
        plan: &Plan,
        on_device: &DeviceScene,
        buffers: &mut SceneBuffers,
    ) -> Result<Option<Prints>> {
        self.is_rehearsing = !self.readiness.keeps_prints(plan.scene, on_device);
        let Some(snow) = plan.scene.snow() else {
            self.map = None;
            return Ok(None);
        };
        self.update = self.update.wrapping_add(1).max(1);
        let (scene, update, trails) = (plan.scene, self.update, plan.scene.shared_trails());
        let store = trails.lock();
        let capacity = Map::slots_within(plan.input.settings.snow.budget_mb, context.device.caps());
        let map = match self.map.take().filter(|map| map.serves(&store, snow, capacity)) {
            Some(map) => map,
            None => Map::new(context, &store, snow, capacity)?,
        };
        let map = self.map.insert(map);
        let changed;
        (buffers.trails, changed) = map.update(context, scene, snow, &store.trails, update)?;
        let (generation, filled) = (store.generation, store.trails.filled());
        drop(store);

        let constants = TrailConstants { update, filled: 0 };
        let capture = Capture {
            scene,
            snow,
            pressing: scene.pressing(),
            library: &on_device.materials,
            options: &plan.options,
            residency: &map.residency,
            constants,
            is_rehearsal: self.is_rehearsing,
        };
        let batches = capture.draw(context, buffers)?;
        shape(context, &changed, constants, &mut buffers.trails)?;
        Ok(Some(Prints { trails: trails.clone(), generation, filled, update, batches }))
    }
}

fn shape(
    context: &mut Context,
    tiles: &[I64Vec2],
    constants: TrailConstants,
    buffers: &mut TrailBuffers,
) -> Result<()> {
    if !tiles.is_empty() {
        let low_bits: Vec<_> = tiles.iter().map(|tile| tile.as_uvec2()).collect();
        let uploaded = context.graph.upload("snow/changed-tiles", &low_bits);
        context
            .compute("snow/shape", shaders::SHAPE)?
            .with(|pass| buffers.write(pass))
            .read("tiles", &uploaded)
            .constants(constants)
            .dispatch([tiles.len() as u32, 1, 1]);
    }
    Ok(())
}

impl Prints {
    /// Writes them into the scene's trails. `cache` is that of the renderer, if it still has one.
    pub fn finish(self, frame: &mut FinishedFrame, cache: Option<&mut Cache>) {
        let mut store = self.trails.lock();
        if self.batches.is_empty() || store.generation != self.generation {
            return;
        }
        let mut map =
            cache.and_then(|cache| cache.map.as_mut()).filter(|map| map.revision == store.revision);
        for Batch { tiles, prints } in self.batches {
            let bytes = frame.take(&prints).unwrap_or_default();
            for (tile, print) in tiles.into_iter().zip(bytes.chunks_exact(size_of::<Texels>())) {
                store.trails.press(tile, bytemuck::pod_read_unaligned(print), self.filled);
                map.iter_mut().for_each(|map| map.note_print(tile, self.update));
            }
        }
        store.note_writing();
        map.into_iter().for_each(|map| map.revision = store.revision);
    }
}

/// The picture of the view `snow`.
pub fn show(context: &mut Context, scene: &SceneBuffers, seen: &CameraVisibility) -> Result<Image> {
    let mut values = radiance_image(context, "snow/view", seen.size);
    context
        .compute("snow/view", shaders::VIEW)?
        .with(|pass| seen.read(scene.trails.read(pass)))
        .write("values", &mut values)
        .dispatch_over(seen.threads());
    Ok(values)
}

/// The part of the table's head that the snow decides. The map is made afresh when it changes.
fn describe(snow: &Snow) -> TrailMap {
    TrailMap {
        ceiling: snow.ceiling().into(),
        texels_per_metre: 1.0 / snow.texel_size,
        depth: snow.depth,
        rim_height: snow.rim_height,
        max_offset: snow.max_offset(),
        ..TrailMap::default()
    }
}
