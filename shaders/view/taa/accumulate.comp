#version 460
// Anti-aliasing while nothing changes: the plain mean of the jittered frames, which is supersampling.
// What was shown before fades out, so that coming to rest does not flash a frame with jagged edges.
#include "core/prelude.glsl"
#include "raster/target.glsl"
#include "view/taa/history.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

layout(rgba16f) readonly uniform image2D radiance;
// A half float would round each frame's share away, so green and blue take two each.
layout(rgba16f) uniform image2D mean_halves;
layout(std430) buffer MeanRed { float mean_red[]; };
layout(rgba16f) uniform image2D history;
layout(std430) writeonly buffer Marks { uint marks[]; };
layout(push_constant) uniform Constants { AccumulateConstants constants; };

// The second half float holds what the first leaves, times this.
const float REMAINDER_SCALE = 1024.0;
const float SMALLEST_NORMAL_HALF = 1.0 / 16384.0;

vec3 load_mean(ivec2 pixel, int index) {
    vec4 halves = imageLoad(mean_halves, pixel);
    return vec3(mean_red[index], halves.xy + halves.zw / REMAINDER_SCALE);
}

void store_mean(ivec2 pixel, int index, vec3 mean) {
    // Cut to the ten bits of a half's mantissa, so that storing it does not round.
    vec2 first = uintBitsToFloat(floatBitsToUint(mean.gb) & ~0x1fffu) * step(SMALLEST_NORMAL_HALF, mean.gb);
    imageStore(mean_halves, pixel, vec4(first, (mean.gb - first) * REMAINDER_SCALE));
    mean_red[index] = mean.r;
}

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy), size = ivec2(views[0].region.size);
    if (any(greaterThanEqual(pixel, size))) return;
    int index = pixel.y * size.x + pixel.x;
    vec3 color = sanitized(imageLoad(radiance, pixel).rgb);
    // A share of 1 must not read what has never been written.
    if (constants.frame_share < 1.0) color = mix(load_mean(pixel, index), color, constants.frame_share);
    store_mean(pixel, index, color);
    if (constants.mean_share < 1.0) color = mix(imageLoad(history, pixel).rgb, color, constants.mean_share);
    imageStore(history, pixel, vec4(color, 1));
    float frames = constants.mean_share < 1.0 ? MAX_HISTORY_FRAMES : 1.0 / constants.frame_share;
    marks[index] = pack_mark(Mark(key_depth(load_depth_key(pixel)), 0.0, frames));
}
