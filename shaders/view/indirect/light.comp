#version 460
// Lights each point with the sun and the lamps. One light, drawn by its brightness there, has its shadow
// traced, and that stands for the shadows of all.
#include "core/prelude.glsl"
#include "view/indirect/cache.glsl"
#include "view/indirect/queues.glsl"
#include "view/indirect/sampling.glsl"
#include "view/lights/lights.glsl"
#include "view/lights/sky.glsl"

layout(local_size_x = LIST_GROUP_SIZE) in;

layout(std430) readonly buffer Paces { Pace pace; };
// Whether the sun casts shadows.
layout(push_constant) uniform Constants { uint has_shadows; };

// Of more lamps than this beside the leading ones, a point takes an even sample.
const uint MOST_LAMPS = 32;

struct Receiver {
    vec3 normal;
    vec3 face_normal;
    float translucency;
    uint mask;
};

// The lux that casts no shadows and the lux that does, and the light that has been drawn from the latter.
struct Tally {
    vec3 open;
    vec3 shadowed;
    vec4 drawn;
    float lot;
};

void add_light(inout Tally tally, Receiver r, Incident light, uint mask, bool casts_shadow) {
    float facing = dot(r.normal, light.to_light);
    float share = dot(r.face_normal, light.to_light) > 0.0 ? max(facing, 0.0) * (1.0 - r.translucency) : max(-facing, 0.0) * r.translucency;
    bool takes = mask >> INSTANCE_MASK_SHIFT == 0xff || (mask & r.mask) >> INSTANCE_MASK_SHIFT != 0;
    vec3 lux = takes ? light.illuminance * share : vec3(0);
    if (!casts_shadow) {
        tally.open += lux;
    } else if (luma(lux) > 0.0) {
        tally.shadowed += lux;
        // One number serves every draw, if it is stretched again after each.
        float chance = min(luma(lux) / luma(tally.shadowed), 1.0);
        if (tally.lot < chance) tally.drawn = vec4(light.to_light, light.distance);
        tally.lot = min(tally.lot < chance ? tally.lot / chance : (tally.lot - chance) / (1.0 - chance), 0.999999);
    }
}

// The cells around a sharp point, by lot, so that over frames they blend.
vec3 indirect_around(vec3 position, RayHit hit, vec3 normal, vec2 numbers) {
    vec3 aside = mat2x3(axes_around(normal)) * ((numbers - 0.5) * power_of_two(cell_level(position)));
    vec4 sum = vec4(vec3(pace.mean_luma), 1) * 1e-6;
    // Its own counts where there is no other, and the mean light where there is none at all.
    [[dont_unroll]] for (uint tap = 0; tap < 2 && sum.w < 1.0; tap++, aside = vec3(0)) sum += smoothed_beside(position, aside, normal, coating_of(hit));
    return sum.rgb / sum.w;
}

void main() RECONVERGES {
    uint index = gl_GlobalInvocationID.x;
    if (index >= queues.points.count) return;
    HitPoint point = points[index];
    RayHit hit = load_hit(point.ray & ~POINT_IS_SHARP);
    Receiver r = Receiver(unpack_direction(point.normal), unpack_direction(hit.normal), float(int(point.albedo >> 24)) / 255.0,
                          instances[hit.slot_and_flags & HIT_SLOT_MASK].material_and_flags);
    vec4 numbers = random_numbers(~point.ray);
    Tally tally = Tally(vec3(0), vec3(0), vec4(0), numbers.x);
    add_light(tally, r, Incident(-globals.now.sun_direction, FAR_AWAY, globals.sun_illuminance), lighting.sun_mask, has_shadows != 0);
    float leading = float(LEADING_LIGHTS), stride = max((float(lighting.light_count) - leading) / float(MOST_LAMPS), 1.0);
    // A lamp beside a wall would blind the cell that it touches.
    float nearest = (point.ray & POINT_IS_SHARP) != 0 ? 0.0 : 0.25 * power_of_two(cell_level(point.position));
    for (float at = 0.0; at < float(lighting.light_count); at += at >= leading ? stride : at + 1.0 < leading ? 1.0 : 1.0 + numbers.y * stride) {
        uint lamp = uint(at);
        Incident light = light_at(lamp, point.position - indirect.eye);
        float radius = lights[lamp].radius, nearness = min(max(light.distance, radius) / max(nearest, 1e-20), 1.0);
        light.illuminance *= (at >= leading ? stride : 1.0) * nearness * nearness;
        light.distance = max(light.distance - radius, 0.0);
        add_light(tally, r, light, lights[lamp].fog_slot_and_mask, lights[lamp].shadow_map != NO_SHADOW_MAP);
    }

    vec3 albedo = unpack_albedo(point.albedo), around = vec3(0);
    if (!has_gi()) {
        if (globals.sky_intensity > 0.0) around = sky_irradiance(r.normal) / PI;
    } else if ((point.ray & POINT_IS_SHARP) != 0) {
        around = indirect_around(point.position, hit, r.face_normal, numbers.zw);
    }
    points[index].radiance = point.radiance + albedo * (tally.open / PI + around);
    points[index].shadowed = albedo * tally.shadowed / PI;
    if (albedo * tally.shadowed != vec3(0)) {
        uint place;
        ENQUEUE(place, queues.shadows)
        shadow_list[place] = index;
        points[index].position = point.position + r.face_normal * (clearance_at(point.position) * sign(dot(r.face_normal, tally.drawn.xyz)));
        points[index].to_light = tally.drawn.xyz;
        points[index].light_distance = tally.drawn.w;
    }
}
