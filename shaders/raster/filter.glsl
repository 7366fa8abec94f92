// What transparent casters do to a light: a pool of filter pages, one beside each depth page.
//
// An entry stands for a square of texels, and is drawn at the first of them. Its four words are the key
// of the nearest surface, the inverted key of the farthest, and a 64-bit sum: the optical depths of red,
// green and blue, and the count of surfaces, in 16 bits each. No result depends on the order of drawing.
// A page's last entry has the bits of the tiles in which, or beside which, any other may hold something.
#ifndef RASTER_FILTER
#define RASTER_FILTER

#include "raster/pages.glsl"

#ifdef FILTER_WRITABLE
layout(std430) buffer FilterPool { uint64_t filter_pool[]; };
layout(std430) buffer FilterPool__words { uint filter_words[]; };
#else
layout(std430) readonly buffer FilterPool { uvec4 filter_pool[]; };
#endif

const float FILTER_STEPS_PER_STOP = 64.0;
// So many surfaces are summed, each with up to so many steps. Further ones are taken to be like those.
const uint FILTER_SUMMED = 128, FILTER_DARKEST = 511;

// `place` is in entries, and wraps around the page.
uint filter_entry(uint page, uvec2 place) {
    place &= FILTER_PAGE_SIDE - 1;
    return page * FILTER_PAGE_ENTRIES + place.y * FILTER_PAGE_SIDE + place.x;
}

uint filter_flag(uint page) {
    return (page + 1) * FILTER_PAGE_ENTRIES - 1;
}

#endif
