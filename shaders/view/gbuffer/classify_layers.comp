#version 460
// Sorts layers by material together with the pixels of `classify.comp`, in the same two runs.
#include "core/prelude.glsl"
#include "raster/layers.glsl"
#include "raster/visible.glsl"

layout(local_size_x = LIST_GROUP_SIZE) in;

layout(std430) buffer Ranges { PixelRange ranges[]; };
layout(std430) writeonly buffer Pixels { uint pixels[]; };
layout(std430) writeonly buffer GroupMaterials { uint group_materials[]; };
layout(push_constant) uniform Constants { uint is_listing; };

void main() RECONVERGES {
    uint slot = own_slot();
    if (slot != NO_SLOT) {
        uint material = visible_material(load_layer(slot).visible_index), place;
        COUNT_BY_KEY(place, ranges[material].end, material)
        if (is_listing != 0) {
            pixels[place] = LISTED_LAYER | slot;
            if (place % SHADE_GROUP_SIZE == 0) group_materials[place / SHADE_GROUP_SIZE] = material;
        }
    }
}
