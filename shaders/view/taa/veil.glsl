// History follows the one surface that leads in a pixel. A pixel's veil is what its other surfaces do to
// that: the light that they add, and the share that they take. It is a word, which is 0 without layers.
// Where it differs from the last frame's, that frame's colour would be a ghost.
#ifndef VIEW_TAA_VEIL
#define VIEW_TAA_VEIL

// The veil moves unlike the leader, or a hook changes it.
const uint VEIL_SLIPS = 1;

float veil_luma(vec3 light) {
    return dot(light, vec3(0.25, 0.5, 0.25));
}

uint pack_veil(vec3 light, float share, bool slips) {
    float luma = veil_luma(light), tint = 0.25 * (light.r - light.b) / max(luma, 1e-9);
    return packHalf2x16(vec2(luma, 0)) << 17 | (packSnorm4x8(vec4(share, tint, 0, 0)) & 0xffff) << 1 | uint(slips);
}

// Its luma, its tint times that, and its share.
vec3 unpack_veil(uint bits) {
    float luma = unpackHalf2x16(bits >> 17).x;
    vec2 values = unpackSnorm4x8(bits >> 1).xy;
    return vec3(luma, 2.0 * luma * values.y, values.x);
}

// From 0 to 3, as `pack_change` takes it. `luma` is the pixel's.
uint veil_change(uint now, uint before, float exposure_change, float luma) {
    vec3 difference = abs(unpack_veil(now) - unpack_veil(before) * vec3(exposure_change, exposure_change, 1));
    float change = max(max(difference.x, difference.y) / luma, difference.z);
    return uint(change > 0.012) + uint(change > 0.03) + uint(change > 0.07);
}

#endif
