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
#ifdef WITH_RAYS
#include "view/indirect/gathered.glsl"
#endif

// The shader that includes this defines these: the `material_and_flags` of the instance that is lit,
// the share of the sky that ambient occlusion leaves, and with `WITH_RAYS` the light that rays have
// gathered there: the radiance from surfaces, and the open share of the sky.
uint receiver_flags(Receiver r);
float receiver_openness(Receiver r);
vec4 receiver_gathered(Receiver r);

// A narrow lobe that points away from the surface meets less of what lies around it.
vec3 reaching_lobe(Ggx g, vec3 reaching) {
    return reaching * (1.0 + (1.0 - reaching) * (g.n_dot_v * (1.0 - g.roughness)));
}

#ifdef WITH_LOBES
// The sky over a lobe with grain, as a row of round lobes whose normals tilt along the tangent.
vec3 streaked_sky(Ggx g, Grain grain, vec3 to_eye) {
    const float TAPS = 8.0;
    float stretch = sqrt(max(grain.alpha * grain.alpha - g.alpha2, 0.0));
    // Each is wide enough to reach the next.
    float roughness = sqrt(max(g.roughness * g.roughness, stretch * (1.2 / TAPS)));
    vec4 sum = vec4(0);
    [[dont_unroll]] for (float tap = 0.5; tap < TAPS; tap++) {
        // Equal shares of GGX's slopes, weighed by how much of each the eye sees and the surface leaves open.
        float share = 2.0 * tap / TAPS - 1.0;
        vec3 tilted = g.normal + grain.tangent * (stretch * share * inversesqrt(1.0 - share * share));
        vec3 mirrored = reflect(-to_eye, normalize(tilted));
        float rise = max(dot(mirrored, g.normal), 0.0);
        float weight = max(dot(tilted, to_eye), 0.0) * rise / (rise + length(vec2(rise, grain.alpha * dot(mirrored, grain.tangent))) + 1e-6);
        sum += vec4(sky_reflection(mix(mirrored, g.normal, g.alpha2), roughness), 1) * (weight + 1e-6);
    }
    return sum.rgb / sum.w;
}
#endif

// The shares of the sky that reach the diffuse lobes, the GGX lobe and the coat.
struct SkyShares {
    vec3 diffuse;
    vec3 gloss;
    vec3 coat;
};

SkyShares occluded_sky(Brdf b, float openness) {
    // Nearby surfaces are taken to be like this one, and pass on what they reflect.
    vec3 albedo = b.diffuse + b.transmitted + b.specular;
#ifdef WITH_LOBES
    albedo += b.sheen.albedo + b.coat_albedo;
#endif
    vec3 reaching = openness / (1.0 - min(albedo, 1.0) * (1.0 - openness));
    SkyShares shares = SkyShares(reaching, reaching_lobe(b.gloss, reaching), vec3(0));
#ifdef WITH_LOBES
    shares.coat = reaching_lobe(b.coat, reaching);
#endif
    return shares;
}

vec3 sky_light(Brdf b, SkyShares shares) {
    vec3 diffused = b.diffuse * sky_irradiance(b.gloss.normal), coat = vec3(0), mirrored;
    if (b.transmitted != vec3(0)) diffused += b.transmitted * sky_irradiance(-b.gloss.normal);
#ifdef WITH_LOBES
    // Fibres send light back toward where it came from, widely.
    if (b.sheen.albedo != vec3(0)) diffused += b.sheen.albedo * sky_irradiance(normalize(b.to_eye + 0.5 * b.gloss.normal));
    if (b.coat_albedo > 0.0) coat = b.coat_albedo * sky_reflection(lobe_axis(b.coat, b.to_eye), b.coat.roughness) * shares.coat;
    if (b.grain.alpha > 0.0) mirrored = streaked_sky(b.gloss, b.grain, b.to_eye);
    else
#endif
    mirrored = sky_reflection(lobe_axis(b.gloss, b.to_eye), b.gloss.roughness);
    return diffused * shares.diffuse / PI + b.specular * mirrored * shares.gloss + coat;
}

#ifdef WITH_RAYS
// Returns the light from other surfaces, and takes what those hide off the sky's shares.
vec3 traced_light(Brdf b, Receiver r, inout SkyShares shares) {
    vec3 around = vec3(0), albedo = b.diffuse + b.transmitted;
    if (has_gi()) {
        vec4 gathered = receiver_gathered(r);
        around = gathered.rgb;
        shares = SkyShares(gathered.aaa, gathered.aaa, gathered.aaa);
    }
#ifdef WITH_LOBES
    albedo += b.sheen.albedo + b.coat_albedo;
#endif
    vec4 mirrored;
    float share = traced_reflection(r.pixel, r.depth, r.face_normal, b.gloss.roughness, mirrored);
    shares.gloss = mix(shares.gloss, mirrored.aaa, share);
    return albedo * around + b.specular * mix(around, mirrored.rgb, share);
}
#endif

// All but the sun's and the lamps'.
vec3 ambient_light(Brdf b, Receiver r) {
    SkyShares shares = occluded_sky(b, receiver_openness(r));
    vec3 light = vec3(0);
#ifdef WITH_RAYS
    light = traced_light(b, r, shares);
#endif
    if (globals.sky_intensity > 0.0) light += sky_light(b, shares);
    return light;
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
vec3 light_point(SurfacePoint s, Brdf b, Receiver r) {
    // The sky comes first: shadows need many registers, and less of the surface.
    vec3 light = b.emitted;
    if (b.is_lit) {
        light += s.occlusion * ambient_light(b, r);
        if (takes(lighting.sun_mask, r)) light += sun_light(b, r);
        if (lighting.light_count > 0) add_lamps(light, b, r);
    }
    return light;
}

#endif
