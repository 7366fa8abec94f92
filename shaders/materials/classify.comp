#version 460
// Sorts the camera's pixels by material, in two runs: one counts them, and after `allocate.comp` one
// lists them.
#include "common/prelude.glsl"
#include "common/dispatch.glsl"
#include "visibility/target.glsl"
#include "visibility/visible.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

layout(std430) buffer Ranges { PixelRange ranges[]; };

#ifdef LIST_PIXELS
layout(std430) writeonly buffer Pixels { uint pixels[]; };
layout(std430) writeonly buffer GroupMaterials { uint group_materials[]; };
#endif

void main() {
    uvec2 pixel = gl_GlobalInvocationID.xy;
    if (any(greaterThanEqual(pixel, views[0].region.size))) return;
    Visibility seen = load_visibility(pixel);
    if (seen.depth_key == 0) return;

    uint material = visible_material(seen.visible_index), slot;
    COUNT_BY_KEY(slot, ranges[material].end, material)
#ifdef LIST_PIXELS
    pixels[slot] = pixel.y << 16 | pixel.x;
    if (slot % SHADE_GROUP_SIZE == 0) group_materials[slot / SHADE_GROUP_SIZE] = material;
#endif
}
