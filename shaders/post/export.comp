#version 460
// The camera's depth or motion as a host takes it, row by row.
#include "common/prelude.glsl"
#include "post/camera_motion.glsl"
#include "post/motion.glsl"
#include "visibility/target.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

layout(std430) readonly buffer Motion { uint motion[]; };
layout(std430) writeonly buffer Texels { uint texels[]; };
// Device depth is `x + y / depth` in perspective, and else `x + y * depth`.
layout(push_constant) uniform Constants { vec2 depth_map; };

void main() {
    uvec2 pixel = gl_GlobalInvocationID.xy, size = views[0].region.size;
    if (any(greaterThanEqual(pixel, size))) return;
    uint key = load_depth_key(pixel), index = pixel.y * size.x + pixel.x;
    bool perspective = views[0].pose.perspective != 0;
#ifdef EXPORT_MOTION
    vec2 of_sky = perspective ? camera_motion(vec2(pixel) + 0.5, SKY_DEPTH).xy : vec2(0);
    texels[index] = key != 0 ? motion[index] & ~CHANGE_BITS : packHalf2x16(clamp(of_sky, -HALF_MAX, HALF_MAX));
#else
    float farthest = (depth_map.y > 0.0) == perspective ? 0.0 : 1.0, depth = key_depth(key);
    float mapped = depth_map.x + (perspective ? depth_map.y / depth : depth_map.y * depth);
    texels[index] = floatBitsToUint(key != 0 ? clamp(mapped, 0.0, 1.0) : farthest);
#endif
}
