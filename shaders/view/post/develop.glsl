// From exposed radiance to the values of an 8-bit sRGB picture.
#include "core/noise.glsl"
#include "view/post/tone_map.glsl"

// The curve is fitted by square roots, which are far cheaper than a power, to a thirtieth of a step.
vec3 encode_srgb(vec3 linear) {
    linear = clamp(linear, 0.0, 1.0);
    vec3 root2 = sqrt(linear), root4 = sqrt(root2);
    vec3 curve = root4 * (0.204145 - 0.314147 * root2) + 1.102399 * root2 + 0.073348 * linear - 0.065706;
    return mix(curve, 12.92 * linear, lessThan(linear, vec3(0.0031308)));
}

vec3 develop(vec3 value, ivec2 pixel, uint agx) {
    if (agx != 0) {
        value = tone_map_agx(value);
    } else {
        value = tone_map_neutral(value);
    }
    // Less than a step of noise keeps the sky's slow gradients from banding.
    return encode_srgb(value) + (pixel_noise(pixel, 0) - 0.5) * (0.9 / 255.0);
}
