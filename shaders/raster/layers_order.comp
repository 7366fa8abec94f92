#version 460
// Finishes what raster left in each pixel's slots, and sizes the dispatches over them.
#include "core/prelude.glsl"
#define LAYERS_WRITABLE
#include "raster/layers.glsl"
#include "raster/visible.glsl"

layout(local_size_x = LIST_GROUP_SIZE) in;

layout(push_constant) uniform Constants { uint capacity; };

// Of surfaces in one plane, the later instance and then the later material lies on top. Their keys
// would order them by rounding, and by their places in the visible list, which differ in each frame.
uint64_t precedence(uint64_t key) {
    Visibility layer = unpack_layer(key);
    Item item = visible_item(layer.visible_index);
    uint rest = visible_material(layer.visible_index) << 16 | (item.index % 509) << TRIANGLE_BITS | layer.triangle;
    return join_words(uvec2(rest, instances[item.instance].id));
}

// Moves the surface in `slot` in front of those in its plane that it takes precedence over.
void settle(uint first, uint slot, uint64_t key) {
    float depth = layer_depth(key), nearest = depth - coplanar_metres(views[0].pose, depth);
    for (; slot > first; slot--) {
        uint64_t before = layer_keys[slot - 1];
        if (layer_depth(before) < nearest || precedence(before) >= precedence(key)) break;
        layer_keys[slot] = before;
        layer_keys[slot - 1] = key;
    }
}

// Returns the pixel's surfaces. The count that it got its slots for may have been too high.
uint finish(uint pixel) {
    Head room = load_head(unpack_pixel(pixel)), head = Head(room.first, 0, false);
    for (; head.count < room.count; head.count++) {
        uint slot = head.first + head.count;
        uint64_t key = layer_keys[slot];
        if (key == 0) break;
        layer_pixels[slot] = pixel;
        settle(head.first, slot, key);
    }
    uint slot = room.first + room.count;
    if (room.has_tail && layer_keys[slot] != 0) {
        // Its lot makes way for its depth.
        uvec2 words = unpack32(layer_keys[slot]);
        layer_keys[slot] = join_words(uvec2(words.x, words.y << 10 | 1u << 9));
        layer_pixels[slot] = pixel;
        head = Head(room.first, room.count + 1, true);
    }
    layer_heads[texel_index(unpack_pixel(pixel))] = pack_head(head);
    return surface_count(head);
}

uvec3 groups_over(uint threads) {
    return uvec3(fold_groups(divide_up(threads, LIST_GROUP_SIZE)), 1);
}

void main() RECONVERGES {
    uint pixels = layer_counts.pixels.count, surfaces = 0;
    if (gl_GlobalInvocationID.x == 0) {
        uint slots = min(layer_counts.wanted_slots, capacity);
        layer_counts.slots = WorkQueue(groups_over(slots), slots);
        layer_counts.pixels.groups = groups_over(pixels);
    }
    for (uint index = gl_GlobalInvocationID.x; index < pixels; index += gl_NumWorkGroups.x * LIST_GROUP_SIZE) {
        surfaces += finish(covered_pixels[index]);
    }
    surfaces = subgroupAdd(surfaces);
    if (subgroupElect()) atomicAdd(layer_counts.fragments, surfaces);
}
