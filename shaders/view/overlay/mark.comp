#version 460
// Sets a bit for each pixel that shows one of the chosen instances. Rows are whole words.
#include "core/prelude.glsl"
#include "core/dispatch.glsl"
#include "raster/surfaces.glsl"
#include "raster/visible.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

// A bit for each index of an instance in the scene.
layout(std430) readonly buffer Chosen { uint chosen[]; };
layout(std430) buffer Marks { uint marks[]; };
layout(push_constant) uniform Constants { uint chosen_words; };

void main() {
    uvec2 pixel = gl_GlobalInvocationID.xy, size = views[0].output_size;
    if (any(greaterThanEqual(pixel, size))) return;
    FOR_EACH_SURFACE(surface, drawn_pixel(pixel)) {
        uint id = instances[visible_item(surface.visible_index).instance].id;
        if (id / 32 < chosen_words && (chosen[id / 32] >> (id & 31) & 1) != 0) {
            atomicOr(marks[pixel.y * divide_up(size.x, 32) + pixel.x / 32], 1u << (pixel.x & 31));
        }
    }
}
