#version 460
// Draws a cluster as an instance of 384 vertices without indices, where mesh shaders are missing.
#include "common/prelude.glsl"
#include "visibility/hardware.glsl"

layout(location = 0) out float depth;
layout(location = 1) flat out uint visible_index;
layout(location = 2) flat out uint triangle;
#ifdef HAS_PIXEL_HOOKS
layout(location = 3) out vec4 varyings[VARYING_COUNT];
#endif

void main() {
    Draw draw = begin_bucket_draw(gl_InstanceIndex);
    triangle = gl_VertexIndex / 3;
    if (triangle >= draw.streams.triangle_count) {
        gl_Position = vec4(0, 0, -1, 1);
        return;
    }
    uint vertex = wound_triangle(draw, triangle)[gl_VertexIndex % 3];
    vec4 projected = project_vertex(draw, vertex);
    gl_Position = clip_position(draw.pose, projected);
    depth = projected.z;
    visible_index = draw.visible_index;
#ifdef HAS_PIXEL_HOOKS
    varyings = vertex_varyings(draw, vertex).at;
#endif
}
