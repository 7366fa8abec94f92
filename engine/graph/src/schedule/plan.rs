//! The scheduler's output, which the executor records as it stands.

use std::ops::Range;

use ash::vk;
use sastrugi_gpu::Queue;

use super::Scope;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Dependency {
    pub from: Scope,
    pub to: Scope,
}

/// One half of moving a resource between the two queues' families.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Handover {
    Release,
    Acquire,
}

/// A change of one resource's layout, owner or both.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Transition {
    pub resource: usize,
    pub dependency: Dependency,
    pub old_layout: vk::ImageLayout,
    pub new_layout: vk::ImageLayout,
    pub handover: Option<Handover>,
}

/// One `vkCmdPipelineBarrier2`. Hazards that need no transition share its one global dependency.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Barrier {
    pub memory: Option<Dependency>,
    pub transitions: Vec<Transition>,
}

impl Barrier {
    /// Orders everything later on the queue after everything earlier.
    pub fn full() -> Self {
        let stages = vk::PipelineStageFlags2::ALL_COMMANDS;
        let from = Scope { stages, access: vk::AccessFlags2::MEMORY_WRITE };
        let to = Scope {
            stages,
            access: vk::AccessFlags2::MEMORY_READ | vk::AccessFlags2::MEMORY_WRITE,
        };
        Self { memory: Some(Dependency { from, to }), transitions: Vec::new() }
    }
}

/// How far the other queue must have come. Waits and signals cover all stages.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Wait {
    EarlierFrames,
    Step(usize),
}

/// A pass on its queue. The fields are in the order in which they happen.
#[derive(Clone, Debug, Default)]
pub(crate) struct Step {
    pub queue: Queue,
    pub wait: Option<Wait>,
    pub before: Vec<Barrier>,
    pub pass: usize,
    pub after: Barrier,
    /// Whether the other queue waits for it. A queue's last step of a frame signals in any case.
    pub signal: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Placement {
    pub heap: usize,
    pub bytes: Range<u64>,
    /// Both queues use it with no handover.
    pub concurrent: bool,
}

impl Placement {
    pub fn overlaps(&self, other: &Self) -> bool {
        self.heap == other.heap
            && self.bytes.start < other.bytes.end
            && other.bytes.start < self.bytes.end
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Plan {
    /// The passes that are kept, in declared order.
    pub steps: Vec<Step>,
    /// The memory that transients share.
    pub heaps: Vec<vk::MemoryRequirements>,
    /// For each resource: its memory, if it is a transient that some step uses.
    pub placements: Vec<Option<Placement>>,
    /// For each resource: the layout in which the frame leaves it.
    pub final_layouts: Vec<vk::ImageLayout>,
}

impl Plan {
    /// How many `vkCmdPipelineBarrier2` calls it takes.
    pub fn barrier_count(&self) -> usize {
        let of_step =
            |step: &Step| step.before.len() + usize::from(step.after != Barrier::default());
        self.steps.iter().map(of_step).sum()
    }

    /// How often one queue waits for the other within the frame.
    pub fn queue_wait_count(&self) -> usize {
        self.steps.iter().filter(|step| matches!(step.wait, Some(Wait::Step(_)))).count()
    }

    /// The steps of each submission, cut after signals and before waits and where `cut_before` says.
    ///
    /// They are in the order of their last steps, so every signal is submitted before its wait.
    pub fn submissions(&self, mut cut_before: impl FnMut(usize) -> bool) -> Vec<Vec<usize>> {
        let mut closed = Vec::new();
        let mut open = [Vec::new(), Vec::new()];
        for (index, step) in self.steps.iter().enumerate() {
            let run = &mut open[step.queue as usize];
            if cut_before(index) || step.wait.is_some() {
                closed.push(std::mem::take(run));
            }
            run.push(index);
            if step.signal {
                closed.push(std::mem::take(run));
            }
        }
        closed.extend(open);
        closed.retain(|run| !run.is_empty());
        closed.sort_by_key(|run| run.last().copied());
        closed
    }
}
