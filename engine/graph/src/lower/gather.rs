//! Moves small transfers to the two ends of a frame, where they share one barrier.
//!
//! Between dispatches, each would cost a barrier on both sides, at which the device stands idle.

use super::Pair;
use crate::declare::work::Work;
use crate::declare::{Entry, Source};
use crate::schedule::Mode;

/// A buffer up to this size may live for the whole frame, rather than share its memory.
const SMALL_BYTES: u64 = 256 << 10;

/// What first fills a small transient goes first, and a small readback of final contents goes last.
/// A readback runs on the queue that wrote the buffer, so that the other need not wait for it.
pub(super) fn small_transfers(passes: Vec<Pair>, resources: &[Entry]) -> Vec<Pair> {
    let (mut first_use, mut last_write) =
        (vec![usize::MAX; resources.len()], vec![0; resources.len()]);
    for (index, (_, pass)) in passes.iter().enumerate() {
        for used in &pass.uses {
            first_use[used.resource] = first_use[used.resource].min(index);
            if used.mode != Mode::Read {
                last_write[used.resource] = index;
            }
        }
    }
    let source = |resource: usize| &resources[resource].source;
    let is_small = |resource| matches!(source(resource), Source::TransientBuffer(..=SMALL_BYTES));
    let (mut front, mut middle, mut back) =
        (Vec::new(), Vec::with_capacity(passes.len()), Vec::new());
    let mut writers = vec![None; resources.len()];
    for (index, mut pair) in passes.into_iter().enumerate() {
        if let Work::CopyBuffer { from, to, .. } = pair.0.work
            && matches!(source(to), Source::Readback(_))
        {
            pair.1.queue = writers[from].unwrap_or(pair.1.queue);
        }
        for used in pair.1.uses.iter().filter(|used| used.mode != Mode::Read) {
            writers[used.resource] = Some(pair.1.queue);
        }
        let starts = |target| is_small(target) && first_use[target] == index;
        let (place, name) = match pair.0.work {
            _ if pair.0.splits => (&mut middle, None),
            Work::Fill { target, .. } if starts(target) => (&mut front, Some("graph/prepare")),
            Work::CopyBuffer { from, to, .. } => match (source(from), source(to)) {
                (Source::Upload(_), _) if starts(to) => (&mut front, Some("graph/prepare")),
                (_, Source::Readback(_)) if is_small(from) && last_write[from] < index => {
                    (&mut back, Some("graph/read-back"))
                }
                _ => (&mut middle, None),
            },
            _ => (&mut middle, None),
        };
        if let Some(name) = name {
            (pair.0.name, pair.0.internal) = (name.into(), false);
        }
        place.push(pair);
    }
    front.into_iter().chain(middle).chain(back).collect()
}
