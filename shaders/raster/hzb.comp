#version 460
// HZB_GROUP_LEVELS levels of each region's HZB: the first ones from the target or, with
// COARSE_LEVELS, the next ones from those. A thread makes 2x2 texels of the finest of them, and the
// workgroup halves those in shared memory until one is left.
#include "core/prelude.glsl"
#include "raster/regions.glsl"
#include "raster/hzb.glsl"

layout(std430) buffer Hzb { uint hzb[]; };

shared uint reduced[REGION_GROUP_SIDE][REGION_GROUP_SIDE];

#ifdef COARSE_LEVELS
const uint FIRST_LEVEL = HZB_GROUP_LEVELS;

uint farthest_under(Region region, uvec2 texel) {
    uint farthest = ~0u;
    [[unroll]] for (uint i = 0; i < 4; i++) {
        uvec2 finer = min(texel * 2 + uvec2(i & 1, i >> 1), last_hzb_texel(region, FIRST_LEVEL - 1));
        farthest = min(farthest, hzb[hzb_index(region, FIRST_LEVEL - 1, finer)]);
    }
    return farthest;
}
#else
const uint FIRST_LEVEL = 0;

uint farthest_under(Region region, uvec2 texel) {
    uint farthest = ~0u;
    [[unroll]] for (uint i = 0; i < 16; i++) {
        uvec2 pixel = min(texel * 4 + uvec2(i & 3, i >> 2), region.size - 1);
        farthest = min(farthest, load_depth_key(region.origin + pixel));
    }
    return farthest;
}
#endif

bool is_stored(Region region, uint level, uvec2 texel) {
    return level <= region.hzb_bits && all(lessThanEqual(texel, last_hzb_texel(region, level)));
}

void main() {
    Region region = this_region();
    uint farthest = ~0u;
    [[dont_unroll]] for (uint i = 0; i < 4; i++) {
        uvec2 texel = gl_GlobalInvocationID.xy * 2 + uvec2(i & 1, i >> 1);
        if (is_stored(region, FIRST_LEVEL, texel)) {
            uint key = farthest_under(region, texel);
            hzb[hzb_index(region, FIRST_LEVEL, texel)] = key;
            farthest = min(farthest, key);
        }
    }
    // At each step, the first thread of each square holds that square's texel. The others are done,
    // so nothing that is read is written again.
    uvec2 own = gl_LocalInvocationID.xy;
    [[unroll]] for (uint step = 0; step + 1 < HZB_GROUP_LEVELS; step++) {
        if (((own.x | own.y) & ((1u << step) - 1)) == 0) {
            uvec2 other = own + (1u << step >> 1), texel = gl_GlobalInvocationID.xy >> step;
            if (step > 0) {
                farthest = min(min(farthest, reduced[own.y][other.x]), min(reduced[other.y][own.x], reduced[other.y][other.x]));
            }
            reduced[own.y][own.x] = farthest;
            uint level = FIRST_LEVEL + 1 + step;
            if (is_stored(region, level, texel)) hzb[hzb_index(region, level, texel)] = farthest;
        }
        if (step + 2 < HZB_GROUP_LEVELS) barrier();
    }
}
