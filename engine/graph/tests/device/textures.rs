//! The texture table.

use std::sync::Arc;

use sastrugi_gpu::{
    DeviceImage, Filter, Format, ImageDesc, Program, SamplerDesc, TextureTable, Wrap,
};
use sastrugi_graph::{Graph, Queue, Readback};

use crate::rig::{Rig, on_one_queue, on_one_queue_and_two, take};

const NEAREST: SamplerDesc = SamplerDesc {
    wrap: [Wrap::Repeat; 3],
    mag: Filter::Nearest,
    min: Filter::Nearest,
    mip: Some(Filter::Nearest),
};

const SAMPLE: &str = "layout(local_size_x = 1) in;
layout(set = 1, binding = 0) uniform sampler2D textures_2d[];
layout(set = 1, binding = 1) uniform sampler3D textures_3d[];
layout(std430) writeonly buffer Found { uint found[]; };
layout(push_constant) uniform Constants { uint flat_index; uint deep_index; };
void main() {
    found[0] = uint(round(255 * textureLod(textures_2d[flat_index], vec2(1.75, 0.5), 0).r));
    found[1] = uint(round(255 * textureLod(textures_2d[flat_index], vec2(0.5), 1).r));
    found[2] = uint(round(255 * textureLod(textures_3d[deep_index], vec3(0.75), 0).r));
}";

fn texture(rig: &Rig, size: [u32; 3], mip_levels: u32) -> Arc<DeviceImage> {
    rig.device
        .create_image("test/texture", ImageDesc { format: Format::R8_UNORM, size, mip_levels })
        .unwrap()
}

fn write(graph: &mut Graph, image: &Arc<DeviceImage>, levels: &[&[u8]]) {
    let mut image = graph.import_image(image);
    graph.write_image("test/upload", &mut image, levels);
}

fn sample(
    graph: &mut Graph,
    program: &Arc<Program>,
    table: &TextureTable,
    indices: [u32; 2],
) -> Readback {
    let mut found = graph.buffer("test/found", 12);
    let pass = graph.compute("test/sample", program).queue(Queue::AsyncCompute).textures(table);
    pass.write("found", &mut found).constants(indices).dispatch([1; 3]);
    graph.read_buffer("test/read", &found)
}

#[test]
fn textures_may_be_written_before_with_or_after_their_first_use() {
    on_one_queue_and_two(|rig| {
        let program = rig.compute(SAMPLE);
        let mut table = TextureTable::new(&rig.device).unwrap();
        let (flat, deep) = (texture(rig, [2, 1, 1], 2), texture(rig, [1, 1, 2], 1));

        let mut graph = Graph::new();
        write(&mut graph, &deep, &[&[7, 8]]);
        rig.executor.submit(graph).unwrap();

        let indices = [&flat, &deep].map(|image| table.add(image.clone(), NEAREST).unwrap());
        let mut tickets = Vec::new();
        for levels in [Some([&[1u8, 2][..], &[3]]), None, Some([&[4, 5], &[6]])] {
            let mut graph = Graph::new();
            tickets.push(sample(&mut graph, &program, &table, indices));
            levels.iter().for_each(|levels| write(&mut graph, &flat, levels));
            rig.executor.submit(graph).unwrap();
        }

        // A frame that only writes must leave the texture ready for one that does not mention it.
        let mut graph = Graph::new();
        write(&mut graph, &deep, &[&[0, 9]]);
        rig.executor.submit(graph).unwrap();
        let mut graph = Graph::new();
        tickets.push(sample(&mut graph, &program, &table, indices));
        rig.executor.request_graphviz();
        rig.executor.submit(graph).unwrap();
        drop((table, flat, deep));

        let mut frames = rig.drain();
        let found = [1, 2, 3, 5]
            .into_iter()
            .zip(&tickets)
            .map(|(at, ticket)| take::<u32>(&mut frames[at], ticket));
        assert_eq!(found.collect::<Vec<_>>(), [[2, 3, 8], [2, 3, 8], [5, 6, 8], [5, 6, 9]]);
        assert!(
            !frames[5].graphviz.as_ref().unwrap().contains("test/texture"),
            "untouched textures cost nothing"
        );
    });
}

#[test]
fn a_slot_is_reused_only_after_the_frames_that_could_see_it() {
    on_one_queue(|rig| {
        let program = rig.compute(SAMPLE);
        let mut table = TextureTable::new(&rig.device).unwrap();
        let (flat, deep) = (texture(rig, [2, 1, 1], 2), texture(rig, [1, 1, 2], 1));
        let indices = [&flat, &deep].map(|image| table.add(image.clone(), NEAREST).unwrap());
        let mut graph = Graph::new();
        write(&mut graph, &flat, &[&[1, 2], &[3]]);
        write(&mut graph, &deep, &[&[7, 8]]);
        let ticket = sample(&mut graph, &program, &table, indices);
        rig.executor.submit(graph).unwrap();

        indices.iter().for_each(|&index| table.remove(index));
        assert!(!indices.contains(&table.add(texture(rig, [1; 3], 1), NEAREST).unwrap()));
        assert_eq!(take::<u32>(&mut rig.drain()[0], &ticket), [2, 3, 8]);
        assert!(indices.contains(&table.add(texture(rig, [1; 3], 1), NEAREST).unwrap()));
        assert_eq!(Arc::strong_count(&flat), 1);
    });
}
