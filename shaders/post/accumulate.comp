#version 460
// Anti-aliasing while nothing changes: the plain mean of the jittered frames, which is supersampling.
// What was shown before fades out, so that coming to rest does not flash a frame with jagged edges.
#include "common/prelude.glsl"
#include "visibility/target.glsl"
#include "post/history.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

layout(rgba16f) readonly uniform image2D radiance;
layout(rgba32f) uniform image2D mean;
layout(rgba16f) uniform image2D history;
layout(std430) writeonly buffer Marks { uint marks[]; };
layout(push_constant) uniform Constants { AccumulateConstants constants; };

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy), size = ivec2(views[0].region.size);
    if (any(greaterThanEqual(pixel, size))) return;
    vec3 color = sanitized(imageLoad(radiance, pixel).rgb);
    // A share of 1 must not read what has never been written.
    if (constants.frame_share < 1.0) color = mix(imageLoad(mean, pixel).rgb, color, constants.frame_share);
    imageStore(mean, pixel, vec4(color, 1));
    if (constants.mean_share < 1.0) color = mix(imageLoad(history, pixel).rgb, color, constants.mean_share);
    imageStore(history, pixel, vec4(color, 1));
    float frames = constants.mean_share < 1.0 ? MAX_HISTORY_FRAMES : 1.0 / constants.frame_share;
    marks[pixel.y * size.x + pixel.x] = pack_mark(Mark(key_depth(load_depth_key(pixel)), 0.0, frames));
}
