// Seeds are the voxels within one voxel of a surface. Each holds the way to its nearest point, in
// a word whose minimum is the nearest. They wrap around a level, so scrolling keeps them in place.
#ifndef WORLD_DISTANCE_FIELD_SEEDS
#define WORLD_DISTANCE_FIELD_SEEDS

#include "core/directions.glsl"
#include "world/distance_field/field.glsl"

layout(std430) buffer Seeds { uint seeds[]; };
layout(std430) readonly buffer Round { SeedRound seed_round; };

const uint NO_SEED = 0xffffffff, SEED_INSIDE = 1u << 16, SEED_DISTANCE_SHIFT = 17;
// At a whole voxel, the seed nearest to any other voxel is on that voxel's side of the surface.
const float SEED_RADIUS = 1.01, SEED_STEPS_PER_VOXEL = 31000.0;
const ivec3 FIELD_TILES = FIELD_VOXELS / int(TILE_VOXELS);

uint voxel_index(uint level, ivec3 voxel) {
    return ((level * FIELD_SIDE + voxel.z) * FIELD_HEIGHT + voxel.y) * FIELD_SIDE + voxel.x;
}

uint seed_index(uint level, ivec3 voxel) {
    return voxel_index(level, (voxel + field.levels[level].wrap) & (FIELD_VOXELS - 1));
}

bool is_dirty(uint level, ivec3 tile) {
    uint index = (tile.z * FIELD_TILES.y + tile.y) * FIELD_TILES.x + tile.x;
    return (seed_round.levels[level].dirty_tiles[index >> 5] >> (index & 31) & 1) != 0;
}

// `facing` is the cosine between the triangle's normal and the way from it to the voxel. At an edge
// several triangles are equally near, and the one that faces the voxel most squarely has the right
// sign. Of two that lie back to back, the front wins.
uint pack_seed(vec3 to_surface, float distance, float facing) {
    float rank = distance + 0.01 * (1.0 - abs(facing)) + (facing < 0.0 ? 0.002 : 0.0);
    return uint(rank * SEED_STEPS_PER_VOXEL) << SEED_DISTANCE_SHIFT | (facing < 0.0 ? SEED_INSIDE : 0)
         | packSnorm4x8(vec4(fold_direction(to_surface), 0, 0));
}

vec3 seed_to_surface(uint seed) {
    return unfold_direction(unpackSnorm4x8(seed).xy) * (float(seed >> SEED_DISTANCE_SHIFT) / SEED_STEPS_PER_VOXEL);
}

#endif
