//! A frame's rays and their hits.

use std::mem::offset_of;

use glam::{UVec3, UVec4};
use sastrugi_graph::{Buffer, Pass};

use super::layout::{IndirectFrame, IndirectQueues, RayHit, TracedRay};
use super::{Common, plain, shaders};
use crate::core::context::{Context, With, bytes_of};
use crate::core::layout::WorkQueue;
use crate::view::gbuffer::GBuffer;

/// As `view/indirect/queues.glsl` holds them.
pub struct Rays {
    pub queues: Buffer,
    rays: Buffer,
    hits: Buffer,
    list: Buffer,
}

impl Rays {
    pub fn new(cx: &mut Context, frame: &IndirectFrame) -> Self {
        let (empty, count) =
            (WorkQueue { groups: UVec3::new(0, 1, 1), count: 0 }, frame.ray_count());
        let queues =
            IndirectQueues { rays: empty, points: empty, shadows: empty, ..Default::default() };
        Self {
            queues: cx.graph.upload("indirect/queues", &[queues]),
            rays: cx.graph.buffer("indirect/rays", bytes_of::<TracedRay>(count)),
            hits: cx.graph.buffer("indirect/hits", bytes_of::<RayHit>(count)),
            list: cx.graph.buffer("indirect/ray-list", bytes_of::<u32>(count)),
        }
    }

    pub fn read<'g>(&self, pass: Pass<'g>) -> Pass<'g> {
        self.read_rays(pass).read("queues", &self.queues).read("hits", &self.hits)
    }

    pub fn write_hits<'g>(&mut self, pass: Pass<'g>) -> Pass<'g> {
        self.read_rays(pass).read("queues", &self.queues).write("hits", &mut self.hits)
    }

    /// For a pass that goes through one queue and fills another.
    pub fn enqueue<'g>(&mut self, pass: Pass<'g>) -> Pass<'g> {
        self.read_rays(pass).atomic("queues", &mut self.queues).read("hits", &self.hits)
    }

    fn read_rays<'g>(&self, pass: Pass<'g>) -> Pass<'g> {
        pass.read("rays", &self.rays).read("ray_list", &self.list)
    }

    /// Returns the surface of each probe.
    pub fn cast(
        &mut self,
        cx: &mut Context,
        Common { frame, constants, visibility, .. }: Common,
        gbuffer: &GBuffer,
        [sources, pace, spots]: [&Buffer; 3],
    ) -> Buffer {
        let mut surfaces = cx.graph.buffer("indirect/surfaces", bytes_of::<UVec4>(frame.first_air));
        let program = cx.view_program(visibility.for_surfaces(shaders::CAST));
        (cx.graph.compute("indirect/cast", program))
            .with(|pass| gbuffer.read_layers(gbuffer.read(visibility.read_surfaces(pass))))
            .read("indirect", constants)
            .read("sources", sources)
            .read("paces", pace)
            .read("last_spots", spots)
            .atomic("queues", &mut self.queues)
            .write("rays", &mut self.rays)
            .write("ray_list", &mut self.list)
            .write("surfaces", &mut surfaces)
            .dispatch_over([frame.ray_count(), 1, 1]);
        surfaces
    }

    pub fn trace(&mut self, cx: &mut Context, common: Common, clear_shares: &Buffer) {
        plain(cx, "indirect/trace", common.scene.tracer(shaders::TRACE))
            .with(|pass| self.write_hits(common.read_to_trace(pass)))
            .read("clear_shares", clear_shares)
            .dispatch_indirect(&self.queues, offset_of!(IndirectQueues, rays) as u64);
    }

    pub fn count(&self, cx: &mut Context) {
        cx.read_back("indirect/read-counts", &self.queues, |queues: &[IndirectQueues], stats| {
            stats.rays += u64::from(queues[0].rays.count) + u64::from(queues[0].shadows.count);
        });
    }
}
