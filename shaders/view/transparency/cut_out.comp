#version 460
// Takes the sky out of the opaque picture, and leaves the fog in front of it. The share of each pixel
// that is covered goes into the picture's alpha, and into an image of its own for anti-aliasing.
#include "core/prelude.glsl"
#include "raster/target.glsl"
#ifdef WITH_FOG
#include "view/fog/apply.glsl"
#endif

layout(local_size_x = 8, local_size_y = 8) in;

layout(rgba16f) writeonly uniform image2D radiance;
layout(rgba16f) writeonly uniform image2D coverage;

void main() {
    uvec2 pixel = gl_GlobalInvocationID.xy;
    if (any(greaterThanEqual(pixel, views[0].region.size))) return;
    vec4 color = vec4(0, 0, 0, 1);
    if (load_depth_key(pixel) == 0) {
#ifdef WITH_FOG
        color = min(fog_in_front(pixel, SKY_DEPTH), HALF_MAX);
#endif
        color.a = 1.0 - color.a;
        imageStore(radiance, ivec2(pixel), color);
    }
    imageStore(coverage, ivec2(pixel), vec4(color.aaa, 1));
}
