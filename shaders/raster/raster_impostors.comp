#version 460
// Draws far instances from their baked views, as `streaming/impostor.rs` lays those out. A thread is
// one of the clusters that an impostor names, and those share its rows.
#include "core/prelude.glsl"
#include "core/directions.glsl"
#include "core/dispatch.glsl"
#define TARGET_WRITABLE
#include "raster/bounds.glsl"
#include "raster/visible.glsl"

layout(local_size_x = LIST_GROUP_SIZE) in;

layout(std430) readonly buffer Buckets { Bucket buckets[]; };
layout(std430) readonly buffer Binned { uint binned[]; };
layout(std430) readonly buffer PageAddresses { uint page_addresses[]; };
layout(std430) readonly buffer ImpostorTexels { uint impostor_texels[]; };
layout(push_constant) uniform Constants { uint bucket; };
#ifdef COUNT_OVERDRAW
layout(std430) buffer Overdraw { uint overdraw[]; };
#endif

// The baked view that looks most nearly along a direction of the grid, and its axes.
uint nearest_view(vec3 direction, out mat3 axes) {
    ivec2 square = min(round_to_int((fold_direction(direction) + 1.0) * (0.5 * IMPOSTOR_VIEWS) - 0.5), int(IMPOSTOR_VIEWS) - 1);
    square = max(square, 0);
    vec3 forward = unfold_direction(vec2(2 * square + 1) / IMPOSTOR_VIEWS - 1.0);
    vec3 right = normalize(cross(forward, vec3(0, 1, 0)));
    axes = mat3(right, cross(forward, right), forward);
    return square.y * IMPOSTOR_VIEWS + square.x;
}

void draw_texel(uint view, uvec2 pixel, float depth, uint visible_index, uint triangle) {
    Region region;
    if (find_region(view, pixel, 0, region)) {
#ifdef COUNT_OVERDRAW
        atomicAdd(overdraw[texel_index(pixel + region.origin)], 1);
#endif
        keep_nearest(pixel + region.origin, depth_key(depth), visible_index, triangle);
    }
}

void draw_rows(uint visible_index) {
    Item item = visible_item(visible_index);
    MeshInfo mesh = meshes[instances[item.instance].mesh];
    ImpostorInfo impostor = mesh.impostor;
    uint place = 0, own = item.index - page_addresses[impostor.page];
    [[unroll]] for (uint i = 1; i < IMPOSTOR_CLUSTERS; i++) place += i < impostor.count && impostor.clusters[i] >> 2 == own ? i : 0;

    Pose pose = views[item.view].pose;
    InstanceTransform transform = load_transform(item.instance);
    mat4x3 placement = view_from_grid(pose, transform);
    Box box = place_box(pose, transform.cell, cell_from_grid(transform), mesh.center, mesh.extent, 0.0);
    Footprint rectangle = project_box(pose, views[item.view].region.size, box);
    vec3 center = placement * vec4(mesh.center, 1);
    mat3 view_from_sphere = mat3(placement) * impostor.radius, sphere_from_view = inverse(view_from_sphere), axes;
    uint view = nearest_view(sphere_from_view * (pose.perspective != 0 ? center : vec3(0, 0, 1)), axes);
    uint first_word = impostor.first_word + view * (IMPOSTOR_SIDE * IMPOSTOR_SIDE / 2);

    // Pixels are taken at the centre's depth, and carried along the baked view's direction.
    vec4 projected = project(pose, center);
    vec2 center_px = projected.xy / projected.w - 0.5, metres_per_px = projected.w / pose.focal_px;
    mat2 steps = mat2(sphere_from_view[0] * mat2x3(axes) * metres_per_px.x, sphere_from_view[1] * mat2x3(axes) * metres_per_px.y);
    vec3 depths = transpose(view_from_sphere)[2] * axes;

    ivec2 first = ivec2(rectangle.first), last = rectangle.on_screen ? ivec2(rectangle.last) : ivec2(-1);
    for (ivec2 pixel = first + ivec2(0, place); pixel.y <= last.y;) {
        vec2 at = steps * (vec2(pixel) - center_px);
        ivec2 texel = round_to_int(clamp(at, -2.0, 2.0) * (0.5 * IMPOSTOR_SIDE) + (0.5 * IMPOSTOR_SIDE - 0.5));
        uint index = uint(texel.y * int(IMPOSTOR_SIDE) + texel.x) & (IMPOSTOR_SIDE * IMPOSTOR_SIDE - 1);
        uint bits = impostor_texels[first_word + (index >> 1)] >> 16 * (index & 1) & 0xffff;
        if (all(bvec2(bits != 0, uint(texel.x | texel.y) < IMPOSTOR_SIDE))) {
            float along = 1.0 - float(int(bits >> IMPOSTOR_NAME_BITS) - 1) / IMPOSTOR_DEPTH_STEPS;
            float depth = max(center.z + dot(depths, vec3(at, along)), rectangle.nearest_depth);
            draw_texel(item.view, uvec2(pixel), depth, visible_index - place + (bits >> TRIANGLE_BITS & (IMPOSTOR_CLUSTERS - 1)),
                       bits & ((1u << TRIANGLE_BITS) - 1));
        }
        pixel = pixel.x < last.x ? ivec2(pixel.x + 1, pixel.y) : ivec2(first.x, pixel.y + impostor.count);
    }
}

void main() {
    uint position = unfolded_group() * LIST_GROUP_SIZE + gl_LocalInvocationIndex, size = buckets[bucket].command[3];
    if (position < size) draw_rows(binned[buckets[bucket].first + position]);
}
