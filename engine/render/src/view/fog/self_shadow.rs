//! Shadows that fog casts on fog. Each volume gets a coarse grid of its own, in which the way to each
//! light is marched once, so that a froxel needs one lookup for four lights.

use glam::{DVec3, UVec3, Vec4};
use sastrugi_gpu::{Format, ImageDesc};
use sastrugi_graph::{Image, Queue};
use sastrugi_scene::{LightId, Scene};

use super::grid::MAX_SIDE;
use super::inject::Injection;
use super::layout::*;
use super::shaders;
use crate::core::context::{Context, With};
use crate::core::jobs;

const MAX_GRIDS: usize = 32;
const MAX_NODES_ALONG: u32 = 128;
/// A grid has a node for this many of the froxels around its volume, and a power of two in all, so
/// that it seldom changes as the camera moves.
const FROXELS_PER_NODE: u32 = 32;
const NODES: [u32; 2] = [1 << 12, 1 << 19];

pub fn froxels_around(volume: &VolumeInfo) -> u32 {
    (volume.last_froxel - volume.first_froxel + 1).element_product()
}

/// Gives grids to as many of the first volumes as fit.
pub fn lay_out(volumes: &mut [VolumeInfo], frame: &mut FogFrame) {
    let mut atlas = UVec3::ZERO;
    for volume in volumes.iter_mut().take(MAX_GRIDS) {
        let budget =
            1 << (froxels_around(volume) / FROXELS_PER_NODE).clamp(NODES[0], NODES[1]).ilog2();
        let size = volume.half_size * 2.0;
        let even = (size.as_dvec3().element_product() / f64::from(budget)).cbrt() as f32;
        let nodes = |spacing: f32| (size / spacing + 1.5).as_uvec3().max(UVec3::splat(2));
        let mut spacing = even.max(size.max_element() / (MAX_NODES_ALONG - 1) as f32);
        // A thin box has more nodes than its share of space suggests.
        while nodes(spacing).element_product() > 2 * budget {
            spacing *= 1.1;
        }
        let nodes = nodes(spacing);
        if atlas.z + nodes.z > MAX_SIDE {
            break;
        }
        (volume.nodes, volume.first_node_z, volume.node_spacing) = (nodes, atlas.z, spacing);
        atlas = atlas.max(nodes).with_z(atlas.z + nodes.z);
        frame.shadow_grids += 1;
    }
    frame.shadow_atlas = atlas;
}

/// The lamps that get a slot: the nearest of those that ask.
pub fn choose_lamps(scene: &Scene, eye: DVec3, frame: &mut FogFrame) -> Vec<LightId> {
    let asking = scene.lights().filter(|(_, light)| light.fog_self_shadow && light.intensity > 0.0);
    let placed =
        asking.map(|(id, light)| (id, (light.position - eye).as_vec3().extend(light.range)));
    let mut lamps: Vec<(LightId, Vec4)> = placed.collect();
    lamps.sort_by(|a, b| a.1.truncate().length().total_cmp(&b.1.truncate().length()));
    lamps.truncate(MAX_SHADOW_LAMPS as usize);
    frame.shadow_slots = FIRST_LAMP_SLOT + lamps.len() as u32;
    frame.shadow_lamps.iter_mut().zip(&lamps).for_each(|(slot, (_, lamp))| *slot = *lamp);
    lamps.into_iter().map(|(id, _)| id).collect()
}

/// The optical depths. There must be a grid.
pub fn draw(cx: &mut Context, injection: &Injection, frame: &FogFrame) -> Image {
    let image = |format, size: UVec3| ImageDesc { format, size: size.into(), mip_levels: 1 };
    let grids =
        Vec::from_iter((0..frame.shadow_grids).zip(injection.volumes.iter().map(|it| it.nodes)));
    let mut densities =
        cx.graph.image("fog/shadow-densities", image(Format::R16_SFLOAT, frame.shadow_atlas));
    let mut batch = (cx.graph.pass("fog/shadow-density").queue(Queue::AsyncCompute))
        .with(|pass| injection.read(pass))
        .write("densities", &mut densities)
        .batch();
    let programs = (cx.programs, cx.variant);
    injection.dispatch_hooks(&mut batch, programs, shaders::SHADOW_DENSITY, grids.clone());
    drop(batch);

    let size = frame.shadow_atlas * UVec3::new(frame.shadow_slots.div_ceil(4), 1, 1);
    let mut depths = cx.graph.image("fog/optical-depths", image(Format::R16G16B16A16_SFLOAT, size));
    let program = cx.program(shaders::SHADOW_MARCH);
    let mut batch = (cx.graph.pass("fog/shadow-march").queue(Queue::AsyncCompute))
        .with(|pass| injection.read(pass))
        .read("densities", &densities)
        .write("optical_depths", &mut depths)
        .batch();
    jobs::dispatch(&mut batch, "", &program, &grids);
    drop(batch);
    depths
}
