#version 460
// Feeds the hardware's pixels to the pixel function. There are no attachments.
#ifdef AFTER_MESH_SHADER
#extension GL_EXT_mesh_shader : require
#define PER_TRIANGLE perprimitiveEXT flat
#else
#define PER_TRIANGLE flat
#endif
#include "core/prelude.glsl"
#include "raster/raster.glsl"

// What `project` returns, without the divisor.
layout(location = 0) in vec3 homogeneous;
layout(location = 1) flat in uint visible_index;
layout(location = 2) PER_TRIANGLE in uint triangle;
#ifdef HAS_PIXEL_HOOKS
layout(location = 3) in vec4 varyings[VARYING_COUNT];
layout(location = 3 + VARYING_COUNT) flat in vec4 first_varyings[VARYING_COUNT];
#endif

void main() {
    Interpolated inputs;
#ifdef HAS_PIXEL_HOOKS
    [[unroll]] for (uint i = 0; i < VARYING_COUNT; i++) {
        // Interpolation rounds even a value that all corners share, and a UV may index data.
        bvec4 is_shared = lessThanEqual(abs(varyings[i] - first_varyings[i]), abs(first_varyings[i]) * 2e-5);
        inputs.value.at[i] = mix(varyings[i], first_varyings[i], is_shared);
        inputs.dx.at[i] = dFdxFine(varyings[i]);
        inputs.dy.at[i] = dFdyFine(varyings[i]);
    }
#endif
    // The hardware rounds the corners that it clips, which moves a steep surface. In an orthographic
    // view that can be much more than the depth itself, so it is undone.
    float depth = homogeneous.z;
    float exact_depth = depth + dot(vec2(dFdx(depth), dFdy(depth)), gl_FragCoord.xy - homogeneous.xy);

    Draw draw = begin_draw(visible_index);
    depth = draw.pose.perspective != 0 ? max(depth, draw.pose.near) : exact_depth;
    uvec2 pixel = uvec2(gl_FragCoord.xy);
    // One draw serves views of different sizes.
    if (any(greaterThanEqual(pixel, views[draw.view].region.size)) || !(depth >= draw.pose.near)) return;
    draw_pixel(draw, triangle, gl_FrontFacing, inputs, pixel, depth);
}
