#version 460
// Feeds the hardware's pixels to the pixel function. There are no attachments.
#ifdef AFTER_MESH_SHADER
#extension GL_EXT_mesh_shader : require
#define PER_TRIANGLE perprimitiveEXT flat
#else
#define PER_TRIANGLE flat
#endif
#include "common/prelude.glsl"
#include "visibility/raster.glsl"

layout(location = 0) in float depth;
layout(location = 1) flat in uint visible_index;
layout(location = 2) PER_TRIANGLE in uint triangle;
#ifdef HAS_PIXEL_HOOKS
layout(location = 3) in vec4 varyings[VARYING_COUNT];
#endif

void main() {
    Interpolated inputs;
#ifdef HAS_PIXEL_HOOKS
    [[unroll]] for (uint i = 0; i < VARYING_COUNT; i++) {
        inputs.value.at[i] = varyings[i];
        inputs.dx.at[i] = dFdxFine(varyings[i]);
        inputs.dy.at[i] = dFdyFine(varyings[i]);
    }
#endif
    Draw draw = begin_draw(visible_index);
    uvec2 pixel = uvec2(gl_FragCoord.xy);
    // One draw serves views of different sizes.
    if (any(greaterThanEqual(pixel, views[draw.view].region.size))) return;
    draw_pixel(draw, triangle, gl_FrontFacing, inputs, pixel, max(depth, draw.pose.near));
}
