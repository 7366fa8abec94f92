// glTF's surface. From the top: a clear coat, a sheen, a GGX lobe that a thin film may colour, and
// Lambert's. Each gets the light that those above it leave. Without `WITH_LOBES` there are the last two.
#ifndef VIEW_LIGHTING_BRDF
#define VIEW_LIGHTING_BRDF

#include "view/gbuffer/lobes.glsl"
#include "view/lighting/ggx.glsl"
#ifdef WITH_LOBES
#include "view/lighting/film.glsl"
#include "view/lighting/sheen.glsl"
#endif

// A microfacet's reflectance at the ends of Schlick's curve.
struct Fresnel {
    vec3 head_on;
    vec3 grazing;
};

// What a surface does to any light, for one direction of the eye.
struct Brdf {
    vec3 to_eye;
    Ggx gloss;
    Fresnel fresnel;
    // The shares of even light that the GGX lobe reflects, that is diffused back, and that is diffused
    // through to the other side.
    vec3 specular;
    vec3 diffuse;
    vec3 transmitted;
    // The share that it lets through as glass does. For a white surface, all shares add up to 1.
    vec3 passed;
    vec3 emitted;
    bool is_lit;
#ifdef WITH_LOBES
    Grain grain;
    Sheen sheen;
    Ggx coat;
    // A factor on the coat's Fresnel term, and the share of even light that it then reflects.
    float coat_strength;
    float coat_albedo;
#endif
};

float brightest(vec3 color) {
    return max(color.r, max(color.g, color.b));
}

Fresnel mix_fresnel(Fresnel a, Fresnel b, float share) {
    return Fresnel(mix(a.head_on, b.head_on, share), mix(a.grazing, b.grazing, share));
}

// Gives back the light that bounces more than once between microfacets. `albedo` is `lobe_albedo`.
Fresnel with_bounces(Fresnel f, vec2 albedo) {
    vec3 gain = 1.0 + f.head_on * (1.0 / albedo.x - 1.0);
    return Fresnel(f.head_on * gain, f.grazing * gain);
}

vec3 share_reflected(Fresnel f, vec2 albedo) {
    return f.head_on * (albedo.x - albedo.y) + f.grazing * albedo.y;
}

#ifdef WITH_LOBES
// The curve that has this value at this angle.
Fresnel curve_through(vec3 reflectance, float cosine) {
    float rise = clamp(schlick(cosine), 1e-6, 0.9999);
    return Fresnel(max(reflectance - rise, 0.0) / (1.0 - rise), min(reflectance / rise, 1.0));
}

// The film is worked out once, for the middle of the lobe, and not for each light.
void lay_film(inout Fresnel paint, inout Fresnel metal, Brdf b, Lobes lobes, float metallic) {
    float cosine = mix(b.gloss.n_dot_v, sqrt(0.5 + 0.5 * b.gloss.n_dot_v), b.gloss.alpha2);
    Film film = film_of(lobes.film_ior, lobes.film_nm, cosine);
    if (metallic < 1.0) paint = mix_fresnel(paint, curve_through(film_reflectance(film, lobes.paint_f0), cosine), lobes.film);
    if (metallic > 0.0) metal = mix_fresnel(metal, curve_through(film_reflectance(film, metal.head_on), cosine), lobes.film);
}

// Dims what lies under a layer that reflects `taken` of even light.
void cover(inout Brdf b, float taken) {
    float left = 1.0 - taken;
    b.fresnel = Fresnel(b.fresnel.head_on * left, b.fresnel.grazing * left);
    b.specular *= left;
    b.diffuse *= left;
    b.transmitted *= left;
    b.passed *= left;
}

