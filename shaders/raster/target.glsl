// What views draw into: a visibility buffer (TARGET_IMAGE or TARGET_BUFFER) with a region for each
// view, or a pool of depth pages (TARGET_PAGES) reached through a page table. Either is a grid of
// texels, and a region of it that has its own HZB is a `Region`.
#ifndef RASTER_TARGET
#define RASTER_TARGET

#include "raster/pages.glsl"
#include "raster/views.glsl"

#ifdef TARGET_WRITABLE
#define TARGET_ACCESS
#else
#define TARGET_ACCESS readonly
#endif

#if defined(TARGET_IMAGE)
layout(r64ui) TARGET_ACCESS uniform u64image2D target;
#elif defined(TARGET_BUFFER)
layout(std430) TARGET_ACCESS buffer Target { uint64_t target[]; };
// Depth alone is the upper word.
layout(std430) TARGET_ACCESS buffer Target__words { uint target_words[]; };
#else
layout(std430) TARGET_ACCESS buffer Target { uint target[]; };
layout(std430) readonly buffer PageTable { uint page_table[]; };
#endif

// Buffers hold tiles of 4x4 texels, so that a small triangle touches few cache lines.
uint tiled_index(uvec2 texel, uint width) {
    return (texel.y & ~3u) * width + (texel.x & ~3u) * 4 + (texel.y & 3) * 4 + (texel.x & 3);
}

// A pool is one column of pages.
uint texel_index(uvec2 texel) {
#ifdef TARGET_PAGES
    return tiled_index(texel, DEPTH_PAGE_SIDE);
#else
    return tiled_index(texel, views[0].target_width);
#endif
}

#ifdef TARGET_PAGES
uint page_entry(uint view, uvec2 page) {
    return views[view].first_page + page.y * (views[view].region.size.x >> DEPTH_PAGE_BITS) + page.x;
}

Region page_region(uint entry) {
    uint page = page_of(entry);
    return Region(uvec2(0, page << DEPTH_PAGE_BITS), uvec2(DEPTH_PAGE_SIDE),
                  page * PAGE_HZB_WORDS, DEPTH_PAGE_BITS - HZB_TILE_BITS);
}
#endif

// Finds the region that holds a view's pixel, and makes `pixel` relative to it. False if nothing is being
// drawn in the aligned square that starts there, which has 2 to the power of `side_bits` pixels a side.
bool find_region(uint view, inout uvec2 pixel, uint side_bits, out Region region) {
#ifdef TARGET_PAGES
    uint entry = page_table[page_entry(view, pixel >> DEPTH_PAGE_BITS)];
    region = page_region(entry);
    pixel &= DEPTH_PAGE_SIDE - 1;
    return !keeps_square(entry, pixel, side_bits);
#else
    region = views[view].region;
    return true;
#endif
}

// False only if none of a view's pixels from `first` to `last` is being drawn. `last` must lie in the view.
bool may_be_drawn(uint view, uvec2 first, uvec2 last) {
#ifdef TARGET_PAGES
    uint entry = page_table[page_entry(view, last >> DEPTH_PAGE_BITS)];
    bool is_in_one_page = all(lessThan(first ^ last, uvec2(DEPTH_PAGE_SIDE)));
    return !is_in_one_page || (~entry & tiles_between(first & DEPTH_PAGE_SIDE - 1, last & DEPTH_PAGE_SIDE - 1)) != 0;
#else
    return true;
#endif
}

uint load_depth_key(uvec2 texel) {
#if defined(TARGET_IMAGE)
    return uint(imageLoad(target, ivec2(texel)).x >> 32);
#elif defined(TARGET_BUFFER)
    return target_words[2 * texel_index(texel) + 1];
#else
    return target[texel_index(texel)];
#endif
}

const uint TRIANGLE_BITS = 7;

#ifndef TARGET_PAGES
// What a pixel shows. The other fields mean nothing where `depth_key` is 0.
struct Visibility {
    uint depth_key;
    uint visible_index;
    uint triangle;
};

Visibility load_visibility(uvec2 texel) {
#ifdef TARGET_IMAGE
    uvec2 bits = unpack32(imageLoad(target, ivec2(texel)).x);
#else
    uvec2 bits = unpack32(target[texel_index(texel)]);
#endif
    return Visibility(bits.y, bits.x >> TRIANGLE_BITS, bits.x & ((1u << TRIANGLE_BITS) - 1));
}
#endif

#ifdef TARGET_WRITABLE
void clear_texel(uvec2 texel) {
#ifdef TARGET_IMAGE
    imageStore(target, ivec2(texel), u64vec4(0));
#else
    target[texel_index(texel)] = 0;
#endif
}

void keep_nearest(uvec2 texel, uint key, uint visible_index, uint triangle) {
    uint64_t value = join_words(uvec2(visible_index << TRIANGLE_BITS | triangle, key));
#if defined(TARGET_IMAGE)
    imageAtomicMax(target, ivec2(texel), value);
#elif defined(TARGET_BUFFER)
    atomicMax(target[texel_index(texel)], value);
#else
    atomicMax(target[texel_index(texel)], key);
#endif
}
#endif

#endif
