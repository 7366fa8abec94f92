#version 460
// Traces the listed rays, or with `SHADOWS` those from the listed points to their lights.
#include "core/prelude.glsl"
#include "view/gbuffer/point.glsl"
#include "view/indirect/frame.glsl"
#include "view/indirect/queues.glsl"
#include "world/rays/trace.glsl"

layout(local_size_x = LIST_GROUP_SIZE) in;

// For each material: the share that passed it at the points that were shaded, and how many those were.
layout(std430) readonly buffer ClearShares { vec2 clear_shares[]; };

// Some rays must stop at any glass, or it would not be measured again.
const float CLEAREST = 0.97;

float clear_share(uint material, uint flags) {
    vec2 measured = clear_shares[material];
    float unmeasured = (flags & MATERIAL_TRANSMITS) != 0 ? 0.9 : 0.0;
    return (flags & MATERIAL_ADDS) != 0 ? 1.0 : measured.y > 0.0 ? min(measured.x, CLEAREST) : unmeasured;
}

#ifdef SHADOWS
void main() {
    if (gl_GlobalInvocationID.x >= queues.shadows.count) return;
    uint index = shadow_list[gl_GlobalInvocationID.x], seed = hash(points[index].ray) - indirect.age;
    Landing landing = trace(points[index].position, points[index].to_light, points[index].light_distance, NO_FOOTING, RAY_IS_SHADOWED, true, seed);
    if (landing.contact.leaf != NO_LEAF) points[index].shadowed = vec3(0);
}
#else
void main() {
    if (gl_GlobalInvocationID.x >= queues.rays.count) return;
    uint index = ray_list[gl_GlobalInvocationID.x];
    TracedRay ray = load_ray(index);
    Footing footing = Footing(unpack_normal(ray.footing), 1.5 * pixel_metres(distance(ray.origin, indirect.eye)), false);
    Landing landing = trace(ray.origin, ray.direction, FAR_AWAY, footing, RAY_SEES, false, hash(index) + indirect.age);
    if (landing.contact.leaf == NO_LEAF) {
        hits[index].distance = FAR_AWAY;
    } else {
        uint flags = (landing.is_front ? HIT_IS_FRONT : 0) | (changed_this_frame(landing.slot) ? HIT_HAS_MOVED : 0);
        hit_pairs[4 * index] = join_words(uvec2(floatBitsToUint(landing.contact.distance), landing.slot | flags));
        hit_pairs[4 * index + 1] = join_words(uvec2(landing.contact.triangle, packUnorm2x16(landing.contact.weights)));
        hit_pairs[4 * index + 2] = join_words(uvec2(pack_direction(landing.normal), landing.material));
    }
}
#endif
