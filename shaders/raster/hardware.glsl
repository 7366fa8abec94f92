// For the vertex and the mesh shader.
#include "raster/raster.glsl"

// The viewport reaches GUARD_BAND_PX past the target on every side. The hardware then never clips,
// and so never moves, an edge that it shares with a small triangle on screen.
vec4 clip_position(Pose pose, vec4 projected) {
    precise vec2 xy = can_snap(projected) ? unsnap(snap(projected)) * projected.w : projected.xy;
    precise vec2 clip = xy * constants.clip_from_pixel.xy + constants.clip_from_pixel.zw * projected.w;
    // z serves only to clip at a perspective view's near plane.
    return vec4(clip, pose.perspective != 0 ? pose.near : 0.5, projected.w);
}

#ifdef TARGET_PAGES
layout(std430) readonly buffer DrawnRects { vec4 drawn_rects[]; };

// Most of a paged view is not drawn. Clipping to the rest keeps a floor from being rasterized over
// all of it, and cuts only edges too long to be shared with a small triangle in a page.
vec4 clip_distances(uint view, vec4 projected) {
    vec4 rect = drawn_rects[view];
    return vec4(projected.xy - (rect.xy - SMALL_TRIANGLE_LIMIT_PX) * projected.w,
                (rect.zw + SMALL_TRIANGLE_LIMIT_PX) * projected.w - projected.xy);
}
#endif
