//! The scheduler against the checker, and the checker against damaged plans.

use std::convert::Infallible;

use ash::vk::{self, AccessFlags2 as Access, ImageLayout, PipelineStageFlags2 as Stage};
use sastrugi_gpu::Queue;

use super::{Checker, HazardKind, random};
use crate::schedule::*;

const SEEDS: u64 = 4000;
/// Each plan is damaged in every possible place, so fewer seeds do.
const DAMAGE_SEEDS: u64 = 300;

/// Calls `damage` with each random frame, its plan, and a function that checks a changed copy after the earlier frames.
fn for_each_plan(
    mut damage: impl FnMut(&[(FrameUses, Plan)], &dyn Fn(&dyn Fn(&mut Plan)) -> Vec<HazardKind>),
) {
    for seed in 0..DAMAGE_SEEDS {
        let (run, mut checker) = (random::run(seed), Checker::default());
        for (index, (frame, plan)) in run.iter().enumerate() {
            damage(&run[..=index], &|change| {
                let mut plan = plan.clone();
                change(&mut plan);
                checker.clone().check(frame, &plan).iter().map(|hazard| hazard.kind).collect()
            });
            checker.check(frame, plan);
        }
    }
}

fn uses((frame, plan): &(FrameUses, Plan), step: usize) -> &[Use] {
    &frame.passes[plan.steps[step].pass].uses
}

/// Whether two steps touch one persistent resource, or one transient's memory, and one of them writes it.
fn conflict(run: &[(FrameUses, Plan)], a: (usize, usize), b: (usize, usize)) -> bool {
    let same_memory = |x: &Use, y: &Use| match (
        &run[a.0].1.placements[x.resource],
        &run[b.0].1.placements[y.resource],
    ) {
        (Some(x), Some(y)) => a.0 == b.0 && x.overlaps(y),
        (None, None) => x.resource == y.resource,
        _ => false,
    };
    let commute = |x: &Use, y: &Use| x.mode == y.mode && matches!(x.mode, Mode::Read | Mode::Max);
    uses(&run[a.0], a.1)
        .iter()
        .any(|x| uses(&run[b.0], b.1).iter().any(|y| same_memory(x, y) && !commute(x, y)))
}

#[test]
fn random_frames_are_scheduled_without_hazards() {
    let (mut aliased, mut concurrent, mut handovers, mut dropped) = (0, 0, 0, 0);
    for seed in 0..SEEDS {
        let mut checker = Checker::default();
        for (index, (frame, plan)) in random::run(seed).iter().enumerate() {
            assert_eq!(checker.check(frame, plan), [], "seed {seed}, frame {index}");
            let placed: Vec<_> = plan.placements.iter().flatten().collect();
            aliased += placed
                .iter()
                .enumerate()
                .filter(|(at, one)| placed[..*at].iter().any(|other| other.overlaps(one)))
                .count();
            concurrent += placed.iter().filter(|at| at.concurrent).count();
            handovers += plan.steps.iter().map(|step| step.after.transitions.len()).sum::<usize>();
            dropped += frame.passes.len() - plan.steps.len();
        }
    }
    let counts = [aliased, concurrent, handovers, dropped];
    assert!(
        counts.iter().all(|&count| count > 1000),
        "the random frames miss a feature: {counts:?}"
    );
}

#[test]
fn no_heap_is_larger_than_the_device_can_allocate() {
    let mut split = 0;
    for (frame, plan) in (0..SEEDS).flat_map(random::run) {
        assert!(plan.heaps.iter().all(|heap| heap.size <= frame.max_heap_bytes));
        let total: u64 = plan.heaps.iter().map(|heap| heap.size).sum();
        split += usize::from(total > frame.max_heap_bytes);
    }
    assert!(split > 100, "{split}");
}

#[test]
fn every_signal_is_submitted_before_its_wait() {
    for (_, plan) in (0..SEEDS).flat_map(random::run) {
        let mut sent = Vec::<usize>::new();
        let mut signalled = Vec::new();
        for steps in plan.submissions(|step| step == 2) {
            let first = &plan.steps[steps[0]];
            if let Some(Wait::Step(other)) = first.wait {
                assert!(signalled.contains(&other));
            }
            assert!(
                steps[1..].iter().all(|&step| plan.steps[step].wait.is_none()
                    && plan.steps[step].queue == first.queue)
            );
            assert!(
                sent.iter()
                    .all(|&earlier| plan.steps[earlier].queue != first.queue || earlier < steps[0])
            );
            signalled.extend(steps.last());
            sent.extend(steps);
        }
        assert_eq!(sent.len(), plan.steps.len());
    }
}

