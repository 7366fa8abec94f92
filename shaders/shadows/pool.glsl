// What the passes that manage the pool share.
#define SHADOW_STATE_WRITABLE
#include "shadows/maps.glsl"
#include "raster/pages.glsl"

#ifndef MEMORY_ACCESS
#define MEMORY_ACCESS readonly
#endif
layout(std430) MEMORY_ACCESS buffer ShadowMemory {
    // The last even and the last odd frame in which a caster changed.
    uint busy_frames[4];
    ShadowWindow windows[];
};
layout(std430) buffer PageFlags { uint page_flags[]; };
layout(std430) buffer ShadowLookup { uint shadow_lookup[]; };
layout(std430) buffer PoolPages { PoolPage pool_pages[]; };
// Free pages from the front, spare ones from the back.
layout(std430) buffer Available { uint available[]; };
// The page table that is drawn through. Changes first take their tiles out of those that it keeps.
layout(std430) buffer ToDraw { uint to_draw[]; };
layout(std430) writeonly buffer Drawn { uint drawn[]; };

// Whether a level can have pages in the pool.
bool is_live(uint level) {
    return shadow_levels[level].side != 0 && windows[level].epoch == shadow_levels[level].epoch;
}

uint level_entry(uint level, ivec2 page) {
    return table_entry(shadow_levels[level].first_entry, shadow_levels[level].side, page);
}

uint flags_of(uint entry) {
    return page_flags[entry] | shadow_state.everywhere;
}

bool is_needed(uint flags, uint layer) {
    return (flags >> shadow_state.coarsening & 1) != 0 && (layer == LAYER_STILL || (flags & PAGE_HAS_MOVING) != 0);
}

const float DRIFT_BITS_PER_OCTAVE = 3.0;

// The flag for a caster that has moved by this share of what shows, which is above 0.
uint drift_flag(float share) {
    return 1u << int(clamp(round(31.0 + DRIFT_BITS_PER_OCTAVE * log2(share)), float(PAGE_DRIFT_SHIFT), 31.0));
}

float drift_share(uint flags) {
    return flags >> PAGE_DRIFT_SHIFT == 0 ? 0.0 : exp2(float(findMSB(flags) - 31) / DRIFT_BITS_PER_OCTAVE);
}

void publish(uint entry, uint layer, uint pool_page) {
    atomicOr(shadow_lookup[entry], (pool_page + 1) << 16 * layer);
}

// A page's place in `to_draw`.
uint draw_entry(uint level, uint layer, uvec2 in_window) {
    uint side = shadow_levels[level].side;
    return 2 * shadow_levels[level].first_entry + (layer * side + in_window.y) * side + in_window.x;
}

uint draw_entry(uint level, uint layer, ivec2 page) {
    return draw_entry(level, layer, uvec2(page - windows[level].first_page));
}

void draw_tiles(uint entry, uint pool_page, uint kept_tiles) {
    uint value = kept_tiles << KEPT_TILES_SHIFT | pool_page;
    to_draw[entry] = value;
    drawn[atomicAdd(shadow_state.drawn, 1)] = value;
}

void draw_page(uint level, uint layer, ivec2 page, uint pool_page) {
    draw_tiles(draw_entry(level, layer, page), pool_page, 0);
    pool_pages[pool_page] = PoolPage(page, 2 * level + layer, shadow_levels[level].epoch, 0.0, 0);
}
