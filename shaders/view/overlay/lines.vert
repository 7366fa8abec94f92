#version 460
// Six vertices make a rectangle round a line, with room for its ends and its soft edge.
#include "core/prelude.glsl"
#include "raster/views.glsl"

layout(std430) readonly buffer Lines { LineInfo lines[]; };

layout(location = 0) flat out uint index;

void main() {
    index = gl_VertexIndex / 6;
    LineInfo line = lines[index];
    uint corner = gl_VertexIndex % 6;
    bool is_end = (0x32 >> corner & 1) != 0, is_left = (0x2c >> corner & 1) != 0;
    float span = distance(line.from, line.to);
    vec2 along = (span > 1e-3 ? (line.to - line.from) / span : vec2(1, 0)) * (0.5 * line.width + 1.0);
    vec2 pixel = (is_end ? line.to + along : line.from - along) + vec2(along.y, -along.x) * (is_left ? 1.0 : -1.0);
    gl_Position = vec4(pixel / vec2(views[0].output_size) * 2.0 - 1.0, 0, 1);
}
