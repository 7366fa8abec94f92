#version 460
// The debug views that show how geometry was drawn, and need no material.
#include "core/prelude.glsl"
#include "world/geometry.glsl"
#include "raster/target.glsl"
#include "raster/visible.glsl"
#include "view/debug/colors.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

layout(std430) readonly buffer Overdraw { uint overdraw[]; };
layout(rgba16f) writeonly uniform image2D values;
layout(push_constant) uniform Constants { DebugConstants constants; };

const vec3 RED = vec3(1, 0, 0), GREEN = vec3(0, 1, 0), BLUE = vec3(0, 0, 1);

vec3 describe(Visibility visibility) {
    Item visible = visible_item(visibility.visible_index);
    uint bucket = visible_bucket(visibility.visible_index);
    InstanceInfo info = instances[visible.instance];
    switch (constants.view) {
    case VIEW_TRIANGLES:
        return id_color(visible.index * MAX_CLUSTER_TRIANGLES + visibility.triangle);
    case VIEW_CLUSTERS:
        return id_color(visible.index);
    case VIEW_INSTANCES:
        return id_color(info.id);
    case VIEW_LOD:
        float level = float(CLUSTER(visible.index).material >> CLUSTER_LEVEL_SHIFT);
        return mix(vec3(0.03), vec3(0.9), hue(level / 12.0)) * exp2(-floor(level / 12.0));
    case VIEW_RASTER_PATH:
        if ((bucket & 1) == 0 || constants.large_path == PATH_COMPUTE) return BLUE;
        return constants.large_path == PATH_MESH ? RED : GREEN;
    case VIEW_RASTER_BINS:
        return id_color(bucket >> 1);
    default:
        bool has_offset = (materials[visible_material(visibility.visible_index)].flags & MATERIAL_OFFSET) != 0 || info.wind_strength > 0.0;
        return has_offset && hook_weights(globals.now, transforms[visible.instance].cell, info).x > 0.0 ? GREEN : RED;
    }
}

void main() {
    uvec2 pixel = gl_GlobalInvocationID.xy;
    if (any(greaterThanEqual(pixel, views[0].region.size))) return;
    Visibility visibility = load_visibility(pixel);
#ifdef COUNT_OVERDRAW
    vec3 value = vec3(overdraw[texel_index(pixel)]);
#else
    vec3 value = visibility.depth_key != 0 ? describe(visibility) : vec3(0);
#endif
    imageStore(values, ivec2(pixel), vec4(value, 1));
}
