//! Brings back which levels of each texture a frame sampled, and loads them on worker threads.

use std::collections::{HashMap, HashSet, VecDeque};

use bytemuck::{cast_slice, pod_collect_to_vec};
use sastrugi_graph::{Buffer, FinishedFrame, Graph, Readback};
use sastrugi_scene::Texture;

use super::Textures;
use super::reading::{MAX_READING_BYTES, Reading};
use crate::core::context::bytes_of;
use crate::core::input::FrameInput;
use crate::core::workers::Workers;
use crate::world::streaming::{TextureForm, Ticks};

/// One frame's needs, on their way back.
struct InFlight {
    words: Readback,
    tick: u64,
    /// Each index of the table, its form, and whether its sampler reads only the finest level.
    entries: Vec<(u32, TextureForm, bool)>,
}

#[derive(Default)]
pub struct Streaming {
    ticks: Ticks,
    in_flight: VecDeque<InFlight>,
    /// Those that have ended stay until their form is acquired, in the same frame.
    pub readings: HashMap<TextureForm, Reading>,
    /// Changes with any texture's form.
    pub revision: u64,
    /// In this frame.
    pub loaded_bytes: u64,
}

impl Textures {
    /// Moves textures toward their targets. Returns the forms that have changed, as whole ones.
    pub fn stream(
        &mut self,
        workers: &Workers,
        input: &FrameInput,
        is_edited: bool,
    ) -> HashSet<TextureForm> {
        let Self { streaming, budget, .. } = self;
        let live_from = streaming.ticks.advance(input, is_edited);
        if budget.is_streaming() {
            budget.refresh(live_from);
        }
        streaming.loaded_bytes = 0;
        let (mut earlier, mut arrived) = (std::mem::take(&mut streaming.readings), Vec::new());
        let (mut busy_bytes, mut has_room) = (0, true);
        for grows in [false, true].into_iter().filter(|_| budget.is_moving()) {
            let moves = if has_room { budget.moves(grows) } else { Vec::new() };
            for it in moves {
                let mut reading = earlier.remove(&it.to);
                let may_start = busy_bytes < MAX_READING_BYTES;
                let has_come = input.wait_for_streaming
                    || reading
                        .as_ref()
                        .map_or(may_start && is_in_memory(it.texture), Reading::has_ended);
                if !has_come && may_start {
                    reading.get_or_insert_with(|| {
                        Reading::start(workers, it.texture, it.to, it.bytes)
                    });
                }
                busy_bytes += it.bytes;
                streaming.readings.extend(reading.map(|reading| (it.to, reading)));
                // Those that grow wait until the others have made room.
                has_room &= has_come;
                if has_come {
                    arrived.push(it.to);
                    streaming.loaded_bytes += it.bytes;
                }
            }
        }
        if !arrived.is_empty() {
            budget.arrive(&arrived);
            streaming.revision += 1;
        }
        arrived.into_iter().map(|form| form.at(0)).collect()
    }

    /// What `world/streaming/texture_needs.glsl` writes, if the scene streams.
    pub fn needs(&self, graph: &mut Graph) -> Option<Buffer> {
        const NAME: &str = "streaming/texture-needs";
        let mut words = vec![[0_u32; 2]; 1];
        for (index, form, _) in self.budget.is_streaming().then(|| self.entries())? {
            // Rounded, so that the buffer keeps its size while textures come and go.
            words.resize(words.len().max((index as usize + 1).next_multiple_of(1024)), [0; 2]);
            words[index as usize][0] = form.first_level;
        }
        let mut buffer = graph.buffer(NAME, bytes_of::<[u32; 2]>(words.len() as u32));
        graph.write_buffer(NAME, &mut buffer, [(0, cast_slice(&words))]);
        Some(buffer)
    }

    fn entries(&self) -> impl Iterator<Item = (u32, TextureForm, bool)> {
        self.shared.iter().flat_map(|(&form, shared)| {
            shared
                .entries
                .iter()
                .map(move |(sampler, &(index, _))| (index, form, sampler.mip.is_none()))
        })
    }

    /// To be called after the frame's last pass that samples.
    pub fn read_needs(&mut self, graph: &mut Graph, needs: &Buffer) {
        let (words, entries) =
            (graph.read_buffer("streaming/read-texture-needs", needs), self.entries().collect());
        self.streaming.in_flight.push_back(InFlight {
            words,
            tick: self.streaming.ticks.tick,
            entries,
        });
    }

    /// Takes in a finished frame's needs. Returns whether it had all the levels that it is to get.
    pub fn finished(&mut self, frame: &mut FinishedFrame) -> bool {
        let Self { streaming, budget, .. } = self;
        let mut in_flight = streaming.in_flight.iter().enumerate();
        let Some((position, bytes)) =
            in_flight.find_map(|(at, it)| Some((at, frame.take(&it.words)?)))
        else {
            return true;
        };
        let InFlight { tick, entries, .. } =
            streaming.in_flight.drain(..=position).next_back().expect("it was found");
        let words: Vec<[u32; 2]> = pod_collect_to_vec(&bytes);
        for (index, form, has_no_mips) in entries {
            let word = words.get(index as usize).map_or(0, |pair| pair[1]);
            budget.note(form, word | u32::from(word != 0 && has_no_mips), tick);
        }
        streaming.ticks.hear(tick);
        budget.refresh(streaming.ticks.live_from());
        !(budget.is_moving() || streaming.ticks.is_behind() && budget.falls_short())
    }
}

/// Whether uploading it takes no reading or decoding.
pub fn is_in_memory(texture: &Texture) -> bool {
    texture.blocks().is_none()
}
