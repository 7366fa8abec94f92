//! History resources, and programs that are compiled only when needed.

use std::sync::Arc;

use sastrugi_gpu::{Error, Program, Result};
use sastrugi_graph::{Graph, History, Kept, LazyProgram, ProgramRef};

use crate::rig::{ADD, on_one_queue, take};

struct Lazy(Result<Arc<Program>>);

impl LazyProgram for Lazy {
    fn start(&self) {}

    fn is_done(&self) -> bool {
        true
    }

    fn wait(&self) -> Result<Arc<Program>> {
        self.0.clone()
    }
}

#[test]
fn a_pair_swaps_in_each_frame_and_goes_after_one_that_does_not_ask() {
    on_one_queue(|rig| {
        let (add, mut history) = (rig.compute(ADD), History::default());
        for expected in [Some(1), Some(2), Some(3), None, Some(1)] {
            if let Some(expected) = expected {
                let mut graph = Graph::new();
                let kept = history.keep((&mut graph, &rig.device), (7, "test/sum"), 256, true);
                let Kept { handles: [mut now, mut before], is_new } = kept.unwrap();
                if is_new {
                    graph.clear("test/clear", &mut before);
                }
                let pass = graph.compute("test/add", &add).constants(1u32);
                pass.read("source", &before).write("target", &mut now).dispatch_over([64, 1, 1]);
                let ticket = graph.read_buffer("test/read", &now);
                assert_eq!(take::<u32>(&mut rig.run(graph), &ticket), [expected; 64]);
            }
            history.end_frame();
        }
    });
}

#[test]
fn a_lazy_program_is_compiled_only_if_its_result_is_used() {
    on_one_queue(|rig| {
        let programs = [Ok(rig.compute(ADD)), Err(Error::Unsupported("it was compiled".into()))];
        let declare = |read: usize| {
            let mut graph = Graph::new();
            let source = graph.upload("test/source", &[5_u32; 64]);
            let targets = programs.clone().map(|program| {
                let mut target = graph.buffer("test/target", 256);
                let pass = graph.compute("test/add", ProgramRef::Lazy(Arc::new(Lazy(program))));
                pass.read("source", &source)
                    .write("target", &mut target)
                    .constants(1u32)
                    .dispatch_over([64, 1, 1]);
                target
            });
            (graph.read_buffer("test/read", &targets[read]), graph)
        };
        let (ticket, graph) = declare(0);
        assert_eq!(take::<u32>(&mut rig.run(graph), &ticket), [6; 64]);
        assert!(
            rig.executor.submit(declare(1).1).unwrap_err().to_string().contains("it was compiled")
        );
    });
}
