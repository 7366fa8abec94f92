//! A scheduled frame in Graphviz's language.
//!
//! Passes are boxes in the colour of their queue, with the barriers before them; dropped ones are
//! dashed. Resources are rounded. Red edges are semaphore waits, and dotted ones join transients that
//! share memory.

use sastrugi_gpu::Queue;

use crate::lower::Frame;
use crate::schedule::{Barrier, Lifetime, Mode, Plan, Step, Wait};

const STYLE: &str = "  graph [fontname=Helvetica, ranksep=0.35, nodesep=0.25];
  node [fontname=Helvetica, fontsize=10, shape=box];
  edge [fontname=Helvetica, fontsize=9, color=gray40];";

pub(crate) fn draw(frame: &Frame, plan: &Plan) -> String {
    let mut lines = vec!["digraph frame {".to_owned(), STYLE.to_owned()];
    let mut last_on = [None; 2];
    for (index, pass) in frame.passes.iter().enumerate() {
        let Some(step) = plan.steps.iter().find(|step| step.pass == index) else {
            if !pass.internal {
                let label = label([pass.name.clone(), "dropped".into()]);
                lines.push(format!(
                    "  p{index} [label={label}, style=dashed, color=gray50, fontcolor=gray50];"
                ));
            }
            continue;
        };
        lines.push(pass_node(frame, step));
        if let Some(previous) = last_on[step.queue as usize].replace(index) {
            lines.push(format!("  p{previous} -> p{index} [weight=20, penwidth=2, color=black];"));
        }
        if let Some(Wait::Step(other)) = step.wait {
            let other = plan.steps[other].pass;
            lines.push(format!(
                "  p{other} -> p{index} [label=semaphore, penwidth=2, color=red, fontcolor=red];"
            ));
        }
        lines.extend(frame.uses.passes[index].uses.iter().map(|used| {
            match (used.resource, used.mode) {
                (resource, Mode::Read) => format!("  r{resource} -> p{index};"),
                (resource, Mode::Max) => {
                    format!("  p{index} -> r{resource} [label=max, color=darkorange];")
                }
                (resource, _) => format!("  p{index} -> r{resource} [color=darkorange];"),
            }
        }));
    }

    let uses = || plan.steps.iter().flat_map(|step| &frame.uses.passes[step.pass].uses);
    for (index, entry) in frame.resources.iter().enumerate() {
        if !uses().any(|used| used.resource == index) {
            continue;
        }
        let mut text = vec![entry.name.clone()];
        text.extend(entry.buffer_size().map(|bytes| format!("{bytes} bytes")));
        text.extend(entry.image_desc().map(|desc| format!("{:?} {:?}", desc.format, desc.size)));
        if let Some(at) = &plan.placements[index] {
            text.push(format!(
                "heap {} at {:?}{}",
                at.heap,
                at.bytes,
                if at.concurrent { ", concurrent" } else { "" }
            ));
            let earlier = plan.placements[..index].iter().enumerate();
            for (other, _) in
                earlier.filter(|(_, other)| other.as_ref().is_some_and(|other| other.overlaps(at)))
            {
                lines.push(format!("  r{other} -> r{index} [label=alias, style=dotted, dir=none, constraint=false];"));
            }
        }
        let fill = if frame.uses.resources[index].lifetime == Lifetime::Transient {
            "white"
        } else {
            "gray88"
        };
        lines.push(format!(
            "  r{index} [label={}, style=\"rounded,filled\", fillcolor={fill}];",
            label(text)
        ));
    }
    lines.push("}\n".into());
    lines.join("\n")
}

fn pass_node(frame: &Frame, step: &Step) -> String {
    let pass = &frame.passes[step.pass];
    let (queue, fill) = match step.queue {
        Queue::Graphics => ("graphics", "lightskyblue1"),
        Queue::AsyncCompute => ("compute", "palegreen"),
    };
    let mut text = vec![
        pass.name.clone(),
        format!("{queue} queue{}", if pass.internal { ", added by the graph" } else { "" }),
    ];
    for barrier in step.before.iter().chain([&step.after]) {
        text.extend(describe(frame, barrier));
    }
    format!("  p{} [label={}, style=filled, fillcolor={fill}];", step.pass, label(text))
}

fn describe(frame: &Frame, barrier: &Barrier) -> impl Iterator<Item = String> {
    let memory = barrier
        .memory
        .map(|memory| format!("barrier: {:?} to {:?}", memory.from.stages, memory.to.stages));
    memory.into_iter().chain(barrier.transitions.iter().map(|transition| {
        let mut text = frame.resources[transition.resource].name.clone() + ":";
        if let Some(half) = transition.handover {
            text += &format!(" {half:?}").to_lowercase();
        }
        if transition.old_layout != transition.new_layout {
            text += &format!(" {:?} to {:?}", transition.old_layout, transition.new_layout);
        }
        text
    }))
}

/// A quoted label. Names come from users, so nothing in them may end the string or act as an escape or an entity.
fn label(lines: impl IntoIterator<Item = String>) -> String {
    let escape = |line: String| {
        line.replace(char::is_control, " ")
            .replace('\\', "\\\\")
            .replace('"', "\\\"")
            .replace('&', "&amp;")
    };
    format!("\"{}\"", lines.into_iter().map(escape).collect::<Vec<_>>().join("\\n"))
}
