#version 460
// The optical depth from each node of a volume's shadow grid to each light, through all the grids.
// Four lights share a texel, and the groups of four lie side by side along X.
#include "core/prelude.glsl"
#include "view/fog/grid.glsl"

layout(local_size_x = 8, local_size_y = 1, local_size_z = 8) in;

uniform sampler3D densities;
layout(rgba16f) writeonly uniform image3D optical_depths;
#include "core/jobs.glsl"

// The workgroup's job.
uint volume;

const float LIGHT_STEPS = 12.0, SKY_STEPS = 4.0;
// No light is left, scattered many times or not.
const float OPAQUE = 24.0;
const float SKY_RAYS = 3.0;

float optical_depth(vec3 from_eye, vec3 direction, float reach, float max_steps) {
    float sum = 0.0;
    for (uint grid = 0; grid < fog.shadow_grids; grid++) {
        vec3 start = to_volume(grid, from_eye, 1.0), along = to_volume(grid, direction, 0.0);
        // A node on a face must count as inside when the ray runs along that face.
        vec2 inside = clip_to_box(start, along, volumes[grid].half_size + 1e-3 * volumes[grid].node_spacing, vec2(0, reach));
        float span = inside.y - inside.x, wanted = span / volumes[grid].node_spacing;
        if (wanted < 0.01) continue;
        // Where steps are too few, the first keep their length and the later ones grow.
        float steps = min(ceil(wanted), max_steps), first = span / max(wanted, steps);
        float growth = 2.0 * (span - first * steps) / max(steps * (steps - 1.0), 1.0), travelled = inside.x;
        for (float i = 0.0; i < steps && sum < OPAQUE; i++) {
            float stride = first + growth * i;
            vec3 texel = grid_texel(grid, start + along * (travelled + 0.5 * stride));
            sum += stride * textureLod(densities, texel / vec3(fog.shadow_atlas), 0.0).r;
            travelled += stride;
        }
    }
    return min(sum, OPAQUE);
}

float depth_to_slot(vec3 from_eye, uint slot) {
    if (slot == SKY_SLOT) {
        if (globals.sky_intensity == 0.0) return 0.0;
        // The mean is taken of a quarter of the depth, so that thick fog stays within a float.
        float mean = 0.0;
        vec3 direction = vec3(0.6, 0.8, 0);
        for (float i = 0.0; i < SKY_RAYS; i++) {
            mean += exp(-0.25 * optical_depth(from_eye, direction, FAR_AWAY, SKY_STEPS));
            // A third of a turn.
            direction.xz = mat2(-0.5, 0.866025, -0.866025, -0.5) * direction.xz;
        }
        return -4.0 * log(mean / SKY_RAYS);
    }
    vec3 direction = -globals.now.sun_direction;
    float reach = globals.sun_illuminance == vec3(0) ? 0.0 : FAR_AWAY;
    if (slot != SUN_SLOT) {
        vec4 lamp = fog.shadow_lamps[slot - FIRST_LAMP_SLOT];
        reach = distance(lamp.xyz, from_eye);
        direction = (lamp.xyz - from_eye) / max(reach, 1e-20);
        if (reach > lamp.w + 2.0 * volumes[volume].node_spacing) return 0.0;
    }
    return optical_depth(from_eye, direction, reach, LIGHT_STEPS);
}

void main() {
    uvec3 node;
    if (!find_job(volume, node) || any(greaterThanEqual(node, volumes[volume].nodes))) return;
    vec3 from_eye = from_volume(volume, node_position(volume, node));
    vec4 depths = vec4(0);
    for (uint slot = 0; slot < fog.shadow_slots; slot++) {
        depths = mix(depths, vec4(depth_to_slot(from_eye, slot)), equal(uvec4(slot % 4), uvec4(0, 1, 2, 3)));
        if (slot % 4 == 3 || slot + 1 == fog.shadow_slots) {
            imageStore(optical_depths, ivec3(node) + ivec3(slot / 4 * fog.shadow_atlas.x, 0, volumes[volume].first_node_z), depths);
        }
    }
}
