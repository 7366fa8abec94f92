// Tests boxes against a view's frustum, page mask and HZB.
#ifndef RASTER_BOUNDS
#define RASTER_BOUNDS

#include "core/rounding.glsl"
#include "raster/target.glsl"
#include "raster/hzb.glsl"

layout(std430) readonly buffer Hzb { uint hzb[]; };

// Along the world's axes, from a view's eye.
struct Box {
    vec3 center;
    // From the centre to three of its faces.
    mat3 axes;
    // How far a material may move what is inside, in metres.
    float margin;
};

// Raster rounds differently, by up to this share of the distances that it adds up. Allowing for
// that also keeps a flat cluster from hiding itself.
float rounding_margin(vec3 offset) {
    return 4e-6 * dot(abs(offset), vec3(1));
}

// From a box along the axes of a space whose origin is `cell`.
Box place_box(Pose pose, ivec3 cell, mat4x3 cell_from_local, vec3 center, vec3 extent, float margin) {
    mat3 m = mat3(cell_from_local);
    vec3 from_origin = m * center;
    return Box(vec3(cell - pose.cell) + (cell_from_local[3] - pose.offset) + from_origin,
               mat3(m[0] * extent.x, m[1] * extent.y, m[2] * extent.z), margin + rounding_margin(from_origin));
}

// Where a box falls in a view.
struct Footprint {
    // False if it covers no pixel's centre.
    bool on_screen;
    float nearest_depth;
    // The pixels that it may cover, inclusive.
    uvec2 first;
    uvec2 last;
    // Its longer side in pixels, off screen too. This and the next hold only beyond the near plane.
    float size_px;
    // The most pixels that a metre inside it can span.
    float px_per_metre;
};

// Whether a box around `center`, with half axes `axes`, lies wholly behind a plane through the eye.
bool behind_plane(vec3 normal, vec3 center, mat3 axes, float margin) {
    vec3 reach = abs(normal * axes);
    return dot(normal, center) + reach.x + reach.y + reach.z + margin * length(normal) < 0.0;
}

bool is_in_frustum(Pose pose, uvec2 size, vec3 center, mat3 axes, float margin) {
    vec2 focal = pose.focal_px, before = pose.center_px, after = vec2(size) - before;
    return !any(bvec4(behind_plane(vec3(focal.x, 0, before.x), center, axes, margin),
                      behind_plane(vec3(-focal.x, 0, after.x), center, axes, margin),
                      behind_plane(vec3(0, focal.y, before.y), center, axes, margin),
                      behind_plane(vec3(0, -focal.y, after.y), center, axes, margin)));
}

// For a box that lies wholly beyond the near plane, or any in an orthographic view.
void project_corners(inout Footprint f, Pose pose, uvec2 size, vec3 center, mat3 axes, float margin) {
    vec2 low = vec2(1e30), high = vec2(-1e30);
    // Each corner is an edge away from the one before, so that only one is held at a time.
    vec3 corner = center - axes[0] - axes[1] - axes[2];
    [[unroll]] for (uint i = 0; i < 8; i++) {
        if (i > 0) corner += axes[findLSB(i)] * ((i >> findLSB(i) & 2) == 0 ? 2.0 : -2.0);
        vec2 slope = corner.xy * (1.0 / divisor_at(pose, corner.z));
        low = min(low, slope);
        high = max(high, slope);
    }
    // Perspective stretches what lies off the axis.
    vec2 off_axis = pose.perspective != 0 ? max(-low, high) : vec2(0);
    float stretch = sqrt(1.0 + dot(off_axis, off_axis)) / divisor_at(pose, f.nearest_depth);
    f.px_per_metre = stretch * max(pose.focal_px.x, pose.focal_px.y);
    float pad_px = margin * f.px_per_metre + 1.0 / float(1 << SUBPIXEL_BITS);
    low = low * pose.focal_px + pose.center_px - pad_px;
    high = high * pose.focal_px + pose.center_px + pad_px;
    f.size_px = max(high.x - low.x, high.y - low.y);

    vec2 first = max(ceil(low - 0.5), vec2(0)), last = min(floor(high - 0.5), vec2(size - 1));
    f.on_screen = f.on_screen && all(lessThanEqual(first, last));
    f.first = uvec2(round_to_int(first));
    f.last = uvec2(round_to_int(last));
}

Footprint project_box(Pose pose, uvec2 size, Box box) {
    vec3 center = mat3(pose.view_from_world) * box.center;
    mat3 axes = mat3(pose.view_from_world) * box.axes;
    float margin = box.margin + rounding_margin(center);
    float half_depth = abs(axes[0].z) + abs(axes[1].z) + abs(axes[2].z) + margin;

    Footprint f = Footprint(center.z + half_depth >= pose.near, center.z - half_depth, uvec2(0), size - 1, 0.0, 0.0);
    if (pose.perspective != 0 && f.nearest_depth < pose.near) {
        f.on_screen = f.on_screen && is_in_frustum(pose, size, center, axes, margin);
    } else {
        project_corners(f, pose, size, center, axes, margin);
    }
    return f;
}

#ifdef TARGET_PAGES
layout(std430) readonly buffer PageMask { uint page_mask[]; };

uint pages_up_to(uint view, ivec2 page) {
    return min(page.x, page.y) < 0 ? 0 : page_mask[page_entry(view, uvec2(page))];
}
#endif

// Whether any pixel under a footprint is being drawn.
bool is_wanted(uint view, Footprint f) {
#ifdef TARGET_PAGES
    ivec2 before = ivec2(f.first >> DEPTH_PAGE_BITS) - 1, last = ivec2(f.last >> DEPTH_PAGE_BITS);
    return f.on_screen && f.nearest_depth <= views[view].far
        && pages_up_to(view, last) + pages_up_to(view, before)
         > pages_up_to(view, ivec2(before.x, last.y)) + pages_up_to(view, ivec2(last.x, before.y));
#else
    return f.on_screen;
#endif
}

// Whether a footprint lies behind what the HZB holds, wherever that is being drawn. Reads at most 4x4
// texels: 2x2 would cover up to four times the footprint's width, and hide much less.
bool is_occluded(uint view, Footprint f) {
    uvec2 span = f.last - f.first;
    uint shift = uint(max(findMSB(max(span.x, span.y)) - 1, int(HZB_TILE_BITS)));
    if (any(greaterThan((f.last >> shift) - (f.first >> shift), uvec2(3)))) shift++;
    bool is_hidden = f.on_screen && f.nearest_depth >= views[view].pose.near;
#ifdef TARGET_PAGES
    is_hidden = is_hidden && shift <= DEPTH_PAGE_BITS;
#endif

    uint key = depth_key(f.nearest_depth), farthest = is_hidden ? ~0u : 0;
    uvec2 first = f.first >> shift, last = f.last >> shift;
    for (uvec2 texel = first; all(bvec2(farthest > key, texel.y <= last.y));) {
        uvec2 pixel = texel << shift;
        Region region;
        if (find_region(view, pixel, shift, region)) farthest = hzb[hzb_index(region, shift - HZB_TILE_BITS, pixel >> shift)];
        texel = texel.x < last.x ? uvec2(texel.x + 1, texel.y) : uvec2(first.x, texel.y + 1);
    }
    return farthest > key;
}

#endif
