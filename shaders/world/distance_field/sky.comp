#version 460
// How much of the sky each probe of a level sees, by cones traced through the field. With SEAL, the
// second step: it darkens the probes that would be filtered through a wall.
#include "core/prelude.glsl"
#include "world/distance_field/field.glsl"

layout(local_size_x = 8, local_size_y = 1, local_size_z = 8) in;

// The share that a probe sees, and its distance from the nearest surface.
layout(std430) buffer Probes { vec2 probes[]; };
layout(r16f) writeonly uniform image3D sky;
#include "core/jobs.glsl"

// The job.
uint level;

const uint CONES = 8, MAX_STEPS = 24;
// Narrow enough for the lowest to clear level ground.
const float CONE_SLOPE = 0.2, LOWEST_SINE = 0.25, CONE_METRES = 40.0;
// The unsigned distance is below this many voxels all over a surface, however thin.
const float SURFACE_VOXELS = 0.55;

uint probe_index(ivec3 probe) {
    return ((level * FIELD_PROBES.z + probe.z) * FIELD_PROBES.y + probe.y) * FIELD_PROBES.x + probe.x;
}

float trace_cone(vec3 start, vec3 direction, float clearance) {
    float open = 1.0, travelled = clearance;
    for (uint i = 0; i < MAX_STEPS && open > 0.0 && travelled < CONE_METRES; i++) {
        FieldSample s = sample_field(start + direction * travelled);
        float room = s.unsigned_distance - SURFACE_VOXELS * s.voxel_size;
        if (s.unsigned_distance < 0.99 * field.reach) open = min(open, room / min(CONE_SLOPE * travelled, 0.25 * field.reach));
        travelled += s.unsigned_distance;
    }
    return max(open, 0.0);
}

#ifdef SEAL
// One that is buried, or so near a surface that its cones start blocked, says nothing of the air.
bool is_in_air(vec2 probe) {
    return probe.y > 1.5 * SURFACE_VOXELS * field.levels[level].voxel_size;
}

void main() {
    uvec3 thread;
    if (!find_job(level, thread)) return;
    ivec3 here = ivec3(thread);
    vec2 own = probes[probe_index(here)];
    float spacing = float(PROBE_VOXELS) * field.levels[level].voxel_size, least = is_in_air(own) ? own.x : 2.0;
    for (int i = 0; i < 27 && abs(own.y) < 1.8 * spacing; i++) {
        ivec3 step = ivec3(i % 3, i / 3 % 3, i / 9) - 1;
        vec2 other = probes[probe_index(clamp(here + step, ivec3(0), FIELD_PROBES - 1))];
        bool may_be_parted = own.y + other.y < 1.1 * spacing * length(vec3(step));
        if (is_in_air(other) && (may_be_parted || !is_in_air(own))) least = min(least, other.x);
    }
    imageStore(sky, here + ivec3(0, 0, level * FIELD_PROBES.z), vec4(least > 1.0 ? own.x : least));
}
#else
void main() {
    uvec3 thread;
    if (!find_job(level, thread)) return;
    ivec3 here = ivec3(thread);
    vec3 start = field.levels[level].corner + (vec3(here) + 0.5) * float(PROBE_VOXELS) * field.levels[level].voxel_size;
    FieldSample s = sample_field(start);
    float open = 0.0;
    for (uint cone = 0; cone < CONES; cone++) {
        float sine = mix(LOWEST_SINE, 1.0, (float(cone) + 0.5) / float(CONES)), turn = 2.39996 * float(cone);
        vec2 aside = vec2(cos(turn), sin(turn)) * sqrt(1.0 - sine * sine);
        open += trace_cone(start, vec3(aside.x, sine, aside.y), max(s.unsigned_distance, 1e-3));
    }
    probes[probe_index(here)] = vec2(open / float(CONES), s.distance);
}
#endif
