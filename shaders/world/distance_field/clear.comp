#version 460
// Removes the seeds of the dirty tiles. A job is a level, and a thread is a column of one tile.
#include "core/prelude.glsl"
#include "world/distance_field/seeds.glsl"

layout(local_size_x = TILE_VOXELS, local_size_z = 4) in;

#include "core/jobs.glsl"

void main() {
    uint level;
    uvec3 thread;
    if (!find_job(level, thread)) return;
    ivec3 first = seed_round.levels[level].dirty_first + ivec3(thread * uvec3(1, TILE_VOXELS, 1));
    if (!is_dirty(level, first / int(TILE_VOXELS))) return;
    for (int y = 0; y < TILE_VOXELS; y++) seeds[seed_index(level, first + ivec3(0, y, 0))] = NO_SEED;
}
