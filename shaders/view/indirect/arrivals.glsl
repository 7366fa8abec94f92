// The light that arrives along a traced ray.
#ifndef VIEW_INDIRECT_ARRIVALS
#define VIEW_INDIRECT_ARRIVALS

#include "view/indirect/cache.glsl"
#include "view/indirect/queues.glsl"
#include "view/lights/sky.glsl"

layout(std430) readonly buffer Paces { Pace pace; };

// A ray reads the sky as blurred as this, so that a sun in a panorama is no rare and blinding find.
const float SKY_ROUGHNESS = 0.3;
// One ray brings at most so many times the mean light, or a small lamp's surface would boil.
const float MOST_CONTRAST = 100.0;

vec3 sky_along(vec3 direction) {
    return globals.sky_intensity > 0.0 ? sky_reflection(direction, SKY_ROUGHNESS) : vec3(0);
}

// As `cached_radiance`, for a hit. `around` is the mean radiance that reaches the ray's start.
mat3 arriving_parts(RayHit hit, float weight, vec3 around) {
    mat3 parts = cached_radiance(hit.key);
    // While light changes, the mean is out of date.
    float limit = pace.overall < HASTY_FRAMES ? FAR_AWAY : MOST_CONTRAST * max(luma(around), pace.mean_luma);
    float share = min(limit / max(luma(parts[0] + parts[1]) * weight, 1e-20), 1.0);
    return mat3(parts[0] * share, parts[1] * share, parts[2]);
}

// `around` stands in for what the cache does not know.
vec3 diffuse_arrival(RayHit hit, float weight, vec3 around) {
    mat3 parts = arriving_parts(hit, weight, around);
    return parts[0] + parts[1] + parts[2] * around;
}

// How much of a mean to keep, and how much of a ray to add, for a mean of so many frames. An aimed ray
// stands for less than its frame, and the mean itself fills the rest.
vec2 blend_of(float frames, float weight) {
    float added = weight / frames;
    return vec2(1.0 - (frames < 2.0 ? 1.0 / frames : added), added);
}

#endif
