#version 460
// Finds the surfaces in the pixels that read each column of froxels, and which volumes lie behind them.
// A froxel is far larger than a wall is thick, so this is what keeps the fog beyond one out of a room.
#include "core/prelude.glsl"
#include "view/fog/grid.glsl"
#include "raster/target.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

layout(std430) writeonly buffer Columns { FogColumn columns[]; };

// Filtering spreads a column over twice its width. So many pixels stand for that, along a side.
const uint SIDE = 3;
// A box that starts within this share of a surface's depth lies against its back.
const float TOUCHING = 0.999;

// A pixel's centre as the fog's pose has it, which lacks the jitter of anti-aliasing, and its depth.
vec3 surface_at(uvec2 column, vec2 within) {
    uvec2 pixel = uvec2(clamp((vec2(column) + within) * fog.pixel_size, vec2(0), vec2(views[0].region.size - 1)));
    vec2 center = vec2(pixel) + 0.5 + fog.pose.center_px - views[0].pose.center_px;
    return vec3(center, min(key_depth(load_depth_key(pixel)), FAR_AWAY));
}

vec3 surface_around(uvec2 column, uint index) {
    return surface_at(column, vec2(index % SIDE, index / SIDE) * (2.0 / float(SIDE - 1)) - 0.5);
}

// Whether a ray meets a volume before its surface. A thin box can slip between rays, so it also counts
// if the ray has passed it by within a column's width.
bool is_seen(uint volume, vec3 surface) {
    Ray ray = pixel_ray(surface.xy);
    vec3 start = to_volume(volume, ray.start, 1.0), along = to_volume(volume, ray.along, 0.0), half_size = volumes[volume].half_size;
    vec2 inside = clip_to_box(start, along, half_size, vec2(0, TOUCHING * surface.z));
    float depth = slice_depth(float(volumes[volume].last_froxel.z + 1));
    float width = fog.pixel_size * divisor_at(fog.pose, depth) / fog.pose.focal_px.y;
    vec2 near = clip_to_box(start, along, half_size + width, vec2(0, FAR_AWAY));
    return inside.x < inside.y || (near.x < near.y && 0.5 * (near.x + near.y) < TOUCHING * surface.z);
}

void main() {
    uvec2 column = gl_GlobalInvocationID.xy;
    if (any(greaterThanEqual(column, fog.size.xy))) return;
    vec3 sampled = surface_at(column, fog.jitter.xy), farthest = sampled;
    float nearest = sampled.z;
    for (uint i = 0; i < SIDE * SIDE; i++) {
        vec3 surface = surface_around(column, i);
        nearest = min(nearest, surface.z);
        if (surface.z > farthest.z) farthest = surface;
    }

    uint volumes_end = 0;
    for (uint volume = 0; volume < fog.volume_count; volume++) {
        uvec3 first = volumes[volume].first_froxel, last = volumes[volume].last_froxel;
        if (last.z < volumes_end || any(lessThan(column, first.xy)) || any(greaterThan(column, last.xy))) continue;
        bool shows = slice_depth(float(last.z + 1)) < nearest;
        for (uint i = 0; i < SIDE * SIDE && !shows; i++) shows = is_seen(volume, surface_around(column, i));
        if (shows) volumes_end = last.z + 1;
    }
    columns[column.y * fog.size.x + column.x] = FogColumn(sampled.xy, farthest.xy, sampled.z, farthest.z, nearest, float(volumes_end),
                                                           surface_at(column, vec2(0.5)).z, 0);
}
