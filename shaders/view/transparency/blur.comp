#version 460
// Makes one level of the opaque picture that rough glass shows.
#include "core/prelude.glsl"
#include "core/radiance.glsl"
#include "view/transparency/blurred.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

layout(rgba16f) readonly uniform image2D radiance;
layout(push_constant) uniform Constants { uint level; };

Blend load_pixel(ivec2 pixel) {
    pixel = min(pixel, ivec2(views[0].region.size) - 1);
    float depth = key_depth(load_depth_key(pixel));
    bool is_behind = depth > uintBitsToFloat(blur.farthest_depth) || (layer_heads[texel_index(pixel)] & HEAD_BLURS) != 0;
    float weight = is_behind ? 1.0 : exp2(-15.0);
    vec4 color = imageLoad(radiance, pixel);
    return Blend(vec4(sanitized(color.rgb), color.a) * weight, weight / depth, weight);
}

void main() {
    ivec2 texel = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(texel, level_size(level)))) return;
    Blend sum = NO_BLEND;
    if (level == 0) {
        [[unroll]] for (int i = 0; i < 4; i++) add(sum, load_pixel(2 * texel + ivec2(i & 1, i >> 1)), 0.25);
    } else {
        const vec4 SHARES = vec4(1, 3, 3, 1) / 8.0;
        [[unroll]] for (int i = 0; i < 16; i++) {
            add(sum, load_blend(level - 1, 2 * texel - 1 + ivec2(i & 3, i >> 2)), SHARES[i & 3] * SHARES[i >> 2]);
        }
    }
    store_blend(level, texel, sum);
}
