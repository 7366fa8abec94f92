#version 460
// Maps the frame's linear values to 8-bit sRGB.
#include "common/prelude.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

layout(rgba16f) readonly uniform image2D radiance;
layout(rgba8) writeonly uniform image2D display;
layout(push_constant) uniform Constants { uint view; };

// Khronos PBR Neutral: base colours come through unchanged, and highlights bleach toward white.
vec3 tone_map(vec3 color) {
    const float FRESNEL = 0.04, KNEE = 0.8 - FRESNEL, BLEACH = 0.15;
    float darkest = min(min(color.r, min(color.g, color.b)), 2.0 * FRESNEL);
    color -= darkest - darkest * darkest / (4.0 * FRESNEL);
    float peak = max(max(color.r, max(color.g, color.b)), KNEE);
    float compressed = 1.0 - (1.0 - KNEE) * (1.0 - KNEE) / (peak + 1.0 - 2.0 * KNEE);
    return mix(vec3(compressed), color * (compressed / peak), 1.0 / (BLEACH * (peak - compressed) + 1.0));
}

vec3 encode_srgb(vec3 linear) {
    linear = clamp(linear, 0.0, 1.0);
    return mix(1.055 * pow(linear, vec3(1.0 / 2.4)) - 0.055, 12.92 * linear, lessThan(linear, vec3(0.0031308)));
}

// Black for none, then blue, green, yellow and red, to white at 16 layers.
vec3 heat(float layers) {
    const vec3 STOPS[] = vec3[](vec3(0), vec3(0.1, 0.2, 0.7), vec3(0.1, 0.7, 0.3), vec3(0.95, 0.85, 0.1),
                                vec3(0.9, 0.15, 0.1), vec3(1));
    float place = layers < 1.0 ? 0.0 : 1.0 + log2(layers);
    vec3 color = STOPS[0];
    [[unroll]] for (int i = 1; i < STOPS.length(); i++) color = mix(color, STOPS[i], clamp(place - float(i - 1), 0.0, 1.0));
    return color;
}

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(pixel, imageSize(display)))) return;
    vec3 value = imageLoad(radiance, pixel).rgb, color;
    if (view == VIEW_NORMALS) {
        color = value == vec3(0) ? value : value * 0.5 + 0.5;
    } else if (view == VIEW_MOTION) {
        color = value / 32.0 + 0.5;
    } else if (view == VIEW_OVERDRAW) {
        color = heat(value.r);
    } else {
        color = encode_srgb(view == VIEW_LIT ? tone_map(value) : value);
    }
    imageStore(display, pixel, vec4(color, 1));
}
