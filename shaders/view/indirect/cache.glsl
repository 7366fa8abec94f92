// The radiance cache: a hash table of cells on surfaces, which grow with their distance from the eye.
#ifndef VIEW_INDIRECT_CACHE
#define VIEW_INDIRECT_CACHE

#include "core/noise.glsl"
#include "view/gbuffer/point.glsl"
#include "view/indirect/frame.glsl"
#include "view/indirect/queues.glsl"
#include "world/rays/scene.glsl"

// A key's second word, below the stamp of the frame that last lit its cell.
layout(std430) buffer CacheTags { uint64_t cache_tags[]; };
layout(std430) buffer CacheCells { CacheCell cache_cells[]; };
layout(std430) buffer CacheCells__pairs { uint64_t cache_cell_pairs[]; };
// Up to two walls that cut through each cell, or 0. A floor that runs on under a wall is lit differently
// on its two sides, so what lies behind a wall has a cell of its own. A wall is a plane in four bytes,
// measured in cells from the middle of its cell.
layout(std430) buffer CacheWalls { uvec2 cache_walls[]; };

const uint NO_CELL = ~0u, INNER_COATING = MATERIAL_MASK + 1;
// A surface that has no cell is taken to be as bright as what else the ray's start sees, or nearly.
const float UNKNOWN_ALBEDO = 0.9;

// A cell's side is 2 to the power of this many metres.
int cell_level(vec3 position) {
    float metres = indirect.cell_px * pixel_metres(max(distance(position, indirect.eye), indirect.cell_distance));
    return clamp(int(floatBitsToUint(metres) >> 23) - 127, -10, findMSB(RAY_ORIGIN_STEP));
}

float power_of_two(int level) {
    return uintBitsToFloat(uint(level + 127) << 23);
}

// What a hit has in its cell's key. The inside of a body must share no cell with its outside.
uint coating_of(RayHit hit) {
    bool is_outer = (hit.slot_and_flags & HIT_IS_FRONT) != 0 || (materials[hit.material].flags & MATERIAL_TWO_SIDED) != 0;
    return is_outer ? hit.material : hit.material | INNER_COATING;
}

// In cells. Walls often lie at round coordinates, and should not lie between two.
vec3 lattice_place(vec3 position, int level) {
    return position * power_of_two(-level) + 0.37;
}

// The normal keeps the two sides of a wall apart, and the material a lamp from the ceiling around it.
uvec2 cell_key(vec3 position, int level, vec3 normal, uint coating) {
    ivec3 cell = ivec3(floor(lattice_place(position, level))) + (ray_scene.origin >> max(level, 0) << max(-level, 0));
    vec3 sizes = abs(normal) * vec3(1, 1.03, 1.06);
    uint axis = sizes.x > max(sizes.y, sizes.z) ? 0 : sizes.y > sizes.z ? 1 : 2;
    bool is_negative = (axis == 0 ? normal.x : axis == 1 ? normal.y : normal.z) < 0.0;
    uvec4 words = uvec4(cell, coating << 8 | uint(level + 10) << 3 | axis << 1 | uint(is_negative));
    return uvec2(hash(words), hash(words.wzyx));
}

uint first_cell_of(uvec2 key) {
    return (key.x & indirect.bucket_mask) * CACHE_BUCKET;
}

// Also gives the frames since it was lit.
uint find_cell(uvec2 key, out uint age) {
    uint cell = NO_CELL;
    age = CACHE_LIFESPAN;
    [[unroll]] for (uint i = 0; i < CACHE_BUCKET; i++) {
        uvec2 tag = unpack32(cache_tags[first_cell_of(key) + i]);
        if (tag.x == key.y && frame_stamp() - tag.y < age) {
            cell = first_cell_of(key) + i;
            age = frame_stamp() - tag.y;
        }
    }
    return cell;
}

uint find_cell(uvec2 key) {
    uint age;
    return find_cell(key, age);
}

// A bit for each of a cell's walls that a place lies behind.
uint sides_of(uvec2 walls, vec3 within) {
    return uint(dot(unpackSnorm4x8(walls.x), vec4(within, 1)) < 0.0) | uint(dot(unpackSnorm4x8(walls.y), vec4(within, 1)) < 0.0) << 1;
}

// The cell of a point of a surface, with its key and the frames since it was lit. It is NO_CELL also if
// one of its walls parts the point from another that lies `aside`.
uint locate(vec3 position, vec3 aside, vec3 normal, uint coating, out uvec2 key, out uint age) {
    int level = cell_level(position);
    vec3 within = fract(lattice_place(position, level)) - 0.5;
    key = cell_key(position, level, normal, coating);
    uint cell;
    for (uint depth = 0;; depth++) {
        cell = find_cell(key, age);
        uvec2 walls = cell != NO_CELL ? cache_walls[cell] : uvec2(0);
        uint sides = sides_of(walls, within);
        if (sides != sides_of(walls, within + aside * power_of_two(-level))) cell = NO_CELL;
        if (sides == 0 || depth == 2 || cell == NO_CELL) break;
        key = uvec2(hash(key.x + sides), hash(key.y + sides));
    }
    return cell;
}

// The smoothed light a little `aside` from a point, and 1, both times its frames; or nothing if that is unknown or behind a wall.
vec4 smoothed_beside(vec3 position, vec3 aside, vec3 normal, uint coating) {
    uvec2 key;
    uint age, cell = 0;
    [[dont_unroll]] for (uint end = 0; end < 2 && cell != NO_CELL; end++, position += aside, aside = -aside) {
        cell = locate(position, aside, normal, coating, key, age);
    }
    return cell != NO_CELL ? vec4(cache_cells[cell].smoothed, 1) * cache_cells[cell].indirect_frames : vec4(0);
}

// Without its smoothed light.
CacheCell load_cell(uint cell) {
    uvec2 w[4];
    [[unroll]] for (uint i = 0; i < 4; i++) w[i] = unpack32(cache_cell_pairs[6 * cell + i]);
    return CacheCell(uintBitsToFloat(uvec3(w[0], w[1].x)), w[1].y, uintBitsToFloat(uvec3(w[2], w[3].x)), uintBitsToFloat(w[3].y), vec3(0), 0);
}

// `last` goes into the last byte, as a whole number.
uint pack_albedo(vec3 albedo, float last) {
    return pack_bytes(vec4(sqrt(albedo) * 255.0, last));
}

vec3 unpack_albedo(uint bits) {
    vec3 root = vec3(ivec3(uvec3(bits) >> uvec3(0, 8, 16) & 255)) / 255.0;
    // Even white walls must lose a little, or a sealed room would get brighter for ever.
    return min(root * root, 0.998);
}

// What a key's surface sends out: of its own, and of other surfaces' and the sky's. Where the cache does
// not know the second yet, the third column is the albedo that would carry it.
mat3 cached_radiance(uvec2 key) {
    uint index = find_cell(key);
    mat3 radiance = mat3(vec3(0), vec3(0), vec3(UNKNOWN_ALBEDO));
    if (index != NO_CELL) {
        CacheCell cell = load_cell(index);
        vec3 albedo = unpack_albedo(cell.albedo);
        radiance = cell.indirect_frames > 0.0 ? mat3(cell.own, albedo * cell.indirect, vec3(0)) : mat3(cell.own, vec3(0), albedo);
    }
    return radiance;
}

// The slot in which a cell competes for being lit in this frame.
uint slot_of(uvec2 key) {
    return hash(key.y + indirect.age) % indirect.live_slots;
}

#endif
