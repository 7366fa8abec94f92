//! Times, memory and the picture of a frame.

use std::time::{Duration, Instant};

use sastrugi_graph::{Graph, Queue};

use crate::rig::{ADD, BUSY, Rig, on_one_queue, on_one_queue_and_two};

fn busy_frame(rig: &Rig) -> Graph {
    let busy = rig.compute(BUSY);
    let mut graph = Graph::new();
    let mut state = graph.buffer("test/state", 1 << 20);
    for name in ["test/a", "test/b", "test/c"] {
        graph.compute(name, &busy).write("state", &mut state).constants(4000u32).dispatch_over([
            1 << 16,
            1,
            1,
        ]);
    }
    graph.keep(&state);
    graph
}

#[test]
fn pass_times_add_up_and_lie_on_the_cpu_clock() {
    on_one_queue(|rig| {
        let graph = busy_frame(rig);
        let before = Instant::now();
        let frame = rig.run(graph);
        let after = Instant::now();

        let sum: f64 = frame.passes.iter().map(|pass| pass.ms).sum();
        assert!(
            frame.gpu_ms > 0.0 && (sum / frame.gpu_ms - 1.0).abs() < 0.1,
            "{sum} of {} ms",
            frame.gpu_ms
        );
        assert_eq!(
            frame.passes.iter().map(|pass| &pass.name).collect::<Vec<_>>(),
            ["test/a", "test/b", "test/c"]
        );
        assert!(frame.passes.is_sorted_by_key(|pass| pass.start));
        // Calibration is off by half of any time for which the thread is set aside during it.
        let slack = (after - before) / 4;
        let end = frame.gpu_start + Duration::from_secs_f64(frame.gpu_ms * 1e-3);
        assert!(before - slack <= frame.gpu_start && end <= after + slack);
        assert!(
            frame
                .cpu
                .iter()
                .any(|span| span.name == "graph/record" && (before..after).contains(&span.start))
        );

        rig.executor.set_profiling(false);
        let frame = rig.run(busy_frame(rig));
        assert!(frame.passes.is_empty() && frame.gpu_ms > 0.0);
    });
}

#[test]
fn memory_is_counted_by_owner_and_given_back() {
    on_one_queue(|rig| {
        const MIB: u64 = 1 << 20;
        let pool = rig.device.create_buffer("scene/pool", 3 * MIB).unwrap();
        let mut graph = Graph::new();
        for name in ["fog/a", "fog/b", "post/c"] {
            let mut buffer = graph.buffer(name, 2 * MIB);
            graph.clear(name, &mut buffer);
            graph.keep(&buffer);
        }
        rig.run(graph);
        let memory = rig.executor.memory();
        let rows: Vec<_> = memory
            .iter()
            .map(|row| (row.owner.as_str(), row.allocated / MIB, row.transient / MIB))
            .collect();
        assert_eq!(rows, [("fog", 0, 4), ("graph", 2, 0), ("post", 0, 2), ("scene", 3, 0)]);

        drop(pool);
        (0..10).for_each(|_| drop(rig.run(Graph::new())));
        assert!(matches!(&rig.executor.memory()[..], [marks] if marks.allocated < 1024));
    });
}

#[test]
fn graphviz_shows_the_schedule_and_keeps_names_as_text() {
    on_one_queue_and_two(|rig| {
        let add = rig.compute(ADD);
        let mut graph = Graph::new();
        let mut last = graph.upload("test/first", &[0u32; 64]);
        for (step, name) in ["test/a", "test/b", "test/c", "test/\"]; x -> y [\\N &lt;\n\0é"]
            .into_iter()
            .enumerate()
        {
            let mut next = graph.buffer(name, 256);
            let queue = if step == 3 { Queue::AsyncCompute } else { Queue::Graphics };
            let pass = graph.compute(name, &add).queue(queue).constants(0u32);
            pass.read("source", &last).write("target", &mut next).dispatch([4, 1, 1]);
            last = next;
        }
        let mut spare = graph.buffer("test/spare", 1 << 20);
        graph.clear("test/unread", &mut spare);
        let mut late = graph.buffer("test/late", 256);
        graph.copy_buffer("test/copy", &last, &mut late, 256);
        graph.keep(&late);
        rig.executor.request_graphviz();
        let text = rig.run(graph).graphviz.unwrap();

        let escaped = r#""test/\"]; x -> y [\\N &amp;lt;  é\n"#;
        for expected in [escaped, "test/unread\\ndropped", "barrier: COMPUTE_SHADER", "label=alias"]
        {
            assert!(text.contains(expected), "{expected} in {text}");
        }
        for expected in ["label=semaphore", "compute queue", "test/c: release", "test/c: acquire"] {
            assert_eq!(
                text.contains(expected),
                rig.device.caps().async_queue,
                "{expected} in {text}"
            );
        }
        assert_eq!(rig.run(Graph::new()).graphviz, None);
    });
}
