#version 460
// Writes a view's device depth, its depth in metres or its motion into its part of a picture's rows.
#include "core/prelude.glsl"
#include "view/taa/camera_motion.glsl"
#include "view/gbuffer/motion.glsl"
#include "raster/target.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

layout(std430) readonly buffer Motion { uint motion[]; };
layout(std430) writeonly buffer Texels { uint texels[]; };
layout(push_constant) uniform Constants { ExportConstants constants; };

void main() {
    uvec2 pixel = gl_GlobalInvocationID.xy, size = views[0].region.size;
    if (any(greaterThanEqual(pixel, size))) return;
    uint key = load_depth_key(pixel), index = constants.first_texel + pixel.y * constants.row_texels + pixel.x;
    bool perspective = views[0].pose.perspective != 0;
#ifdef EXPORT_MOTION
    vec2 of_sky = perspective ? camera_motion(vec2(pixel) + 0.5, SKY_DEPTH).xy : vec2(0);
    texels[index] = key != 0 ? motion[pixel.y * size.x + pixel.x] & ~CHANGE_BITS : packHalf2x16(clamp(of_sky, -HALF_MAX, HALF_MAX));
#elif defined(EXPORT_METRES)
    texels[index] = floatBitsToUint(key_depth(key));
#else
    vec2 depth_map = constants.depth_map;
    float farthest = (depth_map.y > 0.0) == perspective ? 0.0 : 1.0, depth = key_depth(key);
    float mapped = depth_map.x + (perspective ? depth_map.y / depth : depth_map.y * depth);
    texels[index] = floatBitsToUint(key != 0 ? clamp(mapped, 0.0, 1.0) : farthest);
#endif
}
