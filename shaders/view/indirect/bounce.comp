#version 460
// Feeds the cache with its own light, which adds a bounce in each frame. A thread is a slot. One run reads
// what each cell's rays have found and the next, with `APPLY`, adds it, so no cell changes while it is read.
#include "core/prelude.glsl"
#include "view/indirect/arrivals.glsl"
#include "view/indirect/sampling.glsl"

layout(local_size_x = LIST_GROUP_SIZE) in;

layout(std430) readonly buffer Sources { BounceSource sources[]; };
layout(std430) buffer Bounces { Bounced bounces[]; };
layout(std430) readonly buffer NextPace { Pace next_pace; };

// In a cell's smoothed light, each neighbour counts so many times as much as the cell itself: little
// while light changes, since the blur lags, and more once the cell has many frames.
const vec2 DIFFUSION = vec2(0.5, 8.0);
// A wall that a ray meets within so many cells is taken to run on into its cell.
const float WALL_REACH = 3.0;

vec4 light_around(BounceSource source) {
    vec3 position = source.position + indirect.origin_shift, normal = unpack_direction(source.normals.x);
    mat2x3 sides = mat2x3(axes_around(normal)) * (1.2 * power_of_two(cell_level(position)));
    vec4 sum = vec4(0);
    [[dont_unroll]] for (uint i = 0; i < 4; i++, sides = mat2x3(sides[1], -sides[0])) {
        sum += smoothed_beside(position, sides[0], normal, source.coating);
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
    bool is_new = cells < WALL_REACH && is_upright && coating_of(hit) < INNER_COATING && plane.w < 0.5 * dot(abs(normal), vec3(1)) && walls.y == 0
        && abs(dot(normal, unpackSnorm4x8(walls.x).xyz)) < 0.7;
    if (is_new) cache_walls[source.cell] = walls.x == 0 ? uvec2(packSnorm4x8(plane), 0) : uvec2(walls.x, packSnorm4x8(plane));
    return is_new;
}

void apply(uint slot, uint index, uint first_ray) {
    CacheCell cell = load_cell(index);
    for (uint ray = first_ray; ray < first_ray + pace.cell_rays; ray++) {
        // What it held may have come from the wall's other side.
        if (hits[ray].distance < FAR_AWAY && learn_wall(sources[slot], load_ray(ray), load_hit(ray))) {
            cell.indirect_frames = 0.0;
            cache_cells[index].albedo = cell.albedo & 0xffffff;
        }
    }
    float frames = min(cell.indirect_frames + 1.0, max(0.5 * min(pace.overall, indirect.most_frames) - 0.5, 1.0));
    Bounced found = bounces[slot];
    if (found.weight == 0.0) return;
    vec2 blend = blend_of(frames, found.weight);
    cell.indirect = cell.indirect * blend.x + (found.direct + found.fed_back * next_pace.gain) * (blend.y / max(found.weight, 1e-20));
    vec4 around = found.around * mix(DIFFUSION.x, DIFFUSION.y, smoothstep(1.0, 8.0, frames));
    cache_cells[index].indirect = cell.indirect;
    cache_cells[index].indirect_frames = frames;
    cache_cells[index].smoothed = (cell.indirect * frames + around.rgb) / (frames + around.w);
}

void collect(uint slot, uint index, uint first_ray) {
    CacheCell cell = load_cell(index);
    mat3 sum = mat3(0);
    float weight = 0.0;
    for (uint i = 0; i < pace.cell_rays; i++) {
        TracedRay ray = load_ray(first_ray + i);
        RayHit hit = load_hit(first_ray + i);
        float share = ray.weight / float(pace.cell_rays);
        sum += (hit.distance < FAR_AWAY ? arriving_parts(hit, ray.weight, cell.indirect) : mat3(sky_along(ray.direction), vec3(0), vec3(0))) * share;
        weight += share;
    }
    // Cells that know nothing are taken to get what this one does. If it knows nothing either, it solves
    // for that, or waits while its rays find nothing else.
    bool is_known = cell.indirect_frames > 0.0;
    vec3 unknown = sum[2] / max(weight, 1e-20);
    sum[1] += is_known ? sum[2] * cell.indirect : (sum[0] + sum[1]) * unknown / max(1.0 - unknown, 0.2);
    if (!is_known && luma(unknown) > 0.8 && sum[1] == vec3(0)) weight = 0.0;
    vec4 around = indirect.gloss.size.x != 0 ? light_around(sources[slot]) : vec4(0);
    bounces[slot] = Bounced(sum[0], weight, sum[1], is_known ? luma(cell.indirect) : -1.0, around);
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
