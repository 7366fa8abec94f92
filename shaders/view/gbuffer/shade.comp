#version 460
// Shades the pixels of one program's materials. A thread is a pixel, and a workgroup has one material.
#include "core/prelude.glsl"
#include "core/dispatch.glsl"
#include "view/gbuffer/surface.glsl"
#define GBUFFER_WRITABLE
#include "view/gbuffer/gbuffer.glsl"
#include "view/gbuffer/for_lighting.glsl"
#if defined(HAS_LOBES) && !defined(NEVER_OPAQUE)
#define STORES_LOBES
#include "view/gbuffer/lobe_planes.glsl"
#endif
#include "raster/target.glsl"
#if defined(IS_TRANSPARENT) && !defined(SHOW_SURFACE)
#define SHADES_LAYERS
#include "view/gbuffer/shade_layers.glsl"
#endif

// The surface that this thread shades at its pixel.
Visibility load_shaded(uvec2 pixel) {
#ifdef SHADES_LAYERS
    if (shaded_slot != NO_SLOT) return load_layer(shaded_slot);
#endif
    return load_visibility(pixel);
}

#include "view/gbuffer/surface_change.glsl"
#if defined(READS_OWN_PAGES) && defined(HAS_TERRAIN_PAGES)
#include "view/gbuffer/own_pages.glsl"
#else
#define cached_surface evaluate_surface
#endif

layout(local_size_x = SHADE_GROUP_SIZE) in;

layout(std430) readonly buffer Levels { Level levels[]; };
layout(std430) readonly buffer Batches { ShadeBatch batches[]; };
layout(std430) readonly buffer Ranges { PixelRange ranges[]; };
layout(std430) readonly buffer Pixels { uint pixels[]; };
layout(std430) readonly buffer GroupMaterials { uint group_materials[]; };
// The `OFFSET_` bits of each material, sixteen to a word.
layout(std430) buffer FaultyOffsets { uint faulty_offsets[]; };
layout(std430) writeonly buffer Motion { uint motion[]; };
// For the debug views, which want more bits than the G-buffer has.
layout(rgba16f) writeonly uniform image2D values;
layout(push_constant) uniform Constants { ShadeConstants constants; };

// A triangle of so many pixels is a wall or a floor, and no leaf or detail.
const float LARGE_TRIANGLE_PX = 128.0;

// Loose leaves, which have few vertices in common, or any part of a tree that is an impostor.
bool is_foliage(Draw draw, bool is_impostor) {
    bool is_tree = meshes[draw.info.mesh].wind.reach > 0.0;
    bool is_leaf = (materials[draw.material].flags & MATERIAL_TWO_SIDED) != 0 && (is_tree || materials[draw.material].translucency > 0.0);
    return (is_tree && is_impostor) || (is_leaf && 4 * draw.streams.vertex_count >= 5 * draw.streams.triangle_count);
}

// How far the camera's and the lights' forms of a surface are from its source, as a share of what
// shadows allow. They must leave room for that much, which also lets light through thin walls.
float simplification(Draw draw, float depth) {
    float metres = constants.shadow_error_px * divisor_at(draw.pose, depth) / draw.pose.focal_px.y;
    float allowed = max(metres / abs(draw.transform.signed_scale), 1e-20);
    uint cluster = visible_item(draw.visible_index).index;
    float error = CLUSTER(cluster).error;
#ifdef HAS_OFFSET
    if (draw.hook_weights.x > 0.0) error = allowed;
#endif
    uint mesh = draw.info.mesh;
    bool is_impostor = meshes[mesh].impostor.count > 0 && meshes[mesh].impostor.error <= allowed;
    if (draw.sway.metres > 0.0 || is_impostor) error = allowed;
    // Errors grow from level to level, and beyond 0.6 the G-buffer holds 1 anyway.
    uint first = meshes[mesh].first_level, own_level = CLUSTER(cluster).material >> CLUSTER_LEVEL_SHIFT;
    for (uint i = first + max(own_level, 1), end = first + meshes[mesh].level_count;
         i < end && error < 0.6 * allowed && levels[i].min_cluster_error <= allowed; i++) {
        error = max(error, levels[i - 1].max_error);
    }
    // Another level's leaves shade a leaf as much as its own do. With room for them, a far crown
    // would hardly shade itself.
    return is_foliage(draw, is_impostor) ? 0.0 : error / allowed;
}

