#version 460
// Starts the frame's rays: from pixels, from the air, and from the cells that the last frame lit.
// A thread is a ray's index. A probe's thread also notes its surface, with its roughness as its reach.
#include "core/prelude.glsl"
#include "raster/target.glsl"
#include "view/gbuffer/gbuffer.glsl"
#ifdef WITH_LAYERS
#include "view/gbuffer/layers.glsl"
#endif
#include "view/indirect/aiming.glsl"
#include "view/indirect/air.glsl"
#include "view/indirect/gathered.glsl"
#include "view/indirect/queues.glsl"
#include "view/indirect/sampling.glsl"

layout(local_size_x = LIST_GROUP_SIZE) in;

layout(std430) writeonly buffer Surfaces { u64vec2 surfaces[]; };
layout(std430) readonly buffer Sources { BounceSource sources[]; };
layout(std430) readonly buffer Paces { Pace pace; };

// A smoother surface shows what its rays hit more sharply than the cache holds it.
const float SHARP_ROUGHNESS = 0.2;
const TracedRay NO_RAY = TracedRay(vec3(0), 0, vec3(0), 1.0);

// Just off a pixel's surface. Farther out, it could lie in another body.
vec3 start_at(ivec2 pixel, float depth, vec3 side, vec3 to_eye) {
    vec3 position = indirect.eye + from_eye(views[0].pose, vec2(pixel) + 0.5, depth);
    return position + (0.05 * side + 0.1 * to_eye) * pixel_metres(depth) + side * clearance_at(position);
}

// `place` is in the sequence of even numbers.
TracedRay diffuse_ray(vec3 origin, vec3 normal, uint place) {
    vec4 aimed = aimed_direction(origin, normal, even_numbers(place), even_lot(place));
    return TracedRay(origin, 0, aimed.xyz, aimed.w);
}

// Glass in front takes the pixel's reflection, unless it would take it from a mirror.
void prefer_layer(uvec2 pixel, inout float depth, inout SurfacePoint s) {
#ifdef WITH_LAYERS
    Head head = load_head(pixel);
    bool is_mirror = depth > 0.0 && s.metallic > 0.5 && s.roughness < TRACED_ROUGHNESS.x;
    if (head.count > 0 && !is_mirror && layer_pixels[head.first] != NO_PIXEL) {
        SurfacePoint layer = unpack_point(layer_records[head.first]);
        if (layer.roughness < TRACED_ROUGHNESS.y) {
            depth = layer_depth(layer_keys[head.first]);
            s = layer;
        }
    }
#endif
}

TracedRay from_pixel(uint index) {
    ProbeGrid grid = grid_of(index);
    ivec2 probe = probe_at(grid, index), pixel = probe_pixel(grid, probe);
    bool is_gloss = index >= indirect.gloss.first;
    uint key = load_depth_key(uvec2(pixel));
    float depth = key != 0 ? key_depth(key) : 0.0;
    SurfacePoint s = load_point(uvec2(pixel));
    if (is_gloss) prefer_layer(uvec2(pixel), depth, s);
    if (is_gloss && s.roughness >= TRACED_ROUGHNESS.y) depth = 0.0;

    TracedRay ray = NO_RAY;
    if (depth > 0.0) {
        vec3 to_eye = -ray_direction(views[0].pose, vec2(pixel) + 0.5), side = s.face_normal;
        uint place = curve_index(probe);
        if (!is_gloss && !s.has_lobes && random_numbers(index).x < s.translucency) side = -side;
        ray.origin = start_at(pixel, depth, side, to_eye);
        if (is_gloss) {
            ray.direction = gloss_direction(s.normal, to_eye, s.roughness, even_numbers(place));
            ray.direction = normalize(ray.direction + side * max(0.02 - 2.0 * dot(ray.direction, side), 0.0));
            ray.footing = s.roughness < SHARP_ROUGHNESS ? RAY_IS_SHARP : 0;
            // Where paint reflects little and blurs it, probes take turns.
            bool is_faint = s.metallic < 0.3 && s.roughness >= SHARP_ROUGHNESS;
            if (is_faint && (uint(probe.x + 2 * probe.y) + indirect.age & 3) != 0) ray = NO_RAY;
        } else if (probes_take_turns(pace.overall, pace.noise) && (uint(probe.x + probe.y) + indirect.age & 1) != 0) {
            ray = NO_RAY;
        } else {
            ray = diffuse_ray(ray.origin, side, place);
        }
        ray.footing |= pack_normal(side);
    }
    surfaces[index] = pack_gather(Gather(depth, s.face_normal, vec4(0), 30.0 * s.roughness, float(ray.direction != vec3(0))));
    return ray;
}

TracedRay from_air(uint index) {
    uvec3 size = indirect.air_size, probe = uvec3(index % size.x, index / size.x % size.y, index / (size.x * size.y));
    if (!has_turn(probe)) return NO_RAY;
    vec3 place = vec3(probe) + random_numbers(index).xyz;
    vec2 pixel = min(floor(place.xy / vec2(size.xy) * vec2(views[0].region.size)), vec2(views[0].region.size - 1));
    float surface = key_depth(load_depth_key(uvec2(pixel))), depth = min(air_depth(place.z), 0.9 * surface);
    return TracedRay(indirect.eye + from_eye(views[0].pose, pixel + 0.5, depth), 0, on_sphere(even_numbers(index), -1.0), 1.0);
}

TracedRay from_cell(uint index) {
    BounceSource source = sources[index / MOST_CELL_RAYS];
    vec3 position = source.position + indirect.origin_shift, normal = unpack_direction(source.normals.y);
    TracedRay ray = NO_RAY;
    if (source.stamp == frame_stamp()) ray = diffuse_ray(position + normal * clearance_at(position), normal, index);
    return ray;
}

void main() RECONVERGES {
    uint index = gl_GlobalInvocationID.x;
    TracedRay ray = NO_RAY;
    if (index < indirect.first_air) {
        ray = from_pixel(index);
    } else if (index < indirect.first_bounce) {
        ray = from_air(index - indirect.first_air);
    } else if (has_gi() && index < indirect.first_bounce + indirect.slot_count * MOST_CELL_RAYS && (index - indirect.first_bounce) % MOST_CELL_RAYS < pace.cell_rays) {
        ray = from_cell(index - indirect.first_bounce);
    }
    if (ray.direction != vec3(0)) {
        // The hardware takes no ray that is not finite. This one meets nothing.
        if (!(dot(abs(ray.origin) + abs(ray.direction), vec3(1)) < FAR_AWAY)) ray = TracedRay(vec3(0, 1e9, 0), 0, vec3(0, 1, 0), 1.0);
        uint place;
        ENQUEUE(place, queues.rays)
        ray_list[place] = index;
        rays[index] = ray;
    }
}
