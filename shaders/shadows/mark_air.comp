#version 460
// Marks the coarse pages that fog reads. A thread takes a point of a sparse grid through the frustum.
#include "core/prelude.glsl"
#include "shadows/mark.glsl"
#include "raster/views.glsl"

layout(local_size_x = 4, local_size_y = 4, local_size_z = 4) in;

layout(push_constant) uniform Constants { AirConstants constants; };

// The air between two points of the grid may read either one's level.
void mark_air(LightPoint point, float radius) {
    point.level = min(point.level + WIDE_LEVELS, point.last_level);
    [[dont_unroll]] for (uint up = 0; up < 2; up++) {
        mark_around_cell(point, up, min(radius * level_point(point, up).texels_per_metre, float(DEPTH_PAGE_SIDE)));
    }
}

void main() {
    uvec2 size = views[0].region.size, pixel = gl_GlobalInvocationID.xy * AIR_STEP_PX;
    if (any(greaterThanEqual(pixel, size + AIR_STEP_PX)) || gl_GlobalInvocationID.z > constants.slices) return;
    float slice = float(gl_GlobalInvocationID.z);
    float depth = NEAREST_AIR * pow(constants.growth, slice) + constants.step * slice;
    vec3 position = from_eye(views[0].pose, vec2(min(pixel, size)), depth);
    float footprint = shadow_footprint(depth), spacing = depth * (constants.growth - 1.0) + constants.step;
    float radius = max(spacing, float(AIR_STEP_PX) * divisor_at(views[0].pose, depth) / views[0].pose.focal_px.y);
    // The first slice stands for all the air before it.
    if (slice == 0.0) radius = max(radius, NEAREST_AIR);

    if (shadow_maps[SUN_MAP].faces != 0) mark_air(sun_point(position, footprint), radius);
    for (uint map = SUN_MAP + 1; map < shadow_state.map_count; map++) {
        if (!lamp_reaches(map, position, radius)) continue;
        mark_air(lamp_point(map, position, footprint), radius);
        if (is_directional(map)) continue;
        // Near a lamp the grid is too sparse to meet every direction, so reading falls back on these.
        for (uint face = 0; face < shadow_maps[map].faces; face++) {
            want_page(shadow_maps[map].first_level + (face + 1) * LAMP_LEVELS - 1, ivec2(0));
        }
    }
}
