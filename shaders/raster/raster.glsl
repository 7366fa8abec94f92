// What all raster paths share: the clusters of a bucket, the sub-pixel grid and the pixel function.
// Fixed-function raster is this same source with no hook defined.
#include "core/dispatch.glsl"
#include "core/rounding.glsl"
#include "raster/fragment.glsl"

#if defined(HAS_MASK) || defined(HAS_ALPHA) || defined(HAS_DEPTH_OFFSET) || defined(IS_TRANSPARENT)
#define HAS_PIXEL_HOOKS
#endif

layout(std430) readonly buffer Buckets { Bucket buckets[]; };
layout(std430) readonly buffer Binned { uint binned[]; };
layout(push_constant) uniform Constants { RasterConstants constants; };

#if defined(STAGE_COMPUTE) && RASTER_IN_LOCKSTEP && HAS_SUBGROUPS
#define IN_LOCKSTEP
#define wait_for_workgroup subgroupMemoryBarrierShared
#else
#define wait_for_workgroup barrier
#endif

uint bucket_size() {
#ifdef STAGE_VERTEX
    return buckets[constants.bucket].command[1];
#else
    return buckets[constants.bucket].command[3];
#endif
}

Draw begin_bucket_draw(uint position) {
    return begin_draw(binned[buckets[constants.bucket].first + position]);
}

// Corners in the order that is counter-clockwise from the front, also on a mirrored instance.
uvec3 wound_triangle(Draw draw, uint triangle) {
    uvec3 corners = load_triangle(draw.streams, triangle);
    return is_mirrored(draw, corners.x) ? corners.xzy : corners;
}

const int SUBPIXELS = 1 << SUBPIXEL_BITS;
// Vertices farther out than this are not snapped. It leaves room to subtract them in 32 bits.
const float SNAP_RANGE_PX = float(1 << 20);

bool can_snap(vec4 projected) {
    return max(abs(projected.x), abs(projected.y)) < SNAP_RANGE_PX * projected.w;
}

// Rounds to the grid on which the hardware rasterizes, so that no gap opens between the paths.
// Pixel centres land on multiples of SUBPIXELS.
ivec2 snap(vec4 projected) {
    precise vec2 pixel = clamp(projected.xy * (1.0 / projected.w), -SNAP_RANGE_PX, SNAP_RANGE_PX);
    precise vec2 part = (pixel - roundEven(pixel)) * float(SUBPIXELS);
    return round_to_int(pixel) * SUBPIXELS + round_to_int(part) - SUBPIXELS / 2;
}

vec2 unsnap(ivec2 snapped) {
    return vec2(snapped + SUBPIXELS / 2) / float(SUBPIXELS);
}

#if defined(STAGE_COMPUTE) || defined(STAGE_FRAGMENT)
#define TARGET_WRITABLE
#include "raster/target.glsl"

#ifdef COUNT_OVERDRAW
layout(std430) buffer Overdraw { uint overdraw[]; };
#endif

Varyings[3] corner_varyings(Draw draw, uvec3 vertices) {
    return Varyings[](vertex_varyings(draw, vertices.x), vertex_varyings(draw, vertices.y), vertex_varyings(draw, vertices.z));
}

// Anti-aliasing averages the frames' patterns. Pages are cached, and keep one.
uint pattern_index() {
#ifdef TARGET_PAGES
    return 0;
#else
    return globals.noise_index;
#endif
}

// Evenly spread in (0, 1): the R2 sequence over the pixel grid, in fixed point.
float dither(uvec2 pixel, uint seed) {
    seed += pattern_index();
    return (float((pixel.x * 3242174889u + pixel.y * 2447445414u + seed * 2654435769u) >> 9) + 0.5) / float(1 << 23);
}

bool is_masked_out(Draw draw, Fragment f, uvec2 pixel) {
    float cutoff = materials[draw.material].alpha_cutoff;
    bool is_out = false;
#ifdef HAS_ALPHA
    if ((materials[draw.material].flags & MATERIAL_DITHERED) != 0) {
        is_out = standard_base_color(draw.material, f).a < dither(pixel, alpha_layer(draw));
    } else {
        is_out = unfiltered_base_color(draw.material, f, pattern_index() + alpha_layer(draw)).a < cutoff;
    }
#endif
#ifdef HAS_MASK
    mask_place_in_pixel = place_by_chance(f, pattern_index() + alpha_layer(draw));
    mask_is_running = true;
    is_out = is_out || opacity_mask(f) < cutoff;
    mask_is_running = false;
#endif
    // Toward `mask_distance`, more and more pixels ignore the mask.
    return all(bvec2(is_out, draw.hook_weights.y >= dither(pixel.yx, 0)));
}

// Runs the hooks, which may push `depth` away, and returns whether they keep the pixel.
bool run_pixel_hooks(Draw draw, Fragment f, uvec2 pixel, inout float depth) {
    bool is_kept = true;
#if defined(HAS_MASK) || defined(HAS_ALPHA)
    is_kept = !is_masked_out(draw, f, pixel);
#endif
#ifdef HAS_DEPTH_OFFSET
    if (is_kept && draw.hook_weights.z > 0.0) {
        float offset = pixel_depth_offset(f);
        if (offset > 0.0) depth += min(offset, FAR_AWAY) * draw.hook_weights.z;
    }
#endif
    return is_kept;
}

#ifdef IS_TRANSPARENT
#include "raster/transparent.glsl"
#else
bool may_show(Draw draw, uvec2 texel, float depth) {
    return depth_key(depth) >= load_depth_key(texel);
}

void keep_pixel(Draw draw, Fragment f, uint triangle, uvec2 pixel, uvec2 texel, float depth) {
    keep_nearest(texel, depth_key(depth), draw.visible_index, triangle);
}
#endif

// The one pixel function. Without pixel hooks, all that goes into `inputs` is compiled away.
void draw_pixel(Draw draw, uint triangle, bool front_facing, Interpolated inputs, uvec2 pixel, float depth) {
    uvec2 in_region = pixel;
    Region region;
    if (find_region(draw.view, in_region, 0, region)) {
        uvec2 texel = in_region + region.origin;
#ifdef COUNT_OVERDRAW
        atomicAdd(overdraw[texel_index(texel)], 1);
#endif
#ifdef HAS_PIXEL_HOOKS
        // A stale value can only be farther than the true one, and a depth offset only pushes away.
        if (may_show(draw, texel, depth)) {
            Fragment f = hook_fragment(draw, inputs, detail_px(), vec2(ivec2(pixel)) + 0.5, depth, front_facing);
            // A page is kept while its view slides, so patterns are laid on the region.
            f.pixel = vec2(ivec2(in_region)) + 0.5;
            if (run_pixel_hooks(draw, f, in_region, depth)) keep_pixel(draw, f, triangle, pixel, texel, depth);
        }
#else
        keep_nearest(texel, depth_key(depth), draw.visible_index, triangle);
#endif
    }
}
#endif
