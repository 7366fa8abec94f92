#version 460
// A cube from -1 to 1, with no vertex buffer.
#include "cube.glsl"

layout(location = 0) flat out vec3 radiance;
layout(location = 1) out float view_depth;

void main() {
    const vec2 CORNERS[] = vec2[](vec2(-1, -1), vec2(1, -1), vec2(1, 1), vec2(-1, -1), vec2(1, 1), vec2(-1, 1));
    int face = gl_VertexIndex / 6, axis = face % 3;
    vec3 corner = vec3(CORNERS[gl_VertexIndex % 6], face < 3 ? 1 : -1);
    gl_Position = clip_from_cube * vec4(axis == 0 ? corner.zxy : axis == 1 ? corner.yzx : corner, 1);
    radiance = vec3(1.0, 0.2, 0.02) * vec3(0.4, 1.0, 0.7)[axis];
    view_depth = gl_Position.w;
}
