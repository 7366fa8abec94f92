// The terrain's virtual texture. `docs/terrain.md` is the manual of `TerrainSurface` and
// `terrain_surface`, which may never change name or meaning.
#ifndef WORLD_TERRAIN_PAGES
#define WORLD_TERRAIN_PAGES

struct TerrainSurface {
    vec3 base_color;
    float metallic;
    float roughness;
    vec3 normal;
    float occlusion;
};

const float TERRAIN_PAGE_TEXELS = float(TERRAIN_PAGE_SIDE - 2 * TERRAIN_PAGE_BORDER);
const uint NO_TERRAIN_PAGE = ~0u;

// The square root of the colour, and the occlusion; the normal folded over y, roughness and metallic.
mat2x4 pack_terrain_surface(TerrainSurface s) {
    vec2 folded = s.normal.xz / max(dot(abs(s.normal), vec3(1)), 1e-20);
    return mat2x4(vec4(sqrt(max(s.base_color, 0.0)), s.occlusion), vec4((folded * 127.0 + 127.0) / 255.0, s.roughness, s.metallic));
}

TerrainSurface unpack_terrain_surface(mat2x4 texels) {
    vec2 folded = (texels[1].xy * 255.0 - 127.0) / 127.0;
    vec3 normal = normalize(vec3(folded.x, 1.0 - abs(folded.x) - abs(folded.y), folded.y));
    return TerrainSurface(texels[0].rgb * texels[0].rgb, texels[1].w, texels[1].z, normal, texels[0].a);
}

// In metres from the terrain's first sample.
vec2 terrain_metres(vec2 xz) {
    return terrain_place(ivec3(0), xz) * globals.terrain.spacing;
}

float terrain_texel_metres(uint level) {
    return globals.terrain_pages.side_metres / (TERRAIN_PAGE_TEXELS * float(1 << level));
}

// A slot's first texel in the atlas.
uvec2 terrain_slot_corner(uint slot) {
    uint row = slot / globals.terrain_pages.atlas_pages;
    return uvec2(slot - row * globals.terrain_pages.atlas_pages, row) * TERRAIN_PAGE_SIDE;
}

#ifdef HAS_TERRAIN_PAGES
// An open hash table of keys and slots.
layout(std430) readonly buffer TerrainPageTable { uvec2 terrain_page_table[]; };
#if defined(STAGE_COMPUTE) || defined(STAGE_FRAGMENT)
layout(std430) buffer TerrainRequests { uint terrain_requests[]; };
#endif

// The level whose texels are nearest to so many metres wide.
uint terrain_level(float metres) {
    float level = log2(terrain_texel_metres(0) / metres) + 0.5;
    return min(uint(level > 0.0 ? min(level, 31.0) : 0.0), globals.terrain_pages.finest_level);
}

struct TerrainPage {
    uint key;
    // With `TERRAIN_PAGE_IS_STALE`, or `NO_TERRAIN_PAGE`.
    uint slot;
    // Of the place that was looked up, from 0 to 1.
    vec2 within;
};

TerrainPage find_terrain_page(vec2 metres, uint level) {
    vec2 place = metres / globals.terrain_pages.side_metres * float(1 << level);
    uvec2 page = uvec2(terrain_floor(place, uvec2((1 << level) - 1)));
    uint key = (1 << level | page.y) << level | page.x, bits = globals.terrain_pages.table_bits;
    uint at = key * 2654435769u >> (32 - bits);
    uvec2 entry = terrain_page_table[at];
    while (entry.x != key && entry.x != 0) entry = terrain_page_table[++at & ((1 << bits) - 1)];
    return TerrainPage(key, entry.x == key ? entry.y : NO_TERRAIN_PAGE, place - vec2(page));
}

// Of two keys with one hash the larger wins, so each frame has another hash.
void request_terrain_page(uint key) {
#if defined(STAGE_COMPUTE) || defined(STAGE_FRAGMENT)
    uint at = key * (2654435769u + 2 * 0x2545f491u * (globals.now.index & 7)) >> (32 - TERRAIN_REQUEST_BITS);
    if (terrain_requests[at] < key) atomicMax(terrain_requests[at], key);
#endif
}

// `aside` is in texels, and must stay within the border.
mat2x4 sample_terrain_page(TerrainPage page, vec2 aside) {
    vec2 texel = vec2(terrain_slot_corner(page.slot & ~TERRAIN_PAGE_IS_STALE) + TERRAIN_PAGE_BORDER) + page.within * TERRAIN_PAGE_TEXELS;
    vec2 uv = (texel + aside) / float(globals.terrain_pages.atlas_pages * TERRAIN_PAGE_SIDE);
    return mat2x4(textureLod(textures_2d[globals.terrain_pages.atlas.x], uv, 0.0), textureLod(textures_2d[globals.terrain_pages.atlas.y], uv, 0.0));
}
#endif

TerrainSurface terrain_surface(vec2 xz) {
    TerrainSurface s = TerrainSurface(vec3(0.3, 0.3, 0.24), 0.0, 0.95, terrain_normal(xz), 1.0);
#ifdef HAS_TERRAIN_PAGES
    vec2 metres = terrain_metres(xz);
    float away = distance(vec3(xz.x, terrain_height(xz), xz.y), frame.camera_position);
    uint level = terrain_level(dot(globals.terrain_pages.pixel_metres, vec2(1, away)));
    TerrainPage page = find_terrain_page(metres, level);
    request_terrain_page(page.key);
    while (page.slot == NO_TERRAIN_PAGE && level > 0) page = find_terrain_page(metres, --level);
    if (page.slot != NO_TERRAIN_PAGE) s = unpack_terrain_surface(sample_terrain_page(page, vec2(0)));
#endif
    return s;
}

#endif
