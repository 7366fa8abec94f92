#version 460
// The early round lists the cells in each view's frustum. The late round goes through that list and
// drops the deferred instances of cells that are still hidden.
#include "core/prelude.glsl"
#include "raster/cull.glsl"

layout(std430) readonly buffer Cells { Cell cells[]; };
layout(std430) readonly buffer DrawnViews {
    WorkQueue drawn_view_queue;
    uint drawn_views[];
};

uint test_cell(Cell cell, uint view) {
    Box box = place_box(views[view].pose, cell.cell, mat4x3(1), cell.center, cell.extent, globals.max_offset);
    Footprint footprint;
    return test_box(view, box, vec3(0), 0.0, footprint);
}

void main() RECONVERGES {
    bool early = constants.round == ROUND_EARLY;
    uint capacity = constants.source.capacity;
    FOR_EACH_POSITION(position, early ? drawn_view_queue.count * constants.cell_count : source_count()) {
        CellItem item;
        if (early) {
            item = CellItem(position % constants.cell_count, drawn_views[position / constants.cell_count], uvec2(0));
        } else {
            item = cell_items[position];
        }
        Cell cell = cells[item.cell];
        if (early ? cell.count == 0 : item.deferred == uvec2(0)) continue;

        uint view = view_index(item.view & ~CELL_DEFERRED);
        uint verdict = test_cell(cell, view);
        if (!early) {
            if (verdict == REJECTED) cell_items[position].deferred = uvec2(0);
        } else if (verdict != REJECTED) {
            if (verdict == DEFERRED) item = CellItem(item.cell, view | CELL_DEFERRED, uvec2(~0u));
            uint slot = reserve(constants.source.queue, 1, capacity, 1);
            if (slot < capacity) cell_items[slot] = item;
        }
    }
}
