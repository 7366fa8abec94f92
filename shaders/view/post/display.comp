#version 460
// Maps the frame's linear values to 8-bit sRGB.
#include "core/prelude.glsl"
#include "view/post/develop.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

layout(rgba16f) readonly uniform image2D radiance;
uniform sampler2D glow;
layout(std430) readonly buffer Adaptation { float adapted_stops; };
layout(rgba8) writeonly uniform image2D display;
layout(rgba16f) readonly uniform image2D coverage;
// The radiance once more, with the coverage in alpha.
layout(rgba16f) writeonly uniform image2D covered;
layout(push_constant) uniform Constants { DisplayConstants constants; };

// Black for none, then blue, green, yellow and red, to white at 16 layers.
vec3 heat(float layers) {
    const vec3 STOPS[] = vec3[](vec3(0), vec3(0.1, 0.2, 0.7), vec3(0.1, 0.7, 0.3), vec3(0.95, 0.85, 0.1),
                                vec3(0.9, 0.15, 0.1), vec3(1));
    float place = layers < 1.0 ? 0.0 : 1.0 + log2(layers);
    vec3 color = STOPS[0];
    [[unroll]] for (int i = 1; i < STOPS.length(); i++) color = mix(color, STOPS[i], clamp(place - float(i - 1), 0.0, 1.0));
    return color;
}

vec3 with_bloom(vec3 value, ivec2 pixel) {
    if (constants.bloom > 0.0) {
        value = mix(value, textureLod(glow, (vec2(pixel) + 0.5) * constants.glow_uv_per_pixel, 0.0).rgb, constants.bloom);
    }
    return value;
}

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(pixel, ivec2(constants.size)))) return;
    vec3 value = imageLoad(radiance, pixel).rgb, color;
    float alpha = 1.0;
#ifdef WITH_COVERAGE
    // Anti-aliasing rounds what is wholly covered.
    vec2 shares = imageLoad(coverage, pixel).rg;
    shares = mix(shares, vec2(1), greaterThan(shares, vec2(0.998)));
    imageStore(covered, pixel, vec4(value, shares.r));
    // A display's picture is not premultiplied, so a glow needs some alpha to show.
    alpha = max(shares.r, shares.g);
    value /= max(alpha, 0.5 / 255.0);
#endif
    if (constants.view == VIEW_LIT) {
        color = develop(with_bloom(value, pixel) * exp2(adapted_stops), pixel, constants.agx);
    } else if (constants.view == VIEW_NORMALS) {
        color = value == vec3(0) ? value : value * 0.5 + 0.5;
    } else if (constants.view == VIEW_MOTION) {
        color = value / 32.0 + 0.5;
    } else if (constants.view == VIEW_OVERDRAW || constants.view == VIEW_TRANSPARENCY) {
        color = heat(value.r);
    } else {
        color = encode_srgb(value);
    }
    imageStore(display, pixel, vec4(alpha > 0.0 ? color : vec3(0), alpha));
}
