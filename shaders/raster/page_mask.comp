#version 460
// Lists the pages to draw and the views that have any, and sums them over each view's page table so
// that culling can count the pages under any rectangle with four loads. A workgroup takes a view.
#include "core/prelude.glsl"
#include "core/dispatch.glsl"
#include "raster/target.glsl"

layout(local_size_x = LIST_GROUP_SIZE) in;

layout(std430) coherent buffer PageMask { uint page_mask[]; };
layout(std430) buffer Regions {
    uvec4 region_dispatch;
    uint drawn_pages[];
};
layout(std430) buffer DrawnViews {
    WorkQueue drawn_view_queue;
    uint drawn_views[];
};
layout(std430) writeonly buffer DrawnRects { vec4 drawn_rects[]; };
layout(push_constant) uniform Constants { uint cell_count; };

// The first page that is drawn along each axis, and one past the last.
shared uint bounds[4];

void sum_row(uint view, uint y, uint width) {
    uint sum = 0, first = width, end = 0;
    for (uint x = 0; x < width; x++) {
        uint entry = page_entry(view, uvec2(x, y));
        if (page_table[entry] != NO_PAGE) {
            drawn_pages[atomicAdd(region_dispatch.z, 1)] = page_table[entry];
            sum++;
            first = min(first, x);
            end = x + 1;
        }
        page_mask[entry] = sum;
    }
    if (sum == 0) return;
    atomicMin(bounds[0], first);
    atomicMin(bounds[1], y);
    atomicMax(bounds[2], end);
    atomicMax(bounds[3], y + 1);
}

void main() {
    uint view = gl_WorkGroupID.x, thread = gl_LocalInvocationIndex;
    uvec2 pages = views[view].region.size >> DEPTH_PAGE_BITS;
    if (thread < 4) bounds[thread] = thread < 2 ? ~0u : 0;
    barrier();
    for (uint y = thread; y < pages.y; y += LIST_GROUP_SIZE) sum_row(view, y, pages.x);
    memoryBarrierBuffer();
    barrier();
    if (bounds[2] == 0) return;

    for (uint x = thread; x < pages.x; x += LIST_GROUP_SIZE) {
        for (uint y = 0, sum = 0; y < pages.y; y++) {
            uint entry = page_entry(view, uvec2(x, y));
            sum += page_mask[entry];
            page_mask[entry] = sum;
        }
    }
    if (thread != 0) return;
    drawn_rects[view] = vec4(bounds[0], bounds[1], bounds[2], bounds[3]) * float(DEPTH_PAGE_SIDE);
    uint position = atomicAdd(drawn_view_queue.count, 1);
    drawn_views[position] = view;
    atomicMax(drawn_view_queue.groups.x, min(divide_up((position + 1) * cell_count, LIST_GROUP_SIZE), MAX_GROUPS));
}
