// Random directions.
#ifndef VIEW_INDIRECT_SAMPLING
#define VIEW_INDIRECT_SAMPLING

#include "core/noise.glsl"
#include "view/indirect/frame.glsl"

// Four independent numbers from 0 up to 1, which differ from frame to frame.
vec4 random_numbers(uint seed) {
    uint first = hash(hash(seed) + indirect.age), second = hash(first);
    return vec4(ivec4(first & 0xffff, first >> 16, second & 0xffff, second >> 16)) / 65536.0;
}

// A point of the unit square. The points of one `index` in any run of frames are evenly spread, and so are
// those of any run of indices in one frame.
vec2 even_numbers(uint index) {
    const uvec2 BY_INDEX = uvec2(3242174889u, 2447445414u), BY_FRAME = uvec2(1779033703u, 3144134277u);
    return vec2(ivec2((index * BY_INDEX + indirect.age * BY_FRAME) >> 8)) / float(1 << 24);
}

// A third number for those.
float even_lot(uint index) {
    return unit_float(index * 3518319155u + indirect.age * 2654435769u);
}

// The place on Hilbert's curve through a square of 64, on which neighbours have near places.
uint curve_index(ivec2 probe) {
    uint index = hash(uint(probe.x >> 6 | probe.y >> 6 << 16));
    [[unroll]] for (int side = 32; side > 0; side /= 2) {
        bvec2 is_far = notEqual(probe & side, ivec2(0));
        index += uint(side * side * ((is_far.x ? 3 : 0) ^ (is_far.y ? 1 : 0)));
        probe = is_far.y ? probe : (is_far.x ? ~probe : probe).yx;
    }
    return index;
}

// Even over the sphere, above the height `lowest`.
vec3 on_sphere(vec2 numbers, float lowest) {
    float height = mix(1.0, lowest, numbers.x), turn = 2.0 * PI * numbers.y;
    return vec3(vec2(cos(turn), sin(turn)) * sqrt(max(1.0 - height * height, 0.0)), height);
}

// Axes whose third is the normal. Most of the world's normals lie far from the one where they flip.
mat3 axes_around(vec3 normal) {
    const vec3 POLE = vec3(0.48, 0.6, 0.64);
    vec3 first = normalize(cross(abs(dot(normal, POLE)) < 0.999 ? POLE : vec3(0, 1, 0), normal));
    return mat3(first, cross(normal, first), normal);
}

// In proportion to the cosine.
vec3 diffuse_direction(vec3 normal, vec2 numbers) {
    return axes_around(normal) * on_sphere(vec2(1.0 - sqrt(1.0 - 0.9996 * numbers.x), numbers.y), 0.0);
}

// Mirrored in a microfacet that the eye sees, by the spherical caps of Dupuy and Benyoub (2023).
vec3 gloss_direction(vec3 normal, vec3 to_eye, float roughness, vec2 numbers) {
    mat3 axes = axes_around(normal);
    vec3 stretch = vec3(vec2(roughness * roughness), 1), seen = to_eye * axes;
    seen = normalize(vec3(seen.xy, max(seen.z, 0.01)) * stretch);
    // The lobe's faint skirt would be mostly noise.
    vec3 facet = (on_sphere(vec2(0.92 * numbers.x, numbers.y), -seen.z) + seen) * stretch;
    return reflect(-to_eye, axes * normalize(facet));
}

#endif
