#version 460
// Draws a cluster as an instance of 384 vertices without indices, where mesh shaders are missing.
#include "core/prelude.glsl"
#include "raster/hardware.glsl"

layout(location = 0) out vec3 homogeneous;
layout(location = 1) flat out uint visible_index;
layout(location = 2) flat out uint triangle;
#ifdef HAS_PIXEL_HOOKS
layout(location = 3) out vec4 varyings[VARYING_COUNT];
layout(location = 3 + VARYING_COUNT) flat out vec4 first_varyings[VARYING_COUNT];
#endif
#ifdef TARGET_PAGES
out float gl_ClipDistance[4];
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
    homogeneous = projected.xyz;
    visible_index = draw.visible_index;
#ifdef HAS_PIXEL_HOOKS
    varyings = vertex_varyings(draw, vertex).at;
    first_varyings = varyings;
#endif
#ifdef TARGET_PAGES
    vec4 distances = clip_distances(draw.view, projected);
    [[unroll]] for (int i = 0; i < 4; i++) gl_ClipDistance[i] = distances[i];
#endif
}
