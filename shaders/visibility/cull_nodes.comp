#version 460
// One level of the hierarchy: a thread tests a node and lists its children or its clusters.
#include "common/prelude.glsl"
#include "visibility/cull.glsl"

void main() {
    FOR_EACH_POSITION(position, source_count()) {
        Item item = load_item(position);
        Node node = nodes[item.index];
        Placed placed = place(item);
        if (!is_needed(item, placed, node)) continue;

        Footprint footprint;
        Box box = Box(node.center, node.extent, instance_margin(item.instance, placed));
        uint verdict = test_instance_box(item, placed, box, carry(sway_of(item, placed), node.branch, node.slack), footprint);
        if (verdict == ACCEPTED) append_children(item, placed, node);
        if (verdict == DEFERRED) append(constants.deferred, item, 1);
    }
}
