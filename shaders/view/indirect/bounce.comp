#version 460
// Feeds the cache with its own light, which adds a bounce in each frame. A thread is a slot. One run reads
// what each cell's rays have found and the next, with `APPLY`, adds it, so no cell changes while it is read.
#include "core/prelude.glsl"
#include "view/indirect/arrivals.glsl"
#include "view/indirect/sampling.glsl"

layout(local_size_x = LIST_GROUP_SIZE) in;

layout(std430) readonly buffer Sources { BounceSource sources[]; };
// For each slot: the mean of what its rays have found and of their weights, and the sum of
// `smoothed_beside` around its cell.
layout(std430) buffer Bounced { mat2x4 bounced[]; };

// In a cell's smoothed light, each neighbour counts so many times as much as the cell itself: little
// while light changes, since the blur lags, and more once the cell has many frames.
const vec2 DIFFUSION = vec2(0.25, 3.0);
// A wall that a ray meets within so many cells is taken to run on into its cell.
const float WALL_REACH = 2.0;

vec4 light_around(BounceSource source) {
    vec3 position = source.position + indirect.origin_shift, normal = unpack_direction(source.normals.x);
    mat2x3 sides = mat2x3(axes_around(normal)) * (1.2 * power_of_two(cell_level(position)));
    vec4 sum = vec4(0);
    [[dont_unroll]] for (uint i = 0; i < 4; i++, sides = mat2x3(sides[1], -sides[0])) {
        sum += smoothed_beside(position, sides[0], normal, source.material);
    }
    return sum;
}

// Notes a wall that a cell's ray has met, if it cuts through the cell. Returns whether it is a new one.
bool learn_wall(BounceSource source, TracedRay ray, RayHit hit) {
    vec3 position = source.position + indirect.origin_shift, normal = unpack_direction(hit.normal);
    int level = cell_level(position);
    float cells = hit.distance * power_of_two(-level);
    vec3 within = fract(lattice_place(position, level)) - 0.5;
    // A little behind its face, for the rounding.
    vec4 plane = vec4(normal, 0.01 - dot(normal, within + ray.direction * cells));
    uvec2 walls = cache_walls[source.cell];
    bool is_upright = abs(dot(normal, unpack_direction(source.normals.x))) < 0.5;
    bool is_new = cells < WALL_REACH && is_upright && plane.w < 0.5 * dot(abs(normal), vec3(1)) && walls.y == 0
        && abs(dot(normal, unpackSnorm4x8(walls.x).xyz)) < 0.7;
    if (is_new) cache_walls[source.cell] = walls.x == 0 ? uvec2(packSnorm4x8(plane), 0) : uvec2(walls.x, packSnorm4x8(plane));
    return is_new;
}

void apply(uint slot, uint index, uint first_ray) {
    CacheCell cell = load_cell(index);
    RayHit hit = load_hit(first_ray);
    // What it held may have come from the wall's other side.
    if (hit.distance < FAR_AWAY && learn_wall(sources[slot], load_ray(first_ray), hit)) {
        cell.indirect_frames = 0.0;
        cache_cells[index].albedo = cell.albedo & 0xffffff;
    }
    float frames = min(cell.indirect_frames + 1.0, max(0.5 * min(pace.overall, indirect.most_frames) - 0.5, 1.0));
    vec2 blend = blend_of(frames, bounced[slot][0].w);
    cell.indirect = cell.indirect * blend.x + bounced[slot][0].rgb * blend.y;
    vec4 around = bounced[slot][1] * mix(DIFFUSION.x, DIFFUSION.y, smoothstep(1.0, 12.0, frames));
    cache_cells[index].indirect = cell.indirect;
    cache_cells[index].indirect_frames = frames;
    cache_cells[index].smoothed = (cell.indirect * frames + around.rgb) / (frames + around.w);
}

void collect(uint slot, uint index, uint first_ray) {
    vec4 sum = vec4(0);
    for (uint i = 0; i < pace.cell_rays; i++) {
        TracedRay ray = load_ray(first_ray + i);
        RayHit hit = load_hit(first_ray + i);
        vec3 radiance = hit.distance < FAR_AWAY ? diffuse_arrival(hit, ray.weight, cache_cells[index].indirect) : sky_along(ray.direction);
        sum += vec4(radiance, 1) * ray.weight;
    }
    bounced[slot][0] = vec4(sum.rgb / max(sum.w, 1e-20), sum.w / float(pace.cell_rays));
    bounced[slot][1] = indirect.gloss.size.x != 0 ? light_around(sources[slot]) : vec4(0);
}

void main() {
    uint slot = gl_GlobalInvocationID.x;
    if (slot >= indirect.slot_count || sources[slot].stamp != frame_stamp()) return;
#ifdef APPLY
    apply(slot, sources[slot].cell, indirect.first_bounce + slot * MOST_CELL_RAYS);
#else
    collect(slot, sources[slot].cell, indirect.first_bounce + slot * MOST_CELL_RAYS);
#endif
}
