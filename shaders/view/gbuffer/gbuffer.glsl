// What shading hands to lighting: 16 bytes for each covered pixel. It is an image where the
// visibility buffer is one, and else a buffer, row by row.
#ifndef VIEW_GBUFFER_GBUFFER
#define VIEW_GBUFFER_GBUFFER

#include "core/directions.glsl"
#include "core/rounding.glsl"
#include "raster/views.glsl"

#if defined(TARGET_IMAGE)
layout(rgba32ui) uniform uimage2D gbuffer;
#elif defined(GBUFFER_WRITABLE)
layout(std430) writeonly buffer Gbuffer { u64vec2 gbuffer[]; };
#elif defined(GBUFFER_EDITABLE)
layout(std430) buffer Gbuffer { uvec4 gbuffer[]; };
#else
layout(std430) readonly buffer Gbuffer { uvec4 gbuffer[]; };
#endif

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

uvec4 pack_point(SurfacePoint p) {
    uvec2 normal = uvec2(round_to_int(fold_direction(p.normal) * 2047.0) + 2047);
    vec3 factors = clamp(vec3(p.metallic, p.roughness, p.translucency), 0.0, 1.0) * vec3(63, 255, 127);
    factors.x = 4.0 * roundEven(factors.x) + ceil(3.0 * sqrt(clamp(p.simplification, 0.0, 1.0)) - 0.3);
    return uvec4(pack_bytes(clamp(vec4(sqrt(max(p.base_color, 0.0)), p.occlusion), 0.0, 1.0) * 255.0),
                 normal.x | normal.y << 12 | uint(p.simplification < 0.0) << 24 | uint(round_to_int(factors.z)) << 25,
                 pack_bytes(vec4(factors.xy, fold_direction(p.face_normal) * 127.0)), pack_hdr(p.emissive));
}

SurfacePoint unpack_point(uvec4 bits) {
    vec4 color = unpackUnorm4x8(bits.x);
    vec3 factors = vec3(ivec3(bits.zzz >> uvec3(2, 8, 0) & uvec3(63, 255, 3))) / vec3(63, 255, 3);
    vec2 normal = vec2(ivec2(bits.y & 0xfff, (bits.y >> 12) & 0xfff) - 2047) / 2047.0;
    return SurfacePoint(color.rgb * color.rgb, factors.x, factors.y, color.a, float(int(bits.y >> 25)) / 127.0,
                        unpack_hdr(bits.w), unfold_direction(normal), unfold_direction(unpackSnorm4x8(bits.z).zw),
                        (bits.y & 1 << 24) != 0 ? -1.0 : factors.z * factors.z);
}

#if defined(GBUFFER_WRITABLE) || defined(GBUFFER_EDITABLE)
void store_point(uvec2 pixel, SurfacePoint point) {
    uvec4 bits = pack_point(point);
#ifdef TARGET_IMAGE
    imageStore(gbuffer, ivec2(pixel), bits);
#elif defined(GBUFFER_EDITABLE)
    gbuffer[pixel.y * views[0].region.size.x + pixel.x] = bits;
#else
    gbuffer[pixel.y * views[0].region.size.x + pixel.x] = u64vec2(join_words(bits.xy), join_words(bits.zw));
#endif
}
#endif

#ifndef GBUFFER_WRITABLE
SurfacePoint load_point(uvec2 pixel) {
#ifdef TARGET_IMAGE
    return unpack_point(imageLoad(gbuffer, ivec2(pixel)));
#else
    return unpack_point(gbuffer[pixel.y * views[0].region.size.x + pixel.x]);
#endif
}
#endif

#endif
