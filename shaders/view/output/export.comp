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
    uvec2 texel = gl_GlobalInvocationID.xy, pixel = drawn_pixel(texel);
    if (any(greaterThanEqual(texel, views[0].output_size))) return;
    uint key = load_depth_key(pixel), index = constants.first_texel + texel.y * constants.row_texels + texel.x;
    bool perspective = views[0].pose.perspective != 0;
#ifdef EXPORT_MOTION
    vec2 of_sky = perspective ? camera_motion(vec2(pixel) + 0.5, SKY_DEPTH).xy : vec2(0);
    vec2 moved = key != 0 ? unpack_motion(motion[pixel.y * views[0].region.size.x + pixel.x]) : of_sky;
    texels[index] = packHalf2x16(clamp(moved / output_px(), -HALF_MAX, HALF_MAX));
#elif defined(EXPORT_METRES)
    texels[index] = floatBitsToUint(key_depth(key));
#else
    vec2 depth_map = constants.depth_map;
    float farthest = (depth_map.y > 0.0) == perspective ? 0.0 : 1.0, depth = key_depth(key);
    float mapped = depth_map.x + (perspective ? depth_map.y / depth : depth_map.y * depth);
    texels[index] = floatBitsToUint(key != 0 ? clamp(mapped, 0.0, 1.0) : farthest);
#endif
}
