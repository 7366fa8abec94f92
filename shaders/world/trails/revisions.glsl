// Tells when the trails under a shadow caster have changed.
#include "world/trails/map.glsl"

// The most tiles along a side that are looked at one by one, and then the most chunks.
const float MAX_REVISION_SPAN = 7.0;

// Differs from the last frame's result for the same box if any trail under it does.
uint trail_revision_under(ivec2 cell, vec2 center, vec2 extent) {
    // Reading between texels reaches one further.
    vec2 middle = trail_place(cell, center), reach = extent * trail_map.texels_per_metre + 1.0;
    vec2 low = max(middle - reach, 0.0), high = min(middle + reach, float(trail_map.side) - 1.0);
    float tiles = 2.0 * max(reach.x, reach.y) / float(TRAIL_TILE_SIDE);
    uint hash = 0;
    if (all(lessThanEqual(low, high))) {
        bool by_chunk = tiles > MAX_REVISION_SPAN;
        uint side = by_chunk ? TRAIL_TILE_SIDE * TRAIL_CHUNK_SIDE : TRAIL_TILE_SIDE;
        uvec2 first = (uvec2(round_to_int(low)) + trail_map.first_texel) / side;
        uvec2 last = (uvec2(round_to_int(high)) + trail_map.first_texel) / side;
        if (tiles > MAX_REVISION_SPAN * float(TRAIL_CHUNK_SIDE)) {
            hash = trail_map.revision;
            last = first;
        }
        for (uvec2 at = first; at.y <= last.y; at = at.x < last.x ? uvec2(at.x + 1, at.y) : uvec2(first.x, at.y + 1)) {
            const uint CHUNKS = TRAIL_TABLE_SIDE / TRAIL_CHUNK_SIDE;
            uint revision = 0;
            if (by_chunk) {
                revision = trail_entries[TRAIL_TABLE_SIDE * TRAIL_TABLE_SIDE + at.y % CHUNKS * CHUNKS + at.x % CHUNKS];
            } else if (trail_entry(at) != 0) {
                revision = trail_words[trail_slot_start(trail_entry(at)) + TRAIL_REVISION];
            }
            // Empty places are left out, so that the window's moving is no change.
            if (revision != 0) hash = hash * 2654435769u + revision;
        }
    }
    return hash;
}
