#version 460
// Level 0 of each region's depth pyramid.
#include "common/prelude.glsl"
#include "visibility/regions.glsl"
#include "visibility/pyramid.glsl"

layout(std430) writeonly buffer Pyramid { uint pyramid[]; };

void main() {
    Region region = this_region();
    uvec2 texel = gl_GlobalInvocationID.xy;
    if (any(greaterThan(texel, last_pyramid_texel(region, 0)))) return;
    uint farthest = ~0u;
    [[unroll]] for (uint i = 0; i < 16; i++) {
        uvec2 pixel = min(texel * 4 + uvec2(i & 3, i >> 2), region.size - 1);
        farthest = min(farthest, load_depth_key(region.origin + pixel));
    }
    pyramid[pyramid_index(region, 0, texel)] = farthest;
}
