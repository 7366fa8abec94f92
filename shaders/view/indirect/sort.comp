#version 460
// Puts each point into its material's range of the list that `view/gbuffer/allocate.comp` has laid out.
#include "core/prelude.glsl"
#include "raster/visible.glsl"
#include "view/indirect/queues.glsl"

layout(local_size_x = LIST_GROUP_SIZE) in;

layout(std430) buffer Ranges { PixelRange ranges[]; };
layout(std430) writeonly buffer Pixels { uint pixels[]; };
layout(std430) writeonly buffer GroupMaterials { uint group_materials[]; };

void main() RECONVERGES {
    if (gl_GlobalInvocationID.x < queues.points.count) {
        uint material = visible_material(gl_GlobalInvocationID.x), place;
        COUNT_BY_KEY(place, ranges[material].end, material)
        pixels[place] = gl_GlobalInvocationID.x;
        if (place % SHADE_GROUP_SIZE == 0) group_materials[place / SHADE_GROUP_SIZE] = material;
    }
}
