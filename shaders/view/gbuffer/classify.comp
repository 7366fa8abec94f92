#version 460
// Sorts the camera's pixels by material, in two runs: one counts them, and after `allocate.comp` one
// lists them. A thread takes a tile of 4x4 pixels, which mostly needs one atomic. A tile with one
// material or none is summed up in the first run, and the second does not look at its pixels again.
#include "core/prelude.glsl"
#include "core/dispatch.glsl"
#include "raster/target.glsl"
#include "raster/visible.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

layout(std430) buffer Ranges { PixelRange ranges[]; };

#ifdef LIST_PIXELS
layout(std430) writeonly buffer Pixels { uint pixels[]; };
layout(std430) writeonly buffer GroupMaterials { uint group_materials[]; };
layout(std430) readonly buffer Summaries { uint summaries[]; };
#else
layout(std430) writeonly buffer Summaries { uint summaries[]; };
#endif

const uint DONE = ~0u;
// A summary is a material in its upper half and a bit for each of its pixels, or this.
const uint MIXED = NO_MATERIAL << 16;

uvec2 tile_pixel(uint i) {
    return gl_GlobalInvocationID.xy * 4 + uvec2(i & 3, i >> 2);
}

// Counts or lists the pixels of one material. `taken` has a bit for each.
void add_pixels(uint material, uint taken) {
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
}

// Each pixel's material, or DONE where it is empty. Returns the least of those.
uint load_materials(out uint tile[16]) {
    uint least = DONE, material = DONE;
    [[unroll]] for (uint i = 0; i < 16; i++) {
        Visibility visibility = load_visibility(tile_pixel(i));
        tile[i] = visibility.depth_key != 0 ? visibility.visible_index : DONE;
        least = min(least, tile[i]);
    }
    if (least != DONE) {
        [[unroll]] for (uint i = 0; i < 16; i++) {
            // An empty pixel loads too, since a branch would cost more.
            uint found = visible_material(tile[i] != DONE ? tile[i] : least);
            tile[i] = tile[i] != DONE ? found : DONE;
            material = min(material, found);
        }
    }
    return material;
}

// Adds all of a tile's pixels, and returns its summary.
uint add_tile() {
    uint tile[16], material = load_materials(tile), summary = 0;
    while (material != DONE) {
        uint taken = 0, next = DONE;
        [[unroll]] for (uint i = 0; i < 16; i++) {
            taken |= uint(tile[i] == material) << i;
            tile[i] = tile[i] == material ? DONE : tile[i];
            next = min(next, tile[i]);
        }
        add_pixels(material, taken);
        summary = summary == 0 ? material << 16 | taken : MIXED;
        material = next;
    }
    return summary;
}

void main() RECONVERGES {
    // The target is whole tiles, and its texels beyond the picture stay empty.
    if (all(lessThan(tile_pixel(0), views[0].region.size))) {
        uint index = gl_GlobalInvocationID.y * (views[0].target_width / 4) + gl_GlobalInvocationID.x;
#ifdef LIST_PIXELS
        uint summary = summaries[index];
        if (summary == MIXED) {
            add_tile();
        } else if (summary != 0) {
            add_pixels(summary >> 16, summary & 0xffff);
        }
#else
        summaries[index] = add_tile();
#endif
    }
}
