// Ambient occlusion is kept at half resolution, row by row. Texel `t` is that of pixel `2 * t`: the
// upper 24 bits of its depth, which are 0 where nothing is drawn, and how open it is in 8.
#ifndef VIEW_LIGHTING_OCCLUSION
#define VIEW_LIGHTING_OCCLUSION

#include "raster/views.glsl"

layout(std430) readonly buffer Occlusion { uint occlusion[]; };

// How many pixels' widths a neighbour may be from a surface's plane and still share its occlusion.
const float PLANE_TOLERANCE_PX = 6.0;

ivec2 occlusion_size() {
    return ivec2(views[0].region.size + 1) >> 1;
}

uint pack_occlusion(float depth, float openness) {
    return (floatBitsToUint(depth) & ~255u) | uint(int(clamp(openness, 0.0, 1.0) * 255.0 + 0.5));
}

float occlusion_depth(uint bits) {
    return uintBitsToFloat(bits & ~255u);
}

vec3 view_position(vec2 pixel, float depth) {
    return vec3((pixel - views[0].pose.center_px) * (1.0 / views[0].pose.focal_px) * divisor_at(views[0].pose, depth), depth);
}

// A surface's plane in view space, scaled so that the tolerance is 1.
vec4 surface_plane(ivec2 pixel, float depth, vec3 face_normal) {
    vec3 normal = mat3(views[0].pose.view_from_world) * face_normal;
    float tolerance = PLANE_TOLERANCE_PX * divisor_at(views[0].pose, depth) / views[0].pose.focal_px.y + 1e-4 * depth;
    return vec4(normal, -dot(normal, view_position(vec2(pixel) + 0.5, depth))) / tolerance;
}

// A texel's openness times its weight, and that weight, which is next to nothing off the plane.
vec2 weighed_openness(ivec2 texel, vec4 plane) {
    texel = clamp(texel, ivec2(0), occlusion_size() - 1);
    uint bits = occlusion[texel.y * occlusion_size().x + texel.x];
    float off = dot(plane, vec4(view_position(vec2(2 * texel) + 0.5, occlusion_depth(bits)), 1));
    return vec2(float(int(bits & 255)) / 255.0, 1) * max(1.0 - off * off, 1e-3);
}

// The share of the sky's diffuse light that reaches a pixel.
float openness_at(ivec2 pixel, float depth, vec3 face_normal) {
    vec4 plane = surface_plane(pixel, depth, face_normal);
    // An even pixel also takes a little of the next texel, in case its own is on another surface.
    vec2 next = mix(vec2(0.1), vec2(0.5), notEqual(pixel & 1, ivec2(0)));
    ivec2 texel = pixel >> 1;
    vec2 sum = mix(mix(weighed_openness(texel, plane), weighed_openness(texel + ivec2(1, 0), plane), next.x),
                   mix(weighed_openness(texel + ivec2(0, 1), plane), weighed_openness(texel + 1, plane), next.x), next.y);
    return sum.x / sum.y;
}

#endif
