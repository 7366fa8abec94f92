#version 460
#include "core/prelude.glsl"

layout(std430) readonly buffer Vertices { FlatVertex vertices[]; };

layout(location = 0) out vec2 uv;
layout(location = 1) out vec4 color;

void main() {
    FlatVertex vertex = vertices[gl_VertexIndex];
    gl_Position = vec4(vertex.position, 0, 1);
    uv = vertex.uv;
    color = unpackUnorm4x8(vertex.color);
}
