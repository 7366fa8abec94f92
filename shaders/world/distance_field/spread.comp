#version 460
// One axis of an exact Euclidean distance transform (Felzenszwalb and Huttenlocher). A thread takes a
// line of voxels, each with the nearest seed over the axes so far. Their squared distances along the
// line are parabolas, whose lower envelope it finds and then reads off.
#include "core/prelude.glsl"
#include "world/distance_field/seeds.glsl"

layout(local_size_x = 16, local_size_y = 2) in;

// A seed's voxel, in a byte for each axis.
layout(std430) buffer Nearest { uint nearest[]; };
layout(rg16f) writeonly uniform image3D distances;
layout(std430) readonly buffer SpreadJobs { SpreadJob spread_jobs[]; };
#include "core/jobs.glsl"

SpreadJob job;

// Each thread's lower envelope. As a local array it would lie in scratch memory. It is the 16 KiB that
// every device has, and neighbouring threads use neighbouring banks.
shared uint envelopes[FIELD_SIDE][gl_WorkGroupSize.x * gl_WorkGroupSize.y];
#define ENVELOPE(index) envelopes[index][gl_LocalInvocationIndex]

#if defined(ALONG_X)
const ivec3 ALONG = ivec3(1, 0, 0);
#define LINE(id) ivec3(0, id)
#elif defined(ALONG_Y)
const ivec3 ALONG = ivec3(0, 1, 0);
#define LINE(id) ivec3(id.x, 0, id.y)
#else
const ivec3 ALONG = ivec3(0, 0, 1);
#define LINE(id) ivec3(id, 0)
#endif

int along(ivec3 v) {
    return v.x * ALONG.x + v.y * ALONG.y + v.z * ALONG.z;
}

ivec3 voxel_of(uint candidate) {
    return ivec3(uvec3(candidate) >> uvec3(0, 8, 16) & 0xff);
}

// A candidate's squared distance at `t` along the line is `t * t - 2 * x * t + y`.
ivec2 parabola(uint candidate, ivec3 line) {
    ivec3 way = voxel_of(candidate) - line;
    return ivec2(along(way), way.x * way.x + way.y * way.y + way.z * way.z);
}

uint load(ivec3 voxel) {
#ifdef ALONG_X
    return seeds[seed_index(job.level, voxel)] == NO_SEED ? NO_SEED : voxel.x | voxel.y << 8 | voxel.z << 16;
#else
    return nearest[job.first_nearest + voxel_index(0, voxel)];
#endif
}

// The way from the last candidate to its surface, which a run of voxels shares.
uint known_candidate = NO_SEED;
vec4 known_point;

void store(ivec3 voxel, uint candidate) {
#ifdef ALONG_Z
    if (candidate != known_candidate) {
        uint seed = seeds[seed_index(job.level, voxel_of(candidate))];
        known_point = vec4(vec3(voxel_of(candidate)) + seed_to_surface(seed), (seed & SEED_INSIDE) != 0 ? -1 : 1);
        known_candidate = candidate;
    }
    float metres = distance(known_point.xyz, vec3(voxel)) * field.levels[job.level].voxel_size;
    vec2 value = candidate != NO_SEED && metres < field.reach ? vec2(metres, metres * known_point.w) : vec2(field.reach);
    imageStore(distances, voxel + ivec3(0, 0, job.level * FIELD_SIDE), vec4(value, 0, 0));
#else
    nearest[job.first_nearest + voxel_index(0, voxel)] = candidate;
#endif
}

void main() {
    uint number;
    uvec3 thread;
    if (!find_job(number, thread)) return;
    job = spread_jobs[number];
    ivec3 line = job.first * (1 - ALONG) + LINE(thread.xy);
    if (any(greaterThan(line, job.last))) return;

    int count = 0;
    ivec2 top = ivec2(0), below = ivec2(0);
    for (int t = job.read_first; t <= job.read_last; t++) {
        uint candidate = load(line + ALONG * t);
        ivec2 next = parabola(candidate, line);
        if (candidate == NO_SEED || next.y - t * t > job.reach_squared) continue;
        // The top one is never the lowest if the next overtakes it before it overtakes the one below.
        while (count >= 2 && (next.y - top.y) * (top.x - below.x) <= (top.y - below.y) * (next.x - top.x)) {
            top = below;
            if (--count >= 2) below = parabola(ENVELOPE(count - 2), line);
        }
        ENVELOPE(count++) = candidate;
        below = top;
        top = next;
    }

    // Reads ahead by one, so that most voxels load nothing.
    uint current = NO_SEED, ahead = count > 0 ? ENVELOPE(0) : NO_SEED;
    for (int t = along(job.first), index = 1; t <= along(job.last); t++) {
        while (ahead != NO_SEED) {
            ivec2 gain = parabola(current, line) - parabola(ahead, line);
            if (current != NO_SEED && gain.y < 2 * gain.x * t) break;
            current = ahead;
            ahead = index < count ? ENVELOPE(index++) : NO_SEED;
        }
        store(line + ALONG * t, current);
    }
}
