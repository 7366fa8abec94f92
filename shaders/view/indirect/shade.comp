#version 460
// Runs one program's materials at the points that rays have found. A workgroup has one material.
// To further light, every surface is matte, and reflects as much as all its lobes do together.
#include "core/prelude.glsl"
#include "raster/evaluate.glsl"
#include "view/gbuffer/for_lighting.glsl"
#include "view/indirect/cache.glsl"
#include "view/indirect/queues.glsl"

layout(local_size_x = SHADE_GROUP_SIZE) in;

layout(std430) readonly buffer Batches { ShadeBatch batches[]; };
layout(std430) readonly buffer Ranges { PixelRange ranges[]; };
layout(std430) readonly buffer Pixels { uint pixels[]; };
layout(std430) readonly buffer GroupMaterials { uint group_materials[]; };
// For each material that rays may pass: how many points were shaded, and the sum of what passes them in 255ths.
layout(std430) buffer Sightings { uvec2 sightings[]; };
layout(push_constant) uniform Constants { uint program; };

// What paint's gloss reflects of light from all sides.
const float GLOSS_ALBEDO = 0.05;

// Textures are filtered over `footprint` metres.
Hit hit_at(Draw draw, RayHit ray_hit, vec3 position, float footprint) {
    RayTriangle triangle = load_ray_triangle(ray_hit.triangle);
    float steps2 = length(cross(triangle.second - triangle.first, triangle.third - triangle.first));
    float share = footprint / abs(draw.transform.signed_scale) * inversesqrt(max(steps2, 1.0));
    Hit hit;
    hit.vertices = load_triangle(draw.streams, triangle.index_and_material & 0xffff);
    hit.weights = Barycentrics(unpackUnorm2x16(ray_hit.weights), vec2(share, 0), vec2(0, share));
    hit.pixel = vec2(0.5);
    hit.face_normal = unpack_direction(ray_hit.normal);
    hit.tangent = hit.coat_tangent = hit.anisotropy_tangent = vec4(0);
    hit.fragment = hook_fragment(draw, interpolate(draw, hit.vertices, hit.weights), 1.0, hit.pixel, 1.0, (ray_hit.slot_and_flags & HIT_IS_FRONT) != 0);
    hit.fragment.position = vec3(ray_scene.origin) + position;
    // A posed mesh's clusters have the normals of its rest.
    if ((draw.streams.counts & CLUSTER_HAS_NORMALS) == 0 || (draw.info.material_and_flags & INSTANCE_IS_POSED) != 0) {
        hit.fragment.normal = hit.face_normal;
    }
#ifdef IS_SNOW
    hit.fragment.normal = enter_snow_surface(hit.fragment);
#endif
    return hit;
}

// Tells the tracer what only the material's own program can know. `passed` is what goes through as glass.
void measure_clearness(Draw draw, Fragment f, Surface s, float passed) {
#if defined(HAS_MASK) || defined(IS_TRANSPARENT)
    uint flags = materials[draw.material].flags;
    float stopped = 1.0 - passed;
    if ((flags & MATERIAL_HOOKED_OPACITY) != 0 && (flags & MATERIAL_BLENDS) != 0) stopped *= faded_alpha(draw, s.alpha);
#ifdef HAS_MASK
    if (opacity_mask(f) < materials[draw.material].alpha_cutoff) stopped *= 1.0 - draw.hook_weights.y;
#endif
    atomicAdd(sightings[draw.material].x, 1);
    atomicAdd(sightings[draw.material].y, uint(round_to_int(255.0 * (1.0 - stopped))));
#endif
}

void shade(uint material, uint index) {
    uint ray = points[index].ray;
    vec3 position = points[index].position;
    RayHit ray_hit = load_hit(ray & ~POINT_IS_SHARP);
    float footprint_px = (ray & POINT_IS_SHARP) != 0 ? float(indirect.gloss.spacing) : 0.25 * indirect.cell_px;
    Draw draw = begin_draw(index, material);
    Hit hit = hit_at(draw, ray_hit, position, footprint_px * pixel_metres(max(distance(position, indirect.eye), ray_hit.distance)));
    Surface s = evaluate_surface(draw, hit);

    vec3 color = without_nan(s.base_color * instance_tint(ray_hit.slot_and_flags & HIT_SLOT_MASK)), shares = as_shares(vec3(s.metallic, s.transmission, s.specular));
    vec3 painted = as_shares(color) * (1.0 - shares.x) * (1.0 - GLOSS_ALBEDO * shares.z);
    float passed = luma(painted) * shares.y;
    vec3 albedo = painted * (1.0 - shares.y) + mix(vec3(GLOSS_ALBEDO * shares.z), as_shares(color), shares.x);
    measure_clearness(draw, hit.fragment, s, passed);

    bool has_two_sides = (materials[material].flags & MATERIAL_TWO_SIDED) != 0;
    vec3 emitted = s.unlit ? color / globals.exposure : without_nan(s.emissive);
    points[index].radiance = hit.fragment.front_facing || has_two_sides ? clamp(emitted, 0.0, 1e12) : vec3(0);
    // Only the rays that glass does not pass come here.
    albedo = s.unlit ? vec3(0) : min(albedo / max(1.0 - passed, 0.01), 1.0);
    points[index].albedo = pack_albedo(albedo, 255.0 * min(at_least(s.translucency, 0.0), 1.0));
    points[index].normal = pack_direction(dot(s.normal, hit.face_normal) > 0.0 ? s.normal : hit.face_normal);
}

void main() {
    if (unfolded_group() < batches[program].groups) {
        uint group = batches[program].first_group + unfolded_group();
        uint place = group * SHADE_GROUP_SIZE + gl_LocalInvocationIndex, material = group_materials[group];
        if (place < ranges[material].end) shade(material, pixels[place]);
    }
}
