//! Places transients in shared memory.

use std::cmp::Reverse;

use ash::vk;
use sastrugi_gpu::Queue;

use super::{FrameUses, Lifetime, Mode, Placement, Plan};

/// When and where a transient is in use.
#[derive(Clone, Copy)]
struct Span {
    first: usize,
    last: usize,
    /// `None` if both queues use it.
    only_queue: Option<Queue>,
    previous: (Queue, Mode),
    concurrent: bool,
}

impl Span {
    /// Sharing memory across queues would make them wait for each other, so only one queue's transients do.
    fn can_share_with(&self, other: &Self) -> bool {
        let apart = self.last < other.first || other.last < self.first;
        apart && self.only_queue.is_some() && self.only_queue == other.only_queue
    }
}

fn spans(frame: &FrameUses, plan: &Plan) -> Vec<Option<Span>> {
    let mut spans = vec![None; frame.resources.len()];
    for (index, step) in plan.steps.iter().enumerate() {
        let uses = frame.passes[step.pass].uses.iter();
        for used in
            uses.filter(|used| frame.resources[used.resource].lifetime == Lifetime::Transient)
        {
            let now = (step.queue, used.mode);
            let fresh = Span {
                first: index,
                last: index,
                only_queue: Some(step.queue),
                previous: now,
                concurrent: false,
            };
            let span = spans[used.resource].get_or_insert(fresh);
            if span.previous.0 != step.queue {
                span.only_queue = None;
                // A handover would order two uses that could run side by side.
                span.concurrent |=
                    span.previous.1 == used.mode && matches!(used.mode, Mode::Read | Mode::Max);
            }
            (span.last, span.previous) = (index, now);
        }
    }
    spans
}

/// Fills in the plan's heaps and placements: largest first, each at the lowest offset that is free while it lives.
pub(super) fn place<E>(
    frame: &FrameUses,
    plan: &mut Plan,
    mut needs: impl FnMut(usize, bool) -> Result<vk::MemoryRequirements, E>,
) -> Result<(), E> {
    let mut waiting = Vec::new();
    for (resource, span) in spans(frame, plan).into_iter().enumerate() {
        if let Some(span) = span {
            waiting.push((resource, span, needs(resource, span.concurrent)?));
        }
    }
    waiting.sort_by_key(|(_, _, needs)| Reverse(needs.size));

    plan.placements = vec![None; frame.resources.len()];
    // Sorted by offset.
    let mut placed = Vec::<(Placement, Span)>::new();
    for (resource, span, needs) in waiting {
        let lowest_start = |heap: usize| {
            let rivals = placed
                .iter()
                .filter(|(other, during)| other.heap == heap && !span.can_share_with(during));
            let mut start = 0;
            for (other, _) in rivals {
                if start + needs.size <= other.bytes.start {
                    break;
                }
                start = start.max(other.bytes.end.next_multiple_of(needs.alignment));
            }
            start
        };
        let suits = |&heap: &usize| plan.heaps[heap].memory_type_bits & needs.memory_type_bits != 0;
        let mut places = (0..plan.heaps.len()).filter(suits).map(|heap| (heap, lowest_start(heap)));
        let found = places.find(|(_, start)| start + needs.size <= frame.max_heap_bytes);
        let (heap, start) = found.unwrap_or_else(|| {
            plan.heaps.push(needs);
            (plan.heaps.len() - 1, 0)
        });
        let placement =
            Placement { heap, bytes: start..start + needs.size, concurrent: span.concurrent };
        let total = &mut plan.heaps[heap];
        total.memory_type_bits &= needs.memory_type_bits;
        total.size = total.size.max(placement.bytes.end);
        total.alignment = total.alignment.max(needs.alignment);
        placed.insert(
            placed.partition_point(|(other, _)| other.bytes.start <= start),
            (placement.clone(), span),
        );
        plan.placements[resource] = Some(placement);
    }
    Ok(())
}
