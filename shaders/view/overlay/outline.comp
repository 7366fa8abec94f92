#version 460
// Finds each pixel's signed distance from the edge of the marked ones, and paints a band outside that.
#include "core/prelude.glsl"
#include "core/dispatch.glsl"
#include "raster/views.glsl"
#include "view/post/develop.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

layout(std430) readonly buffer Marks { uint marks[]; };
layout(std430) buffer Distances { float distances[]; };
layout(rgba8) uniform image2D display;
layout(push_constant) uniform Constants { OutlineConstants constants; };

// TAA's jitter moves an edge by fewer drawn pixels than this, so a larger change is real.
const float JITTER_PX = 1.5;
const float FRAME_SHARE = 0.1;

// 32 marks of a row. That of `pixel` is bit 16.
uint marks_around(ivec2 pixel) {
    int words = int(divide_up(views[0].output_size.x, 32)), first = (pixel.x - 16) >> 5, row = pixel.y * words;
    uvec2 pair = uvec2(0);
    if (first >= 0) pair.x = marks[row + first];
    if (first + 1 < words) pair.y = marks[row + first + 1];
    return uint(join_words(pair) >> ((pixel.x - 16) & 31));
}

// 1 for a pixel beside a marked one and 0 for that one, and from there on up outside and down inside.
float signed_distance(ivec2 pixel, ivec2 size) {
    bool is_inside = (marks_around(pixel) >> 16 & 1) != 0;
    int reach = is_inside ? 2 : int(ceil(constants.width)) + 2, nearest = (reach + 1) * (reach + 1);
    for (int y = max(pixel.y - reach, 0); y <= min(pixel.y + reach, size.y - 1); y++) {
        uint others = marks_around(ivec2(pixel.x, y)) ^ (is_inside ? ~0u : 0u);
        int across = min(findLSB(others >> 16 | 1u << 16), 16 - findMSB(others & 0x1ffff));
        nearest = min(nearest, across * across + (y - pixel.y) * (y - pixel.y));
    }
    return is_inside ? 1.0 - sqrt(float(nearest)) : sqrt(float(nearest));
}

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy), size = ivec2(views[0].output_size);
    if (any(greaterThanEqual(pixel, size))) return;
    float from_edge = signed_distance(pixel, size);
    int index = pixel.y * size.x + pixel.x;
    if (constants.has_history != 0 && abs(distances[index] - from_edge) < JITTER_PX / output_px().y) {
        from_edge = mix(distances[index], from_edge, FRAME_SHARE);
    }
    if (constants.keeps_history != 0) distances[index] = from_edge;

    float coverage = clamp(min(from_edge, constants.width + 1.0 - from_edge), 0.0, 1.0) * constants.color.a;
    if (coverage > 0.0) {
        imageStore(display, pixel, mix(imageLoad(display, pixel), vec4(encode_srgb(constants.color.rgb), 1), coverage));
    }
}
