#version 460
// Lights each pixel of a view, paints the sky behind the rest, and puts the fog in front.
#ifndef WITH_ANY_LIGHT
#define ONLY_NEAR_LAMPS
#endif
#include "core/prelude.glsl"
#include "raster/target.glsl"
#include "raster/visible.glsl"
#include "view/lighting/brdf.glsl"
#include "view/lights/lights.glsl"
#include "view/lighting/occlusion.glsl"
#include "view/lights/sky.glsl"
#include "shadows/sample.glsl"
#ifdef WITH_FOG
#include "view/fog/apply.glsl"
#endif
#include "view/post/develop.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

#ifdef WRITE_DISPLAY
layout(rgba8) writeonly uniform image2D result;
#else
layout(rgba16f) writeonly uniform image2D result;
#endif
layout(push_constant) uniform Constants { uint agx; };

vec3 backdrop(vec3 ray) {
    vec3 from_sun = ray + globals.now.sun_direction;
    bool in_disc = dot(from_sun, from_sun) < lighting.drawn_sun_size2 && ray.y > 0.0;
    return sky_radiance(ray) + (in_disc ? globals.sun_illuminance / (PI * lighting.drawn_sun_size2) : vec3(0));
}

// `openness` is the share of the sky that nearby surfaces leave.
vec3 sky_light(Brdf b, float openness) {
    // Those surfaces are taken to be like this one, and pass on what they reflect.
    vec3 albedo = min(b.diffuse + b.transmitted + b.specular, 1.0);
    vec3 reaching = openness / (1.0 - albedo * (1.0 - openness));
    // A narrow lobe that points away from the surface meets less of what lies around it.
    vec3 reaching_lobe = reaching * (1.0 + (1.0 - reaching) * (b.n_dot_v * (1.0 - b.roughness)));

    // A wide lobe leans from the mirror direction toward the normal.
    vec3 lobe = mix(reflect(-b.to_eye, b.normal), b.normal, b.alpha2);
    vec3 light = b.diffuse * sky_irradiance(b.normal);
    if (b.transmitted != vec3(0)) light += b.transmitted * sky_irradiance(-b.normal);
    return light * reaching / PI + b.specular * sky_reflection(lobe, b.roughness) * reaching_lobe;
}

// A light that shines through a leaf is shadowed on the leaf's far side.
Receiver facing_light(Receiver r, Brdf b, vec3 to_light) {
    if (b.transmitted != vec3(0) && dot(r.face_normal, to_light) < 0.0) r.face_normal = -r.face_normal;
    return r;
}

// Whether a light whose mask is in the top byte of `bits` takes the instance that a pixel shows.
bool takes(uint bits, uvec2 pixel) {
#ifdef WITH_ANY_LIGHT
    if (bits >> INSTANCE_MASK_SHIFT == 0xff) return true;
    uint flags = instances[visible_item(load_visibility(pixel).visible_index).instance].material_and_flags;
    return (flags & bits) >> INSTANCE_MASK_SHIFT != 0;
#else
    return true;
#endif
}

vec3 sun_light(Brdf b, Receiver r) {
    vec3 to_sun = -globals.now.sun_direction;
    vec3 light = respond(b, to_sun, lighting.sun_size2) * globals.sun_illuminance;
    if (light != vec3(0)) light *= sun_visibility(facing_light(r, b, to_sun));
    return light;
}

void add_lamps(inout vec3 sum, Brdf b, Receiver r) {
    FOR_EACH_LIGHT(index, r.pixel, r.depth) {
        Incident incident = light_at(index, r.from_eye);
        if (incident.illuminance == vec3(0)) continue;
        if (!takes(lights[index].fog_slot_and_mask, r.pixel)) continue;
        float size = min(lights[index].radius / incident.distance, 1.0);
        vec3 light = respond(b, incident.to_light, size * size) * incident.illuminance;
        uint shadow_map = lights[index].shadow_map;
        if (shadow_map != NO_SHADOW_MAP && light != vec3(0)) {
            light *= light_visibility(shadow_map, facing_light(r, b, incident.to_light));
        }
        sum += light;
    }
}

vec3 light_surface(uvec2 pixel, float depth) {
    SurfacePoint s = load_point(pixel);
    Brdf b = brdf_of(s, -ray_direction(views[0].pose, vec2(pixel) + 0.5));
    // The sky comes first: shadows need many registers, and less of the surface.
    vec3 light = s.emissive;
    if (globals.sky_intensity > 0.0) {
#ifdef WITH_OCCLUSION
        light += s.occlusion * sky_light(b, max(openness_at(ivec2(pixel), depth, s.face_normal), 0.02));
#else
        light += s.occlusion * sky_light(b, 1.0);
#endif
    }
    Receiver r = Receiver(from_eye(views[0].pose, vec2(pixel) + 0.5, depth), s.face_normal, s.simplification, depth, pixel);
    if (takes(lighting.sun_mask, pixel)) light += sun_light(b, r);
    if (lighting.light_count > 0) add_lamps(light, b, r);
    return light;
}

void main() {
    uvec2 pixel = gl_GlobalInvocationID.xy;
    if (any(greaterThanEqual(pixel, views[0].region.size))) return;
    vec3 value = vec3(0);
    uint key = load_depth_key(pixel);
    if (key != 0) {
        value = light_surface(pixel, key_depth(key));
    } else if (globals.sky_intensity > 0.0) {
        value = backdrop(ray_direction(views[0].pose, vec2(pixel) + 0.5));
    }
    value = min(value * globals.exposure, HALF_MAX);
#ifdef WITH_FOG
    value = behind_fog(value, pixel, key_depth(key));
#endif
#ifdef WRITE_DISPLAY
    value = develop(value, ivec2(pixel), agx);
#endif
    imageStore(result, ivec2(pixel), vec4(value, 1));
}
