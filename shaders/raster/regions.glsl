// For passes that cover every region being drawn: a layer of workgroups for each view or page,
// each of which takes a square as large as a page.
#include "raster/target.glsl"

layout(local_size_x = REGION_GROUP_SIDE, local_size_y = REGION_GROUP_SIDE) in;

layout(std430) readonly buffer Regions {
    uvec4 region_dispatch;
    uint drawn_pages[];
};

Region this_region() {
#ifdef TARGET_PAGES
    return page_region(drawn_pages[gl_WorkGroupID.z]);
#else
    return views[gl_WorkGroupID.z].region;
#endif
}
