// The share of a light that transparent casters let through. Compiled without WITH_FILTER, that is all.
#ifdef WITH_FILTER
#include "raster/filter.glsl"

// Of one entry, for a point at `depth`. Its surfaces are taken to be alike and evenly spaced.
vec3 entry_stops(uvec4 entry, float depth) {
    float nearest = signed_key_depth(entry.x), farthest = signed_key_depth(~entry.y), count = float(int(entry.w >> 16));
    float in_front = depth > farthest ? count : floor((depth - nearest) / max(farthest - nearest, 1e-20) * (count - 1.0)) + 1.0;
    vec3 steps = vec3(ivec3(entry.z & 0xffff, entry.z >> 16, entry.w & 0xffff));
    return depth > nearest ? steps * (in_front / (min(count, float(FILTER_SUMMED)) * FILTER_STEPS_PER_STOP)) : vec3(0);
}

// Whether either of two layers' pages has a transparent caster near a texel.
bool has_filter(uint pages, ivec2 texel) {
    uint flags = 0;
    for (; pages != 0; pages >>= 16) {
        if ((pages & 0xffff) != 0) flags |= filter_pool[filter_flag((pages & 0xffff) - 1)].x;
    }
    return (flags & square_tiles(uvec2(texel) & DEPTH_PAGE_SIDE - 1, 0)) != 0;
}

vec3 filter_at(uint pages, ivec2 texel, float depth) {
    vec3 stops = vec3(0);
    for (; pages != 0; pages >>= 16) {
        if ((pages & 0xffff) != 0) stops += entry_stops(filter_pool[filter_entry((pages & 0xffff) - 1, uvec2(texel) / FILTER_TEXELS)], depth);
    }
    return exp2(-stops);
}

// Bilinear. Like `caster_gap`, it leaves out the receiver itself.
vec3 filter_on_surface(ShadowProbe probe, vec2 stray) {
    vec3 passed = vec3(1);
    if (has_filter(probe.pages, texel_near(probe.at, probe.is_lamp, vec2(0)))) {
        vec2 place = (probe.at.texel - 0.5) / float(FILTER_TEXELS) + stray, first = floor(place);
        passed = vec3(0);
        [[dont_unroll]] for (uint i = 0; i < 4; i++) {
            vec2 corner = vec2(i & 1, i >> 1), shares = mix(1.0 - (place - first), place - first, corner);
            ivec2 texel = texel_near(probe.at, probe.is_lamp, (first + corner) * float(FILTER_TEXELS) + 0.5 - probe.at.texel) & -int(FILTER_TEXELS);
            float rise = dot(probe.rise, vec2(texel) + 0.5 - probe.at.texel);
            passed += filter_at(pages_near(probe, texel), texel, probe.at.depth - probe.bias - max(rise, 0.0)) * (shares.x * shares.y);
        }
    }
    return passed;
}
#else
vec3 filter_at(uint pages, ivec2 texel, float depth) {
    return vec3(1);
}

vec3 filter_on_surface(ShadowProbe probe, vec2 stray) {
    return vec3(1);
}
#endif
