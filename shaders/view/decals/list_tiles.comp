#version 460
// Lists the tiles that any decal may touch, and sizes the dispatch that paints them.
#include "core/prelude.glsl"
#include "view/decals/bits.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

layout(std430) buffer Queue { WorkQueue queue; };
layout(std430) writeonly buffer Tiles { DecalTile tiles[]; };

void main() RECONVERGES {
    uvec2 tile = gl_GlobalInvocationID.xy;
    uvec4 words = uvec4(0);
    if (all(lessThan(tile, constants.tiles))) {
        [[unroll]] for (uint i = 0; i < 4; i++) {
            for (uint word = 32 * i; word < min(32 * i + 32, constants.word_count); word++) {
                words[i] |= uint(decals_in(tile, word) != 0) << (word & 31);
            }
        }
    }
    uint count = uint(words != uvec4(0)), before = subgroupExclusiveAdd(count), total = subgroupAdd(count), first = 0;
    if (subgroupElect() && total > 0) {
        first = atomicAdd(queue.count, total);
        atomicMax(queue.groups.x, min(first + total, MAX_GROUPS));
    }
    first = subgroupBroadcastFirst(first);
    if (count != 0) tiles[first + before] = DecalTile(words, tile, uvec2(0));
}
