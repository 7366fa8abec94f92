#version 460
// A workgroup takes a tile, and each thread blends the tile's decals for its pixel. They go from the top
// down, so that those under an opaque one are never sampled.
#include "core/prelude.glsl"
#include "world/materials/hook_api.glsl"
#include "raster/target.glsl"
#include "raster/visible.glsl"
#ifndef SHOW_SURFACE
#define GBUFFER_EDITABLE
#endif
#include "view/gbuffer/gbuffer.glsl"

layout(local_size_x = DECAL_TILE_SIDE * DECAL_TILE_SIDE) in;

layout(std430) readonly buffer Decals { DecalInfo decals[]; };
layout(std430) readonly buffer Queue { WorkQueue queue; };
layout(std430) readonly buffer Tiles { DecalTile tiles[]; };
layout(std430) readonly buffer Listed { uint listed[]; };
layout(rgba16f) writeonly uniform image2D values;
layout(push_constant) uniform Constants { DecalConstants constants; };

// Less than this share of a surface counts as hidden.
const float LEAST_SHARE = 1.0 / 512.0;

// What a pixel's decals depend on.
struct Canvas {
    uint instance_flags;
    // The face's own would show each triangle where a decal fades out.
    vec3 normal;
    // Along its triangle's plane, to the next pixel right and down.
    mat2x3 steps;
};

// The decals so far, each times the share of it that is seen.
struct Paint {
    vec3 base_color;
    float metallic;
    float roughness;
    vec3 normal;
    vec3 emissive;
    // What they leave of the colour, normal, roughness and emission below them.
    vec4 left;
};

Canvas canvas_of(uvec2 pixel, Visibility visibility, SurfacePoint point) {
    Pose pose = views[0].pose;
    vec2 metres = constants.footprint * divisor_at(pose, key_depth(visibility.depth_key)) / pose.focal_px;
    mat3 world_from_view = transpose(mat3(pose.view_from_world));
    mat2x3 steps = mat2x3(world_from_view[0] * metres.x, world_from_view[1] * metres.y);
    // The face's normal is good to a degree, so a grazing ray must not divide by nothing.
    vec3 ray = ray_direction(pose, vec2(pixel) + 0.5);
    steps -= outerProduct(ray, point.face_normal * steps) / min(dot(point.face_normal, ray), -0.02);
    return Canvas(instances[visible_item(visibility.visible_index).instance].material_and_flags, point.normal, steps);
}

// One of a material's standard textures, or white where it has none. A device without anisotropic
// samplers makes up for that only in the base colour, which draws the decal's edge.
vec4 sample_decal(uint material, uint slot_index, vec2 uv, mat2 steps) {
    vec4 texel = vec4(1);
    if (materials[material].slots[slot_index].index != NO_TEXTURE) {
        TextureSlot slot = materials[material].slots[slot_index];
        uv = mat2(slot.linear) * uv + slot.translation;
        steps = mat2(slot.linear) * steps;
        if (slot_index != SLOT_BASE_COLOR) note_footprint(slot.index, steps[0], steps[1], 0);
        texel = slot_index == SLOT_BASE_COLOR ? sample_over_footprint(Texture2D(slot.index), uv, steps[0], steps[1])
                                              : textureGrad(textures_2d[nonuniformEXT(slot.index)], uv, steps[0], steps[1]);
    }
    return texel;
}

