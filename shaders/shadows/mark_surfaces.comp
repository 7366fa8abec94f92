#version 460
// Marks the pages that each of the camera's pixels will read, of every light that reaches it; or with
// OF_LAYERS, each of its transparent layers.
#include "core/prelude.glsl"
#include "shadows/mark.glsl"
#include "raster/layers.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

// `reach` is the widest penumbra, in the texels of the point's own level.
void mark_surface(LightPoint point, float reach) {
    if (is_new_cell(point, MARK_SURFACE)) {
        for (uint up = 0; up <= (reach > REACH_TEXELS ? WIDE_LEVELS : 0); up += WIDE_LEVELS) {
            mark_around_cell(point, up, (reach > 0.0 ? REACH_TEXELS : 0.0) + 1.0 + MAX_STRAY_STRETCH * shadow_reader.edge_texels);
        }
    }
}

void mark_pixel(uvec2 pixel, float depth) {
    float footprint = shadow_footprint(depth);
    vec3 position = from_eye(views[0].pose, vec2(ivec2(pixel)) + 0.5, depth);
    // A texel can be as small as 0.7 footprints.
    if (shadow_maps[SUN_MAP].faces != 0) mark_surface(sun_point(position, footprint), shadow_maps[SUN_MAP].search_px * 1.42);
    for (uint map = SUN_MAP + 1; map < shadow_state.map_count; map++) {
        if (lamp_reaches(map, position, 0.0)) {
            mark_surface(lamp_point(map, position, footprint), shadow_maps[map].size > 0.0 ? FAR_AWAY : 0.0);
        }
    }
}

void main() {
#ifdef OF_LAYERS
    uint slot = own_slot();
    if (slot != NO_SLOT) mark_pixel(unpack_pixel(layer_pixels[slot]), layer_depth(layer_keys[slot]));
#else
    uvec2 pixel = min(gl_GlobalInvocationID.xy, views[0].region.size - 1);
    uint key = load_depth_key(pixel);
    if (key != 0) mark_pixel(pixel, key_depth(key));
#endif
}
