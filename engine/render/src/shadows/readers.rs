//! How each view reads the pages: its own maps over the levels that all share.

use std::rc::Rc;

use bytemuck::{bytes_of, cast_slice};
use glam::Vec2;
use sastrugi_graph::{Buffer, Graph, Pass};
use sastrugi_scene::{LightId, Scene};

use super::lamps::Lamp;
use super::layout::*;
use super::maps::{Eye, Levels, MAX_LEVELS, Placed};
use crate::core::context::With;
use crate::core::frame_view::FrameView;
use crate::raster::Visibility;

/// Simplified geometry seldom strays by more than this share of its error.
const USUAL_ERROR_SHARE: f32 = 0.6;
/// A slanting edge climbs a texel at a time, and a disc of this radius spans such a step.
const EDGE_TEXELS: f32 = 0.75;

/// What one view wants shadows for.
pub struct Receiver<'a> {
    pub visibility: &'a Visibility<'a>,
    /// How deep into the frustum fog will read them.
    pub air_depth: Option<f32>,
}

/// A cache's pages and tables, once they are drawn.
pub struct Pages {
    pub state: Buffer,
    pub levels: Buffer,
    pub lookup: Buffer,
    pub pool: Buffer,
    pub blocks: Buffer,
    pub filters: Option<Buffer>,
}

/// One view's shadows in one frame.
pub struct Shadows {
    pub(super) pages: Rc<Pages>,
    pub(super) maps: Buffer,
    /// The lamp of each map after the sun's.
    pub(super) lamps: Vec<Option<LightId>>,
}

impl Shadows {
    /// Every light is seen everywhere.
    pub(super) fn none(graph: &mut Graph) -> Self {
        let pages = Pages {
            state: graph.upload("shadows/state", &[ShadowState::default()]),
            levels: graph.upload("shadows/levels", &[ShadowLevel::default()]),
            lookup: graph.upload("shadows/lookup", &[0_u32]),
            pool: graph.upload("shadows/pool", &[0_u32]),
            blocks: graph.upload("shadows/blocks", &[0_u32]),
            filters: None,
        };
        let maps = upload_maps(graph, ShadowReader::default(), &[ShadowMap::default()]);
        Self { pages: pages.into(), maps, lamps: Vec::new() }
    }

    /// What `light_visibility` takes for a lamp, if that casts shadows.
    pub fn map_of(&self, id: LightId) -> Option<u32> {
        self.lamps.iter().position(|&lamp| lamp == Some(id)).map(|slot| SUN_MAP + 1 + slot as u32)
    }

    /// Declares what `shadows/sample.glsl` reads.
    pub fn read<'g>(&self, pass: Pass<'g>) -> Pass<'g> {
        pass.read("shadow_state", &self.pages.state)
            .read("shadow_maps", &self.maps)
            .read("shadow_levels", &self.pages.levels)
            .read("shadow_lookup", &self.pages.lookup)
            .read("shadow_pool", &self.pages.pool)
            .read("shadow_blocks", &self.pages.blocks)
            .with_some(self.pages.filters.as_ref(), |pass, it| pass.read("filter_pool", it))
    }
}

pub fn upload_maps(graph: &mut Graph, reader: ShadowReader, maps: &[ShadowMap]) -> Buffer {
    graph.upload_bytes("shadows/maps", [bytes_of(&reader), cast_slice(maps)].concat())
}

/// `caster_error` is the error that pages are drawn with, in texels.
pub fn describe(view: &FrameView, caster_error: f32) -> ShadowReader {
    let resolution = view.settings.shadows.resolution;
    let per_depth = if view.pose.perspective == 0 { Vec2::Y } else { Vec2::X };
    let errors = Vec2::new(caster_error, view.pixel_error * resolution);
    let is_averaged = view.jitter.is_temporal || view.jitter.given_px.is_some();
    ShadowReader {
        footprint: per_depth / (view.detail_pose().focal_px.y * resolution),
        tolerance: errors.min(Vec2::splat(16.0)) * USUAL_ERROR_SHARE,
        edge_texels: if is_averaged { EDGE_TEXELS } else { 0.0 },
        padding: [0; 3],
    }
}

/// What one view asks of the lights.
pub struct Wants {
    pub sun: bool,
    pub lamps: Vec<LightId>,
}

/// Adds every light's levels, and returns each view's maps: the sun's, then one for each slot.
pub fn lay_out(
    levels: &mut Levels,
    scene: &Scene,
    slots: &[Option<LightId>],
    eyes: &[Eye],
    wants: &[Wants],
) -> Vec<Vec<ShadowMap>> {
    let mut maps = vec![vec![ShadowMap::default(); 1 + slots.len()]; eyes.len()];
    let mut placed = Placed::new();
    for (view, eye) in eyes.iter().enumerate() {
        match wants[view].sun {
            true => {
                maps[view][SUN_MAP as usize] = levels.add_directional(&scene.sun, eye, &mut placed)
            }
            false => levels.skip_levels(SUN_LEVELS),
        }
    }
    // A slot has room for one camera's levels of a directional light. Those of others go last.
    let mut further = Vec::new();
    for (slot, map) in slots.iter().zip(1..) {
        levels.in_slot(|levels| {
            let Some((id, light)) = slot.and_then(|id| Some((id, scene.light(id)?))) else {
                return;
            };
            let (lamp, mut readers) = (
                Lamp::of(light),
                (0..eyes.len()).filter(move |&view| wants[view].lamps.contains(&id)),
            );
            if let Some(sun) = lamp.as_sun {
                let (mut placed, first) = (Placed::new(), readers.next().expect("a view chose it"));
                maps[first][map] = levels.add_directional(&sun, &eyes[first], &mut placed);
                further.push((sun, map, placed, readers));
            } else {
                let shared = levels.add_lamp(&lamp);
                for view in readers {
                    maps[view][map] = ShadowMap {
                        eye: (eyes[view].position - lamp.position).as_vec3(),
                        ..shared
                    };
                }
            }
        });
    }
    for (sun, map, mut placed, readers) in further {
        for view in readers {
            if levels.levels.len() as u32 + SUN_LEVELS <= MAX_LEVELS {
                maps[view][map] = levels.add_directional(&sun, &eyes[view], &mut placed);
            }
        }
    }
    maps
}
