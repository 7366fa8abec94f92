// Point and spot lights, and which of them may reach a place in the camera's view. `Lights::read`
// declares the resources.
//
// A cluster is where a tile of the picture crosses a slice of depth. Each tile and each slice has a
// row of bits, one for each light, and the cluster's list is the AND of the two, so no list can
// overflow. A row starts with a summary that has a bit for each word that is not zero.
#ifndef VIEW_LIGHTS_LIGHTS
#define VIEW_LIGHTS_LIGHTS

#include "view/lights/frame.glsl"

layout(std430) readonly buffer Lights { LightInfo lights[]; };
layout(std430) readonly buffer LightMasks { uint light_masks[]; };
layout(std430) readonly buffer LightProfiles { float light_profiles[]; };

const uint NO_LIGHT = 0xffffffff;

// Where the running FOR_EACH_LIGHT is. The bits are those that it has yet to visit.
struct LightCursor {
    uvec2 rows;
    uint next_summary;
    uint summary_bits;
    uint word;
    uint word_bits;
} light_cursor;

uint cluster_word(uint offset) {
    return light_masks[light_cursor.rows.x + offset] & light_masks[light_cursor.rows.y + offset];
}

uint next_light() {
    while (light_cursor.word_bits == 0) {
        if (light_cursor.summary_bits != 0) {
            light_cursor.word = 32 * (light_cursor.next_summary - 1) + findLSB(light_cursor.summary_bits);
            light_cursor.summary_bits &= light_cursor.summary_bits - 1;
            light_cursor.word_bits = cluster_word(lighting.summary_words + light_cursor.word);
        } else if (light_cursor.next_summary < lighting.summary_words) {
            light_cursor.summary_bits = cluster_word(light_cursor.next_summary++);
        } else {
            return NO_LIGHT;
        }
    }
    uint index = 32 * light_cursor.word + findLSB(light_cursor.word_bits);
    light_cursor.word_bits &= light_cursor.word_bits - 1;
    return index;
}

uint first_light(vec2 pixel, float depth) {
    if (lighting.light_count == 0) return NO_LIGHT;
    uvec2 tile = min(uvec2(max(pixel, 0.0)) >> lighting.tile_bits, lighting.tiles - 1);
    float slice = log2(max(depth, 1e-20)) * lighting.slice_scale + lighting.slice_bias;
    uvec2 rows = uvec2(LIGHT_SLICES + tile.y * lighting.tiles.x + tile.x, clamp(slice, 0.0, float(LIGHT_SLICES - 1)));
    light_cursor = LightCursor(rows * lighting.row_words, 0, 0, 0, 0);
    return next_light();
}

// Runs a statement for each index into `lights` that may reach `depth` metres behind a pixel of the
// camera. It takes `break` and `continue`, and does not nest.
#define FOR_EACH_LIGHT(index, pixel, depth) \
    for (uint index = first_light(vec2(pixel), depth); index != NO_LIGHT; index = next_light())

// What a light sends to a point, before shadows.
struct Incident {
    vec3 to_light;
    float distance;
    // The lux on a surface that faces the light.
    vec3 illuminance;
};

// The share of its peak that a light with an IES profile sends in a direction.
float profile_share(uint index, vec3 direction) {
    vec4 q = lights[index].profile_from_world;
    vec3 d = direction + 2.0 * cross(q.xyz, cross(q.xyz, direction) + q.w * direction);
    vec2 angles = vec2(atan(length(d.xz), -d.y) / PI, fract(atan(-d.z, d.xz == vec2(0) ? 1.0 : d.x) / (2.0 * PI)));
    vec2 steps = vec2(PROFILE_RISE_STEPS, PROFILE_TURN_STEPS), cell = clamp(floor(angles * steps), vec2(0), steps - 1.0);
    vec2 share = angles * steps - cell;
    uint first = lights[index].profile + uint(cell.y * (steps.x + 1.0) + cell.x), second = first + PROFILE_RISE_STEPS + 1;
    return mix(mix(light_profiles[first], light_profiles[first + 1], share.x),
               mix(light_profiles[second], light_profiles[second + 1], share.x), share.y);
}

// The falloff with range and across the cone is that of glTF's KHR_lights_punctual.
Incident light_at(uint index, vec3 from_eye) {
    vec3 offset = lights[index].from_eye - from_eye;
    float distance2 = max(dot(offset, offset), 1e-12), inverse = inversesqrt(distance2);
    vec3 to_light = offset * inverse;
    float range = lights[index].range, radius = lights[index].radius, reach2 = distance2 / range / range;
    float cone = clamp((-dot(to_light, lights[index].direction) - lights[index].cos_outer) * lights[index].cone_scale, 0.0, 1.0);
    float falloff = max(1.0 - reach2 * reach2, 0.0) * cone * cone / max(distance2, max(radius * radius, 1e-6));
    if (lights[index].profile != NO_PROFILE && falloff > 0.0) falloff *= profile_share(index, -to_light);
    return Incident(to_light, distance2 * inverse, lights[index].intensity * falloff);
}

// Whether a point is within a light's range and cone.
bool light_reaches(uint index, vec3 from_eye) {
    return light_at(index, from_eye).illuminance != vec3(0);
}

#endif