void lay_sheen_and_coat(inout Brdf b, Lobes lobes) {
    b.sheen = Sheen(vec3(0), 1.0, 1.0, vec3(0));
    if (lobes.sheen_color != vec3(0)) {
        b.sheen = sheen_of(lobes.sheen_color, lobes.sheen_roughness, b.gloss.n_dot_v);
        cover(b, brightest(b.sheen.albedo));
    }
    b.coat = ggx_of(lobes.coat_normal, lobes.coat_roughness, b.to_eye);
    b.coat_strength = b.coat_albedo = 0.0;
    if (lobes.coat > 0.0) {
        vec2 albedo = lobe_albedo(b.coat.n_dot_v, b.coat.roughness * b.coat.roughness);
        b.coat_strength = lobes.coat * with_bounces(Fresnel(vec3(PAINT_F0), vec3(1)), albedo).grazing.x;
        b.coat_albedo = min(b.coat_strength * mix(albedo.y, albedo.x, PAINT_F0), 1.0);
        cover(b, b.coat_albedo);
        b.sheen.color *= 1.0 - b.coat_albedo;
        b.sheen.albedo *= 1.0 - b.coat_albedo;
        b.emitted *= 1.0 - b.coat_albedo;
    }
}
#endif

Brdf brdf_of(SurfacePoint s, Lobes lobes, vec3 to_eye) {
    Brdf b;
    b.to_eye = to_eye;
    b.gloss = ggx_of(s.normal, s.roughness, to_eye);
    b.emitted = s.emissive;
    b.is_lit = !lobes.unlit;
    float alpha = b.gloss.roughness * b.gloss.roughness;
    vec2 albedo = lobe_albedo(b.gloss.n_dot_v, alpha);
    Fresnel paint = Fresnel(lobes.paint_f0 * lobes.specular, vec3(lobes.specular)), metal = Fresnel(s.base_color, vec3(1));
#ifdef WITH_LOBES
    b.grain = Grain(normalize_or_zero(cross(cross(s.normal, lobes.anisotropy_direction), s.normal)), 0.0);
    if (lobes.anisotropy > 0.0 && b.grain.tangent != vec3(0)) {
        b.grain.alpha = mix(alpha, 1.0, lobes.anisotropy * lobes.anisotropy);
        albedo = lobe_albedo(b.gloss, b.grain, to_eye);
    }
    if (lobes.film > 0.0) lay_film(paint, metal, b, lobes, s.metallic);
#endif
    paint = with_bounces(paint, albedo);
    b.fresnel = mix_fresnel(paint, with_bounces(metal, albedo), s.metallic);
    b.specular = share_reflected(b.fresnel, albedo);

    // A coloured reflection leaves the same of each colour, or it would tint what is below inversely.
    float entering = (1.0 - s.metallic) * max(1.0 - brightest(share_reflected(paint, albedo)), 0.0);
    float diffused = entering * (1.0 - lobes.transmission);
    b.passed = s.base_color * (entering * lobes.transmission);
    b.transmitted = (lobes.translucency_color == vec3(0) ? s.base_color : lobes.translucency_color) * (diffused * lobes.translucency);
    b.diffuse = s.base_color * (diffused * (1.0 - lobes.translucency));
#ifdef WITH_LOBES
    lay_sheen_and_coat(b, lobes);
    if (lobes.unlit) {
        // It looks the same at any exposure.
        b.emitted = s.emissive + s.base_color / globals.exposure;
        b.passed = vec3(0);
    }
#endif
    return b;
}

// The radiance toward the eye for each lux that a light gives when faced. `size2` is the squared
// sine of the light's angular radius.
vec3 respond(Brdf b, vec3 to_light, float size2) {
    Glint light = glint_of(b.to_eye, to_light, size2);
    float facing = dot(b.gloss.normal, to_light), rise = schlick(light.v_dot_h), gloss;
#ifdef WITH_LOBES
    if (b.grain.alpha > 0.0) gloss = highlight(b.gloss, b.grain, b.to_eye, light);
    else
#endif
    gloss = highlight(b.gloss, b.to_eye, light);
    vec3 specular = mix(b.fresnel.head_on, b.fresnel.grazing, rise) * gloss;
    vec3 sum = (b.diffuse + specular) * clamp(facing, 0.0, 1.0) + b.transmitted * max(-facing, 0.0);
#ifdef WITH_LOBES
    if (b.sheen.color != vec3(0)) sum += sheen_response(b.sheen, b.gloss.normal, light);
    if (b.coat_strength > 0.0) {
        sum += b.coat_strength * mix(PAINT_F0, 1.0, rise) * highlight(b.coat, b.to_eye, light) * max(dot(b.coat.normal, to_light), 0.0);
    }
#endif
    return sum / PI;
}

#endif
