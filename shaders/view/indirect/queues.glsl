// This frame's rays and points. They have fixed places, and lists name those that are in use. So nothing
// depends on the order in which threads run.
#ifndef VIEW_INDIRECT_QUEUES
#define VIEW_INDIRECT_QUEUES

#include "core/dispatch.glsl"

layout(std430) buffer Queues { IndirectQueues queues; };
layout(std430) buffer Rays { TracedRay rays[]; };
layout(std430) buffer Hits { RayHit hits[]; };
layout(std430) buffer Rays__pairs { uint64_t ray_pairs[]; };
layout(std430) buffer Hits__pairs { uint64_t hit_pairs[]; };
layout(std430) buffer RayList { uint ray_list[]; };
layout(std430) buffer Points { HitPoint points[]; };
layout(std430) buffer ShadowList { uint shadow_list[]; };

const uint HIT_SLOT_MASK = 0xffffff, HIT_IS_FRONT = 1 << 24;
// Its instance has changed in this frame.
const uint HIT_HAS_MOVED = 1 << 25;
// Its hit gets a colour of its own, and not that of its cell.
const uint RAY_IS_SHARP = 1 << 24;
const uint POINT_IS_SHARP = 1u << 31;

// Gives `place` the next index of a `WorkQueue`.
#define ENQUEUE(place, queue)           \
    COUNT_BY_KEY(place, queue.count, 0) \
    if (place % LIST_GROUP_SIZE == 0) atomicMax(queue.groups.x, place / LIST_GROUP_SIZE + 1);

// As in `load_transform`, loads of 64 bits halve a software driver's work.
TracedRay load_ray(uint index) {
    uvec2 w[4];
    [[unroll]] for (uint i = 0; i < 4; i++) w[i] = unpack32(ray_pairs[4 * index + i]);
    return TracedRay(uintBitsToFloat(uvec3(w[0], w[1].x)), w[1].y, uintBitsToFloat(uvec3(w[2], w[3].x)), uintBitsToFloat(w[3].y));
}

RayHit load_hit(uint index) {
    uvec2 w[4];
    [[unroll]] for (uint i = 0; i < 4; i++) w[i] = unpack32(hit_pairs[4 * index + i]);
    return RayHit(uintBitsToFloat(w[0].x), w[0].y, w[1].x, w[1].y, w[2].x, w[2].y, w[3]);
}

// How far a ray starts from a surface of the ray scene, for the rounding of its position.
float clearance_at(vec3 position) {
    return 2e-6 * (dot(abs(position), vec3(1)) + 16.0);
}

#endif
