// Turns a `Surface`, in which a hook may have left anything, into what lighting takes.
#ifndef VIEW_GBUFFER_FOR_LIGHTING
#define VIEW_GBUFFER_FOR_LIGHTING

#include "view/gbuffer/lobes.glsl"

vec3 without_nan(vec3 value) {
    return mix(value, vec3(0), isnan(value));
}

vec3 as_shares(vec3 value) {
    return clamp(without_nan(value), 0.0, 1.0);
}

// Also for NaN.
float at_least(float value, float least) {
    return value > least ? value : least;
}

SurfacePoint point_of(Surface s, vec3 face_normal, float simplification) {
    vec3 factors = without_nan(vec3(s.metallic, s.roughness, s.occlusion));
    SurfacePoint p = SurfacePoint(without_nan(s.base_color), factors.x, factors.y, factors.z, at_least(s.translucency, 0.0),
                                  without_nan(s.emissive), s.normal, face_normal, simplification, false);
#ifdef HAS_LOBES
    p.has_lobes = true;
    if (s.unlit) {
        // Its emission is ignored, which leaves room for what the base colour's 8 bits would lose.
        vec3 steps = floor(sqrt(as_shares(s.base_color)) * 255.0) / 255.0;
        p.emissive = max(p.base_color - steps * steps, 0.0) / globals.exposure;
        p.base_color = steps * steps;
    }
#endif
    return p;
}

Lobes lobes_of(Surface s) {
    vec3 paint = as_shares(vec3(s.specular, s.translucency, s.transmission));
    vec3 strengths = as_shares(vec3(s.clearcoat, s.anisotropy, s.iridescence));
    vec3 roughnesses = as_shares(vec3(s.clearcoat_roughness, s.sheen_roughness, 0));
    // An index of 0 stands for an infinite one, and reflects as much.
    float amplitude = 1.0 - 2.0 / (at_least(s.ior, 0.0) + 1.0);
    // A colour that is only dark must not be stored as black.
    vec3 through = as_shares(s.translucency_color);
    if (through != vec3(0)) through = max(through, 1.0 / (255.0 * 255.0));
    float film_nm = min(at_least(s.iridescence_thickness, 0.0), 1e6);
    return Lobes(s.unlit, as_shares(amplitude * amplitude * s.specular_color), paint.x, paint.y, through, paint.z,
                 strengths.x, roughnesses.x, without_nan(s.clearcoat_normal), as_shares(s.sheen_color), roughnesses.y,
                 strengths.y, without_nan(s.anisotropy_direction), film_nm > 0.0 ? strengths.z : 0.0, at_least(s.iridescence_ior, 1.0), film_nm);
}

#endif
