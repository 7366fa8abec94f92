#version 460
// Sorts the camera's pixels by material, in two runs: one counts them, and after `allocate.comp` one
// lists them. A thread takes a tile of 4x4 pixels, which mostly needs one atomic.
#include "core/prelude.glsl"
#include "core/dispatch.glsl"
#include "raster/target.glsl"
#include "raster/visible.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

layout(std430) buffer Ranges { PixelRange ranges[]; };

#ifdef LIST_PIXELS
layout(std430) writeonly buffer Pixels { uint pixels[]; };
layout(std430) writeonly buffer GroupMaterials { uint group_materials[]; };
#endif

const uint DONE = ~0u;

uvec2 tile_pixel(uint i) {
    return gl_GlobalInvocationID.xy * 4 + uvec2(i & 3, i >> 2);
}

// Takes the pixels of one material out of the tile, and returns another that is left, or DONE.
uint take_material(inout uint tile[16], uint material) {
    uint taken = 0, next = DONE;
    [[unroll]] for (uint i = 0; i < 16; i++) {
        taken |= uint(tile[i] == material) << i;
        tile[i] = tile[i] == material ? DONE : tile[i];
        next = min(next, tile[i]);
    }
    uint count = bitCount(taken), slot;
    ADD_BY_KEY(slot, ranges[material].end, material, count)
#ifdef LIST_PIXELS
    uint group = divide_up(slot, SHADE_GROUP_SIZE);
    if (group * SHADE_GROUP_SIZE < slot + count) group_materials[group] = material;
    [[unroll]] for (uint i = 0; i < 16; i++) {
        if ((taken >> i & 1) != 0) pixels[slot] = tile_pixel(i).y << 16 | tile_pixel(i).x;
        slot += taken >> i & 1;
    }
#endif
    return next;
}

void main() RECONVERGES {
    // The target is whole tiles, and its texels beyond the picture stay empty.
    if (all(lessThan(tile_pixel(0), views[0].region.size))) {
        uint tile[16], least = DONE;
        [[unroll]] for (uint i = 0; i < 16; i++) {
            Visibility visibility = load_visibility(tile_pixel(i));
            tile[i] = visibility.depth_key != 0 ? visibility.visible_index : DONE;
            least = min(least, tile[i]);
        }
        if (least != DONE) {
            uint material = DONE;
            [[unroll]] for (uint i = 0; i < 16; i++) {
                // An empty pixel loads too, since a branch would cost more.
                uint found = visible_material(tile[i] != DONE ? tile[i] : least);
                tile[i] = tile[i] != DONE ? found : DONE;
                material = min(material, found);
            }
            do material = take_material(tile, material);
            while (material != DONE);
        }
    }
}
