// Lights a metallic-roughness surface: GGX with height-correlated Smith masking over Lambert.
#include "lighting/sky.glsl"

// Below this, a highlight is narrower than floats and pixels can resolve.
const float MIN_ROUGHNESS = 0.045;

// The share of even light that the specular lobe reflects is `f0 * x + y` (Karis's fit, 2014).
vec2 specular_albedo(float n_dot_v, float roughness) {
    vec4 r = roughness * vec4(-1.0, -0.0275, -0.572, 0.022) + vec4(1.0, 0.0425, 1.04, -0.04);
    float grazing = min(r.x * r.x, exp2(-9.28 * n_dot_v)) * r.x + r.y;
    return vec2(-1.04, 1.04) * grazing + r.zw;
}

vec3 specular_lobe(vec3 f0, float alpha, vec3 normal, vec3 to_eye, vec3 to_light, float n_dot_v, float n_dot_l) {
    vec3 halfway = normalize_or_zero(to_eye + to_light);
    float n_dot_h = clamp(dot(normal, halfway), 0.0, 1.0), alpha2 = alpha * alpha;
    float spread = (1.0 - n_dot_h * n_dot_h) + n_dot_h * n_dot_h * alpha2;
    float masking = n_dot_l * sqrt(mix(n_dot_v * n_dot_v, 1.0, alpha2)) + n_dot_v * sqrt(mix(n_dot_l * n_dot_l, 1.0, alpha2));
    float grazing = 1.0 - clamp(dot(to_eye, halfway), 0.0, 1.0), grazing2 = grazing * grazing;
    return mix(f0, vec3(1), grazing2 * grazing2 * grazing) * (alpha2 / (2.0 * PI * spread * spread * masking));
}

// The radiance toward the eye.
vec3 light_surface(SurfacePoint s, vec3 to_eye) {
    float roughness = clamp(s.roughness, MIN_ROUGHNESS, 1.0), alpha = roughness * roughness;
    float metallic = clamp(s.metallic, 0.0, 1.0);
    float n_dot_v = clamp(dot(s.normal, to_eye), 1e-3, 1.0);
    vec3 f0 = mix(vec3(0.04), s.base_color, metallic);

    vec2 fit = specular_albedo(n_dot_v, roughness);
    // Gives back the light that bounces more than once between microfacets.
    vec3 bounces = 1.0 + f0 * (1.0 / (fit.x + fit.y) - 1.0);
    vec3 reflected = (f0 * fit.x + fit.y) * bounces;
    vec3 diffuse = s.base_color * (1.0 - metallic) * (1.0 - reflected);

    vec3 mirror = mix(reflect(-to_eye, s.normal), s.normal, alpha * alpha);
    vec3 radiance = s.emissive + s.occlusion * (diffuse * sky_radiance(s.normal, 1.0)
                                              + reflected * sky_radiance(normalize_or_zero(mirror), alpha));

    vec3 to_sun = -globals.now.sun_direction;
    float n_dot_l = clamp(dot(s.normal, to_sun), 0.0, 1.0);
    vec3 specular = specular_lobe(f0, alpha, s.normal, to_eye, to_sun, n_dot_v, n_dot_l) * bounces;
    return radiance + (diffuse / PI + specular) * globals.sun_illuminance * n_dot_l;
}
