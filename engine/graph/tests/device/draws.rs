//! Draws, with attachments and without.

use sastrugi_gpu::{Format, ImageDesc, RasterState, VertexBuffer};
use sastrugi_graph::{Graph, IndexedDraw, Load, RenderArea};

use crate::rig::{on_one_queue, take};

const COVER: &str = "void main() { gl_Position = vec4(vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1) * 4.0 - 1.0, 0, 1); }";

#[test]
fn vertex_mesh_and_compute_commands_share_a_batch() {
    on_one_queue(|rig| {
        const DECLARATIONS: &str = "layout(std430) buffer Marks { uint marks[]; };
            layout(push_constant) uniform Constants { uint bit; };";
        let mark = format!(
            "{DECLARATIONS} void main() {{ atomicOr(marks[4 * uint(gl_FragCoord.y) + uint(gl_FragCoord.x)], bit); }}"
        );
        let vertex = rig.program(&[("a.vert", COVER), ("a.frag", &mark)], RasterState::default());
        let mesh = "layout(local_size_x = 1) in; layout(triangles, max_vertices = 3, max_primitives = 1) out;
            void main() {
                SetMeshOutputsEXT(3, 1);
                for (int i = 0; i < 3; i++) gl_MeshVerticesEXT[i].gl_Position = vec4(vec2(i & 1, i >> 1) * 4.0 - 1.0, 0, 1);
                gl_PrimitiveTriangleIndicesEXT[0] = uvec3(0, 1, 2);
            }";
        let mesh = rig.program(&[("a.frag", &mark), ("a.mesh", mesh)], RasterState::default());
        let compute = rig.compute(&format!(
            "layout(local_size_x = 1) in; {DECLARATIONS} void main() {{ atomicOr(marks[7], bit); }}"
        ));

        let mut graph = Graph::new();
        let mut marks = graph.upload("test/marks", &[0u32; 8]);
        let arguments = graph.upload("test/arguments", &[3u32, 1, 0, 0, 1, 1, 1]);
        let mut batch =
            graph.pass("test/raster").atomic_max("marks", &mut marks).indirect(&arguments).batch();
        batch.draw_indirect(
            "vertex",
            &vertex,
            1u32,
            0,
            RenderArea { size: [3, 2], viewport: [-8.0, -8.0, 32.0, 32.0] },
        );
        batch.dispatch_indirect("compute", &compute, 4u32, 16);
        batch.draw_indirect("mesh", &mesh, 2u32, 16, RenderArea::whole([2, 1]));
        drop(batch);
        let ticket = graph.read_buffer("test/read", &marks);
        assert_eq!(take::<u32>(&mut rig.run(graph), &ticket), [3, 3, 1, 0, 1, 1, 1, 4]);
    });
}

#[test]
fn instanced_indexed_draws_are_depth_tested_and_culled() {
    on_one_queue(|rig| {
        let vertex = "layout(location = 0) in vec2 corner; layout(location = 1) in float depth;
            layout(location = 0) flat out uint id;
            void main() { gl_Position = vec4(corner, depth, 1); id = gl_InstanceIndex; }";
        let fragment = "layout(location = 0) flat in uint id; layout(location = 0) out uint color; void main() { color = id; }";
        let buffer = |stride, per_instance, format| VertexBuffer {
            stride,
            per_instance,
            attributes: vec![(format, 0)],
        };
        let raster = RasterState {
            color: Some(Format::R32_UINT),
            depth: Some(Format::D32_SFLOAT),
            cull_back_faces: true,
            vertex_buffers: vec![
                buffer(8, false, Format::R32G32_SFLOAT),
                buffer(4, true, Format::R32_SFLOAT),
            ],
            ..Default::default()
        };
        let program = rig.program(&[("a.vert", vertex), ("a.frag", fragment)], raster);

        let mut graph = Graph::new();
        let mut color = graph.image("test/color", ImageDesc::new_2d(Format::R32_UINT, [2, 2]));
        let mut depth = graph.image("test/depth", ImageDesc::new_2d(Format::D32_SFLOAT, [2, 2]));
        let corners = graph.upload("test/corners", &[[9f32, 9.], [-1., -1.], [-1., 3.], [3., -1.]]);
        let depths = graph.upload("test/depths", &[0.25f32, 0.5, 0.125, 0.75]);
        let indices = graph.upload("test/indices", &[0u32, 1, 2, 0, 2, 1]);
        let arguments = graph.upload("test/arguments", &[3u32, 3, 0, 1, 0]);
        let pass = graph
            .pass("test/draw")
            .color(&mut color, Load::Clear([0.0; 4]))
            .depth(&mut depth, Load::Clear(0.0));
        let mut batch = pass
            .index_buffer(&indices)
            .vertex_buffer(&corners)
            .vertex_buffer(&depths)
            .indirect(&arguments)
            .batch();
        let area = RenderArea::whole([2, 2]);
        batch.draw_indexed_indirect("front", &program, (), 0, area);
        batch.draw_indexed(
            "back",
            &program,
            (),
            IndexedDraw { indices: 3..6, vertex_offset: 1, instances: 3..4 },
            area,
        );
        drop(batch);
        let tickets = [&color, &depth].map(|image| graph.read_image("test/read", image));
        let mut frame = rig.run(graph);
        assert_eq!(take::<u32>(&mut frame, &tickets[0]), [1; 4]);
        assert_eq!(take::<f32>(&mut frame, &tickets[1]), [0.5; 4]);
    });
}

#[test]
fn an_overlay_blends_within_each_draws_scissor() {
    on_one_queue(|rig| {
        let fragment = "layout(push_constant) uniform Constants { vec4 tint; }; layout(location = 0) out vec4 color;
            void main() { color = tint; }";
        let raster =
            RasterState { color: Some(Format::R8G8B8A8_UNORM), blend: true, ..Default::default() };
        let program = rig.program(&[("a.vert", COVER), ("a.frag", fragment)], raster);

        let mut graph = Graph::new();
        let mut picture =
            graph.image("test/picture", ImageDesc::new_2d(Format::R8G8B8A8_UNORM, [3, 1]));
        graph.write_image("test/write", &mut picture, &[[0, 0, 200, 255].repeat(3)]);
        let mut batch = graph.pass("test/overlay").color(&mut picture, Load::Keep).batch();
        for (scissor, tint) in [
            ([1, 0, 1, 1], [0.2f32, 0., 0., 0.2]),
            ([2, 0, 99, 99], [0., 1., 0., 1.]),
            ([7, 7, 1, 1], [1.; 4]),
        ] {
            batch.scissor(Some(scissor));
            batch.draw("", &program, tint, 0..3, 0..1, RenderArea::whole([3, 1]));
        }
        drop(batch);
        let ticket = graph.read_image("test/read", &picture);
        let pixels = take::<[u8; 4]>(&mut rig.run(graph), &ticket);
        assert_eq!(pixels, [[0, 0, 200, 255], [51, 0, 160, 255], [0, 255, 0, 255]]);
    });
}
