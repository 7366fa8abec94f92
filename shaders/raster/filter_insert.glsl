// What a light does with a texel of a transparent surface.
#include "raster/evaluate.glsl"
#define FILTER_WRITABLE
#include "raster/filter.glsl"

// It leaves room in the count's 16 bits for all threads that may be adding to one entry.
const uint FULL_FILTER_COUNT = 1 << 14;

// A point reads the entries up to so many texels from it.
const uint FILTER_REACH = 4 * FILTER_TEXELS;

bool may_show(Draw draw, uvec2 texel, float depth) {
    uint flags = materials[draw.material].flags;
    bool is_wanted = constants.parts == DRAW_AS_OPAQUE;
    if (constants.parts == DRAW_OPAQUE_PARTS) is_wanted = (flags & MATERIAL_NEVER_OPAQUE) == 0;
    if (constants.parts == DRAW_CLEAR_PARTS) is_wanted = (flags & MATERIAL_ADDS) == 0 && (texel.x | texel.y) % FILTER_TEXELS == 0;
    return is_wanted && depth_key(depth) >= load_depth_key(texel);
}

void foresee_clear(uvec2 texel) {}

// The share of the light along `ray` that passes the surface. It keeps its direction.
vec3 transmittance(Draw draw, Fragment f, vec3 ray) {
    Hit hit = Hit(uvec3(0), Barycentrics(vec2(0), vec2(0), vec2(0)), f.pixel, f.normal, vec4(0), vec4(0), vec4(0), f);
    Surface s = evaluate_surface(draw, hit);
    float alpha = (materials[draw.material].flags & MATERIAL_BLENDS) != 0 ? faded_alpha(draw, s.alpha) : 1.0;
    vec3 passed = vec3(0);
#ifdef TRANSMITS
    float cosine = min(abs(dot(f.normal, ray)), 1.0), amplitude = 1.0 - 2.0 / (max(s.ior, 0.0) + 1.0);
    float head_on = amplitude * amplitude, grazing = max(1.0 - s.roughness, head_on);
    float reflected = s.specular * mix(head_on, grazing, pow(max(1.0 - cosine, 1e-6), 5.0));
    vec3 color = s.base_color * instance_tint(visible_item(draw.visible_index).instance);
    // As for the eye, a body tints light once, where that enters it.
    if (s.thickness > 0.0 && f.front_facing) {
        float inner = sqrt(1.0 - (1.0 - cosine * cosine) / max(s.ior * s.ior, 1.0));
        float distances = thickness_in_metres(draw, f.normal, s) / (max(inner, 0.2) * max(s.attenuation_distance, 1e-6));
        color *= exp2(log2(clamp(s.attenuation_color, 1e-20, 1.0)) * min(distances, 1e6));
    } else if (s.thickness > 0.0) {
        color = vec3(1);
    }
    passed = color * (s.transmission * (1.0 - s.metallic) * (1.0 - reflected));
    passed = clamp(mix(passed, vec3(0), isnan(passed)), 0.0, 1.0);
#endif
    return mix(vec3(1), passed, alpha);
}

// A pixel of the last round that no opaque surface hides.
void keep_clear(Draw draw, Fragment f, Opacity opacity, uint triangle, uvec2 pixel, uvec2 texel, float depth) {
    vec3 passed = transmittance(draw, f, ray_direction(draw.pose, vec2(ivec2(pixel)) + 0.5));
    uvec3 steps = min(uvec3(round_to_int(log2(max(passed, 1e-6)) * -FILTER_STEPS_PER_STOP)), FILTER_DARKEST);
    uint page = texel.y >> DEPTH_PAGE_BITS, entry = filter_entry(page, texel / FILTER_TEXELS), key = depth_key(depth);
    if (steps != uvec3(0)) {
        uvec2 in_page = texel & DEPTH_PAGE_SIDE - 1;
        uint tiles = tiles_between(max(in_page, FILTER_REACH) - FILTER_REACH, min(in_page + FILTER_REACH, DEPTH_PAGE_SIDE - 1));
        // A load that is out of date only costs an atomic.
        if ((filter_words[4 * filter_flag(page)] & tiles) != tiles) atomicOr(filter_words[4 * filter_flag(page)], tiles);
        atomicMax(filter_words[4 * entry], key);
        atomicMax(filter_words[4 * entry + 1], ~key);
        uint earlier = unpack32(atomicAdd(filter_pool[2 * entry + 1], 1ul << 48)).y >> 16;
        if (earlier < FILTER_SUMMED) atomicAdd(filter_pool[2 * entry + 1], join_words(uvec2(steps.r | steps.g << 16, steps.b)));
        if (earlier >= FULL_FILTER_COUNT) atomicAdd(filter_pool[2 * entry + 1], 0xfffful << 48);
    }
}
