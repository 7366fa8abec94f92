#version 460
// Multiplies and blends sRGB values, as libraries of interfaces expect.
#include "core/prelude.glsl"
#include "view/post/develop.glsl"

layout(set = 1, binding = 0) uniform sampler2D textures_2d[];
layout(push_constant) uniform Constants { FlatDraw draw; };

layout(location = 0) in vec2 uv;
layout(location = 1) in vec4 color;

layout(location = 0) out vec4 painted;

void main() {
    vec4 texel = vec4(1);
    if (draw.texture_index != NO_TEXTURE) texel = texture(textures_2d[draw.texture_index], uv);
    if (draw.texture_is_linear != 0) texel = vec4(encode_srgb(texel.rgb), clamp(texel.a, 0.0, 1.0));
    painted = color * texel;
    if (draw.is_premultiplied == 0) painted.rgb *= painted.a;
}
