#version 460
// The view `fog`: the light that the fog adds to each pixel.
#include "core/prelude.glsl"
#include "raster/target.glsl"
#include "view/fog/apply.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

layout(rgba16f) writeonly uniform image2D values;

void main() {
    uvec2 pixel = gl_GlobalInvocationID.xy;
    if (any(greaterThanEqual(pixel, views[0].region.size))) return;
    imageStore(values, ivec2(pixel), vec4(behind_fog(vec3(0), pixel, key_depth(load_depth_key(pixel))), 1));
}
