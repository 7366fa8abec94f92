#version 460
// Lights each froxel at a jittered point, and blends it with what was there in the last frame. The
// result is the radiance added for each metre, times the exposure, and the extinction.
//
// Pixels also read froxels that reach behind their surface. Those stand for the air in front of it.
#include "core/prelude.glsl"
#include "world/distance_field/field.glsl"
#include "view/fog/air.glsl"
#include "view/indirect/air.glsl"
#include "view/lights/lights.glsl"
#include "shadows/sample.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

layout(std430) readonly buffer Columns { FogColumn columns[]; };
layout(std430) readonly buffer Masks { uvec2 masks[]; };
layout(std430) readonly buffer LampChanges { LampChange lamp_changes[]; };
layout(rgba32ui) readonly uniform uimage3D media;
uniform sampler3D optical_depths;
uniform sampler3D history;
layout(rgba16f) writeonly uniform image3D lit;

// Light that has scattered many times comes from all sides and reaches deeper. At full strength, a
// thick white layer is about as bright as white paint.
const float MULTIPLE_GAIN = 3.0, MULTIPLE_SKY_GAIN = 0.6, MULTIPLE_EXTINCTION = 0.45;
const float INSET = 0.02;
// In pixels' widths: how far a point is kept in front of a surface, and from how near a shadow's coarse
// texels could reach through one.
const float CLEARANCE_PX = 1.5, BESIDE_PX = 24.0;

// A point's place in its shadow grid.
struct SelfShadow {
    bool applies;
    vec3 uvw;
    // To the first four slots.
    vec4 depths;
    float multiple;
};

float slot_groups() {
    return float((fog.shadow_slots + 3) / 4);
}

// Also moves the point into the volume: the rest of its froxel may lie in the shadow of a floor.
SelfShadow self_shadow_in(uint grid, inout vec3 from_eye) {
    vec3 inner = max(volumes[grid].half_size - INSET, 0.0), local = clamp(to_volume(grid, from_eye, 1.0), -inner, inner);
    from_eye = from_volume(grid, local);
    vec3 uvw = grid_texel(grid, local) / (vec3(fog.shadow_atlas) * vec3(slot_groups(), 1, 1));
    return SelfShadow(true, uvw, textureLod(optical_depths, uvw, 0.0), volumes[grid].multiple_scattering);
}

float depth_to_lamp(SelfShadow s, uint slot) {
    if (slot < 4) return s.depths[slot];
    return textureLod(optical_depths, s.uvw + vec3(float(slot / 4) / slot_groups(), 0, 0), 0.0)[slot % 4];
}

// The radiance that one lux from behind an optical depth gives.
float response(SelfShadow s, float optical_depth, float phase) {
    vec2 left = exp(-optical_depth * vec2(1, MULTIPLE_EXTINCTION));
    return left.x * phase + left.y * (s.multiple * MULTIPLE_GAIN * EVEN_PHASE);
}

// Beside a surface, this reads the finest level that has the point's page, and takes the nearest of
// the four casters around it. No light then passes a flat wall, however steeply the light sees it.
vec3 visibility_beside_surface(LightPoint point) {
    for (uint up = shadow_state.coarsening;; up++) {
        LevelPoint at = level_point(point, up);
        ivec2 own = texel_near(at, point.is_lamp, vec2(0));
        uint pages = pages_at(at, own);
        if (pages == 0 && at.level != point.last_level) continue;
        float nearest = FAR_AWAY;
        for (uint i = 0; i < 4; i++) {
            ivec2 texel = texel_near(at, point.is_lamp, vec2(i & 1, i >> 1) - 0.5);
            bool is_on_page = texel >> DEPTH_PAGE_BITS == own >> DEPTH_PAGE_BITS;
            nearest = min(nearest, caster_depth(is_on_page ? pages : pages_at(at, texel), texel));
        }
        return filter_at(pages, own, at.depth) * float(nearest >= at.depth);
    }
}

vec3 air_visibility(uint map, vec3 position, float depth, bool is_beside_surface) {
    if (map >= shadow_state.map_count || shadow_maps[map].faces == 0) return vec3(1);
    float footprint = shadow_footprint(max(depth, NEAREST_AIR));
    LightPoint point = map == SUN_MAP ? sun_point(position, footprint) : lamp_point(map, position, footprint);
    return is_beside_surface ? visibility_beside_surface(point) : visibility_in_air(point);
}

