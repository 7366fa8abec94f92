#version 460
// Finds each hit's cell, and bids for its being lit. A slot goes to the cell that has waited longest, and
// to one of its hits by lot, so a frame lights no more cells than it has slots.
#include "core/prelude.glsl"
#include "view/indirect/cache.glsl"
#include "view/indirect/queues.glsl"

layout(local_size_x = LIST_GROUP_SIZE) in;

// The highest bid of each slot, above the index of its ray.
layout(std430) buffer Bids { uint64_t bids[]; };

// A new cell counts as having waited so many frames, so that endless new ones starve no others.
const uint NEW_CELL_AGE = 8;
// Light that a pixel's ray finds shows at once, and that of a cell's ray only after another bounce.
const uint SEEN_BONUS = 2;

void main() {
    if (gl_GlobalInvocationID.x >= queues.rays.count) return;
    uint index = ray_list[gl_GlobalInvocationID.x];
    RayHit hit = load_hit(index);
    if (hit.distance < FAR_AWAY) {
        TracedRay ray = load_ray(index);
        uvec2 key;
        uint age;
        if (locate(ray.origin + ray.direction * hit.distance, vec3(0), unpack_direction(hit.normal), coating_of(hit), key, age) == NO_CELL) age = NEW_CELL_AGE;
        hit_pairs[4 * index + 3] = join_words(key);
        age += index < indirect.first_bounce ? SEEN_BONUS : 0;
        // An aimed ray has the lower chance of its weight, or a cell would stand for its brightest part.
        float lot = pow(max(unit_float(hash(hash(index) + indirect.age)), 1e-9), 1.0 / max(ray.weight, 0.01));
        atomicMax(bids[slot_of(key)], join_words(uvec2(index, age << 24 | floatBitsToUint(lot) >> 7)));
    }
}
