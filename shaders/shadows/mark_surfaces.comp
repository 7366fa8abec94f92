#version 460
// Marks the pages that each of the camera's pixels will read, of every light that reaches it.
#include "common/prelude.glsl"
#include "shadows/mark.glsl"
#include "visibility/target.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

// `reach` is the widest penumbra, in the texels of the point's own level.
void mark_surface(LightPoint point, float reach) {
    if (!is_new_cell(point, MARK_SURFACE)) return;
    for (uint up = 0; up <= (reach > REACH_TEXELS ? WIDE_LEVELS : 0); up += WIDE_LEVELS) {
        mark_around_cell(point, up, min(reach, REACH_TEXELS) + 1.0);
    }
}

void main() {
    uvec2 pixel = gl_GlobalInvocationID.xy;
    if (any(greaterThanEqual(pixel, views[0].region.size))) return;
    uint key = load_depth_key(pixel);
    if (key == 0) return;
    float depth = key_depth(key), footprint = shadow_footprint(depth);
    vec3 position = from_eye(views[0].pose, vec2(pixel) + 0.5, depth);

    if (shadow_maps[SUN_MAP].faces != 0) {
        // A texel can be as small as 0.7 footprints.
        float reach = shadow_maps[SUN_MAP].search_px * 1.42;
        mark_surface(sun_point(position, footprint), reach);
    }
    for (uint map = SUN_MAP + 1; map < shadow_state.map_count; map++) {
        if (!lamp_reaches(map, position, 0.0)) continue;
        mark_surface(lamp_point(map, position, footprint), shadow_maps[map].size > 0.0 ? FAR_AWAY : 0.0);
    }
}
