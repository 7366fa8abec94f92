// The metallic-roughness surface: GGX with height-correlated Smith masking, over Lambert.
#ifndef VIEW_LIGHTING_BRDF
#define VIEW_LIGHTING_BRDF

#include "view/gbuffer/lobes.glsl"
#include "world/scene.glsl"

// Below this, a highlight is narrower than floats and pixels can resolve.
const float MIN_ROUGHNESS = 0.045;

// What a surface does to any light, for one direction of the eye.
struct Brdf {
    vec3 normal;
    vec3 to_eye;
    float n_dot_v;
    float roughness;
    float alpha2;
    // A microfacet's reflectance at the ends of Schlick's curve, raised to give back the light that
    // bounces more than once between microfacets.
    vec3 head_on;
    vec3 grazing;
    // The shares of even light that the specular lobe reflects, that is diffused back, and that is
    // diffused through to the other side. For a white surface they add up to 1.
    vec3 specular;
    vec3 diffuse;
    vec3 transmitted;
    // The share of the light behind the surface that it lets through as glass does.
    vec3 passed;
    vec3 emitted;
    bool is_lit;
};

// The share of even light that one bounce off the microfacets reflects: with a Fresnel term of 1, and
// with Schlick's for an f0 of 0. Each is a ratio of biquadratics, fitted to the integral.
vec2 lobe_albedo(float n_dot_v, float alpha) {
    // Two numerators and two denominators: a row for each power of alpha, a column for each of n_dot_v.
    const vec4 TERMS[] = vec4[](
        vec4(0.88756, 0.98084, 1, 1), vec4(1.0722, -2.4371, -0.5752, 1.2917), vec4(127.97, 1.4893, 129.76, 10.656),
        vec4(74.58, 4.0239, 78.927, 20.117), vec4(-66.33, -7.1032, -7.8696, -95.806), vec4(12.703, 2.9888, -73.815, 185.06),
        vec4(-64.502, -1.6964, -69.107, 66.955), vec4(180.02, 1.3101, 175.98, 411.01), vec4(-149.08, 0.54782, 150.18, -547.24));
    vec4 parts = vec4(0);
    [[unroll]] for (int i = 2; i >= 0; i--) {
        parts = parts * alpha + (TERMS[3 * i] + (TERMS[3 * i + 1] + TERMS[3 * i + 2] * n_dot_v) * n_dot_v);
    }
    return clamp(parts.xy / parts.zw, 0.0, 1.0);
}

Brdf brdf_of(SurfacePoint s, Lobes lobes, vec3 to_eye) {
    Brdf b;
    b.normal = s.normal;
    b.to_eye = to_eye;
    b.n_dot_v = clamp(dot(s.normal, to_eye), 1e-3, 1.0);
    b.roughness = max(s.roughness, MIN_ROUGHNESS);
    float alpha = b.roughness * b.roughness;
    b.alpha2 = alpha * alpha;

    vec2 albedo = lobe_albedo(b.n_dot_v, alpha);
    float lost = 1.0 / albedo.x - 1.0, paint_bounces = 1.0 + PAINT_F0 * lost;
    vec3 metal_bounces = 1.0 + s.base_color * lost;
    b.head_on = mix(vec3(PAINT_F0 * paint_bounces), s.base_color * metal_bounces, s.metallic);
    b.grazing = mix(vec3(paint_bounces), metal_bounces, s.metallic);
    b.specular = b.head_on * (albedo.x - albedo.y) + b.grazing * albedo.y;
    float under_gloss = 1.0 - mix(albedo.y, albedo.x, PAINT_F0) * paint_bounces;
    vec3 diffused = s.base_color * ((1.0 - s.metallic) * under_gloss);
    b.passed = diffused * lobes.transmission;
    diffused -= b.passed;
    b.emitted = s.emissive;
    b.is_lit = true;
    b.transmitted = diffused * lobes.translucency;
    b.diffuse = diffused - b.transmitted;
    return b;
}

// The radiance toward the eye for each lux that a light gives when faced. `size2` is the squared
// sine of the light's angular radius.
vec3 respond(Brdf b, vec3 to_light, float size2) {
    float facing = dot(b.normal, to_light), n_dot_l = clamp(facing, 0.0, 1.0);
    vec3 halfway = normalize_or_zero(b.to_eye + to_light), off_normal = cross(b.normal, halfway);
    float v_dot_h = clamp(dot(b.to_eye, halfway), 1e-3, 1.0);

    // Where the mirror direction is within the light's disc the lobe is at its peak, and the rest of
    // the lobe moves out to make room. That adds `disc` to an area of `alpha2`.
    vec3 from_mirror = to_light + reflect(b.to_eye, b.normal);
    float sine2 = dot(off_normal, off_normal) * max(1.0 - size2 / max(dot(from_mirror, from_mirror), 1e-12), 0.0);
    float disc = size2 / (4.0 * v_dot_h), spread = mix(b.alpha2, 1.0, sine2);
    float distribution = b.alpha2 / spread * b.alpha2 / (spread * (b.alpha2 + disc));

    float masking = n_dot_l * sqrt(mix(b.n_dot_v * b.n_dot_v, 1.0, b.alpha2)) + b.n_dot_v * sqrt(mix(n_dot_l * n_dot_l, 1.0, b.alpha2));
    float slant = 1.0 - v_dot_h, slant2 = slant * slant;
    vec3 specular = mix(b.head_on, b.grazing, slant2 * slant2 * slant) * (0.5 * distribution / masking);
    return ((b.diffuse + specular) * n_dot_l + b.transmitted * max(-facing, 0.0)) / PI;
}

#endif
