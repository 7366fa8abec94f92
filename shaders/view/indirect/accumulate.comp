#version 460
// Adds each probe's ray to the mean of those that its surface has had. A thread is a probe of either grid.
#include "core/prelude.glsl"
#include "view/gbuffer/motion.glsl"
#include "view/indirect/arrivals.glsl"
#include "view/indirect/gathered.glsl"
#include "view/taa/camera_motion.glsl"

layout(local_size_x = LIST_GROUP_SIZE) in;

layout(std430) readonly buffer Motion { uint motion[]; };
layout(std430) readonly buffer Sharp { uvec2 sharp[]; };
layout(std430) readonly buffer PreviousProbes { uint64_t previous_probes[]; };
layout(std430) writeonly buffer Probes { Probe probes[]; };
layout(std430) writeonly buffer Result { u64vec2 result[]; };
// For each diffuse probe, of its exposed luma: the sample's excess over the mean, its variance, the mean, and 1.
layout(std430) writeonly buffer Trends { vec4 trends[]; };

// A probe of one frame is blurred over so many probes for each unit of the picture's noise. The blur
// shrinks as the root of its frames, but in noisy light only for the first few, or corners would stay blotchy.
const float FIRST_REACH = 7.0;

// A `Probe` with all that can be blended.
struct Mean {
    vec3 bounced;
    vec2 sky;
    float nearness;
    float deviation;
    float frames;
};

// The mean at a place in the last frame's `grid`. With `is_still`, jitter alone has changed the surface.
Mean recall(ProbeGrid grid, vec2 pixel, float depth, vec3 normal, bool is_still) {
    float spacing = float(grid.spacing), total = 1e-20;
    Plane plane = plane_at(pixel, depth, normal, 3.0 * spacing * pixel_metres(depth) + 0.02 * divisor_at(views[0].pose, depth));
    vec2 place = (pixel * previous_scale() - 0.5 - float(grid.spacing / 2)) / spacing, first = floor(place + 1e-3);
    vec4 light = vec4(0), rest = vec4(0);
    [[unroll]] for (int i = 0; i < 4; i++) {
        ivec2 corner = ivec2(i & 1, i >> 1), probe = ivec2(first) + corner;
        vec2 shares = 1.0 - abs(vec2(corner) - (place - first));
        if (shares.x * shares.y > 0.01 && all(lessThan(uvec2(probe), grid.size))) {
            uvec2 w[4];
            [[unroll]] for (uint j = 0; j < 4; j++) w[j] = unpack32(previous_probes[4 * probe_index(grid, probe) + j]);
            float frames = float(int(w[3].x >> 24)), weight = shares.x * shares.y * min(frames, 1.0);
            vec2 there = min(vec2(probe * int(grid.spacing) + int(grid.spacing / 2)), vec2(views[0].previous_size) - 1.0) + 0.5;
            if (!is_still) weight *= likeness(plane, there / previous_scale(), uintBitsToFloat(w[2].y), unpack_normal(w[3].x), 0.15);
            light += uintBitsToFloat(uvec4(w[0], w[1])) * weight;
            rest += vec4(uintBitsToFloat(w[2].x), unpackHalf2x16(w[3].y), frames) * weight;
            total += weight;
        }
    }
    light /= total;
    rest /= total;
    return Mean(light.rgb, vec2(light.a, rest.x), rest.y, rest.z * indirect.exposure_change, min(rest.w, floor(300.0 * total)));
}

// Blends a ray in as one of the mean's frames, and returns its luma.
float add_sample(inout Mean mean, uint index, RayHit hit, Gather surface) {
    bool is_miss = hit.distance >= FAR_AWAY;
    vec3 bounced = vec3(0);
    vec2 sky = vec2(is_miss, 1);
    TracedRay ray = load_ray(index);
    vec3 open_sky = globals.sky_intensity > 0.0 ? sky_irradiance(surface.normal) / PI : vec3(0);
    if (index < indirect.gloss.first) {
        // The open share counts each direction by its brightness. The rest corrects the colour.
        vec3 along = sky_along(ray.direction);
        sky *= luma(along);
        if (is_miss) bounced = along - open_sky * (sky.x / max(luma(open_sky), 1e-20));
    }
    if (!is_miss && (ray.footing & RAY_IS_SHARP) != 0) {
        uvec2 bits = sharp[index - indirect.gloss.first];
        bounced = vec3(unpackHalf2x16(bits.x), uintBitsToFloat(bits.y)) / globals.exposure;
    } else if (!is_miss) {
        bounced = diffuse_arrival(hit, ray.weight, max(mean.bounced, 0.0) + open_sky * (mean.sky.x / max(mean.sky.y, 1e-20)));
    }
    float before = luma(mean.bounced) + mean.sky.x;
    vec2 blend = blend_of(mean.frames, ray.weight);
    mean.bounced = mean.bounced * blend.x + bounced * blend.y;
    mean.sky = mean.sky * blend.x + sky * blend.y;
    float probe_metres = float(grid_of(index).spacing) * pixel_metres(surface.depth);
    mean.nearness = mix(mean.nearness, min(probe_metres / hit.distance, 1.0), max(1.0 / mean.frames, 0.05));
    return mix(before, luma(bounced) + sky.x, ray.weight);
}

