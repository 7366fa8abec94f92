#version 460
// One step of bloom's pyramid: down to half the size or, with UPSAMPLE, up to twice the size and
// blended with the level that was made on the way down.
#include "common/prelude.glsl"
#include "post/history.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

uniform sampler2D source;
layout(rgba16f) uniform image2D level;
layout(push_constant) uniform Constants { BloomConstants constants; };

void main() {
    ivec2 texel = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(texel, ivec2(constants.size)))) return;
    // Levels are exactly 2 to 1, also at odd sizes, or a highlight's glow would pulse as it moved.
#ifdef UPSAMPLE
    const float SOURCE_TEXELS = 0.5, SPREAD = 0.5;
#else
    // The four samples weigh 4x4 texels by 1, 3, 3, 1 along each side.
    const float SOURCE_TEXELS = 2.0, SPREAD = 0.75;
#endif
    vec2 uv = (vec2(texel) + 0.5) * SOURCE_TEXELS * constants.source_texel, d = SPREAD * constants.source_texel;
    vec3 color = 0.25 * (textureLod(source, uv - d, 0.0).rgb + textureLod(source, uv + vec2(d.x, -d.y), 0.0).rgb
                       + textureLod(source, uv + d, 0.0).rgb + textureLod(source, uv + vec2(-d.x, d.y), 0.0).rgb);
#ifdef UPSAMPLE
    color = mix(color, imageLoad(level, texel).rgb, constants.own_share);
#endif
    imageStore(level, texel, vec4(sanitized(color), 1));
}
