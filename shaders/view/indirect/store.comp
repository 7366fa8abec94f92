#version 460
// Hands each lit point to its cell, or to its ray if it is sharp. No cell has two points in a frame.
#include "core/prelude.glsl"
#include "view/indirect/cache.glsl"
#include "view/indirect/queues.glsl"
#include "view/indirect/sampling.glsl"

layout(local_size_x = LIST_GROUP_SIZE) in;

layout(std430) readonly buffer Paces { Pace pace; };
layout(std430) writeonly buffer NextSources { BounceSource next_sources[]; };
layout(std430) writeonly buffer Sharp { uvec2 sharp[]; };
// The highest ticket for each spot, above the slot of its cell.
layout(std430) buffer SpotTickets { uint64_t spot_tickets[]; };

// A cell may become a spot if it is so many times as bright as the mean.
const float SPOT_CONTRAST = 6.0;

// Stamps the key's own cell, or else takes the oldest of its bucket. Another thread may take any cell in
// between, so each change is a comparison. Returns NO_CELL if this frame has lit them all.
uint claim_cell(uvec2 key, out uint age) {
    uint64_t stamped = join_words(uvec2(key.y, frame_stamp()));
    for (uint attempt = 0; attempt < CACHE_BUCKET; attempt++) {
        uint best = NO_CELL, best_rank = 0;
        uint64_t seen = 0;
        [[unroll]] for (uint i = 0; i < CACHE_BUCKET; i++) {
            // An atomic, since a plain load may keep seeing what a cache has held.
            uint64_t tag = atomicOr(cache_tags[first_cell_of(key) + i], 0ul);
            uint own_age = min(frame_stamp() - unpack32(tag).y, CACHE_LIFESPAN);
            uint rank = unpack32(tag).x == key.y && own_age < CACHE_LIFESPAN ? ~0u : own_age;
            if (rank > best_rank) {
                best = first_cell_of(key) + i;
                best_rank = rank;
                seen = tag;
            }
        }
        age = best_rank == ~0u ? frame_stamp() - unpack32(seen).y : CACHE_LIFESPAN;
        if (best == NO_CELL || atomicCompSwap(cache_tags[best], seen, stamped) == seen) return best;
    }
    return NO_CELL;
}

void store_in_cell(HitPoint point, vec3 radiance) {
    RayHit hit = load_hit(point.ray);
    uint age, index = claim_cell(hit.key, age);
    if (index == NO_CELL) return;
    CacheCell cell = cache_cells[index];
    // What it held from before light began to change is worse than a guess.
    bool is_known = age < CACHE_LIFESPAN && float(age) < 2.0 * min(pace.overall, indirect.most_frames) + 2.0;
    if (!is_known) cell = CacheCell(vec3(0), 0, vec3(0), 0.0, vec3(0), 0);
    if (age >= CACHE_LIFESPAN) cache_walls[index] = uvec2(0);
    float frames = min(float(int(cell.albedo >> 24)) + 1.0, min(indirect.most_direct_frames, max(0.5 * pace.overall, 1.0)));
    cell.own = mix(cell.own, radiance, 1.0 / frames);
    cell.albedo = pack_albedo(mix(unpack_albedo(cell.albedo), unpack_albedo(point.albedo), 1.0 / frames), frames);
    if (!has_gi()) cell.indirect_frames = 1.0;
    cache_cells[index] = cell;

    bool goes_through = 255.0 * random_numbers(hit.key.x).x < float(int(point.albedo >> 24));
    uvec2 normals = uvec2(hit.normal, goes_through ? pack_direction(-unpack_direction(hit.normal)) : hit.normal);
    TracedRay ray = load_ray(point.ray);
    next_sources[slot_of(hit.key)] = BounceSource(ray.origin + ray.direction * hit.distance, index, normals, coating_of(hit), frame_stamp() + 1);
    // Tickets of this form are won in proportion to the brightness.
    if (luma(cell.own) > SPOT_CONTRAST * pace.mean_luma && point.ray < indirect.gloss.first) {
        float ticket = luma(cell.own) / -log2(max(random_numbers(hit.key.x).y, 1e-5));
        atomicMax(spot_tickets[hit.key.y % SPOT_COUNT], join_words(uvec2(slot_of(hit.key), floatBitsToUint(ticket))));
    }
}

void main() {
    if (gl_GlobalInvocationID.x >= queues.points.count) return;
    HitPoint point = points[gl_GlobalInvocationID.x];
    vec3 radiance = min(point.radiance + point.shadowed, 1e12);
    if ((point.ray & POINT_IS_SHARP) != 0) {
        radiance = min(radiance * globals.exposure, HALF_MAX);
        sharp[(point.ray & ~POINT_IS_SHARP) - indirect.gloss.first] = uvec2(packHalf2x16(radiance.rg), floatBitsToUint(radiance.b));
    } else {
        store_in_cell(point, radiance);
    }
}
