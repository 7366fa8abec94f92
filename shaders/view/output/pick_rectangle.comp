#version 460
// Sets a bit for each instance that a view shows within a rectangle of its picture.
#include "core/prelude.glsl"
#include "raster/surfaces.glsl"
#include "raster/visible.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

// The first and last pixel of each view that lies over this one, in the picture.
layout(std430) readonly buffer Covers { uvec4 covers[]; };
layout(std430) buffer Picked { uint picked[]; };
layout(push_constant) uniform Constants { PickRectangle rectangle; };

void main() {
    if (any(greaterThanEqual(gl_GlobalInvocationID.xy, rectangle.size))) return;
    uvec2 pixel = rectangle.first + gl_GlobalInvocationID.xy;
    for (uint i = 0; i < rectangle.cover_count; i++) {
        if (pixel == clamp(pixel, covers[i].xy, covers[i].zw)) return;
    }
    FOR_EACH_SURFACE(surface, drawn_pixel(pixel - rectangle.view_origin)) {
        uint id = instances[visible_item(surface.visible_index).instance].id, bit = 1u << (id & 31);
        // A load that is out of date only costs an atomic.
        if ((picked[id / 32] & bit) == 0) atomicOr(picked[id / 32], bit);
    }
}
