// The sheen of cloth: the distribution and masking of Conty Estevez and Kulla (2017), as in glTF.
#ifndef VIEW_LIGHTING_SHEEN
#define VIEW_LIGHTING_SHEEN

#include "view/lighting/ggx.glsl"

// The fit of the albedo ends here. A smoother sheen is a line along the outline.
const float MIN_SHEEN_ROUGHNESS = 0.1, MIN_SHEEN_COSINE = 0.03;

// For one direction of the eye.
struct Sheen {
    // Black for none. It includes all factors that no light changes.
    vec3 color;
    float alpha;
    // 1, plus the eye's term of Smith's masking.
    float eye_masking;
    // The share of even light that it reflects.
    vec3 albedo;
};

float fibres_masking(float cosine, float alpha) {
    float smoothness = (1.0 - alpha) * (1.0 - alpha);
    vec4 terms = mix(vec4(21.5473, 3.82987, 0.19823, -1.97760), vec4(25.3245, 3.32435, 0.16801, -1.27393), smoothness);
    // The curve is turned about its middle for the upper half.
    vec2 at = vec2(max(min(cosine, 1.0 - cosine), 1e-9), 0.5);
    vec2 curve = terms.x / (1.0 + terms.y * pow(at, terms.zz)) + terms.w * at + mix(-4.32054, -4.85967, smoothness);
    return exp(cosine < 0.5 ? curve.x : 2.0 * curve.y - curve.x);
}

// From `tools/setup/lobe_fits.py`.
float fibres_albedo(float n_dot_v, float roughness) {
    const mat3 TERMS = mat3(5.7417, -12.2894, 6.0255, -14.8921, 35.219, -19.4517, 11.3942, -26.4577, 15.4452);
    float y = roughness / (roughness + 0.2594);
    return max(dot(vec3(1, sqrt(n_dot_v), n_dot_v), TERMS * vec3(1, y, y * y)), 0.0) * exp(-0.8343 * n_dot_v / roughness);
}

Sheen sheen_of(vec3 color, float roughness, float n_dot_v) {
    roughness = max(roughness, MIN_SHEEN_ROUGHNESS);
    n_dot_v = max(n_dot_v, MIN_SHEEN_COSINE);
    float alpha = roughness * roughness, albedo = fibres_albedo(n_dot_v, roughness);
    // At the outline, a smooth sheen would reflect more than it gets.
    color /= max(albedo, 1.0);
    return Sheen(color * ((2.0 + 1.0 / alpha) / (8.0 * n_dot_v)), alpha, 1.0 + fibres_masking(n_dot_v, alpha), color * albedo);
}

// The BRDF, times pi and the light's cosine.
vec3 sheen_response(Sheen s, vec3 normal, Glint light) {
    float n_dot_l = min(dot(normal, light.to_light), 1.0), n_dot_h = dot(normal, light.halfway);
    float distribution = pow(max(1.0 - n_dot_h * n_dot_h, 1e-9), 0.5 / s.alpha);
    return n_dot_l > 0.0 ? s.color * (distribution / (s.eye_masking + fibres_masking(n_dot_l, s.alpha))) : vec3(0);
}

#endif