#[test]
fn every_dropped_wait_signal_transition_or_handover_is_caught() {
    let mut cases = 0;
    for_each_plan(|run, check| {
        let mut caught = |change: &dyn Fn(&mut Plan)| {
            assert_ne!(check(change), []);
            cases += 1;
        };
        for (at, step) in run[run.len() - 1].1.steps.iter().enumerate() {
            if matches!(step.wait, Some(Wait::Step(_))) {
                caught(&|plan| plan.steps[at].wait = Some(Wait::EarlierFrames));
            }
            if step.signal {
                caught(&|plan| plan.steps[at].signal = false);
            }
            if step.after.memory.is_some() {
                caught(&|plan| plan.steps[at].after.memory = None);
            }
            for (which, barrier) in step.before.iter().enumerate() {
                for part in 0..barrier.transitions.len() {
                    caught(&|plan| _ = plan.steps[at].before[which].transitions.remove(part));
                    caught(&|plan| {
                        plan.steps[at].before[which].transitions[part].dependency.to =
                            Scope::default()
                    });
                }
            }
            for (part, release) in step.after.transitions.iter().enumerate() {
                caught(&|plan| _ = plan.steps[at].after.transitions.remove(part));
                caught(&|plan| {
                    plan.steps[at].after.transitions[part].dependency.from = Scope::default()
                });
                // Both halves left out, which the validation layer does not see.
                caught(&|plan| {
                    plan.steps[at].after.transitions.remove(part);
                    let later = plan.steps[at + 1..].iter_mut().flat_map(|step| &mut step.before);
                    let mut later = later.flat_map(|barrier| &mut barrier.transitions);
                    later.find(|acquire| acquire.resource == release.resource).unwrap().handover =
                        None;
                });
            }
        }
    });
    assert!(cases > 10_000, "{cases}");
}

/// A barrier is certainly needed between two neighbours on a queue that conflict, if nothing else lies between them.
#[test]
fn every_dropped_or_weakened_barrier_between_conflicting_passes_is_caught() {
    let (mut cases, mut barriers, mut needed) = (0, 0, 0);
    for_each_plan(|run, check| {
        let now = run.len() - 1;
        let steps = &run[now].1.steps;
        for (at, step) in steps.iter().enumerate() {
            let Some(previous) = steps[..at].iter().rposition(|other| other.queue == step.queue)
            else {
                continue;
            };
            for which in (0..step.before.len()).filter(|&which| step.before[which].memory.is_some())
            {
                barriers += 1;
                needed += usize::from(
                    !check(&|plan| plan.steps[at].before[which].memory = None).is_empty(),
                );
            }
            let alone = matches!(&step.before[..], [only] if only.transitions.is_empty())
                && step.wait.is_none();
            if alone && conflict(run, (now, previous), (now, at)) {
                let weakenings: [fn(&mut Dependency); 2] =
                    [|it| it.from.stages = Stage::NONE, |it| it.to.stages = Stage::NONE];
                assert!(check(&|plan| plan.steps[at].before.clear()).contains(&HazardKind::Race));
                for weaken in weakenings {
                    let hazards =
                        check(&|plan| weaken(plan.steps[at].before[0].memory.as_mut().unwrap()));
                    assert!(hazards.contains(&HazardKind::Race));
                }
                cases += 1;
            }
        }
    });
    assert!(cases > 500, "{cases}");
    // The scheduler looks for one earlier barrier that does the job, and not for a chain of them.
    assert!(needed * 10 > barriers * 8, "only {needed} of {barriers} barriers are needed");
}

#[test]
fn a_frame_that_does_not_wait_for_the_last_one_is_caught() {
    let mut cases = [0, 0];
    for_each_plan(|run, check| {
        let [.., (_, before), (_, plan)] = run else { return };
        let (Some(last), Some(first)) = (before.steps.last(), plan.steps.first()) else { return };
        if !conflict(run, (run.len() - 2, before.steps.len() - 1), (run.len() - 1, 0)) {
            return;
        }
        let hazards = match last.queue == first.queue {
            true => check(&|plan| _ = plan.steps[0].before.remove(0)),
            false => check(&|plan| plan.steps[0].wait = None),
        };
        // A transition carries a dependency of its own, which may happen to suffice.
        if last.queue != first.queue || first.before.len() == 1 {
            assert!(hazards.contains(&HazardKind::Race));
            cases[usize::from(last.queue == first.queue)] += 1;
        }
    });
    assert!(cases.iter().all(|&count| count > 5), "{cases:?}");
}

fn pass(queue: Queue, uses: &[(usize, Mode)]) -> PassUses {
    let uses = uses.iter().map(|&(resource, mode)| {
        let writes = if mode == Mode::Read { Access::NONE } else { Access::SHADER_STORAGE_WRITE };
        let scope =
            Scope { stages: Stage::COMPUTE_SHADER, access: Access::SHADER_STORAGE_READ | writes };
        Use { resource, scope, layout: ImageLayout::UNDEFINED, mode }
    });
    PassUses { queue, uses: uses.collect(), read_by_host: false, keep: false }
}

