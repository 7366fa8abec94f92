#version 460
// How many transparent surfaces each pixel has in front of its opaque one.
#include "core/prelude.glsl"
#include "raster/layers.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

layout(rgba16f) writeonly uniform image2D values;

void main() {
    uvec2 pixel = gl_GlobalInvocationID.xy;
    if (any(greaterThanEqual(pixel, views[0].region.size))) return;
    imageStore(values, ivec2(pixel), vec4(vec3(min(float(surface_count(load_head(pixel))), HALF_MAX)), 1));
}
