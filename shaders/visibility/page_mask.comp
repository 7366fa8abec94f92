#version 460
// Lists the pages to draw, and sums them over each view's page table so that culling can count the
// pages under any rectangle with four loads. A workgroup takes a view.
#include "common/prelude.glsl"
#include "visibility/target.glsl"

layout(local_size_x = LIST_GROUP_SIZE) in;

layout(std430) coherent buffer PageMask { uint page_mask[]; };
layout(std430) buffer Regions {
    uvec4 region_dispatch;
    uint drawn_pages[];
};

void main() {
    uint view = gl_WorkGroupID.x;
    uvec2 pages = views[view].region.size >> DEPTH_PAGE_BITS;
    for (uint y = gl_LocalInvocationIndex; y < pages.y; y += LIST_GROUP_SIZE) {
        for (uint x = 0, sum = 0; x < pages.x; x++) {
            uint entry = page_entry(view, uvec2(x, y));
            if (page_table[entry] != NO_PAGE) {
                drawn_pages[atomicAdd(region_dispatch.z, 1)] = page_table[entry];
                sum++;
            }
            page_mask[entry] = sum;
        }
    }
    memoryBarrierBuffer();
    barrier();
    for (uint x = gl_LocalInvocationIndex; x < pages.x; x += LIST_GROUP_SIZE) {
        for (uint y = 0, sum = 0; y < pages.y; y++) {
            uint entry = page_entry(view, uvec2(x, y));
            sum += page_mask[entry];
            page_mask[entry] = sum;
        }
    }
}
