//! All lights but the sun: their records, and the clustered list that `view/lights/lights.glsl` describes.

use glam::{Mat3, Quat, UVec2, Vec3, Vec4};
use sastrugi_graph::Buffer;
use sastrugi_scene::{Light, LightId, LightKind, Scene, Sun};

use super::layout::*;
use crate::core::context::{Context, bytes_of};
use crate::core::frame_view::FrameView;
use crate::core::layout::{FAR_AWAY, Pose};
use crate::core::programs::Shader;
use crate::world::Profiles;
use crate::world::layout::INSTANCE_MASK_SHIFT;

pub const CLUSTER: Shader = Shader::new(&["view/lights/cluster.comp"]);

const MIN_TILE_BITS: u32 = 5;
/// Tiles grow until their rows hold no more bits than this.
const MAX_TILE_MASK_BITS: u64 = 1 << 26;
/// Slices spend none of their range nearer than this, in metres.
const NEAREST_SLICE: f32 = 0.5;

/// The most lamps whose light bounces.
const MAX_AROUND: usize = 1024;
/// Within so many metres of the eye, what a lamp adds to the picture depends little on its distance.
const NEAR_METRES: f32 = 10.0;

/// A directional light is a point this many metres away, so shaders need not know of the kind.
const DISTANT: f32 = 1e12;

/// Where a lamp's shadows are found.
#[derive(Clone, Copy)]
pub struct Shadowing {
    pub map: Option<u32>,
    pub fog_slot: Option<u32>,
}

/// The lights that may reach into a view.
pub struct Lamps {
    records: Vec<LightInfo>,
    /// With the fields of the clustered list filled in.
    pub grid: LightingFrame,
}

impl Lamps {
    pub fn in_view(
        scene: &Scene,
        view: &FrameView,
        shadowing: &dyn Fn(LightId) -> Shadowing,
        profiles: &Profiles,
    ) -> Self {
        let (pose, size) = (&view.pose, view.size);
        let frustum = frustum(pose, size);
        let is_in_view = |from_eye: Vec3, light: &Light| {
            frustum.iter().all(|plane| plane.dot(from_eye.extend(1.0)) + light.range >= 0.0)
        };
        let [mut records, mut distant] = records_of(scene, view, shadowing, profiles, is_in_view);
        sort_spatially(&mut records);
        let grid = grid(&records, distant.len(), pose, size);
        records.append(&mut distant);
        Self { grid, records }
    }

    /// The records and the rows of bits. `frame` holds [`Self::grid`].
    pub fn cluster(&self, cx: &mut Context, frame: &Buffer, pose: &Pose) -> (Buffer, Buffer) {
        if self.records.is_empty() {
            let none = cx.graph.upload("lighting/lights", &[LightInfo::default()]);
            return (none, cx.graph.upload("lighting/masks", &[0u32]));
        }
        let grid = &self.grid;
        // Every pixel reads these, so they go to device memory.
        let bytes = bytes_of::<LightInfo>(grid.light_count.next_power_of_two());
        let mut lights = cx.graph.buffer("lighting/lights", bytes);
        let records: &[u8] = bytemuck::cast_slice(&self.records);
        cx.graph.write_buffer("lighting/upload", &mut lights, [(0, records)]);

        let rows = LIGHT_SLICES + grid.tiles.element_product();
        let bytes = bytes_of::<u32>((rows * grid.row_words).next_power_of_two());
        let mut masks = cx.graph.buffer("lighting/masks", bytes);
        cx.graph.clear("lighting/clear-masks", &mut masks);
        cx.compute("lighting/cluster", CLUSTER)
            .read("lighting", frame)
            .read("lights", &lights)
            .write("light_masks", &mut masks)
            .constants(*pose)
            .dispatch_over([rows, grid.row_words - grid.summary_words, 1]);
        (lights, masks)
    }
}

/// The lamps that `is_wanted` takes, given where they are from the eye, and the directional lights.
fn records_of(
    scene: &Scene,
    view: &FrameView,
    shadowing: &dyn Fn(LightId) -> Shadowing,
    profiles: &Profiles,
    is_wanted: impl Fn(Vec3, &Light) -> bool,
) -> [Vec<LightInfo>; 2] {
    let (mut records, mut distant) = (Vec::new(), Vec::new());
    for (id, light) in scene.lights() {
        let from_eye = (light.position - view.camera.position).as_vec3();
        if light.color * light.intensity == Vec3::ZERO {
            continue;
        } else if let LightKind::Directional { direction } = light.kind {
            let near = record(light, from_eye, shadowing(id), profiles);
            distant.push(LightInfo {
                from_eye: -direction * DISTANT,
                intensity: (near.intensity * (DISTANT * DISTANT)).min(Vec3::MAX),
                radius: DISTANT * (Sun::default().angle / 2.0).to_radians().sin(),
                ..near
            });
        } else if is_wanted(from_eye, light) {
            records.push(record(light, from_eye, shadowing(id), profiles));
        }
    }
    [records, distant]
}

