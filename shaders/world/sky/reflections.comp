#version 460
// Blurs a panorama with the GGX lobe of one level's roughness, as seen head-on.
#include "core/prelude.glsl"
#include "world/sky/panorama.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

uniform sampler2D sky_image;
layout(std140) uniform SkyHarmonics { SkyLight sky_harmonics; };
layout(rgba16f) writeonly uniform image2D levels[MAX_REFLECTION_LEVELS];
layout(push_constant) uniform Constants { ReflectionConstants constants; };

// The mean radiance over about this many steradians.
vec3 radiance_over(vec3 direction, float solid_angle) {
    vec2 size = vec2(textureSize(sky_image, 0));
    float level = 0.5 * log2(solid_angle * size.x * size.y / (2.0 * PI * PI));
    return max(textureLod(sky_image, panorama_uv(direction), level).rgb, 0.0);
}

// Each sample stands for the part of the lobe around it, so that few of them leave no noise.
vec3 over_lobe(vec3 axis, vec3 side, float alpha) {
    mat3 world_from_lobe = mat3(side, cross(axis, side), axis);
    float alpha2 = alpha * alpha, count = float(constants.samples);
    // The share of the half vectors that reflect above the surface.
    float above = 1.0 / (1.0 + alpha2);
    vec4 sum = vec4(0);
    for (uint i = 0; i < constants.samples; i++) {
        float share = (float(i) + 0.5) / count * above, around = 2.0 * PI * fract(0.381966 * float(i));
        float cos2_half = (1.0 - share) / (1.0 + (alpha2 - 1.0) * share), cosine = 2.0 * cos2_half - 1.0;
        vec3 direction = vec3(vec2(cos(around), sin(around)) * sqrt(max(1.0 - cosine * cosine, 0.0)), cosine);
        float spread = 1.0 + (alpha2 - 1.0) * cos2_half;
        float density = alpha2 / (4.0 * PI * spread * spread);
        float masking = cosine / (cosine + sqrt(mix(cosine * cosine, 1.0, alpha2)));
        sum += vec4(radiance_over(world_from_lobe * direction, 2.0 * above / (count * density)), 1) * masking;
    }
    return sum.rgb / sum.w;
}

void main() {
    ivec2 texel = ivec2(gl_GlobalInvocationID.xy), size = ivec2(constants.width, constants.width / 2);
    vec2 uv = (vec2(texel) + 0.5) / vec2(size);
    vec3 radiance;
    if (constants.level == 0) {
        radiance = radiance_over(panorama_direction(uv), 2.0 * PI * PI / float(size.x * size.y));
    } else {
        // The outer rows all hold the pole, or clamping to them would pinch the picture there.
        bool is_pole = texel.y == 0 || texel.y == size.y - 1;
        if (is_pole) uv = vec2(0.5, round(uv.y));
        float roughness = roughness_at(constants.level_share);
        radiance = over_lobe(panorama_direction(uv), panorama_direction(vec2(uv.x + 0.25, 0.5)), roughness * roughness);
    }
    imageStore(levels[constants.level], texel, vec4(min(radiance / sky_harmonics.reflection_unit, HALF_MAX), 1));
}