/// Resource 0 is a persistent buffer, and the others are transient ones of 64 bytes.
fn planned(passes: &[PassUses]) -> (FrameUses, Plan) {
    let mut resources = vec![ResourceInfo { lifetime: Lifetime::Transient, is_image: false }; 4];
    resources[0].lifetime = Lifetime::Persistent { id: 0, layout: ImageLayout::UNDEFINED };
    let frame = FrameUses {
        resources,
        passes: passes.to_vec(),
        async_queue: true,
        max_heap_bytes: u64::MAX,
    };
    let needs = vk::MemoryRequirements { size: 64, alignment: 64, memory_type_bits: 1 };
    let Ok(plan) = schedule::<Infallible>(&frame, |_, _| Ok(needs));
    assert_eq!(Checker::default().check(&frame, &plan), []);
    (frame, plan)
}

fn kinds(frame: &FrameUses, plan: &Plan) -> Vec<HazardKind> {
    Checker::default().check(frame, plan).iter().map(|hazard| hazard.kind).collect()
}

fn on_graphics(passes: &[&[(usize, Mode)]]) -> (FrameUses, Plan) {
    planned(&passes.iter().map(|uses| pass(Queue::Graphics, uses)).collect::<Vec<_>>())
}

#[test]
fn maxima_in_a_row_and_hazards_already_covered_get_no_barrier() {
    use Mode::*;
    let (frame, mut plan) = on_graphics(&[
        &[(1, Write), (2, Write)],
        &[(1, Max)],
        &[(1, Max)],
        &[(1, Max), (2, Read)],
        &[(1, Read), (0, Write)],
    ]);
    assert_eq!(
        plan.steps.iter().map(|step| step.before.len()).collect::<Vec<_>>(),
        [1, 1, 0, 0, 1]
    );

    // An execution dependency alone does not carry a write.
    plan.steps[4].before[0].memory.as_mut().unwrap().from.access = Access::NONE;
    assert_eq!(kinds(&frame, &plan), [HazardKind::Race]);
}

#[test]
fn a_chain_alternates_between_two_places_and_wrong_sharing_is_caught() {
    use Mode::*;
    let (frame, mut plan) = on_graphics(&[
        &[(1, Write)],
        &[(1, Read), (2, Write)],
        &[(2, Read), (3, Write)],
        &[(3, Read), (0, Write)],
    ]);
    assert_eq!(plan.heaps[0].size, 128);

    // The next frame reuses the heap, so its opening barrier is needed for transients too.
    let mut checker = Checker::default();
    checker.check(&frame, &plan);
    let mut unopened = plan.clone();
    unopened.steps[0].before.clear();
    assert!(
        checker
            .check(&frame, &unopened)
            .iter()
            .any(|hazard| (hazard.resource, hazard.kind) == (1, HazardKind::Race))
    );

    plan.placements[2] = plan.placements[1].clone();
    assert!(kinds(&frame, &plan).contains(&HazardKind::Race));

    let (frame, mut plan) = on_graphics(&[
        &[(1, Write)],
        &[(2, Write)],
        &[(2, Read), (0, Write)],
        &[(1, Read), (0, Write)],
    ]);
    plan.placements[2] = plan.placements[1].clone();
    plan.steps.iter_mut().for_each(|step| step.before = vec![Barrier::full()]);
    assert_eq!(kinds(&frame, &plan), [HazardKind::ContentsLost]);
}

#[test]
fn only_passes_that_nothing_needs_are_dropped() {
    use Mode::*;
    let (frame, mut plan) = on_graphics(&[
        &[(1, Write)],
        &[(1, Overwrite)],
        &[(2, Write)],
        &[(2, Read), (3, Write)],
        &[(1, Read), (0, Write)],
    ]);
    assert_eq!(plan.steps.iter().map(|step| step.pass).collect::<Vec<_>>(), [1, 4]);
    plan.steps.remove(0);
    assert_eq!(kinds(&frame, &plan), [HazardKind::ContentsLost]);
}

#[test]
fn what_both_queues_read_is_concurrent_and_read_side_by_side() {
    use {Mode::*, Queue::*};
    let mut passes = [
        pass(Graphics, &[(1, Write), (2, Write)]),
        pass(Graphics, &[(1, Read)]),
        pass(AsyncCompute, &[(1, Read), (2, Write)]),
    ];
    passes.iter_mut().for_each(|pass| pass.keep = true);
    let (_, plan) = planned(&passes);
    assert_eq!(
        [1, 2].map(|resource| plan.placements[resource].as_ref().unwrap().concurrent),
        [true, false]
    );
    assert_eq!(plan.steps[2].wait, Some(Wait::Step(0)));
    assert_eq!(
        plan.steps[0].after.transitions.iter().map(|release| release.resource).collect::<Vec<_>>(),
        [2]
    );
}
