// HZBs. A texel holds the key of the farthest depth under it, and level 0 has a texel
// for every 4x4 pixels. Levels are stored as squares with a power of two for a side, of which only
// the texels that touch the region are written or read. The finest comes last, so that a buffer can end
// with the last of its rows that does.
#ifndef RASTER_HZB
#define RASTER_HZB

uint hzb_index(Region region, uint level, uvec2 texel) {
    uint bits = region.hzb_bits - level;
    // The coarser levels hold 1 + 4 + ... + 4^(bits - 1) texels: every second bit in that range.
    uint coarser = 0x55555555u & ((1u << 2 * bits) - 1);
    return region.hzb + coarser + (texel.y << bits) + texel.x;
}

uvec2 last_hzb_texel(Region region, uint level) {
    return (region.size - 1) >> (level + HZB_TILE_BITS);
}

#endif
