// What glTF's material extensions add to a `SurfacePoint`, and their 32 bytes.
#ifndef VIEW_GBUFFER_LOBES
#define VIEW_GBUFFER_LOBES

#include "view/gbuffer/point.glsl"

// What a surface that is no metal reflects head-on, at an index of refraction of 1.5.
const float PAINT_F0 = 0.04;

// Directions are unit vectors in the world.
struct Lobes {
    bool unlit;
    // What the part that is no metal reflects head-on, and a factor on all that it reflects.
    vec3 paint_f0;
    float specular;
    float translucency;
    // Black stands for the base colour.
    vec3 translucency_color;
    float transmission;
    float coat;
    float coat_roughness;
    vec3 coat_normal;
    vec3 sheen_color;
    float sheen_roughness;
    float anisotropy;
    vec3 anisotropy_direction;
    float film;
    float film_ior;
    float film_nm;
};

// Those of a point that has none.
Lobes plain_lobes(SurfacePoint p) {
    return Lobes(false, vec3(PAINT_F0), 1.0, p.translucency, vec3(0), 0.0, 0.0, 0.0, p.normal, vec3(0), 0.0, 0.0, vec3(1, 0, 0), 0.0, 1.0, 0.0);
}

// Most materials need only the first half.
struct PackedLobes {
    uvec4 first;
    uvec4 second;
};

const uint LOBES_UNLIT = 1 << 24, LOBES_SECOND_HALF = 1 << 25;

// Where this is false, `second` need not be stored or loaded.
bool has_second_half(uvec4 first) {
    return (first.x & LOBES_SECOND_HALF) != 0;
}

uint pack_color_and_share(vec3 color, float share) {
    return pack_bytes(vec4(sqrt(color), share) * 255.0);
}

uint pack_direction_and_share(vec3 direction, float share) {
    return pack_direction(direction) | uint(round_to_int(share * 255.0)) << 24;
}

// Shares and colours must be from 0 to 1.
PackedLobes pack_lobes(Lobes l) {
    bool has_second = l.sheen_color != vec3(0) || l.anisotropy > 0.0 || l.film > 0.0;
    uint flags = (l.unlit ? LOBES_UNLIT : 0) | (has_second ? LOBES_SECOND_HALF : 0);
    return PackedLobes(
        uvec4(pack_bytes(vec4(l.specular, l.coat_roughness, l.transmission, 0) * 255.0) | flags, pack_hdr(l.paint_f0),
              pack_direction_and_share(l.coat_normal, l.coat), pack_color_and_share(l.translucency_color, l.translucency)),
        uvec4(pack_color_and_share(l.sheen_color, l.sheen_roughness), pack_direction_and_share(l.anisotropy_direction, l.anisotropy),
              packUnorm2x16(vec2(l.film, 1.0 / l.film_ior)), floatBitsToUint(l.film_nm)));
}

Lobes unpack_lobes(PackedLobes bits) {
    uvec4 first = bits.first, second = has_second_half(first) ? bits.second : uvec4(0);
    vec4 shares = unpackUnorm4x8(first.x), through = unpackUnorm4x8(first.w), sheen = unpackUnorm4x8(second.x);
    vec2 film = unpackUnorm2x16(second.z);
    return Lobes((first.x & LOBES_UNLIT) != 0, unpack_hdr(first.y), shares.x, through.a, through.rgb * through.rgb, shares.z,
                 unpackUnorm4x8(first.z).a, shares.y, unpack_direction(first.z), sheen.rgb * sheen.rgb, sheen.a,
                 unpackUnorm4x8(second.y).a, unpack_direction(second.y), film.x, 1.0 / max(film.y, 1e-3), uintBitsToFloat(second.w));
}

#endif
