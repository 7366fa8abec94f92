// What lighting needs to know of any surface, and its 16 bytes.
#ifndef VIEW_GBUFFER_POINT
#define VIEW_GBUFFER_POINT

#include "core/directions.glsl"
#include "core/rounding.glsl"

// Normals are in the world, and on the side of the eye.
struct SurfacePoint {
    vec3 base_color;
    float metallic;
    float roughness;
    float occlusion;
    float translucency;
    vec3 emissive;
    vec3 normal;
    // The triangle's own, good to a degree. Shadows need it to tell the surface from its casters.
    vec3 face_normal;
    // From 0 where the camera and the lights draw the source triangles, to 1 where they may be as far
    // from those as is allowed. -1 for a source triangle that is so large that its plane holds for
    // the texels around it.
    float simplification;
    // Whether `Lobes` go with it. They then hold its translucency.
    bool has_lobes;
};

// Three 9-bit mantissas with one 5-bit exponent.
uint pack_hdr(vec3 color) {
    color = clamp(color, 0.0, 65408.0);
    int exponent = max(int(floatBitsToUint(max(color.r, max(color.g, color.b))) >> 23) - 126, -15);
    uvec3 mantissas = uvec3(min(round_to_int(color * uintBitsToFloat(uint(136 - exponent) << 23)), 511));
    return mantissas.r | mantissas.g << 9 | mantissas.b << 18 | uint(exponent + 15) << 27;
}

vec3 unpack_hdr(uint bits) {
    return vec3(ivec3((uvec3(bits) >> uvec3(0, 9, 18)) & 511)) * uintBitsToFloat(((bits >> 27) + 103) << 23);
}

uint pack_bytes(vec4 values) {
    uvec4 bytes = uvec4(round_to_int(values)) & 0xff;
    return bytes.x | bytes.y << 8 | bytes.z << 16 | bytes.w << 24;
}

// In the low 24 bits.
uint pack_direction(vec3 direction) {
    uvec2 folded = uvec2(round_to_int(fold_direction(direction) * 2047.0) + 2047);
    return folded.x | folded.y << 12;
}

vec3 unpack_direction(uint bits) {
    return unfold_direction(vec2(ivec2(bits & 0xfff, (bits >> 12) & 0xfff) - 2047) / 2047.0);
}

// Translucency has seven bits. Twentieths and eighths are exact, and the greatest value says that there are lobes.
const float TRANSLUCENCY_STEPS = 120.0;
const uint SEE_LOBES = 127;

uvec4 pack_point(SurfacePoint p) {
    vec3 factors = clamp(vec3(p.metallic, p.roughness, p.translucency), 0.0, 1.0) * vec3(63, 255, TRANSLUCENCY_STEPS);
    uint translucency = p.has_lobes ? SEE_LOBES : uint(round_to_int(factors.z));
    factors.x = 4.0 * roundEven(factors.x) + ceil(3.0 * sqrt(clamp(p.simplification, 0.0, 1.0)) - 0.3);
    return uvec4(pack_bytes(clamp(vec4(sqrt(max(p.base_color, 0.0)), p.occlusion), 0.0, 1.0) * 255.0),
                 pack_direction(p.normal) | uint(p.simplification < 0.0) << 24 | translucency << 25,
                 pack_bytes(vec4(factors.xy, fold_direction(p.face_normal) * 127.0)), pack_hdr(p.emissive));
}

SurfacePoint unpack_point(uvec4 bits) {
    vec4 color = unpackUnorm4x8(bits.x);
    vec3 factors = vec3(ivec3(bits.zzz >> uvec3(2, 8, 0) & uvec3(63, 255, 3))) / vec3(63, 255, 3);
    return SurfacePoint(color.rgb * color.rgb, factors.x, factors.y, color.a, float(int(bits.y >> 25)) / TRANSLUCENCY_STEPS,
                        unpack_hdr(bits.w), unpack_direction(bits.y), unfold_direction(unpackSnorm4x8(bits.z).zw),
                        (bits.y & 1 << 24) != 0 ? -1.0 : factors.z * factors.z, bits.y >> 25 == SEE_LOBES);
}

#endif
