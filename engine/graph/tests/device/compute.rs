//! Dispatches, transfers, aliasing and the second queue.

use sastrugi_gpu::{Format, ImageDesc};
use sastrugi_graph::{Buffer, Graph, Queue};

use crate::rig::{ADD, on_one_queue, on_one_queue_and_two, take};

#[test]
fn values_flow_across_queues_and_frames_in_flight() {
    on_one_queue_and_two(|rig| {
        let add = rig.compute(ADD);
        let total = rig.device.create_buffer("test/total", 256).unwrap();
        let mut tickets = Vec::new();
        for frame in 0..12u32 {
            let mut graph = Graph::new();
            let mut total = graph.import_buffer(&total);
            if frame == 0 {
                graph.clear("test/clear", &mut total);
            }
            // The bits of the frame's number choose each pass's queue.
            let queue = |step: u32| {
                if frame >> (step % 4) & 1 == 1 { Queue::AsyncCompute } else { Queue::Graphics }
            };
            let mut last: Option<Buffer> = None;
            for step in 0..6 {
                let mut next = graph.buffer(&format!("test/step {step}"), 256);
                let pass = graph.compute("test/add", &add).queue(queue(step)).constants(1u32);
                pass.read("source", last.as_ref().unwrap_or(&total))
                    .write("target", &mut next)
                    .dispatch_over([64, 1, 1]);
                last = Some(next);
            }
            let pass = graph.compute("test/store", &add).queue(queue(2)).constants(4u32);
            pass.read("source", &last.unwrap()).write("target", &mut total).dispatch([4, 1, 1]);
            tickets.push(graph.read_buffer("test/read", &total));
            assert_eq!(rig.executor.submit(graph).unwrap(), u64::from(frame));
        }
        let mut frames = rig.drain();
        assert_eq!(frames[1].take(&tickets[0]), None);
        for (index, ticket) in tickets.iter().enumerate() {
            assert_eq!(take::<u32>(&mut frames[index], ticket), [10 * (index as u32 + 1); 64]);
        }
        let adds = frames[1].passes.iter().filter(|pass| pass.name == "test/add");
        let on_compute = adds.filter(|pass| pass.queue == Queue::AsyncCompute).count();
        assert_eq!(on_compute, if rig.device.caps().async_queue { 2 } else { 0 });
    });
}

#[test]
fn images_cross_queues_and_share_memory() {
    on_one_queue_and_two(|rig| {
        let double = rig.compute(
            "layout(local_size_x = 8, local_size_y = 8) in;
            uniform sampler2D source;
            layout(r32f) writeonly uniform image2D target;
            void main() {
                ivec2 at = ivec2(gl_GlobalInvocationID.xy);
                if (all(lessThan(at, imageSize(target)))) imageStore(target, at, 2.0 * texelFetch(source, at, 0));
            }",
        );
        use Queue::{AsyncCompute as C, Graphics as G};
        for queues in [[G; 6], [C; 6], [G, C, G, C, G, C], [C, C, G, G, G, G]] {
            let mut graph = Graph::new();
            let desc = ImageDesc::new_2d(Format::R32_SFLOAT, [13, 7]);
            let mut image = graph.image("test/first", desc);
            graph.fill("test/fill", &mut image, 1f32.to_bits());
            let mut tickets = Vec::new();
            for (step, queue) in queues.into_iter().enumerate() {
                let mut next = graph.image(&format!("test/step {step}"), desc);
                let pass = graph.compute("test/double", &double).queue(queue);
                pass.read("source", &image).write("target", &mut next).dispatch_over(desc.size);
                if step == 1 {
                    tickets.push(graph.read_image("test/read beside", &image));
                }
                image = next;
            }
            tickets.push(graph.read_image("test/read", &image));
            let mut frame = rig.run(graph);
            assert_eq!(take::<f32>(&mut frame, &tickets[0]), [2.0; 91]);
            assert_eq!(take::<f32>(&mut frame, &tickets[1]), [64.0; 91]);
        }
    });
}