void store_opaque(uvec2 pixel, Hit hit, Surface s, float simplified) {
    SurfacePoint point = point_of(s, hit.face_normal, simplified);
#ifdef STORES_LOBES
    store_point(pixel, point);
    store_lobes(pixel, lobes_of(s));
#else
    point.has_lobes = false;
    store_point(pixel, point);
#endif
}

void store_motion(uvec2 pixel, uint bits) {
#ifdef SHADES_LAYERS
    if (shaded_slot != NO_SLOT) layer_motion[shaded_slot] = bits; else
#endif
    motion[pixel.y * views[0].region.size.x + pixel.x] = bits;
}

// The pixel of an entry in the list.
uvec2 take_listed(uint entry) {
#ifdef SHADES_LAYERS
    if ((entry & LISTED_LAYER) != 0) {
        shaded_slot = entry & ~LISTED_LAYER;
        entry = layer_pixels[shaded_slot];
    }
#endif
    return uvec2(entry & 0xffff, entry >> 16);
}

// Grey without a texture.
vec3 level_color() {
    float share = min(floor(finest_level_noted) / 6.0, 1.0);
    vec3 color = levels_lacked > 0.0 ? vec3(1, 0.3 / (levels_lacked * levels_lacked), 0) : vec3(0, 1.0 - share, share) * vec3(0, 1.0 - share, 1);
    return finest_level_noted > 15.0 ? vec3(0.1) : color;
}

void shade(uint material, uvec2 pixel) {
#ifdef WRITE_MOTION
    recall_surface(material, pixel);
#endif
    vec2 center = vec2(ivec2(pixel)) + 0.5;
    Visibility visibility = load_shaded(pixel);
    Draw draw = begin_draw(visibility.visible_index, material);
    float simplified = 0.0;
    if (constants.shadow_error_px >= 0.0) simplified = simplification(draw, key_depth(visibility.depth_key));
    Hit hit = find_hit(draw, visibility.triangle, center);
    if (simplified < 0.01 && 2.0 * LARGE_TRIANGLE_PX * abs(determinant(mat2(hit.weights.dx, hit.weights.dy))) < 1.0) simplified = -1.0;
    uint bits = offset_faults << 2 * (material & 15);
    if (bits != 0 && (faulty_offsets[material >> 4] & bits) != bits) atomicOr(faulty_offsets[material >> 4], bits);

    Surface s = cached_surface(draw, hit);
    Surface tinted = s;
    tinted.base_color *= instance_tint(visible_item(afresh(visibility.visible_index, 6)).instance);
#ifdef SHOW_SURFACE
    vec3 shown = constants.view == VIEW_NORMALS ? s.normal : tinted.base_color;
    if (constants.view == VIEW_MOTION) shown = vec3(motion_px(draw, hit), 0);
    if (constants.view == VIEW_TEXTURE_LEVELS) shown = level_color();
    imageStore(values, ivec2(pixel), vec4(clamp(without_nan(shown), -HALF_MAX, HALF_MAX), 1));
#else
#ifdef SHADES_LAYERS
    if (shaded_slot != NO_SLOT) store_layer(draw, hit, tinted, simplified); else
#endif
    store_opaque(pixel, hit, tinted, simplified);
#ifdef WRITE_MOTION
    uint change = pack_change(surface_change(s));
    store_motion(pixel, pack_motion(motion_px(draw, hit)) | change);
#endif
#endif
}

void main() {
    uint material = constants.only_material;
    uvec2 pixel;
    bool is_covered = false;
    if (material != NO_MATERIAL) {
        // A workgroup takes a square of pixels, in the order in which a buffer stores them.
        uint i = gl_LocalInvocationIndex;
        pixel = gl_WorkGroupID.xy * SHADE_TILE_SIDE + uvec2(i & 3 | i >> 2 & 4, i >> 2 & 3 | i >> 3 & 4);
        if (all(lessThan(pixel, views[0].region.size))) is_covered = load_depth_key(pixel) != 0;
    } else if (unfolded_group() < batches[constants.program].groups) {
        uint group = batches[constants.program].first_group + unfolded_group();
        uint slot = group * SHADE_GROUP_SIZE + gl_LocalInvocationIndex;
        material = group_materials[group];
        is_covered = slot < ranges[material].end;
        if (is_covered) pixel = take_listed(pixels[slot]);
    }
    if (is_covered) shade(material, pixel);
}
