// Tests boxes against a view's frustum, page mask and depth pyramid.
#ifndef VISIBILITY_BOUNDS
#define VISIBILITY_BOUNDS

#include "common/rounding.glsl"
#include "visibility/target.glsl"
#include "visibility/pyramid.glsl"

layout(std430) readonly buffer Pyramid { uint pyramid[]; };

struct Box {
    vec3 center;
    vec3 extent;
    // How far a material may move what is inside, in metres.
    float margin;
};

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
    [[unroll]] for (uint i = 0; i < 8; i++) {
        vec3 corner = center + ((i & 1) != 0 ? axes[0] : -axes[0]) + ((i & 2) != 0 ? axes[1] : -axes[1])
                             + ((i & 4) != 0 ? axes[2] : -axes[2]);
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

Footprint project_box(Pose pose, uvec2 size, mat4x3 view_from_box, Box box) {
    vec3 center = view_from_box * vec4(box.center, 1);
    mat3 axes = mat3(view_from_box[0] * box.extent.x, view_from_box[1] * box.extent.y,
                     view_from_box[2] * box.extent.z);
    // Raster rounds differently. This also keeps a flat cluster from hiding itself.
    float margin = box.margin + 2e-6 * dot(abs(view_from_box[3]) + abs(center), vec3(1));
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

// Whether a footprint lies behind what the pyramid holds. Reads at most 4x4 texels: 2x2 would cover
// up to four times the footprint's width, and hide much less.
bool is_occluded(uint view, Footprint f) {
    uvec2 span = f.last - f.first;
    uint shift = uint(max(findMSB(max(span.x, span.y)) - 1, int(PYRAMID_TILE_BITS)));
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
        if (find_region(view, pixel, region)) farthest = pyramid[pyramid_index(region, shift - PYRAMID_TILE_BITS, pixel >> shift)];
        texel = texel.x < last.x ? uvec2(texel.x + 1, texel.y) : uvec2(first.x, texel.y + 1);
    }
    return farthest > key;
}

#endif