// What the medium would send to the eye for each unit of scattering. `size` is the froxel's.
vec3 scattered_light(Mixture m, vec2 pixel, float depth, float size, bool is_beside_surface) {
    vec3 position = from_eye(fog.pose, pixel, depth), ray = ray_direction(fog.pose, pixel), light = vec3(0);
    SelfShadow s = SelfShadow(false, vec3(0), vec4(0), 0.0);
    // Neighbours nearly always share a grid, whose record then loads once for all of them.
    for (bool waits = m.shadow_grid != NO_SHADOW_GRID; waits;) {
        uint grid = subgroupBroadcastFirst(m.shadow_grid);
        if (grid == m.shadow_grid) {
            s = self_shadow_in(grid, position);
            waits = false;
        }
    }

    if (globals.sun_illuminance != vec3(0)) {
        float toward_eye = phase(m.anisotropy, -dot(globals.now.sun_direction, ray));
        light += globals.sun_illuminance * (response(s, s.depths[SUN_SLOT], toward_eye) * air_visibility(SUN_MAP, position, depth, is_beside_surface));
    }
    vec3 ambient = vec3(0);
    if (globals.sky_intensity > 0.0) ambient = scattered_sky(m.anisotropy, ray) * sky_visibility(position);
#ifdef WITH_RAYS
    // The last frame's, so that fog need not wait for this frame's rays.
    ambient += textureLod(air_light, air_place(pixel / (vec2(fog.size.xy) * fog.pixel_size), depth), 0.0).rgb * (fog.exposure_change / globals.exposure);
#endif
    if (ambient != vec3(0)) {
        vec2 left = exp(-s.depths[SKY_SLOT] * vec2(1, MULTIPLE_EXTINCTION));
        light += ambient * (left.x + left.y * s.multiple * MULTIPLE_SKY_GAIN);
    }
    FOR_EACH_LIGHT(index, pixel, depth) {
        Incident incident = light_at(index, position);
        if (incident.illuminance == vec3(0)) continue;
        uint slot = lights[index].fog_slot_and_mask & 0xffff, shadow_map = lights[index].shadow_map;
        float optical_depth = s.applies && slot != 0 ? depth_to_lamp(s, slot) : 0.0;
        float share = response(s, optical_depth, phase(m.anisotropy, dot(incident.to_light, ray)));
        // A sample that lands beside the lamp would flash.
        float nearness = min(max(incident.distance, lights[index].radius) / (0.5 * size), 1.0);
        if (shadow_map != NO_SHADOW_MAP) incident.illuminance *= air_visibility(shadow_map, position, depth, is_beside_surface);
        light += incident.illuminance * (share * nearness * nearness);
    }
    return light;
}

// How much of the history is out of date because lamps have changed, from 0 to 1. A lamp counts
// wherever it could be a hundredth of the light.
float staleness(vec3 position, vec4 past) {
    float most = 0.0, noticeable = 0.01 * dot(past.rgb, vec3(1));
    for (uint i = 0; i < fog.lamp_changes; i++) {
        LampChange lamp = lamp_changes[i];
        vec3 way = position - lamp.from_eye;
        float distance = max(length(way), 1e-6);
        if (distance > lamp.range || dot(way, lamp.direction) < lamp.cos_outer * distance) continue;
        float glow = lamp.brightness * globals.exposure * EVEN_PHASE * past.a / (distance * distance);
        most = max(most, min(lamp.altered + 2.0 * lamp.moved / distance, 1.0) * min(glow / max(noticeable, 1e-20), 1.0));
    }
    return most;
}

// What the last frame had at a point, and how much of it to keep. Returns false outside its grid.
bool recall(vec3 center, out vec4 past, out float trust) {
    vec4 before = project(fog.previous_pose, mat3(fog.previous_pose.view_from_world) * (center + fog.eye_shift));
    vec3 uvw = vec3(before.xy / (before.w * fog.pixel_size), depth_slice(before.z)) / vec3(fog.size);
    past = textureLod(history, uvw, 0.0) * vec4(vec3(fog.exposure_change), 1);
    trust = max(1.0 - STALENESS_GAIN * staleness(center, past), 0.0);
    return before.z > 0.0 && all(lessThanEqual(abs(uvw - 0.5), vec3(0.5)));
}

float pixel_width(float depth) {
    return divisor_at(fog.pose, depth) / fog.pose.focal_px.y;
}

float before_surface(float depth) {
    return max(depth - CLEARANCE_PX * pixel_width(depth), 0.5 * depth);
}

bool is_beside(FogColumn surfaces, float depth) {
    return depth + BESIDE_PX * pixel_width(depth) > surfaces.nearest_depth;
}

