#version 460
// Covers a pixel by its distance from a line, and tests that line against the visibility buffer.
#include "core/prelude.glsl"
#include "raster/target.glsl"
#include "view/post/develop.glsl"

layout(std430) readonly buffer Lines { LineInfo lines[]; };
layout(push_constant) uniform Constants { LineConstants constants; };

layout(location = 0) flat in uint index;

layout(location = 0) out vec4 painted;

// A point of a flat surface is never behind all four samples around it, however steep that surface is.
bool is_hidden(vec2 place, float depth) {
    ivec2 first = ivec2(floor(place * output_px() + constants.jitter_px - 0.499)), last = ivec2(views[0].region.size) - 1;
    uint farthest = ~0u;
    [[unroll]] for (int i = 0; i < 4; i++) {
        farthest = min(farthest, load_depth_key(clamp(first + ivec2(i & 1, i >> 1), ivec2(0), last)));
    }
    float metres_per_px = divisor_at(views[0].pose, depth) / views[0].pose.focal_px.y;
    return depth > key_depth(farthest) + (1.0 + constants.pixel_error) * metres_per_px;
}

void main() {
    LineInfo line = lines[index];
    vec2 along = line.to - line.from;
    float share = clamp(dot(gl_FragCoord.xy - line.from, along) / max(dot(along, along), 1e-12), 0.0, 1.0);
    vec2 nearest = line.from + along * share;
    // A line that is thinner than a pixel gets fainter instead.
    float coverage = clamp(0.5 * max(line.width, 1.0) + 0.5 - distance(gl_FragCoord.xy, nearest), 0.0, 1.0) * min(line.width, 1.0);
    if (coverage > 0.0 && line.depths.x != 0.0) {
        float depth = views[0].pose.perspective != 0 ? 1.0 / mix(1.0 / line.depths.x, 1.0 / line.depths.y, share)
                                                     : mix(line.depths.x, line.depths.y, share);
        if (is_hidden(nearest, depth)) coverage = 0.0;
    }
    painted = vec4(encode_srgb(line.color.rgb), 1) * (line.color.a * coverage);
}
