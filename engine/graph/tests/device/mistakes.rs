//! Graphs that are refused, and faults that validation must see.

use sastrugi_gpu::{Error, Format, ImageDesc};
use sastrugi_graph::{Buffer, Graph, Queue, RenderArea};

use crate::rig::{ADD, on_one_queue, options};

#[test]
fn a_wrong_declaration_names_its_pass_and_resource() {
    on_one_queue(|rig| {
        let add = rig.compute(ADD);
        let mut refused = |expected: &str, declare: &dyn Fn(&mut Graph, &Buffer, &mut Buffer)| {
            let mut graph = Graph::new();
            let (a, mut b) = (graph.buffer("test/a", 256), graph.buffer("test/b", 256));
            declare(&mut graph, &a, &mut b);
            let message = rig.executor.submit(graph).unwrap_err().to_string();
            assert!(message.starts_with("pass p: ") && message.contains(expected), "{message}");
        };
        refused("\"target\", which the pass does not declare", &|graph, a, _| {
            graph.compute("p", &add).constants(0u32).read("source", a).dispatch([1; 3]);
        });
        refused("test/b only for reading", &|graph, a, b| {
            graph
                .compute("p", &add)
                .constants(0u32)
                .read("source", a)
                .read("target", b)
                .dispatch([1; 3]);
        });
        refused("test/b only for atomics", &|graph, a, b| {
            graph
                .compute("p", &add)
                .constants(0u32)
                .read("source", a)
                .atomic_max("target", b)
                .dispatch([1; 3]);
        });
        refused("test/picture is an image", &|graph, _, b| {
            let image = graph.image("test/picture", ImageDesc::new_2d(Format::R32_UINT, [1, 1]));
            graph
                .compute("p", &add)
                .constants(0u32)
                .read("source", &image)
                .write("target", b)
                .dispatch([1; 3]);
        });
        refused("that a descriptor covers", &|graph, _, b| {
            let huge = graph.buffer("test/huge", 1 << 33);
            graph
                .compute("p", &add)
                .constants(0u32)
                .read("source", &huge)
                .write("target", b)
                .dispatch([1; 3]);
        });
        refused("takes 4 bytes of constants, and gets 0", &|graph, _, _| {
            graph.compute("p", &add).dispatch([1; 3])
        });
        refused("128 is the most", &|graph, _, _| {
            graph.compute("p", &add).constants([0u32; 64]).dispatch([1; 3])
        });
        refused("workgroups", &|graph, _, _| {
            graph.compute("p", &add).constants(0u32).dispatch([1, u32::MAX, 1])
        });
        refused("words of test/a", &|graph, a, _| {
            graph.compute("p", &add).constants(0u32).dispatch_indirect(a, 248)
        });
        refused("declared twice", &|graph, a, _| {
            graph.compute("p", &add).read("x", a).read("x", a).dispatch([1; 3])
        });
        refused("cannot draw", &|graph, _, _| {
            graph.pass("p").batch().draw("", &add, 0u32, 0..3, 0..1, RenderArea::whole([1, 1]));
        });
        refused("compute queue", &|graph, a, _| {
            drop(graph.pass("p").queue(Queue::AsyncCompute).index_buffer(a).batch())
        });
        refused("beyond test/b", &|graph, _, b| graph.write_buffer("p", b, [(u64::MAX, [0; 4])]));
        refused("overlap at 10", &|graph, _, b| {
            graph.write_buffer("p", b, [(10, [0; 4]), (8, [0; 4])])
        });
        refused("beyond test/a", &|graph, a, b| graph.copy_buffer("p", a, b, 260));
        refused("takes 4 bytes, not 3", &|graph, _, _| {
            let mut image =
                graph.image("test/picture", ImageDesc::new_2d(Format::R32_UINT, [1, 1]));
            graph.write_image("p", &mut image, &[[0; 3]]);
        });
        assert_eq!(rig.run(Graph::new()).index, 0, "a refused graph is no frame");
    });
}

#[test]
fn impossible_resources_are_errors() {
    on_one_queue(|rig| {
        assert!(matches!(
            rig.device.create_buffer("test/vast", u64::MAX),
            Err(Error::OutOfMemory(_))
        ));
        let flat = |size| ImageDesc::new_2d(Format::R8_UNORM, size);
        for desc in [flat([0, 4]), flat([4, u32::MAX]), ImageDesc { mip_levels: 4, ..flat([7, 7]) }]
        {
            let message = rig.device.create_image("test/odd", desc).err().unwrap().to_string();
            assert!(message.contains("test/odd"), "{message}");
        }
        let mut graph = Graph::new();
        let mut vast = graph.buffer("test/vast", 1 << 50);
        graph.clear("test/clear", &mut vast);
        graph.keep(&vast);
        assert!(
            matches!(rig.executor.submit(graph), Err(Error::OutOfMemory(what)) if what.contains("test/vast"))
        );
    });
}

/// Guards every other test's "no messages": the layer is really on, with its checks of shader accesses.
#[test]
fn validation_sees_a_race_between_shaders() {
    let device = sastrugi_gpu::Device::new(&options(false)).unwrap();
    let mut rig = crate::rig::Rig {
        executor: sastrugi_graph::Executor::new(device.clone()).unwrap(),
        device,
    };
    let increment =
        rig.compute("layout(std430) buffer Source { uint word; }; void main() { word += 1; }");
    let add = rig.compute(ADD);
    let mut graph = Graph::new();
    let [mut source, mut target] = ["test/slot", "test/target"].map(|name| graph.buffer(name, 256));
    let mut batch =
        graph.pass("test/race").write("source", &mut source).write("target", &mut target).batch();
    [increment, add].iter().for_each(|program| batch.dispatch("", program, 0u32, [1; 3]));
    drop(batch);
    graph.keep(&target);
    rig.run(graph);
    let messages = rig.device.validation_messages();
    assert!(
        messages.iter().any(|text| text.contains("READ-AFTER-WRITE") && text.contains("test/slot")),
        "{messages:?}"
    );
}