// Lights a point of a froxel or, if pixels read the froxel and that point is hidden, one that is not.
vec3 light_in_view(Mixture m, uvec2 column, FogColumn surfaces, vec2 depths, bool is_read, vec3 jitter) {
    vec2 pixel = (vec2(column) + jitter.xy) * fog.pixel_size;
    float depth = mix(depths.x, depths.y, jitter.z);
    bool is_beside_surface = is_read && is_beside(surfaces, depth);
    if (is_beside_surface) {
        pixel = depth < before_surface(surfaces.sampled_depth) ? surfaces.sampled_pixel : surfaces.farthest_pixel;
        depth = min(depth, before_surface(surfaces.farthest_depth));
    }
    float size = max(depths.y - depths.x, fog.pixel_size * pixel_width(depths.y));
    return scattered_light(m, pixel, depth, size, is_beside_surface);
}

void main() RECONVERGES {
    uvec3 froxel = gl_GlobalInvocationID;
    if (any(greaterThanEqual(froxel.xy, fog.size.xy))) return;
    uvec2 mask = masks[mask_index(froxel.xy, froxel.z / CHUNK_SLICES)] >> (froxel.z % CHUNK_SLICES) & 1;
    vec4 value = vec4(0);
    if (mask != uvec2(0) || fog.air_extinction > 0.0) {
        Ray ray = column_ray(froxel.xy);
        float near = slice_depth(float(froxel.z)), far = slice_depth(float(froxel.z + 1));
        FogColumn surfaces = columns[froxel.y * fog.size.x + froxel.x];
        // Those that lie deeper are lit where they are, now and then, for when they come into view.
        bool is_read = float(froxel.z) < depth_slice(surfaces.farthest_depth) + HIDDEN_SLICES;
        if (is_read && float(froxel.z) >= surfaces.volumes_end && far > surfaces.nearest_depth) mask = uvec2(0);
        Mixture m = VACUUM;
        if (fog.air_extinction > 0.0) {
            m.extinction = min(mean_air_extinction(ray.start.y + near * ray.along.y, ray.start.y + far * ray.along.y), HALF_MAX);
            m.scattering = fog.air_albedo * m.extinction;
            m.anisotropy = fog.air_anisotropy;
        }
        if (mask.x != 0) m = add_mixtures(m, unpack_mixture(imageLoad(media, ivec3(froxel - fog.media_origin))));

        value = min(vec4(m.emissive, m.extinction), HALF_MAX);
        vec4 past = vec4(0);
        float weight = 0.0;
        bool takes_turns = false;
        if (fog.history_weight > 0.0 && (mask.y != 0 || value.a > 0.0)) {
            // Filtering would bring the light of deeper froxels forward, a little in each frame.
            float depth = slice_depth(float(froxel.z) + 0.5), trust;
            if (is_read && mask.y == 0) depth = min(depth, surfaces.farthest_depth);
            if (!recall(ray.start + ray.along * depth, past, trust)) trust = 0.0;
            // An even medium is known exactly, so only its light is blended, and a moving camera smears no face.
            if (mask.y == 0) {
                trust *= min(2.0 * past.a / value.a, 1.0);
                past = vec4(past.rgb * (value.a / max(past.a, 1e-20)), value.a);
            }
            // Slices of even air take turns, and each sample counts for all its frames. A ray still sums many.
            uint frames = !is_read ? 2 * fog.turn_frames : mask.y != 0 ? 1 : is_beside(surfaces, far) ? fog.turn_frames / 2 : fog.turn_frames;
            takes_turns = fog.turn != NO_TURNS && trust == 1.0 && frames > 1;
            weight = fog.history_weight * trust;
            if (takes_turns) weight = (froxel.z + fog.turn & frames - 1) == 0 ? pow(weight, float(min(frames, fog.turn_frames))) : 1.0;
        }
        // Blended first, so that less is held while the lights are summed.
        value = weight > 0.0 ? mix(value, past, weight) : value;
        vec3 scattering = m.scattering * ((1.0 - weight) * globals.exposure);
        if (scattering != vec3(0)) {
            // Far slices are there for volumes. The air between those is lit as if there were none.
            bool is_open = mask.x == 0 && float(froxel.z) >= fog.near_slices;
            vec3 jitter = takes_turns ? fog.turn_jitter : fog.jitter;
            vec3 light = is_open ? open_daylight(normalize(ray.along)) : light_in_view(m, froxel.xy, surfaces, vec2(near, far), is_read, jitter);
            value.rgb += min(scattering * min(light, FAR_AWAY), (1.0 - weight) * HALF_MAX);
        }
        value = min(value, HALF_MAX);
    }
    imageStore(lit, ivec3(froxel), value);
}
