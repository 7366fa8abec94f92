// A page table's entry: a page of the pool, and the tiles of it that are not drawn.
#ifndef RASTER_PAGES
#define RASTER_PAGES

// The page of the pool that an entry names.
uint page_of(uint entry) {
    return entry & (1u << KEPT_TILES_SHIFT) - 1;
}

// The bits of the tiles under an aligned square of a page, with 2 to the power of `side_bits` pixels a side.
uint square_tiles(uvec2 corner, uint side_bits) {
    uvec2 tile = corner >> PAGE_TILE_BITS;
    uint tiles = side_bits <= PAGE_TILE_BITS ? 1 : side_bits == PAGE_TILE_BITS + 1 ? 0x33 : 0xffff;
    return tiles << KEPT_TILES_SHIFT + 4 * tile.y + tile.x;
}

// Whether an entry leaves all of such a square as it is.
bool keeps_square(uint entry, uvec2 corner, uint side_bits) {
    return (~entry & square_tiles(corner, side_bits)) == 0;
}

// The bits of the tiles that hold the pixels of a page from `first` to `last`.
uint tiles_between(uvec2 first, uvec2 last) {
    first >>= PAGE_TILE_BITS;
    last >>= PAGE_TILE_BITS;
    uint columns = (2u << last.x) - (1u << first.x), rows = (16u << 4 * last.y) - (1u << 4 * first.y);
    return (columns * 0x1111 & rows) << KEPT_TILES_SHIFT;
}

#endif
