#version 460
// Adds volumes to the froxels that they cover. A job is a volume. A thread takes a chunk of a column,
// and visits only the slices that reach the box.
//
// Pixels also read froxels that reach behind their surface. Those get the medium in front of it.
#include "core/prelude.glsl"
#include "view/fog/medium.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

layout(std430) readonly buffer Columns { FogColumn columns[]; };
layout(std430) buffer Masks { uvec2 masks[]; };
layout(rgba32ui) uniform uimage3D media;
#include "core/jobs.glsl"

// The chance that the sum of two even spreads around zero, of widths `wide` and `narrow`, is below `x`.
vec3 share_below(vec3 x, vec3 wide, vec3 narrow) {
    vec3 outside = max(0.5 * (wide + narrow) - abs(x), 0.0);
    vec3 tail = mix(0.5 - abs(x) / wide, outside * outside / (2.0 * wide * narrow), lessThan(outside, narrow));
    return mix(1.0 - tail, tail, lessThan(x, vec3(0)));
}

// The share of a stretch of a column that lies in the box. Along each of the box's axes, the stretch
// spans `length` and the column's width `width`. It is not sampled, so thin boxes do not flicker.
float covered_share(vec3 center, vec3 length, vec3 width) {
    vec3 half_size = volumes[volume].half_size, narrow = max(min(length, width), 1e-7), wide = max(max(length, width), narrow);
    vec3 share = share_below(half_size - center, wide, narrow) - share_below(-half_size - center, wide, narrow);
    return share.x * share.y * share.z;
}

// The depths before a surface whose mean medium, in all froxels that reach behind it, gives a pixel
// there the fog that it really has in front of it.
vec2 depths_before(float surface) {
    float in_slice = surface - slice_depth(floor(depth_slice(surface)));
    return vec2(surface - max(in_slice, 0.5 * (in_slice + lookup_spread(surface))), surface);
}

// Moves a froxel's depths, and its ray through the volume, to where they can be seen. Returns whether
// it was hidden.
bool bring_into_view(uint column, uint slice, inout vec2 depths, inout vec3 start, inout vec3 along) {
    float surface = columns[column].center_depth, farthest = columns[column].farthest_depth;
    bool is_hidden = depths.y > surface && float(slice) < depth_slice(farthest) + HIDDEN_SLICES;
    if (is_hidden && depths.x >= surface && floor(depth_slice(farthest)) > depth_slice(surface)) {
        Ray ray = pixel_ray(columns[column].farthest_pixel);
        start = to_volume(volume, ray.start, 1.0);
        along = to_volume(volume, ray.along, 0.0);
        surface = farthest;
    }
    if (is_hidden && depths.y > surface) depths = depths_before(surface);
    return is_hidden;
}

void main() {
    uvec3 thread;
    if (!find_job(volume, thread)) return;
    uvec3 first = volumes[volume].first_froxel, last = volumes[volume].last_froxel;
    uvec2 column = first.xy + thread.xy;
    uint chunk = first.z / CHUNK_SLICES + thread.z;
    if (any(greaterThan(column, last.xy))) return;

    Ray ray = column_ray(column);
    vec3 start = to_volume(volume, ray.start, 1.0), along = to_volume(volume, ray.along, 0.0);
    float column_width = fog.pixel_size / fog.pose.focal_px.y;
    mat3 world_from_view = transpose(mat3(fog.pose.view_from_world));
    vec3 right = to_volume(volume, world_from_view[0], 0.0) * column_width, down = to_volume(volume, world_from_view[1], 0.0) * column_width;
    vec3 spread = sqrt(right * right + down * down), half_size = volumes[volume].half_size;

    uvec2 slices = uvec2(max(first.z, chunk * CHUNK_SLICES), min(last.z + 1, (chunk + 1) * CHUNK_SLICES));
    vec2 depths = vec2(slice_depth(float(slices.x)), slice_depth(float(slices.y)));
    depths = clip_to_box(start, along, half_size + 0.5 * spread * divisor_at(fog.pose, depths.y), depths);
    if (depths.x >= depths.y) return;
    slices = uvec2(max(slices.x, uint(depth_slice(depths.x))), min(slices.y, uint(depth_slice(depths.y)) + 1));

    // A GPU has too few scalar registers to hold a hook's parameters through the loop.
    if (SOFTWARE_IDIOMS != 0) begin_volume();
    uvec2 mask = masks[mask_index(column, chunk)];
    vec3 aside = right * (fog.jitter.x - 0.5) + down * (fog.jitter.y - 0.5);
    float near = slice_depth(float(slices.x)), center_depth = columns[column.y * fog.size.x + column.x].center_depth;
    for (uint slice = slices.x; slice < slices.y; slice++) {
        vec2 own = vec2(near, slice_depth(float(slice + 1)));
        float thickness = own.y - own.x, divisor = divisor_at(fog.pose, 0.5 * (own.x + own.y));
        near = own.y;
        vec3 from = start, toward = along;
        bool is_hidden = own.y > center_depth && bring_into_view(column.y * fog.size.x + column.x, slice, own, from, toward);
        vec2 inside = clip_to_box(from, toward, half_size + 0.5 * spread * divisor, own);
        float stretch = inside.y - inside.x;
        if (stretch <= 0.0) continue;
        float share = stretch / (own.y - own.x) * covered_share(from + toward * (inside.x + 0.5 * stretch), abs(toward) * stretch, spread * divisor);

        vec3 local = from + toward * (inside.x + fog.jitter.z * stretch) + aside * (is_hidden ? 0.0 : divisor);
        local = clamp(local, -half_size, half_size);
        if (SOFTWARE_IDIOMS == 0) begin_volume();
        Medium m = medium_at(local, sqrt(column_width * divisor * thickness), fog.hook_jitter);
        uint bit = 1u << (slice % CHUNK_SLICES);
        if (volumes[volume].varies != 0) mask.y |= bit;
        if (m.extinction == 0.0 && m.emissive == vec3(0)) continue;

        Mixture sum = Mixture(m.albedo * (m.extinction * share), m.extinction * share, m.emissive * (share * globals.exposure),
                              volumes[volume].anisotropy, volume < fog.shadow_grids ? volume : NO_SHADOW_GRID);
        ivec3 texel = ivec3(uvec3(column, slice) - fog.media_origin);
        if ((mask.x & bit) != 0) sum = add_mixtures(sum, unpack_mixture(imageLoad(media, texel)));
        imageStore(media, texel, pack_mixture(sum));
        mask.x |= bit;
    }
    masks[mask_index(column, chunk)] = mask;
}
