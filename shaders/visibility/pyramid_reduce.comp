#version 460
// Two more levels of each region's depth pyramid. A thread reads 4x4 texels of `source_level`.
#include "common/prelude.glsl"
#include "visibility/regions.glsl"
#include "visibility/pyramid.glsl"

layout(std430) buffer Pyramid { uint pyramid[]; };
layout(push_constant) uniform Constants { uint source_level; };

void main() {
    Region region = this_region();
    uvec2 texel = gl_GlobalInvocationID.xy;
    if (source_level >= region.pyramid_bits) return;
    if (any(greaterThan(texel, last_pyramid_texel(region, source_level + 2)))) return;

    uvec2 last = last_pyramid_texel(region, source_level);
    uint farthest_of_all = ~0u;
    [[unroll]] for (uint i = 0; i < 4; i++) {
        uvec2 middle = min(texel * 2 + uvec2(i & 1, i >> 1), last >> 1);
        uint farthest = ~0u;
        [[unroll]] for (uint j = 0; j < 4; j++) {
            uvec2 source = min(middle * 2 + uvec2(j & 1, j >> 1), last);
            farthest = min(farthest, pyramid[pyramid_index(region, source_level, source)]);
        }
        pyramid[pyramid_index(region, source_level + 1, middle)] = farthest;
        farthest_of_all = min(farthest_of_all, farthest);
    }
    if (source_level + 2 <= region.pyramid_bits) {
        pyramid[pyramid_index(region, source_level + 2, texel)] = farthest_of_all;
    }
}