float regional_pace(ProbeGrid grid, ivec2 probe) {
    uvec2 region = uvec2(probe) * REGION_SIDE / grid.size;
    return pace.regions[region.y][region.x];
}

void accumulate(uint index, Gather surface) {
    ProbeGrid grid = grid_of(index);
    ivec2 probe = probe_at(grid, index), pixel = probe_pixel(grid, probe);
    bool is_gloss = index >= indirect.gloss.first, has_ray = surface.weight > 0.0;
    float roughness = surface.reach / 30.0;
    RayHit hit = load_hit(index);

    // In a mirror, things move as if they stood behind it.
    vec2 center = vec2(pixel) + 0.5;
    vec3 still = camera_motion(center, surface.depth);
    vec2 moved = still.xy;
    if (is_gloss) {
        float behind = has_ray ? min(hit.distance, 100.0 * surface.depth) * (1.0 - smoothstep(0.1, 0.35, roughness)) : 0.0;
        moved = camera_motion(center, surface.depth + behind).xy;
    } else if (indirect.has_motion != 0) {
        moved = unpack_motion(motion[pixel.y * views[0].region.size.x + pixel.x]);
    }
    ProbeGrid last_grid = is_gloss ? indirect.previous_gloss : indirect.previous_diffuse;
    bool has_same_grid = views[0].previous_size == views[0].region.size && last_grid.spacing == grid.spacing;
    bool is_still = dot(moved, moved) < 1e-3 && indirect.is_edited == 0 && has_same_grid;
    Mean mean = recall(last_grid, is_still ? center : center - moved, still.z, surface.normal, is_still);

    float most = min(indirect.most_frames, regional_pace(grid, probe));
    // Nothing is known of how a reflection moves, and the sharper it is, the more a trail shows.
    if (is_gloss && !is_still) most = min(most, 2.0 + 200.0 * roughness * roughness);
    if (has_ray && hit.distance < FAR_AWAY && (hit.slot_and_flags & HIT_HAS_MOVED) != 0) most = min(most, is_gloss ? 1.0 + 20.0 * roughness : 8.0);
    vec4 trend = vec4(0);
    if (has_ray) {
        if (!is_gloss && probes_take_turns(pace.overall, pace.noise)) most *= 0.5;
        float before = (luma(mean.bounced) + mean.sky.x) * globals.exposure;
        bool has_history = mean.frames >= 1.0;
        mean.frames = max(min(mean.frames + 1.0, most), 1.0);
        float excess = add_sample(mean, index, hit, surface) * globals.exposure - before;
        float variance = mean.deviation * mean.deviation;
        if (has_history) trend = vec4(excess, max(excess * excess, variance), before, 1);
        mean.deviation = min(sqrt(mix(variance, excess * excess, 1.0 / mean.frames)), HALF_MAX);
    }
    if (!is_gloss) trends[index] = trend;
    probes[index] = Probe(mean.bounced, mean.sky.x, mean.sky.y, surface.depth, pack_normal(surface.normal) | uint(int(mean.frames + 0.5)) << 24,
                          packHalf2x16(vec2(mean.nearness, mean.deviation)));

    // Light varies over about the distance of what the rays hit, and a reflection over its lobe's width there.
    float noise = clamp(pace.noise, 1.0, BLURRED_NOISE), sharpening_frames = clamp(mean.frames, 1.0, 256.0 / (noise * noise * noise * noise));
    float hit_probes = 1.0 / max(mean.nearness, 1e-3), reach = max(FIRST_REACH * inversesqrt(sharpening_frames), 0.04 * hit_probes) * noise;
    if (is_gloss) reach = min(reach, roughness * roughness * (min(hit_probes, 100.0) + 16.0));
    vec4 light = vec4(mean.bounced * globals.exposure, mean.sky.y > 0.0 ? mean.sky.x / mean.sky.y : 0.0);
    result[index] = pack_gather(Gather(surface.depth, surface.normal, light, mean.frames > 0.0 ? reach : 4.0, min(mean.frames, 1.0)));
}

void main() {
    uint index = gl_GlobalInvocationID.x;
    if (index >= indirect.first_air) return;
    Gather surface = load_gather(index);
    if (surface.depth > 0.0) {
        accumulate(index, surface);
    } else {
        probes[index] = Probe(vec3(0), 0.0, 0.0, 0.0, 0, 0);
        result[index] = u64vec2(0);
        if (index < indirect.gloss.first) trends[index] = vec4(0);
    }
}
