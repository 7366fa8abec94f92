// Reads the distance field. `FieldImages::read` declares the resources.
#ifndef WORLD_DISTANCE_FIELD_FIELD
#define WORLD_DISTANCE_FIELD_FIELD

layout(std140) uniform Field { FieldFrame field; };
// The levels lie one behind another along Z. Red is the distance, and green the same with its sign.
uniform sampler3D field_distances;
uniform sampler3D field_sky;

const ivec3 FIELD_VOXELS = ivec3(FIELD_SIDE, FIELD_HEIGHT, FIELD_SIDE);
const ivec3 FIELD_PROBES = FIELD_VOXELS / int(PROBE_VOXELS);

// From 0 to FIELD_VOXELS inside the level.
vec3 voxel_place(uint level, vec3 from_eye) {
    return (from_eye - field.levels[level].corner) / field.levels[level].voxel_size;
}

// How many voxels lie between a place and the level's nearest face; negative outside.
float voxels_to_border(vec3 place) {
    vec3 room = min(place, vec3(FIELD_VOXELS) - place);
    return min(room.x, min(room.y, room.z));
}

vec3 atlas_uvw(uint level, vec3 place) {
    return (place / vec3(FIELD_VOXELS) + vec3(0, 0, level)) / vec3(1, 1, FIELD_LEVELS);
}

struct FieldSample {
    // Filtering rounds this off, so that it is up to half a voxel on a surface.
    float unsigned_distance;
    float distance;
    float voxel_size;
};

// Skips to the first level that holds the place. The levels are tested in a loop of their own, so
// that neighbouring threads sample together whichever level each has found.
uint first_level(vec3 from_eye, float margin, out vec3 place, out float voxel_size) {
    uint first = FIELD_LEVELS;
    place = vec3(0);
    voxel_size = field.levels[FIELD_LEVELS - 1].voxel_size;
    [[unroll]] for (int level = int(FIELD_LEVELS) - 1; level >= 0; level--) {
        vec3 here = voxel_place(level, from_eye);
        bool holds = voxels_to_border(here) > margin;
        first = holds ? level : first;
        place = holds ? here : place;
        voxel_size = holds ? field.levels[level].voxel_size : voxel_size;
    }
    return first;
}

FieldSample sample_field(vec3 from_eye) {
    vec3 place;
    float voxel_size;
    uint level = first_level(from_eye, 0.5, place, voxel_size);
    vec2 nearest = vec2(field.reach);
    for (float size = voxel_size; level < FIELD_LEVELS; size *= 2.0) {
        vec2 stored = textureLod(field_distances, atlas_uvw(level, place), 0.0).rg;
        if (stored.r < nearest.r) nearest = stored;
        // A level knows nothing of surfaces beyond its border, and one of those may be nearer.
        if (nearest.r <= (voxels_to_border(place) + 1.0) * size || ++level == FIELD_LEVELS) break;
        place = voxel_place(level, from_eye);
    }
    // Beside an open surface the sign flips far from it, and filtering across that would give zero.
    float far = nearest.g < 0.0 ? -nearest.r : nearest.r;
    return FieldSample(nearest.r, mix(nearest.g, far, smoothstep(0.9, 1.8, nearest.r / voxel_size)), voxel_size);
}

// Points away from the nearest surface's front. Zero out of reach.
vec3 field_direction(vec3 from_eye, float voxel_size) {
    vec3 slope = vec3(0);
    [[dont_unroll]] for (uint i = 0; i < 4; i++) {
        vec3 corner = vec3(uvec3(i, i >> 1, i ^ i >> 1) & 1) * 2.0 - 1.0;
        slope += corner * sample_field(from_eye + corner * (0.5 * voxel_size)).distance;
    }
    return dot(slope, slope) > 1e-12 ? normalize(slope) : vec3(0);
}

// The share of the sky that geometry leaves open.
float sky_visibility(vec3 from_eye) {
    vec3 place;
    float voxel_size;
    uint level = first_level(from_eye, 0.5 * float(PROBE_VOXELS), place, voxel_size);
    return level < FIELD_LEVELS ? textureLod(field_sky, atlas_uvw(level, place), 0.0).r : 1.0;
}

#endif
