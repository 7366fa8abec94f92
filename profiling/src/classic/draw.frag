#version 460
// GGX over Lambert under one sun, or with NORMALS the normal as a colour.

layout(location = 0) in vec3 normal;
layout(location = 1) in vec3 to_eye;
layout(location = 0) out vec4 color;
layout(push_constant) uniform Constants { mat4 clip_from_world; vec4 eye; vec4 to_sun_and_albedo; };

const float PI = 3.14159265, ALPHA = 0.25, SUN_LUX = 3.0;

void main() {
    vec3 n = normalize(normal);
#ifdef NORMALS
    color = vec4(n * 0.5 + 0.5, 1);
#else
    vec3 v = normalize(to_eye), l = to_sun_and_albedo.xyz, h = normalize(v + l);
    float n_dot_l = max(dot(n, l), 0.0), n_dot_v = max(dot(n, v), 1e-3), n_dot_h = max(dot(n, h), 0.0);
    float spread = n_dot_h * n_dot_h * (ALPHA * ALPHA - 1.0) + 1.0;
    float masking = mix(2.0 * n_dot_l * n_dot_v, n_dot_l + n_dot_v, ALPHA);
    float grazing = 1.0 - dot(v, h), grazing2 = grazing * grazing;
    float fresnel = mix(0.04, 1.0, grazing2 * grazing2 * grazing);
    float specular = fresnel * ALPHA * ALPHA / (2.0 * PI * spread * spread * masking);
    float radiance = (to_sun_and_albedo.w / PI + specular) * SUN_LUX * n_dot_l;
    color = vec4(vec3(sqrt(radiance)), 1);
#endif
}
