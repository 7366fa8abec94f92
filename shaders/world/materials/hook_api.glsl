// Everything that a material's GLSL may use. `docs/materials.md` is its manual, and nothing here
// may change its name or meaning.

#include "world/terrain/terrain.glsl"

layout(set = 1, binding = 0) uniform sampler2D textures_2d[];
layout(set = 1, binding = 1) uniform sampler3D textures_3d[];
layout(std430) readonly buffer ParamWords { uint param_words[]; };
#include "world/streaming/texture_needs.glsl"

struct Vertex {
    vec3 position;
    vec3 local_position;
    vec3 normal;
    vec2 uv[4];
    vec4 color;
    float time;
    uint instance_id;
    vec4 instance_data;
    mat4 world_from_local;
};

struct Fragment {
    vec3 position;
    vec3 local_position;
    vec3 normal;
    vec2 uv[4];
    vec2 uv_dx[4];
    vec2 uv_dy[4];
    vec2 custom_uv;
    vec2 custom_uv_dx;
    vec2 custom_uv_dy;
    vec4 color;
    float time;
    uint instance_id;
    vec4 instance_data;
    mat4 world_from_local;
    vec2 pixel;
    bool front_facing;
};

struct Surface {
    vec3 base_color;
    float metallic;
    float roughness;
    vec3 normal;
    vec3 emissive;
    float occlusion;
    float translucency;
    vec3 translucency_color;
    float alpha;
    bool unlit;
    float ior;
    float specular;
    vec3 specular_color;
    float clearcoat;
    float clearcoat_roughness;
    vec3 clearcoat_normal;
    vec3 sheen_color;
    float sheen_roughness;
    float anisotropy;
    vec3 anisotropy_direction;
    float anisotropy_rotation;
    float iridescence;
    float iridescence_ior;
    float iridescence_thickness;
    float transmission;
    float thickness;
    vec3 attenuation_color;
    float attenuation_distance;
    float dispersion;
};

// The functions that go with these two are in `view/fog/medium_api.glsl`.
struct Froxel {
    vec3 position;
    vec3 from_camera;
    vec3 local_position;
    vec3 uvw;
    vec3 volume_size;
    float size;
    float time;
    float jitter;
};

struct Medium {
    vec3 albedo;
    float extinction;
    vec3 emissive;
};

struct Frame {
    vec3 sun_direction;
    vec3 camera_position;
    uint index;
};

Frame frame;

struct Texture2D { uint index; };
struct Texture3D { uint index; };
struct Curve { uint index; };

// Temporal anti-aliasing filters over the pixel once more, so it starts from the next finer level.
#ifdef WRITE_MOTION
const float TEXTURE_FOOTPRINT = 0.5;
#else
const float TEXTURE_FOOTPRINT = 1.0;
#endif

// While a mask runs, and the place in its pixel that chance has picked, from -0.5 to 0.5.
bool mask_is_running = false;
vec2 mask_place_in_pixel;

// A texture as a mask reads it. Filtering would turn thin wires into a haze below the cutoff, and mix
// the colours of holes into them. So a pixel takes one of the texels under it. Texels that are no
// smaller than a pixel are blended as ever, which keeps outlines smooth.
#define MASK_TEXEL(at, dx, dy, place) \
    mix(at, floor(at + dx * place.x + dy * place.y) + 0.5, clamp(2.0 * max(abs(dx), abs(dy)) - 2.0, 0.0, 1.0))

vec4 sample_for_mask(Texture2D t, vec2 uv, vec2 dx, vec2 dy, vec2 place) {
    note_footprint(t.index, dx, dy, TEXTURE_IS_MASK);
    vec2 size = vec2(textureSize(textures_2d[nonuniformEXT(t.index)], 0));
    return textureLod(textures_2d[nonuniformEXT(t.index)], MASK_TEXEL(uv * size, dx * size, dy * size, place) / size, 0.0);
}

