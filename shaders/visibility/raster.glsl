// What all raster paths share: the clusters of a bucket, the sub-pixel grid and the pixel function.
// Fixed-function raster is this same source with no hook defined.
#include "common/dispatch.glsl"
#include "materials/fragment.glsl"

#if defined(HAS_MASK) || defined(HAS_ALPHA) || defined(HAS_DEPTH_OFFSET)
#define HAS_PIXEL_HOOKS
#endif

layout(std430) readonly buffer Buckets { Bucket buckets[]; };
layout(std430) readonly buffer Binned { uint binned[]; };
layout(push_constant) uniform Constants { RasterConstants constants; };

uint bucket_size() {
    return buckets[constants.bucket].clusters;
}

Draw begin_bucket_draw(uint position) {
    return begin_draw(binned[buckets[constants.bucket].first + position]);
}

// Corners in the order that is counter-clockwise from the front, also on a mirrored instance.
uvec3 wound_triangle(Draw draw, uint triangle) {
    uvec3 corners = load_triangle(draw.streams, triangle);
    return is_mirrored(draw.transform) ? corners.xzy : corners;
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
    return ivec2(roundEven(pixel * float(SUBPIXELS))) - SUBPIXELS / 2;
}

vec2 unsnap(ivec2 snapped) {
    return vec2(snapped + SUBPIXELS / 2) / float(SUBPIXELS);
}

#if defined(STAGE_COMPUTE) || defined(STAGE_FRAGMENT)
#define TARGET_WRITABLE
#include "visibility/target.glsl"

#ifdef COUNT_OVERDRAW
layout(std430) buffer Overdraw { uint overdraw[]; };
#endif

#ifdef STAGE_FRAGMENT
// The hardware has interpolated already.
#define PixelSource Interpolated

Interpolated pixel_inputs(PixelSource source, vec2 pixel) {
    return source;
}
#else
struct PixelSource {
    vec4 corners[3];
    Varyings varyings[3];
};

Interpolated pixel_inputs(PixelSource source, vec2 pixel) {
    return interpolate(source.varyings, barycentrics(source.corners, pixel));
}

PixelSource pixel_source(Draw draw, uvec3 vertices, vec4 a, vec4 b, vec4 c) {
    PixelSource source;
    source.corners = vec4[](a, b, c);
#ifdef HAS_PIXEL_HOOKS
    [[unroll]] for (uint i = 0; i < 3; i++) source.varyings[i] = vertex_varyings(draw, vertices[i]);
#endif
    return source;
}
#endif

// Evenly spread in (0, 1): the R2 sequence over the pixel grid, in fixed point.
float dither(uvec2 pixel, uint seed) {
#ifndef TARGET_PAGES
    // Anti-aliasing averages the frames' patterns. Pages are cached, and keep one.
    seed += globals.noise_index;
#endif
    return (float((pixel.x * 3242174889u + pixel.y * 2447445414u + seed * 2654435769u) >> 9) + 0.5) / float(1 << 23);
}

bool is_masked_out(Draw draw, Fragment f, uvec2 pixel) {
    // Toward `mask_distance`, more and more pixels ignore the mask.
    if (draw.hook_weights.y < dither(pixel.yx, 0)) return false;
    float cutoff = materials[draw.material].alpha_cutoff;
#ifdef HAS_ALPHA
    // Each layer has its own pattern, or the nearest would hide exactly the pixels of the others.
    bool blends = (materials[draw.material].flags & MATERIAL_BLENDED) != 0;
    float threshold = blends ? dither(pixel, draw.info.id * 31 + draw.material) : cutoff;
    if (standard_base_color(draw.material, f).a < threshold) return true;
#endif
#ifdef HAS_MASK
    if (opacity_mask(f) < cutoff) return true;
#endif
    return false;
}

// The one pixel function.
void draw_pixel(Draw draw, uint triangle, bool front_facing, PixelSource source, uvec2 pixel, float depth) {
    uvec2 texel = pixel;
    Region region;
    if (!find_region(draw.view, texel, region)) return;
#ifdef HAS_PIXEL_HOOKS
    // A page is kept while its view slides, so patterns are laid on the region.
    uvec2 in_region = texel;
#endif
    texel += region.origin;
#ifdef COUNT_OVERDRAW
    atomicAdd(overdraw[texel_index(texel)], 1);
#endif

#ifdef HAS_PIXEL_HOOKS
    // A stale value can only be farther than the true one, and a depth offset only pushes away.
    if (depth_key(depth) < load_depth_key(texel)) return;
    vec2 center = vec2(pixel) + 0.5;
    Fragment f = hook_fragment(draw, pixel_inputs(source, center), center, depth, front_facing);
    f.pixel = vec2(in_region) + 0.5;
#if defined(HAS_MASK) || defined(HAS_ALPHA)
    if (is_masked_out(draw, f, in_region)) return;
#endif
#ifdef HAS_DEPTH_OFFSET
    if (draw.hook_weights.z > 0.0) {
        float offset = pixel_depth_offset(f);
        if (offset > 0.0) depth += min(offset, FAR_AWAY) * draw.hook_weights.z;
    }
#endif
#endif
    keep_nearest(texel, depth_key(depth), draw.visible_index, triangle);
}
#endif
