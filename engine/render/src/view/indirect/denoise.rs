//! Turns a frame's rays into light: averages them over frames, and blurs them along surfaces.

use glam::{IVec2, IVec3, UVec4, Vec4};
use sastrugi_graph::{Buffer, Kept};

use super::cache::{Cache, LitHits};
use super::layout::{Bounced, Probe, REGION_COUNT};
use super::rays::Rays;
use super::{AirLight, Common, plain, shaders};
use crate::Result;
use crate::core::context::{Context, With, bytes_of};

/// How far apart each round of the blur reads. Rounds that all ran along the axes would leave a plaid.
/// The first two leave the reflections out, which are then where they were.
const STRIDES: [[i32; 2]; 4] = [[9, -8], [5, 2], [2, -1], [1, 0]];

/// What this frame's rays have found.
pub struct Found<'a> {
    pub rays: &'a Rays,
    pub surfaces: Buffer,
    pub lit: LitHits,
    pub motion: Option<&'a Buffer>,
}

/// Returns the probes as `view/indirect/gathered.glsl` holds them. Passes that need no barrier between
/// them follow each other.
pub fn gather(
    cx: &mut Context,
    common: Common,
    cache: &mut Cache,
    Found { rays, surfaces, lit, motion }: Found,
    [air, last_air]: &mut [AirLight; 2],
) -> Result<Buffer> {
    let (frame, probes) = (common.frame, [common.frame.first_air, 1, 1]);
    let Kept { handles: [mut means, mut last_means], is_new } =
        cx.scaled_history("indirect/probes", bytes_of::<Probe>(frame.first_air))?;
    let last_count = frame.previous_gloss.first + frame.previous_gloss.size.element_product();
    let has_history =
        !is_new && frame.age > 0 && last_means.size() == bytes_of::<Probe>(last_count);
    if !has_history {
        last_means = cx.graph.buffer("indirect/no-probes", bytes_of::<Probe>(last_count));
        cx.graph.clear("indirect/clear", &mut last_means);
    }
    let mut gathered = cx.graph.buffer("indirect/gathered", bytes_of::<UVec4>(frame.first_air));
    let mut trends = cx.graph.buffer("indirect/trends", bytes_of::<Vec4>(frame.gloss.first));
    let no_motion = cx.graph.upload("indirect/no-motion", &[0_u32]);
    plain(cx, "indirect/accumulate", shaders::ACCUMULATE)
        .with(|pass| cache.read(rays.read(common.read(pass))))
        .read("gathered", &surfaces)
        .read("motion", motion.unwrap_or(&no_motion))
        .read("sharp", &lit.sharp)
        .read("previous_probes", &last_means)
        .write("probes", &mut means)
        .write("result", &mut gathered)
        .write("trends", &mut trends)
        .dispatch_over(probes);
    if frame.air_size.z > 0 {
        plain(cx, "indirect/air", shaders::AIR)
            .with(|pass| last_air.read(cache.read(rays.read(common.read(pass)))))
            .write("next_light", &mut air.light)
            .write("next_openings", &mut air.openings)
            .dispatch_over(frame.air_size.into());
    }
    let slots = if frame.gloss.first > 0 { frame.slot_count } else { 0 };
    let mut bounces = cx.graph.buffer("indirect/bounces", bytes_of::<Bounced>(slots));
    if slots > 0 {
        plain(cx, "indirect/bounce", shaders::BOUNCE)
            .with(|pass| cache.read(rays.read(common.read(pass))))
            .write("bounces", &mut bounces)
            .dispatch_over([slots, 1, 1]);
    }

    let mut other = surfaces;
    let mut blur = |cx: &mut Context, round: usize| {
        let count = if round < 2 { frame.gloss.first } else { frame.first_air };
        plain(cx, "indirect/blur", shaders::BLUR)
            .with(|pass| common.read(pass))
            .read("gathered", &gathered)
            .write("result", &mut other)
            .constants(IVec3::from((IVec2::from(STRIDES[round]), count as i32)))
            .dispatch_over([count, 1, 1]);
        std::mem::swap(&mut gathered, &mut other);
    };
    let mut regions = cx.graph.buffer("indirect/regions", bytes_of::<[Vec4; 2]>(REGION_COUNT));
    plain(cx, "indirect/survey", shaders::SURVEY)
        .with(|pass| cache.read_others(common.read(pass)))
        .read("trends", &trends)
        .read("bounces", &bounces)
        .write("surveys", &mut regions)
        .dispatch([REGION_COUNT, 1, 1]);
    blur(cx, 0);
    plain(cx, "indirect/judge", shaders::JUDGE)
        .with(|pass| cache.read_others(common.read(pass)))
        .read("queues", &rays.queues)
        .read("surveys", &regions)
        .read("sightings", &lit.sightings)
        .read("spot_tickets", &lit.spot_tickets)
        .read("next_sources", &cache.sources[0])
        .write("next_spots", &mut cache.spots)
        .write("next_pace", &mut cache.paces[0])
        .write("clear_shares", &mut cache.clear_shares)
        .dispatch([1; 3]);
    blur(cx, 1);
    if slots > 0 {
        plain(cx, "indirect/bounce", shaders::APPLY_BOUNCE)
            .read("next_pace", &cache.paces[0])
            .with(|pass| cache.write(rays.read(common.read(pass))))
            .read("bounces", &bounces)
            .dispatch_over([slots, 1, 1]);
    }
    blur(cx, 2);
    blur(cx, 3);
    Ok(gathered)
}
