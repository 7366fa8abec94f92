// Aims some diffuse rays at bright spots, such as a glowing panel or a patch of sun, which few would find
// by chance. Their weights make up for it, so badly chosen spots add noise and no error.
#include "view/indirect/sampling.glsl"

layout(std430) readonly buffer LastSpots { Spots spots; };

// With all spots there, this share of the rays is aimed.
const float MOST_AIMED = 0.4;

// A spot as a point sees it.
struct Cone {
    vec3 axis;
    // 1 less the cosine of its half angle.
    float height;
    // In proportion to the chance that it is aimed at.
    float appeal;
};

Cone cone_of(uint spot, vec3 origin, vec3 normal) {
    vec3 offset = spots.at[spot].center + indirect.origin_shift - origin;
    float distance2 = max(dot(offset, offset), 1e-12), sine2 = clamp(spots.at[spot].radius * spots.at[spot].radius / distance2, 1e-5, 1.0);
    vec3 axis = offset * inversesqrt(distance2);
    // A wide one is found often enough.
    return Cone(axis, 0.5 * sine2, min(sine2, 0.05) * max(dot(axis, normal), 0.0));
}

// A direction, and its weight. `lot` is from 0 to 1.
vec4 aimed_direction(vec3 origin, vec3 normal, vec2 numbers, float lot) {
    float total = 0.0;
    for (uint i = 0; i < spots.count; i++) total += cone_of(i, origin, normal).appeal;
    float aimed = total > 1e-12 ? MOST_AIMED * min(float(spots.count) * (2.0 / float(SPOT_COUNT)), 1.0) : 0.0;
    vec3 direction = diffuse_direction(normal, numbers);
    if (aimed == 0.0) return vec4(direction, 1);

    Cone drawn = Cone(normal, 0.0, 0.0);
    float left = lot / aimed * total;
    for (uint i = 0; i < spots.count; i++) {
        Cone cone = cone_of(i, origin, normal);
        if (left >= 0.0 && left < cone.appeal) drawn = cone;
        left -= cone.appeal;
    }
    if (drawn.appeal > 0.0) direction = axes_around(drawn.axis) * on_sphere(numbers, 1.0 - 0.999 * drawn.height);

    float density = 0.0, plain = max(dot(direction, normal), 0.0) / PI;
    for (uint i = 0; i < spots.count; i++) {
        Cone cone = cone_of(i, origin, normal);
        vec3 off = direction - cone.axis;
        if (0.5 * dot(off, off) <= cone.height) density += cone.appeal / (2.0 * PI * cone.height);
    }
    return vec4(direction, plain / max(mix(plain, density / total, aimed), 1e-20));
}
