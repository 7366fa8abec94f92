//! Seeded random runs of frames, for the property tests.

use std::convert::Infallible;

use ash::vk::{self, AccessFlags2 as Access, ImageLayout as Layout, PipelineStageFlags2 as Stage};
use fastrand::Rng;
use sastrugi_gpu::Queue;

use crate::schedule::{
    FrameUses, Lifetime, Mode, PassUses, Plan, ResourceInfo, Scope, Use, schedule,
};

const FRAMES: usize = 4;
const PERSISTENT: usize = 4;

/// Frames that share their persistent resources, each with its plan. Odd seeds have two queues.
pub(super) fn run(seed: u64) -> Vec<(FrameUses, Plan)> {
    let mut rng = Rng::with_seed(seed);
    let async_share = rng.f32();
    let mut layouts = [Layout::UNDEFINED; PERSISTENT];
    let frames = (0..FRAMES).map(|_| {
        let persistent = (0..PERSISTENT).map(|id| ResourceInfo {
            lifetime: Lifetime::Persistent { id, layout: layouts[id] },
            is_image: id % 2 == 0,
        });
        let mut resources: Vec<_> = persistent.collect();
        resources.extend(
            (0..rng.usize(1..14))
                .map(|_| ResourceInfo { lifetime: Lifetime::Transient, is_image: rng.bool() }),
        );
        let count = rng.usize(0..24);
        let passes = (0..count).map(|index| {
            let queue = if rng.f32() < async_share { Queue::AsyncCompute } else { Queue::Graphics };
            pass(&mut rng, &resources, queue, index as f32 / count as f32)
        });
        let frame = FrameUses {
            passes: passes.collect(),
            resources,
            async_queue: seed % 2 == 1,
            max_heap_bytes: rng.u64(100..1000),
        };
        let Ok(plan) = schedule::<Infallible>(&frame, |_, _| {
            let alignment = 1 << rng.u32(0..6);
            Ok(vk::MemoryRequirements {
                size: rng.u64(1..100),
                alignment,
                memory_type_bits: rng.u32(1..8).min(3),
            })
        });
        layouts.copy_from_slice(&plan.final_layouts[..PERSISTENT]);
        (frame, plan)
    });
    frames.collect()
}

/// Transients are picked near the pass's `progress` through the frame, so that they live briefly and alias.
fn pass(rng: &mut Rng, resources: &[ResourceInfo], queue: Queue, progress: f32) -> PassUses {
    let transients = resources.len() - PERSISTENT;
    let mut uses = Vec::<Use>::new();
    for _ in 0..rng.usize(1..5) {
        let resource = match rng.u8(0..8) {
            0 | 1 => rng.usize(0..PERSISTENT),
            2 => PERSISTENT + rng.usize(0..transients),
            _ => {
                PERSISTENT
                    + ((progress * transients as f32) as usize + rng.usize(0..2))
                        .min(transients - 1)
            }
        };
        if uses.iter().all(|used| used.resource != resource) {
            uses.push(usage(rng, resource, resources[resource].is_image, queue));
        }
    }
    PassUses { queue, uses, read_by_host: rng.u8(0..12) == 0, keep: rng.u8(0..5) == 0 }
}

fn usage(rng: &mut Rng, resource: usize, is_image: bool, queue: Queue) -> Use {
    let drawing = [
        Stage::FRAGMENT_SHADER,
        Stage::VERTEX_SHADER,
        Stage::MESH_SHADER_EXT | Stage::FRAGMENT_SHADER | Stage::COMPUTE_SHADER,
    ];
    let draws = queue == Queue::Graphics && rng.bool();
    let shader = if draws { drawing[rng.usize(0..3)] } else { Stage::COMPUTE_SHADER };
    let storage = Access::SHADER_STORAGE_READ | Access::SHADER_STORAGE_WRITE;
    let (stages, access, layout, mode) = match (rng.u8(0..12), is_image) {
        (0 | 1, _) => (shader, Access::SHADER_STORAGE_READ, Layout::GENERAL, Mode::Read),
        (2 | 3, _) => (shader, storage, Layout::GENERAL, Mode::Max),
        (4, _) => {
            (Stage::ALL_TRANSFER, Access::TRANSFER_READ, Layout::TRANSFER_SRC_OPTIMAL, Mode::Read)
        }
        (5, _) => (
            Stage::ALL_TRANSFER,
            Access::TRANSFER_WRITE,
            Layout::TRANSFER_DST_OPTIMAL,
            Mode::Overwrite,
        ),
        (6 | 7, true) => {
            (shader, Access::SHADER_SAMPLED_READ, Layout::SHADER_READ_ONLY_OPTIMAL, Mode::Read)
        }
        (6, false) => (shader, Access::UNIFORM_READ, Layout::UNDEFINED, Mode::Read),
        (7, false) => {
            (Stage::DRAW_INDIRECT, Access::INDIRECT_COMMAND_READ, Layout::UNDEFINED, Mode::Read)
        }
        (8, true) if draws => {
            let access = Access::COLOR_ATTACHMENT_READ | Access::COLOR_ATTACHMENT_WRITE;
            (Stage::COLOR_ATTACHMENT_OUTPUT, access, Layout::COLOR_ATTACHMENT_OPTIMAL, Mode::Write)
        }
        (8, false) => (
            shader | Stage::DRAW_INDIRECT,
            storage | Access::INDIRECT_COMMAND_READ,
            Layout::UNDEFINED,
            Mode::Write,
        ),
        _ => (shader, storage, Layout::GENERAL, Mode::Write),
    };
    Use {
        resource,
        scope: Scope { stages, access },
        layout: if is_image { layout } else { Layout::UNDEFINED },
        mode,
    }
}