vec4 sample_over_footprint(Texture2D t, vec2 uv, vec2 dx, vec2 dy) {
    note_footprint(t.index, dx * TEXTURE_FOOTPRINT, dy * TEXTURE_FOOTPRINT, 0);
#if ANISOTROPY_IN_SHADER
    // Taps along the footprint's longer side, each about as wide as the footprint.
    vec2 texels = vec2(textureSize(textures_2d[nonuniformEXT(t.index)], 0)) * TEXTURE_FOOTPRINT;
    vec2 x = dx * texels, y = dy * texels, along = (dot(x, x) > dot(y, y) ? dx : dy) * TEXTURE_FOOTPRINT;
    float longer = sqrt(max(max(dot(x, x), dot(y, y)), 1e-20)), shorter = abs(x.x * y.y - x.y * y.x) / longer;
    float ratio = clamp(longer / max(shorter, 1.0), 1.0, float(ANISOTROPY_IN_SHADER)), taps = ceil(ratio - 0.1);
    // Also for NaN.
    taps = taps > 1.0 ? taps : 1.0;
    vec4 sum = vec4(0);
    for (float tap = 0.5; tap < taps; tap++) {
        sum += textureLod(textures_2d[nonuniformEXT(t.index)], uv + along * (tap / taps - 0.5), log2(longer / ratio));
    }
    return sum / taps;
#else
    return textureGrad(textures_2d[nonuniformEXT(t.index)], uv, dx * TEXTURE_FOOTPRINT, dy * TEXTURE_FOOTPRINT);
#endif
}

vec4 sample_texture(Texture2D t, vec2 uv, vec2 dx, vec2 dy) {
    return mask_is_running ? sample_for_mask(t, uv, dx, dy, mask_place_in_pixel) : sample_over_footprint(t, uv, dx, dy);
}

vec4 sample_texture(Texture3D t, vec3 uv, vec3 dx, vec3 dy) {
    vec3 size = vec3(textureSize(textures_3d[nonuniformEXT(t.index)], 0));
    return mask_is_running
        ? textureLod(textures_3d[nonuniformEXT(t.index)], MASK_TEXEL(uv * size, dx * size, dy * size, mask_place_in_pixel) / size, 0.0)
        : textureGrad(textures_3d[nonuniformEXT(t.index)], uv, dx * TEXTURE_FOOTPRINT, dy * TEXTURE_FOOTPRINT);
}

vec4 sample_texture_lod(Texture2D t, vec2 uv, float lod) {
    note_level(t.index, lod, 0);
    return textureLod(textures_2d[nonuniformEXT(t.index)], uv, lod - first_level_of(t.index));
}

vec4 sample_texture_lod(Texture3D t, vec3 uv, float lod) {
    return textureLod(textures_3d[nonuniformEXT(t.index)], uv, lod);
}

ivec2 texture_size(Texture2D t) {
    note_level(t.index, 0.0, 0);
    return textureSize(textures_2d[nonuniformEXT(t.index)], 0);
}

ivec3 texture_size(Texture3D t) {
    return textureSize(textures_3d[nonuniformEXT(t.index)], 0);
}

vec4 fetch_texel(Texture2D t, ivec2 position) {
    return texelFetch(textures_2d[nonuniformEXT(t.index)], clamp(position, ivec2(0), texture_size(t) - 1), 0);
}

vec4 fetch_texel(Texture3D t, ivec3 position) {
    return texelFetch(textures_3d[nonuniformEXT(t.index)], clamp(position, ivec3(0), texture_size(t) - 1), 0);
}

vec4 param_vector(uint index) {
    return uintBitsToFloat(uvec4(param_words[index], param_words[index + 1], param_words[index + 2],
                                 param_words[index + 3]));
}

// A curve is stored as its number of keys, then each key's place and colour.
vec4 sample_curve(Curve curve, float position) {
    float previous_place = uintBitsToFloat(param_words[curve.index + 1]);
    vec4 color = param_vector(curve.index + 2);
    for (uint i = 1; i < param_words[curve.index]; i++) {
        float next_place = uintBitsToFloat(param_words[curve.index + 1 + 5 * i]);
        float share = clamp((position - previous_place) / max(next_place - previous_place, 1e-20), 0.0, 1.0);
        color = mix(color, param_vector(curve.index + 2 + 5 * i), share);
        previous_place = next_place;
    }
    return color;
}

#include "world/terrain/pages.glsl"
#include "world/trails/trail_api.glsl"
