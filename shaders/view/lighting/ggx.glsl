// The GGX lobe, with height-correlated Smith masking and without its Fresnel term.
#ifndef VIEW_LIGHTING_GGX
#define VIEW_LIGHTING_GGX

#include "world/scene.glsl"

// Below this, a highlight is narrower than floats and pixels can resolve.
const float MIN_ROUGHNESS = 0.045;

// A lobe, for one direction of the eye.
struct Ggx {
    vec3 normal;
    float n_dot_v;
    float roughness;
    float alpha2;
};

// What anisotropy adds to one: it is rougher along a tangent.
struct Grain {
    vec3 tangent;
    // Or 0 for a lobe that is round.
    float alpha;
};

Ggx ggx_of(vec3 normal, float roughness, vec3 to_eye) {
    roughness = max(roughness, MIN_ROUGHNESS);
    float alpha = roughness * roughness;
    return Ggx(normal, clamp(dot(normal, to_eye), 1e-3, 1.0), roughness, alpha * alpha);
}

// A wide lobe leans from the mirror direction toward the normal.
vec3 lobe_axis(Ggx g, vec3 to_eye) {
    return mix(reflect(-to_eye, g.normal), g.normal, g.alpha2);
}

float schlick(float cosine) {
    float slant = 1.0 - cosine, slant2 = slant * slant;
    return slant2 * slant2 * slant;
}

// The share of even light that one bounce off the microfacets reflects: with a Fresnel term of 1, and
// with Schlick's for an f0 of 0. Each is a ratio of biquadratics, fitted to the integral.
vec2 lobe_albedo(float n_dot_v, float alpha) {
    // Two numerators and two denominators: a row for each power of alpha, a column for each of n_dot_v.
    const vec4 TERMS[] = vec4[](
        vec4(0.88756, 0.98084, 1, 1), vec4(1.0722, -2.4371, -0.5752, 1.2917), vec4(127.97, 1.4563, 129.76, 10.656),
        vec4(74.58, 4.0239, 78.927, 20.117), vec4(-66.33, -7.1032, -7.8696, -95.806), vec4(12.703, 2.9888, -73.815, 185.06),
        vec4(-64.502, -1.6964, -69.107, 66.955), vec4(180.02, 1.3101, 175.98, 411.01), vec4(-149.08, 0.54782, 150.18, -547.24));
    vec4 parts = vec4(0);
    [[unroll]] for (int i = 2; i >= 0; i--) {
        parts = parts * alpha + (TERMS[3 * i] + (TERMS[3 * i + 1] + TERMS[3 * i + 2] * n_dot_v) * n_dot_v);
    }
    return clamp(parts.xy / parts.zw, 0.0, 1.0);
}

// The same for a lobe with grain. Masking is that of a round lobe of the mean roughness, seen from where
// it hides as much. `tools/setup/lobe_fits.py` fits the correction for the rest.
vec2 lobe_albedo(Ggx g, Grain grain, vec3 to_eye) {
    float along = dot(grain.tangent, to_eye), aside = dot(cross(g.normal, grain.tangent), to_eye);
    vec2 shares = vec2(along * along, aside * aside) + 1e-8, alpha2 = vec2(grain.alpha * grain.alpha, g.alpha2);
    vec2 parts = alpha2 * shares / (shares.x + shares.y);
    float seen2 = parts.x + parts.y, mean2 = 0.5 * (alpha2.x + alpha2.y), mean = sqrt(mean2);
    float cosine = g.n_dot_v * inversesqrt(mix(seen2 / mean2, 1.0, g.n_dot_v * g.n_dot_v));
    float excess = grain.alpha - g.roughness * g.roughness, lengthwise = (parts.x - parts.y) / seen2 * (1.0 - cosine * cosine);
    float correction = excess * excess / mean * dot(vec4(-0.118, 0.109, 0.077, 0.073), vec4(1, cosine, mean, lengthwise));
    vec2 seen = lobe_albedo(g.n_dot_v, sqrt(seen2));
    return min(lobe_albedo(cosine, mean).x * (1.0 + correction), 1.0) * vec2(1, seen.y / seen.x);
}

// A light as a lobe meets it.
struct Glint {
    vec3 to_light;
    vec3 halfway;
    float v_dot_h;
    // The squared sine of the light's angular radius.
    float size2;
};

Glint glint_of(vec3 to_eye, vec3 to_light, float size2) {
    vec3 halfway = normalize_or_zero(to_eye + to_light);
    return Glint(to_light, halfway, clamp(dot(to_eye, halfway), 1e-3, 1.0), size2);
}

// Where the mirror direction is within the light's disc the lobe is at its peak, and the rest of the
// lobe moves out to make room. This multiplies the squared sine between the normal and halfway.
float outside_disc(Ggx g, vec3 to_eye, Glint light) {
    vec3 from_mirror = light.to_light + reflect(to_eye, g.normal);
    return max(1.0 - light.size2 / max(dot(from_mirror, from_mirror), 1e-12), 0.0);
}

// What that adds to the lobe's area of `alpha2`.
float disc_area(Glint light) {
    return light.size2 / (4.0 * light.v_dot_h);
}

// The BRDF, times pi.
float highlight(Ggx g, vec3 to_eye, Glint light) {
    float n_dot_l = clamp(dot(g.normal, light.to_light), 0.0, 1.0);
    vec3 off_normal = cross(g.normal, light.halfway);
    float spread = mix(g.alpha2, 1.0, dot(off_normal, off_normal) * outside_disc(g, to_eye, light));
    float distribution = g.alpha2 / spread * g.alpha2 / (spread * (g.alpha2 + disc_area(light)));
    float masking = n_dot_l * sqrt(mix(g.n_dot_v * g.n_dot_v, 1.0, g.alpha2)) + g.n_dot_v * sqrt(mix(n_dot_l * n_dot_l, 1.0, g.alpha2));
    return 0.5 * distribution / masking;
}

float highlight(Ggx g, Grain grain, vec3 to_eye, Glint light) {
    float n_dot_l = clamp(dot(g.normal, light.to_light), 0.0, 1.0);
    mat2x3 across = mat2x3(grain.tangent, cross(g.normal, grain.tangent));
    vec2 alpha = vec2(grain.alpha, g.roughness * g.roughness), tilt = light.halfway * across;
    vec2 sines2 = tilt * tilt * outside_disc(g, to_eye, light);
    float spread = 1.0 + dot(sines2, 1.0 / (alpha * alpha) - 1.0);
    float distribution = 1.0 / (spread * spread * (alpha.x * alpha.y + disc_area(light)));
    float masking = n_dot_l * length(vec3(to_eye * across * alpha, g.n_dot_v)) + g.n_dot_v * length(vec3(light.to_light * across * alpha, n_dot_l));
    return 0.5 * distribution / max(masking, 1e-9);
}

#endif
