// Marks the pages that will be read around a point, for every step of coarsening at once.
#define SHADOW_STATE_WRITABLE
#include "shadows/maps.glsl"

layout(std430) buffer PageFlags { uint page_flags[]; };
// The last page along x and y, then the first ones negated.
layout(std430) buffer Extents { int extents[][4]; };
layout(std430) buffer MarkFilter { uint mark_filter[]; };

const uint MARK_PAGE = 0, MARK_SURFACE = 1;

// Neighbours ask for the same again and again. This is only a cache: what it forgets is done twice.
bool is_new(uint level, uint kind, ivec2 place) {
    uint key = level << 21 | kind << 20 | (uint(place.y) & 0x3ff) << 10 | (uint(place.x) & 0x3ff);
    uint slot = (key * 2654435769u) >> (32 - findMSB(MARK_FILTER_WORDS));
    uint held = mark_filter[slot];
    if (held != key) held = atomicExchange(mark_filter[slot], key);
    return held != key;
}

void want_page(uint level, ivec2 page) {
    if (!is_new(level, MARK_PAGE, page)) return;
    [[dont_unroll]] for (uint step = 0; step < COARSENING_STEPS; step++) {
        ShadowLevel at = shadow_levels[level];
        if ((atomicOr(page_flags[table_entry(at.first_entry, at.side, page)], 1u << step) & 1u << step) == 0) {
            atomicAdd(shadow_state.wanted[step], 1);
        }
        ivec4 bounds = ivec4(page, -page);
        [[unroll]] for (uint i = 0; i < 4; i++) atomicMax(extents[at.home * COARSENING_STEPS + step][i], bounds[i]);
        if (level < at.last_level) {
            level++;
            page = (page + at.to_parent) >> 1;
        }
    }
}

// Points are marked by cells of this many texels along a side.
const float CELL_TEXELS = 32.0;

bool is_new_cell(LightPoint point, uint kind) {
    LevelPoint at = level_point(point, 0);
    return is_new(at.level, kind, round_to_int(floor(at.texel / CELL_TEXELS)));
}

// Marks `reach` texels around the cell of a point's own level, in that level or one above. The result
// does not depend on which of the cell's points comes first.
void mark_around_cell(LightPoint point, uint levels_up, float reach) {
    LevelPoint at = level_point(point, levels_up);
    float side = CELL_TEXELS / float(1 << (at.level - point.level));
    at.texel = (floor(at.texel / side) + 0.5) * side;
    ivec2 first = texel_near(at, point.is_lamp, vec2(-0.5 * side - reach)) >> DEPTH_PAGE_BITS;
    ivec2 last = texel_near(at, point.is_lamp, vec2(0.5 * side + reach)) >> DEPTH_PAGE_BITS;
    for (int y = first.y; y <= last.y; y++) {
        for (int x = first.x; x <= last.x; x++) want_page(at.level, ivec2(x, y));
    }
}
