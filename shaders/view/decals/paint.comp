#version 460
// A workgroup takes a tile, and each thread lays the tile's decals over its pixel, from the bottom up.
#include "core/prelude.glsl"
#include "world/materials/hook_api.glsl"
#include "raster/target.glsl"
#include "raster/visible.glsl"
#ifndef SHOW_SURFACE
#define GBUFFER_EDITABLE
#endif
#include "view/gbuffer/gbuffer.glsl"
#include "view/decals/bits.glsl"

layout(local_size_x = DECAL_TILE_SIDE, local_size_y = DECAL_TILE_SIDE) in;

layout(std430) readonly buffer Decals { DecalInfo decals[]; };
layout(std430) readonly buffer Queue { WorkQueue queue; };
layout(std430) readonly buffer Tiles { DecalTile tiles[]; };
layout(rgba16f) writeonly uniform image2D values;

// What is loaded for a pixel only once it is found to lie in a box.
struct Canvas {
    SurfacePoint point;
    uint instance_flags;
    // Before any decal. The face's would show each triangle where a decal fades out.
    vec3 normal;
    // Along its triangle's plane, to the next pixel right and down.
    mat2x3 steps;
};

Canvas load_canvas(uvec2 pixel, Visibility visibility) {
    Pose pose = views[0].pose;
    SurfacePoint point = load_point(pixel);
    vec2 metres = constants.footprint * divisor_at(pose, key_depth(visibility.depth_key)) / pose.focal_px;
    mat3 world_from_view = transpose(mat3(pose.view_from_world));
    mat2x3 steps = mat2x3(world_from_view[0] * metres.x, world_from_view[1] * metres.y);
    // The face's normal is good to a degree, so a grazing ray must not divide by nothing.
    vec3 ray = ray_direction(pose, vec2(pixel) + 0.5);
    steps -= outerProduct(ray, point.face_normal * steps) / min(dot(point.face_normal, ray), -0.02);
    return Canvas(point, instances[visible_item(visibility.visible_index).instance].material_and_flags, point.normal, steps);
}

// One of a material's standard textures, or white where it has none.
vec4 sample_decal(uint material, uint slot_index, vec2 uv, mat2 steps) {
    vec4 texel = vec4(1);
    if (materials[material].slots[slot_index].index != NO_TEXTURE) {
        TextureSlot slot = materials[material].slots[slot_index];
        mat2 linear = mat2(slot.linear);
        texel = sample_over_footprint(Texture2D(slot.index), linear * uv + slot.translation, linear * steps[0], linear * steps[1]);
    }
    return texel;
}

// `local` is the pixel's place in the box.
void lay_over(inout SurfacePoint s, DecalInfo decal, vec3 local, vec3 normal, mat2x3 steps) {
    uint material = decal.material;
    vec3 right = decal.rows[0].xyz, up = decal.rows[1].xyz;
    vec2 uv = vec2(local.x, -local.y) + 0.5;
    mat2 uv_steps = transpose(mat2x3(right, -up)) * steps;
    vec4 color = materials[material].base_color * sample_decal(material, SLOT_BASE_COLOR, uv, uv_steps);
    float facing = smoothstep(decal.least_facing, decal.full_facing, dot(normal, normalize(decal.rows[2].xyz)));
    vec4 weights = decal.weights * (clamp(color.a, 0.0, 1.0) * facing * min((0.5 - abs(local.z)) / DECAL_DEPTH_FADE, 1.0));
    if (weights == vec4(0)) return;

    vec4 metallic_roughness = sample_decal(material, SLOT_METALLIC_ROUGHNESS, uv, uv_steps);
    s.base_color = mix(s.base_color, color.rgb, weights.x);
    s.metallic = mix(s.metallic, materials[material].metallic * metallic_roughness.b, weights.x);
    s.roughness = mix(s.roughness, materials[material].roughness * metallic_roughness.g, weights.z);
    s.emissive = mix(s.emissive, materials[material].emissive * sample_decal(material, SLOT_EMISSIVE, uv, uv_steps).rgb, weights.w);
    if (materials[material].slots[SLOT_NORMAL].index != NO_TEXTURE) {
        vec3 bump = sample_decal(material, SLOT_NORMAL, uv, uv_steps).xyz * 2.0 - 1.0;
        mat2x3 across = mat2x3(normalize_or_zero(right - s.normal * dot(s.normal, right)),
                               normalize_or_zero(up - s.normal * dot(s.normal, up)));
        vec3 bent = across * bump.xy * materials[material].normal_scale + s.normal * max(bump.z, 1e-3);
        s.normal = normalize(mix(s.normal, normalize(bent), weights.y));
    }
}

void paint(uvec2 pixel, DecalTile tile, Visibility visibility) {
    vec4 position = vec4(from_eye(views[0].pose, vec2(pixel) + 0.5, key_depth(visibility.depth_key)), 1);
    Canvas canvas;
    bool is_loaded = false;
    // `tile.words` moves down a place as each of its parts is used up, which needs no index.
    for (uint first_word = 0; tile.words != uvec4(0); first_word += 32, tile.words = uvec4(tile.words.yzw, 0)) {
        for (uint words = tile.words.x; words != 0; words &= words - 1) {
            uint word = first_word + findLSB(words);
            for (uint bits = decals_in(tile.place, word); bits != 0; bits &= bits - 1) {
                uint index = 32 * word + findLSB(bits);
                vec3 local = position * mat3x4(decals[index].rows[0], decals[index].rows[1], decals[index].rows[2]);
                if (all(lessThanEqual(abs(local), vec3(0.5)))) {
                    if (!is_loaded) canvas = load_canvas(pixel, visibility);
                    is_loaded = true;
                    if ((canvas.instance_flags & decals[index].mask) != 0) lay_over(canvas.point, decals[index], local, canvas.normal, canvas.steps);
                }
            }
        }
    }
    if (!is_loaded) return;
#ifdef SHOW_SURFACE
    imageStore(values, ivec2(pixel), vec4(constants.view == VIEW_NORMALS ? canvas.point.normal : canvas.point.base_color, 1));
#else
    store_point(pixel, canvas.point);
#endif
}

void main() {
    for (uint position = gl_WorkGroupID.x; position < queue.count; position += gl_NumWorkGroups.x) {
        uvec2 pixel = tiles[position].place * DECAL_TILE_SIDE + gl_LocalInvocationID.xy;
        if (any(greaterThanEqual(pixel, views[0].region.size))) continue;
        Visibility visibility = load_visibility(pixel);
        if (visibility.depth_key != 0) paint(pixel, tiles[position], visibility);
    }
}
