#version 460
// Compares what the capture saw from below with the ground. The print goes to the host, and into the
// trail map if that holds its tile.
#include "core/prelude.glsl"
#include "snow/blocks.glsl"
#include "world/terrain/terrain.glsl"
#include "raster/target.glsl"

layout(std430) readonly buffer Presses { TrailPress presses[]; };
layout(std430) writeonly buffer Prints { uint prints[]; };

uint clearance_at(TrailPress press, uvec2 texel) {
    uint key = 0, clearance = TRAIL_UNTOUCHED;
    // The capture's X is the world's Z.
    if (all(bvec4(greaterThanEqual(texel, press.first), lessThanEqual(texel, press.last)))) {
        key = load_depth_key(press.in_pool + texel.yx);
    }
    if (key != 0) {
        float ground = terrain_height_from(press.cell, press.offset + vec2(ivec2(texel)) / trail_map.texels_per_metre);
        uint millimetres = uint(round_to_int(clamp((signed_key_depth(key) - ground) * 1000.0, 0.0, 65535.0)));
        if (millimetres < trail_map.ceiling) clearance = millimetres;
    }
    return clearance;
}

void main() {
    TrailPress press = presses[gl_WorkGroupID.x];
    uvec2 corner = gl_LocalInvocationID.xy * 4;
    Block print = untouched_block();
    if (all(bvec4(greaterThanEqual(corner + 3, press.first), lessThanEqual(corner, press.last)))) {
        [[unroll]] for (uint i = 0; i < 16; i++) print.rows[i / 4][i % 4] = clearance_at(press, corner + uvec2(i % 4, i / 4));
    }
    STORE_BLOCK(print, prints, gl_WorkGroupID.x * TRAIL_SHAPES)

    if (press.entry != 0 && print != untouched_block()) {
        Block old;
        LOAD_BLOCK(old, trail_words, trail_slot_start(press.entry))
        [[unroll]] for (uint row = 0; row < 4; row++) print.rows[row] = min(print.rows[row], old.rows[row]);
        if (print != old) change_block(trail_slot_start(press.entry), print);
    }
}