#[test]
fn a_gpu_written_count_drives_a_batch_of_atomic_dispatches() {
    on_one_queue(|rig| {
        let count = rig.compute(
            "layout(local_size_x = 1) in;
            layout(std430) buffer Arguments { uint groups; };
            void main() { atomicAdd(groups, 1); }",
        );
        let raise = rig.compute(
            "layout(local_size_x = 1) in;
            layout(std430) buffer Peak { uint64_t peak[]; };
            layout(push_constant) uniform Constants { uint height; };
            void main() { atomicMax(peak[gl_WorkGroupID.x], uint64_t(height) << 32); }",
        );
        let mut graph = Graph::new();
        let mut arguments = graph.upload("test/arguments", &[0u32, 1, 1]);
        graph.compute("test/count", &count).atomic("arguments", &mut arguments).dispatch([3, 1, 1]);
        let mut peak = graph.buffer("test/peak", 32);
        graph.clear("test/clear", &mut peak);
        // Enough commands to be recorded on several threads.
        for half in 0..2 {
            let mut batch =
                graph.pass("test/raise").atomic_max("peak", &mut peak).indirect(&arguments).batch();
            (0..2000u32).for_each(|bin| {
                batch.dispatch_indirect(&format!("bin {bin}"), &raise, 2000 * half + bin, 0)
            });
        }
        let ticket = graph.read_buffer("test/read", &peak);
        let mut frame = rig.run(graph);
        assert_eq!(take::<u64>(&mut frame, &ticket), [3999 << 32, 3999 << 32, 3999 << 32, 0]);
        assert_eq!(frame.dispatches, 4001);
        let on_workers = frame.cpu.iter().filter(|span| span.worker.is_some()).count();
        assert!(on_workers > 1 || std::thread::available_parallelism().unwrap().get() == 1);
    });
}

#[test]
fn a_batch_may_store_to_separate_places_of_one_buffer() {
    on_one_queue(|rig| {
        let store = rig.compute(
            "layout(local_size_x = 1) in;
            layout(std430) buffer Slots { uint slots[]; };
            layout(push_constant) uniform Constants { uint slot; };
            void main() { slots[slot] = slot * slot; }",
        );
        let mut graph = Graph::new();
        let mut slots = graph.buffer("test/slots", 20);
        let mut batch = graph.pass("test/store").write("slots", &mut slots).batch();
        (0..4u32).for_each(|slot| batch.dispatch("", &store, slot, [1; 3]));
        drop(batch);
        let ticket = graph.read_buffer("test/read", &slots);
        // The slot that nothing wrote shows the poison.
        assert_eq!(take::<u32>(&mut rig.run(graph), &ticket), [0, 1, 4, 9, 0xffc0_dead]);
    });
}

#[test]
fn chunks_and_aliased_blocks_reach_one_buffer() {
    on_one_queue(|rig| {
        let gather = rig.compute(
            "layout(local_size_x = 4) in;
            layout(std430) readonly buffer PagePool__words { uint words[]; } pool_words[4];
            layout(std430) readonly buffer PagePool__vectors { uvec4 vectors[]; };
            layout(std140) uniform View { uint word; };
            layout(std430) buffer Nothing { uvec4 nothing[]; };
            layout(std430) writeonly buffer Found { uint found[]; };
            void main() {
                uint chunk = gl_LocalInvocationIndex;
                found[chunk] = pool_words[nonuniformEXT(chunk)].words[word];
                if (chunk == 0) { found[4] = vectors.length() + vectors[15].x; found[5] = nothing.length(); }
            }",
        );
        let mut graph = Graph::new();
        let parts = [0..64u32, 64..128, 128..150].map(|words| {
            let part = rig.device.create_buffer("test/pool", 4 * words.len() as u64).unwrap();
            let mut part = graph.import_buffer(&part);
            let scattered = words.rev().map(|word| (4 * u64::from(word % 64), word.to_le_bytes()));
            graph.write_buffer("test/upload", &mut part, scattered);
            part
        });
        let view = graph.upload("test/view", &[3u32]);
        let nothing = graph.upload::<u32>("test/nothing", &[]);
        let mut found = graph.buffer("test/found", 24);
        (graph.compute("test/gather", &gather).read_array("page_pool", &parts).read("view", &view))
            .read("nothing", &nothing)
            .read("not_in_the_shader", &view)
            .write("found", &mut found)
            .dispatch([1; 3]);
        let ticket = graph.read_buffer("test/read", &found);
        assert_eq!(take::<u32>(&mut rig.run(graph), &ticket), [3, 67, 131, 131, 76, 0]);
    });
}