// `local` is the pixel's place in the box.
void lay_under(inout Paint paint, DecalInfo decal, vec3 local, Canvas canvas) {
    float facing = smoothstep(decal.least_facing, decal.full_facing, dot(canvas.normal, normalize(decal.rows[2].xyz)));
    if (facing == 0.0 || (canvas.instance_flags & decal.mask) == 0) return;
    uint material = decal.material;
    vec3 right = decal.rows[0].xyz, up = decal.rows[1].xyz;
    vec2 uv = vec2(local.x, -local.y) + 0.5;
    mat2 steps = transpose(mat2x3(right, -up)) * canvas.steps;
    vec4 color = materials[material].base_color * sample_decal(material, SLOT_BASE_COLOR, uv, steps);
    float alpha = clamp(color.a, 0.0, 1.0) * facing * min((0.5 - abs(local.z)) / DECAL_DEPTH_FADE, 1.0);
    if (alpha < LEAST_SHARE) return;

    vec4 shares = paint.left * decal.weights * alpha;
    vec4 metallic_roughness = sample_decal(material, SLOT_METALLIC_ROUGHNESS, uv, steps);
    vec3 normal = canvas.normal;
    if (materials[material].slots[SLOT_NORMAL].index != NO_TEXTURE) {
        vec3 bump = sample_decal(material, SLOT_NORMAL, uv, steps).xyz * 2.0 - 1.0;
        mat2x3 across = mat2x3(normalize_or_zero(right - normal * dot(normal, right)), normalize_or_zero(up - normal * dot(normal, up)));
        normal = normalize(across * bump.xy * materials[material].normal_scale + normal * max(bump.z, 1e-3));
    }
    paint.base_color += shares.x * color.rgb;
    paint.metallic += shares.x * materials[material].metallic * metallic_roughness.b;
    paint.normal += shares.y * normal;
    paint.roughness += shares.z * materials[material].roughness * metallic_roughness.g;
    paint.emissive += shares.w * materials[material].emissive * sample_decal(material, SLOT_EMISSIVE, uv, steps).rgb;
    paint.left -= shares;
}

void paint_pixel(uvec2 pixel, DecalTile tile, Visibility visibility) {
    vec4 position = vec4(from_eye(views[0].pose, vec2(pixel) + 0.5, key_depth(visibility.depth_key)), 1);
    SurfacePoint s = load_point(pixel);
    Canvas canvas = canvas_of(pixel, visibility, s);
    Paint paint = Paint(vec3(0), 0.0, 0.0, vec3(0), vec3(0), vec4(1));
    // No thread leaves early, so all are on the same decal and load it once.
    for (uint i = tile.first; i < tile.end; i++) {
        uint index = listed[i];
        vec3 local = position * mat3x4(decals[index].rows[0], decals[index].rows[1], decals[index].rows[2]);
        bool is_inside = max(abs(local.x), max(abs(local.y), abs(local.z))) <= 0.5;
        if (is_inside && dot(paint.left, vec4(1)) > LEAST_SHARE) lay_under(paint, decals[index], local, canvas);
    }
    if (paint.left == vec4(1)) return;

    s.base_color = paint.base_color + paint.left.x * s.base_color;
    s.metallic = paint.metallic + paint.left.x * s.metallic;
    s.normal = normalize(paint.normal + paint.left.y * s.normal);
    s.roughness = paint.roughness + paint.left.z * s.roughness;
    s.emissive = paint.emissive + paint.left.w * s.emissive;
#ifdef SHOW_SURFACE
    imageStore(values, ivec2(pixel), vec4(constants.view == VIEW_NORMALS ? s.normal : s.base_color, 1));
#else
    store_point(pixel, s);
#endif
}

void main() {
    // Threads take their tile in squares, so that a small subgroup meets few decals.
    uint i = gl_LocalInvocationIndex;
    uvec2 in_tile = uvec2(i & 3 | i >> 2 & 4, i >> 2 & 3 | i >> 3 & 4);
    for (uint position = gl_WorkGroupID.x; position < queue.count; position += gl_NumWorkGroups.x) {
        uvec2 pixel = tiles[position].place * DECAL_TILE_SIDE + in_tile;
        if (all(lessThan(pixel, views[0].region.size))) {
            Visibility visibility = load_visibility(pixel);
            if (visibility.depth_key != 0) paint_pixel(pixel, tiles[position], visibility);
        }
    }
}
