//! Clustered light culling.
//!
//! In: the scene's lamps, sun and sky. Out: a view's [`Lights`], which any pass can read.

mod clusters;
pub mod layout;

use sastrugi_graph::{Buffer, Pass};
use sastrugi_scene::LightId;

pub use self::clusters::CLUSTER;
use self::clusters::{Lamps, Shadowing};
use self::layout::{LightInfo, LightingFrame};
use crate::core::context::Context;
use crate::core::frame_view::FrameView;
use crate::shadows::Shadows;
use crate::world::layout::INSTANCE_MASK_SHIFT;
use crate::world::{WorldFrame, sky};

/// A smaller disc would be too bright for half floats, and could fall between pixels.
const MIN_DRAWN_SUN_DEGREES: f32 = 0.53;

/// The lamps that reach into one view, and the sky.
pub struct Lights<'a> {
    pub world: &'a WorldFrame<'a>,
    frame: Buffer,
    lamps: Buffer,
    masks: Buffer,
}

/// Uploads the lamps that may reach into a view, and lists them by cluster. `fog_slot` gives a lamp's
/// place in the fog's shadow grids. It reads nothing that raster writes.
pub fn cull<'a>(
    cx: &mut Context,
    world: &'a WorldFrame,
    view: &FrameView,
    shadows: &Shadows,
    fog_slot: impl Fn(LightId) -> Option<u32>,
) -> Lights<'a> {
    let (scene, shadowing) =
        (world.scene, |lamp| Shadowing { map: shadows.map_of(lamp), fog_slot: fog_slot(lamp) });
    let lamps = Lamps::in_view(scene, view, &shadowing, world.profiles.0);
    let frame = cx.graph.upload("lighting/frame", &[frame_of(world, view, lamps.grid)]);
    let (lamps, masks) = lamps.cluster(cx, &frame, &view.pose);
    Lights { world, frame, lamps, masks }
}

/// Uploads the lights around a view, with no list by cluster.
pub fn all_around<'a>(cx: &mut Context, world: &'a WorldFrame, view: &FrameView) -> Lights<'a> {
    let mut records = clusters::records_around(world.scene, view, world.profiles.0);
    let counted = LightingFrame { light_count: records.len() as u32, ..LightingFrame::default() };
    // A binding is never shorter than one record.
    records.resize(records.len().max(1), LightInfo::default());
    Lights {
        world,
        frame: cx.graph.upload("lighting/frame", &[frame_of(world, view, counted)]),
        lamps: cx.graph.upload("lighting/lights", &records),
        masks: cx.graph.upload("lighting/masks", &[0u32]),
    }
}

/// Adds the sun and the sky to what is known of the lamps.
fn frame_of(world: &WorldFrame, view: &FrameView, of_lamps: LightingFrame) -> LightingFrame {
    let scene = world.scene;
    let size2 = |degrees: f32| (degrees / 2.0).to_radians().sin().powi(2);
    LightingFrame {
        sky_turn: sky::turn(scene),
        backdrop_level: world.sky.backdrop_level(&view.detail_pose()),
        last_reflection_level: world.sky.last_reflection_level(),
        sun_size2: size2(scene.sun.angle),
        drawn_sun_size2: match scene.sky.environment {
            Some(_) => 0.0,
            None => size2(scene.sun.angle.max(MIN_DRAWN_SUN_DEGREES)),
        },
        sun_mask: u32::from(scene.sun.mask) << INSTANCE_MASK_SHIFT,
        ..of_lamps
    }
}

impl Lights<'_> {
    /// Declares what `view/lights/lights.glsl` and `view/lights/sky.glsl` read, apart from `globals`.
    pub fn read<'g>(&self, pass: Pass<'g>) -> Pass<'g> {
        (self.world.sky.read(pass))
            .read("lighting", &self.frame)
            .read("lights", &self.lamps)
            .read("light_masks", &self.masks)
            .read("light_profiles", &self.world.profiles.1)
    }
}
