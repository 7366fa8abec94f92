// Lights a point of a surface with the sky, the sun and the lamps. `WITH_LOBES` adds glTF's material
// extensions, and `WITH_ANY_LIGHT` masks and further directional lights.
#ifndef VIEW_LIGHTING_POINT
#define VIEW_LIGHTING_POINT

#ifndef WITH_ANY_LIGHT
#define ONLY_NEAR_LAMPS
#endif
#include "view/lighting/brdf.glsl"
#include "view/lights/lights.glsl"
#include "view/lights/sky.glsl"
#include "shadows/sample.glsl"

// The `material_and_flags` of the instance that is lit. The shader that includes this defines it.
uint receiver_flags(Receiver r);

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

// Whether a light whose mask is in the top byte of `bits` takes the instance that is lit.
bool takes(uint bits, Receiver r) {
#ifdef WITH_ANY_LIGHT
    if (bits >> INSTANCE_MASK_SHIFT == 0xff) return true;
    return (receiver_flags(r) & bits) >> INSTANCE_MASK_SHIFT != 0;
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
        if (!takes(lights[index].fog_slot_and_mask, r)) continue;
        float size = min(lights[index].radius / incident.distance, 1.0);
        vec3 light = respond(b, incident.to_light, size * size) * incident.illuminance;
        uint shadow_map = lights[index].shadow_map;
        if (shadow_map != NO_SHADOW_MAP && light != vec3(0)) {
            light *= light_visibility(shadow_map, facing_light(r, b, incident.to_light));
        }
        sum += light;
    }
}

// The radiance toward the eye. `b` is `brdf_of` the same point.
vec3 light_point(SurfacePoint s, Brdf b, Receiver r, float openness) {
    // The sky comes first: shadows need many registers, and less of the surface.
    vec3 light = b.emitted;
    if (b.is_lit) {
        if (globals.sky_intensity > 0.0) light += s.occlusion * sky_light(b, openness);
        if (takes(lighting.sun_mask, r)) light += sun_light(b, r);
        if (lighting.light_count > 0) add_lamps(light, b, r);
    }
    return light;
}

#endif