#[test]
fn a_hundred_thousand_regions_land_in_place() {
    on_one_queue(|rig| {
        let mut graph = Graph::new();
        let mut buffer = graph.buffer("test/sparse", 800_000);
        graph.clear("test/clear", &mut buffer);
        graph.write_buffer(
            "test/write",
            &mut buffer,
            (0..100_000u32).map(|at| (8 * u64::from(at), at.to_le_bytes())),
        );
        let ticket = graph.read_buffer("test/read", &buffer);
        assert!(take::<u64>(&mut rig.run(graph), &ticket).into_iter().eq(0..100_000));
    });
}

#[test]
fn a_64_bit_image_takes_atomics() {
    on_one_queue(|rig| {
        assert!(rig.device.caps().image_atomics_64);
        let raise = rig.compute(
            "layout(local_size_x = 8) in;
            layout(r64ui) uniform u64image2D visibility;
            void main() { imageAtomicMax(visibility, ivec2(1, 0), uint64_t(gl_LocalInvocationIndex) << 40); }",
        );
        let desc = ImageDesc::new_2d(Format::R64_UINT, [2, 1]);
        let persistent = rig.device.create_image("test/persistent", desc).unwrap();
        let mut graph = Graph::new();
        let tickets = [graph.image("test/transient", desc), graph.import_image(&persistent)].map(
            |mut image| {
                graph.fill("test/fill", &mut image, 5);
                graph
                    .compute("test/raise", &raise)
                    .atomic_max("visibility", &mut image)
                    .dispatch([1; 3]);
                graph.read_image("test/read", &image)
            },
        );
        let mut frame = rig.run(graph);
        tickets
            .iter()
            .for_each(|ticket| assert_eq!(take::<u64>(&mut frame, ticket), [5 << 32 | 5, 7 << 40]));
    });
}

#[test]
fn unread_passes_are_dropped_unless_kept() {
    on_one_queue(|rig| {
        let mut graph = Graph::new();
        let [mut unread, mut kept] =
            ["test/unread", "test/kept"].map(|name| graph.buffer(name, 1 << 20));
        graph.clear("test/dropped", &mut unread);
        graph.clear("test/run", &mut kept);
        graph.keep(&kept);
        assert_eq!(
            rig.run(graph).passes.iter().map(|pass| &pass.name).collect::<Vec<_>>(),
            ["test/run"]
        );
        assert!(rig.run(Graph::new()).passes.is_empty());
    });
}

#[test]
fn small_transfers_share_the_barriers_at_the_ends_of_a_frame() {
    on_one_queue(|rig| {
        let add = rig.compute(ADD);
        let mut graph = Graph::new();
        let tickets = [1u32, 2, 3, 4, 5].map(|value| {
            let [mut source, mut target] = ["test/a", "test/b"].map(|name| graph.buffer(name, 256));
            graph.fill("test/fill", &mut source, value);
            let pass = graph.compute("test/add", &add).constants(10u32);
            pass.read("source", &source).write("target", &mut target).dispatch([4, 1, 1]);
            graph.read_buffer("test/read", &target)
        });
        let mut frame = rig.run(graph);
        assert_eq!(
            tickets.map(|ticket| take::<u32>(&mut frame, &ticket)[63]),
            [11, 12, 13, 14, 15]
        );
        let names = [&frame.passes[0], &frame.passes[frame.passes.len() - 1]].map(|it| &it.name);
        assert_eq!(names, ["graph/prepare", "graph/read-back"]);
        // Between every fill, dispatch and readback there would be ten.
        assert!(frame.barriers < 10, "{} barriers", frame.barriers);
    });
}

#[test]
fn resources_may_be_dropped_while_frames_use_them() {
    on_one_queue_and_two(|rig| {
        let mut tickets = Vec::new();
        for round in 0..6u32 {
            let mut graph = Graph::new();
            let mut target =
                graph.import_buffer(&rig.device.create_buffer("test/brief", 256).unwrap());
            // Growing replaces the heap under the frames in flight.
            let mut source = graph.buffer("test/growing", 1 << (18 + round));
            graph.fill("test/fill", &mut source, round);
            let pass = graph
                .compute("test/add", &rig.compute(ADD))
                .queue(Queue::AsyncCompute)
                .constants(1u32);
            pass.read("source", &source).write("target", &mut target).dispatch([4, 1, 1]);
            tickets.push(graph.read_buffer("test/read", &target));
            rig.executor.submit(graph).unwrap();
        }
        let firsts: Vec<u32> = rig
            .drain()
            .iter_mut()
            .zip(&tickets)
            .map(|(frame, ticket)| take(frame, ticket)[0])
            .collect();
        assert_eq!(firsts, [1, 2, 3, 4, 5, 6]);
    });
}
