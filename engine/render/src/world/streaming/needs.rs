//! Brings back which pages each frame needed.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::sync::Arc;

use bytemuck::pod_collect_to_vec;
use sastrugi_gpu::{Device, DeviceBuffer};
use sastrugi_graph::{Buffer, FinishedFrame, Graph, Pass, Readback};

use super::residency::{Need, Residency};
use super::ticks::Ticks;
use crate::Result;
use crate::core::context::bytes_of;

const NAMES: [&str; 2] = ["streaming/needs", "streaming/field-needs"];

/// What `world/streaming/needs.glsl` writes. Any pass that culls may, in any order.
pub struct NeedBuffers {
    views: RefCell<Buffer>,
    field: RefCell<Buffer>,
    is_streaming: bool,
}

impl NeedBuffers {
    pub fn declare<'g>(&self, pass: Pass<'g>) -> Pass<'g> {
        pass.atomic_max("page_needs", &mut *self.views.borrow_mut())
            .atomic_max("field_needs", &mut *self.field.borrow_mut())
    }
}

struct InFlight {
    readbacks: [Readback; 2],
    frame: u64,
    tick: u64,
}

#[derive(Default)]
pub struct Needs {
    pub ticks: Ticks,
    in_flight: VecDeque<InFlight>,
    /// Bound while there is nothing to ask for.
    blanks: Vec<Arc<DeviceBuffer>>,
}

impl Needs {
    /// Buffers for so many pages, or for none if no page is missing.
    pub fn buffers(
        &mut self,
        device: &Arc<Device>,
        graph: &mut Graph,
        pages: Option<u32>,
    ) -> Result<NeedBuffers> {
        for name in &NAMES[self.blanks.len()..] {
            self.blanks.push(device.create_buffer(name, bytes_of::<u32>(1))?);
        }
        let [views, field] = [(0, 2), (1, 1)].map(|(which, words_per_page)| {
            let Some(pages) = pages else { return graph.import_buffer(&self.blanks[which]) };
            // Rounded, so that transients keep their size while models come and go.
            let words = words_per_page * pages.next_multiple_of(1024);
            let mut buffer = graph.buffer(NAMES[which], bytes_of::<u32>(words));
            graph.fill(NAMES[which], &mut buffer, 0);
            buffer
        });
        Ok(NeedBuffers { views: views.into(), field: field.into(), is_streaming: pages.is_some() })
    }

    /// To be called after the frame's last pass that culls.
    pub fn read_back(&mut self, graph: &mut Graph, buffers: &NeedBuffers) {
        if buffers.is_streaming {
            let readbacks = [&buffers.views, &buffers.field]
                .map(|buffer| graph.read_buffer("streaming/read-needs", &buffer.borrow()));
            self.in_flight.push_back(InFlight {
                readbacks,
                frame: self.ticks.frame,
                tick: self.ticks.tick,
            });
        }
    }

    /// Hands on a finished frame's needs, and returns its number if it had any.
    pub fn finished(&mut self, frame: &mut FinishedFrame, to: &mut Residency) -> Option<u64> {
        let take = |(position, it): (usize, &InFlight)| {
            Some((position, frame.take(&it.readbacks[0])?, frame.take(&it.readbacks[1])?))
        };
        let (position, views, field) = self.in_flight.iter().enumerate().find_map(take)?;
        let InFlight { frame, tick, .. } = self.in_flight.drain(..=position).next_back()?;
        let (views, field) =
            (pod_collect_to_vec::<_, [u32; 2]>(&views), pod_collect_to_vec(&field));
        let need = |([camera, shadows], field): ([u32; 2], u32)| Need { camera, shadows, field };
        to.note(frame, tick, &mut Vec::from_iter(views.into_iter().zip(field).map(need)));
        self.ticks.hear(tick);
        Some(frame)
    }
}
