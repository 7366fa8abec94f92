#version 460
// Brings tiles up to date without a capture: starts them afresh or fills them in, and presses the
// host's texels into them. The host's can be a few frames behind, so they never raise anything.
#include "core/prelude.glsl"
#include "snow/blocks.glsl"

layout(std430) readonly buffer Loads { TrailLoad loads[]; };
layout(std430) readonly buffer Sources { uint sources[]; };

void main() {
    TrailLoad load = loads[gl_WorkGroupID.x];
    uint start = trail_slot_start(load.entry);
    Block old = untouched_block(), source = old, block;
    if (load.is_new == 0) LOAD_BLOCK(old, trail_words, start)
    if (load.source != TRAIL_NO_SOURCE) LOAD_BLOCK(source, sources, load.source * TRAIL_SHAPES)
    [[unroll]] for (uint row = 0; row < 4; row++) {
        uvec4 lowest = min(old.rows[row] + constants.filled, source.rows[row]);
        block.rows[row] = mix(uvec4(TRAIL_UNTOUCHED), lowest, lessThan(lowest, uvec4(trail_map.ceiling)));
    }
    if ((load.is_new | load.lost_neighbour) != 0 || block != old) change_block(start, block);
}
