#version 460
// One layer of the hierarchy: a thread tests a node and lists its children or its clusters.
#include "core/prelude.glsl"
#include "raster/cull.glsl"

void main() RECONVERGES {
    FOR_EACH_POSITION(position, source_count()) {
        Item item = load_item(position);
        Node node = nodes[item.index];
        Placed placed = place(item, state.pixel_error);
        if (!is_needed(item, placed, node)) continue;
        float error = is_streaming() ? error_px(item.view, placed, node) : 0.0;
        float margin = instance_margin(item.instance, placed);
        // A pose's box takes a loop, which must not run while the wind's matrix is held.
        GridBox posed = node_box(placed.pose, node);
        vec3 moved = motion_of(item, node.center);

        Item again = afresh(item, 1);
        Sway sway = sway_of(item, placed);
        mat4x3 wind = branch_offset(sway, node.branch);
        node = nodes[again.index];
        Box box = place_box(again, transform_again(again, placed), wind, placed.pose != 0 ? posed : node_box(0, node), margin);
        Footprint footprint;
        uint verdict = test_box(again.view, box, moved, node.slack * sway.metres, footprint);
        if (verdict == ACCEPTED) append_children(item, nodes[afresh(item.index, 2)], error);
        if (verdict == DEFERRED) append(constants.deferred, item, 1);
    }
}
