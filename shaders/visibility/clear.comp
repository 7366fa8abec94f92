#version 460
// Empties the regions that are about to be drawn. A thread takes a tile of 4x4 texels.
#include "common/prelude.glsl"
#define TARGET_WRITABLE
#include "visibility/regions.glsl"

void main() {
    Region region = this_region();
    uvec2 corner = gl_GlobalInvocationID.xy * 4;
    if (any(greaterThanEqual(corner, region.size))) return;
    [[unroll]] for (uint i = 0; i < 16; i++) clear_texel(region.origin + corner + uvec2(i & 3, i >> 2));
}
