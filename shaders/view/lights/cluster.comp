#version 460
// Fills the rows that `lights.glsl` describes, which start as zeros. A thread makes one word.
#include "core/prelude.glsl"
#include "view/lights/frame.glsl"

layout(local_size_x = LIST_GROUP_SIZE) in;

layout(std430) readonly buffer Lights { LightInfo lights[]; };
layout(std430) buffer LightMasks { uint light_masks[]; };
layout(push_constant) uniform Constants { Pose pose; };

// Covers jitter and rounding.
const float MARGIN_PX = 1.0, MARGIN_SLICES = 0.01;

// Whether some of the spherical sector that a light fills is on the positive side of a plane.
bool reaches_side(LightInfo light, vec4 plane) {
    float along = dot(plane.xyz, light.direction), cosine = max(light.cos_outer, -1.0);
    float edge = along * cosine + sqrt(max((1.0 - along * along) * (1.0 - cosine * cosine), 0.0));
    float extent = along >= cosine ? 1.0 : max(edge, 0.0);
    return dot(plane.xyz, light.from_eye) + plane.w + extent * light.range >= 0.0;
}

vec4 to_world_axes(vec4 plane) {
    return vec4(plane.xyz * mat3(pose.view_from_world), plane.w) / length(plane.xyz);
}

// Positive for the pixels from `pixel` on, along an axis of the picture.
vec4 pixel_plane(vec2 axis, vec2 pixel) {
    float place = dot(axis, (pixel - pose.center_px) / pose.focal_px);
    return to_world_axes(pose.perspective != 0 ? vec4(axis, -place, 0) : vec4(axis, 0, -place));
}

vec4 slice_plane(float slice) {
    return to_world_axes(vec4(0, 0, 1, -exp2((slice - lighting.slice_bias) / lighting.slice_scale)));
}

vec4[4] planes_of(uint row) {
    const vec4 OPEN = vec4(0, 0, 0, 1);
    if (row < LIGHT_SLICES) {
        return vec4[](row == 0 ? OPEN : slice_plane(float(row) - MARGIN_SLICES),
                      row == LIGHT_SLICES - 1 ? OPEN : -slice_plane(float(row + 1) + MARGIN_SLICES), OPEN, OPEN);
    }
    uvec2 tile = uvec2((row - LIGHT_SLICES) % lighting.tiles.x, (row - LIGHT_SLICES) / lighting.tiles.x);
    vec2 low = vec2(tile << lighting.tile_bits) - MARGIN_PX, high = vec2((tile + 1) << lighting.tile_bits) + MARGIN_PX;
    return vec4[](pixel_plane(vec2(1, 0), low), pixel_plane(vec2(0, 1), low),
                  -pixel_plane(vec2(1, 0), high), -pixel_plane(vec2(0, 1), high));
}

void main() {
    // The word is the same across a workgroup, so its threads load the same lights.
    uint row = gl_GlobalInvocationID.x, word = gl_WorkGroupID.y;
    if (row >= LIGHT_SLICES + lighting.tiles.x * lighting.tiles.y) return;
    vec4 planes[4] = planes_of(row);
    uint bits = 0;
    for (uint bit = 0; bit < min(32, lighting.light_count - 32 * word); bit++) {
        LightInfo light = lights[32 * word + bit];
        uint inside = 1;
        [[unroll]] for (uint i = 0; i < 4; i++) inside &= uint(reaches_side(light, planes[i]));
        bits |= inside << bit;
    }
    if (bits == 0) return;
    light_masks[row * lighting.row_words + lighting.summary_words + word] = bits;
    atomicOr(light_masks[row * lighting.row_words + word / 32], 1u << (word & 31));
}
