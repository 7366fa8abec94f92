#version 460
// Empties the regions that are about to be drawn.
#include "core/prelude.glsl"
#define TARGET_WRITABLE
#include "raster/regions.glsl"

void main() {
    Region region = this_region();
    // Sixteen threads in a row take a tile of 4x4 texels, which a buffer stores together.
    uvec2 thread = gl_LocalInvocationID.xy;
    uvec2 first = gl_WorkGroupID.xy * DEPTH_PAGE_SIDE + uvec2(thread.y * 4 + (thread.x & 3), thread.x >> 2);
    for (uint y = 0; y < DEPTH_PAGE_SIDE; y += 4) {
        [[unroll]] for (uint x = 0; x < DEPTH_PAGE_SIDE; x += 4 * REGION_GROUP_SIDE) {
            uvec2 texel = first + uvec2(x, y);
#ifdef TARGET_PAGES
            if (keeps_square(drawn_pages[gl_WorkGroupID.z], texel, 0)) continue;
#endif
            if (all(lessThan(texel, region.size))) clear_texel(region.origin + texel);
        }
    }
}