/// The lights that matter most around a view, in or out of it, for the hits of its rays. One that casts
/// shadows has the first map, whether it got any or not.
pub fn records_around(scene: &Scene, view: &FrameView, profiles: &Profiles) -> Vec<LightInfo> {
    let casts =
        |id| view.settings.shadows.enabled && scene.light(id).is_some_and(|it| it.casts_shadow);
    let shadowing = |id| Shadowing { map: casts(id).then_some(0), fog_slot: None };
    let [mut records, distant] = records_of(scene, view, &shadowing, profiles, |_, _| true);
    let lux = |it: &LightInfo| {
        it.intensity.element_sum() / it.from_eye.length_squared().max(NEAR_METRES * NEAR_METRES)
    };
    let brighter = |a: &LightInfo, b: &LightInfo| lux(b).total_cmp(&lux(a));
    if records.len() > MAX_AROUND {
        records.select_nth_unstable_by(MAX_AROUND, brighter);
        records.truncate(MAX_AROUND);
    }
    let leading = (LEADING_LIGHTS as usize).saturating_sub(distant.len());
    if records.len() > leading {
        records.select_nth_unstable_by(leading, brighter);
        // A hit takes an even sample of the others, which is then even in space too.
        sort_spatially(&mut records[leading..]);
    }
    [distant, records].concat()
}

fn record(light: &Light, from_eye: Vec3, shadowing: Shadowing, profiles: &Profiles) -> LightInfo {
    let (direction, cos_outer, cone_scale) = match light.kind {
        LightKind::Spot { direction, inner_cone, outer_cone } => {
            let [inner, outer] = [inner_cone, outer_cone].map(|angle| angle.to_radians().cos());
            (direction, outer, (inner - outer).max(1e-6).recip())
        }
        _ => (Vec3::ZERO, -2.0, 1.0),
    };
    LightInfo {
        from_eye,
        range: light.range.min(FAR_AWAY),
        intensity: (light.color * light.intensity).min(Vec3::splat(FAR_AWAY)),
        radius: light.radius,
        direction,
        cos_outer,
        cone_scale,
        shadow_map: shadowing.map.unwrap_or(NO_SHADOW_MAP),
        fog_slot_and_mask: shadowing.fog_slot.unwrap_or(0)
            | u32::from(light.mask) << INSTANCE_MASK_SHIFT,
        profile: light.ies.as_ref().map_or(NO_PROFILE, |profile| profiles.address(profile)),
        profile_from_world: light.ies.as_ref().map_or(Vec4::W, |_| profile_from_world(light)),
    }
}

/// The quaternion from the world to a profile's axes, in which the nadir is -Y.
fn profile_from_world(light: &Light) -> Vec4 {
    let aim = match light.kind {
        LightKind::Spot { direction, .. } => {
            Quat::from_rotation_arc((light.ies_rotation * Vec3::NEG_Y).normalize(), direction)
        }
        _ => Quat::IDENTITY,
    };
    (aim * light.ies_rotation).inverse().into()
}

/// Planes from the eye, along the world's axes, that face inward and leave a pixel for jitter.
fn frustum(pose: &Pose, size: UVec2) -> [Vec4; 5] {
    let world_from_view = Mat3::from_mat4(pose.view_from_world).transpose();
    let farther_edge_px = pose.center_px.max(size.as_vec2() - pose.center_px);
    let extent = ((farther_edge_px + 1.0) / pose.focal_px).extend(0.0);
    [Vec3::X, Vec3::NEG_X, Vec3::Y, Vec3::NEG_Y, Vec3::Z].map(|inward| {
        let extent = extent.dot(inward.abs());
        match pose.perspective {
            0 => (world_from_view * inward).extend(extent),
            _ => (world_from_view * (inward + Vec3::Z * extent).normalize()).extend(0.0),
        }
    })
}

/// Along a Morton curve, so that the lights of a cluster share few words.
fn sort_spatially(records: &mut [LightInfo]) {
    let positions = records.iter().map(|light| light.from_eye);
    let low = positions.clone().fold(Vec3::MAX, Vec3::min);
    let side = (positions.fold(Vec3::MIN, Vec3::max) - low).max_element().max(f32::MIN_POSITIVE);
    let spread = |value: u32| {
        [(16, 0x0300_00ff), (8, 0x0300_f00f), (4, 0x030c_30c3), (2, 0x0924_9249)]
            .into_iter()
            .fold(value, |bits, (shift, mask)| (bits | bits << shift) & mask)
    };
    records.sort_by_cached_key(|light| {
        let cell = ((light.from_eye - low) / side * 1023.0).as_uvec3().map(spread);
        cell.x | cell.y << 1 | cell.z << 2
    });
}

/// The `distant` lights follow the `records`, and reach every cluster.
fn grid(records: &[LightInfo], distant: usize, pose: &Pose, size: UVec2) -> LightingFrame {
    let light_count = (records.len() + distant) as u32;
    let tiles = |bits: u32| size.map(|side| side.div_ceil(1 << bits));
    let fits = |&bits: &u32| {
        u64::from(tiles(bits).element_product()) * u64::from(light_count) <= MAX_TILE_MASK_BITS
    };
    let tile_bits = (MIN_TILE_BITS..u16::BITS).find(fits).unwrap_or(u16::BITS);

    let (mut near, mut far) = (FAR_AWAY, NEAREST_SLICE);
    for light in records {
        let depth = pose.view_from_world.transform_vector3(light.from_eye).z;
        let reach = if light.range < FAR_AWAY { light.range } else { 0.0 };
        (near, far) = (near.min(depth - reach), far.max(depth + reach));
    }
    let near = near.clamp(NEAREST_SLICE, far).log2();
    let slice_scale = (LIGHT_SLICES - 2) as f32 / (far.log2() - near).max(0.01);

    let words = light_count.div_ceil(u32::BITS);
    let summary_words = words.div_ceil(u32::BITS);
    LightingFrame {
        tiles: tiles(tile_bits),
        tile_bits,
        light_count,
        row_words: summary_words + words,
        summary_words,
        slice_scale,
        slice_bias: 1.0 - near * slice_scale,
        ..LightingFrame::default()
    }
}
