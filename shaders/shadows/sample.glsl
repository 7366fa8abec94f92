// How much of a light a point sees, for each colour. The point's pages must have been marked.
#ifndef SHADOWS_SAMPLE
#define SHADOWS_SAMPLE

#include "core/noise.glsl"
#include "shadows/maps.glsl"
#include "raster/target.glsl"

layout(std430) readonly buffer ShadowLookup { uint shadow_lookup[]; };
layout(std430) readonly buffer ShadowPool { uint shadow_pool[]; };
layout(std430) readonly buffer ShadowBlocks { uint shadow_blocks[]; };

// Penumbrae up to these radii get one tap, and four taps without a search for their casters.
const float HARD_TEXELS = 0.6, UNSEARCHED_TEXELS = 2.0;

// A caster within so many texels touches its receiver, and its shadow is not softened.
const float CONTACT_TEXELS = 12.0;
// The share of its bias within which a tap finds a large source triangle, if it has met that.
const float EXACT_SHARE = 0.15;

// A receiver is taken to be this much steeper than its normal says.
const float RISE_MARGIN = 1.25;

// The surface that one of the camera's pixels shows.
struct Receiver {
    // Along the world's axes, from the camera.
    vec3 from_eye;
    // The triangle's own; either side will do.
    vec3 face_normal;
    // As the G-buffer has it.
    float simplification;
    float depth;
    uvec2 pixel;
};

// The pool's page plus one for each layer, 16 bits each.
uint pages_at(LevelPoint at, ivec2 texel) {
    return shadow_lookup[table_entry(at.first_entry, at.side, texel >> DEPTH_PAGE_BITS)];
}

// Sets `key` to the nearer of itself and what either layer holds, in an array of `words` for each page.
#define KEEP_NEAREST_LAYER(key, array, words, pages, index)                                  \
    if (((pages) & 0xffff) != 0) key = max(key, array[(((pages) & 0xffff) - 1) * (words) + (index)]); \
    if ((pages) > 0xffff) key = max(key, array[(((pages) >> 16) - 1) * (words) + (index)]);

float caster_depth(uint pages, ivec2 texel) {
    uint index = tiled_index(uvec2(texel) & (DEPTH_PAGE_SIDE - 1), DEPTH_PAGE_SIDE), key = 0;
    KEEP_NEAREST_LAYER(key, shadow_pool, DEPTH_PAGE_SIDE * DEPTH_PAGE_SIDE, pages, index)
    return signed_key_depth(key);
}

// Tells neighbouring pages apart, in one register.
int page_key(ivec2 texel) {
    return (texel.x >> DEPTH_PAGE_BITS) + ((texel.y >> DEPTH_PAGE_BITS) << 16);
}

// A receiver in one level.
struct ShadowProbe {
    LevelPoint at;
    bool is_lamp;
    // Its own page, which most taps fall in.
    int page;
    uint pages;
    // How much nearer the receiver may be from one texel to the next, and how unsure its depth is.
    vec2 rise;
    float bias;
};

ShadowProbe shadow_probe(LightPoint point, uint levels_up, vec3 normal, float footprint, float simplification) {
    LevelPoint at = level_point(point, shadow_state.coarsening + levels_up);
    ivec2 own = texel_near(at, point.is_lamp, vec2(0));
    float facing = point.is_lamp ? dot(normal, point.position) / point.position.z : normal.z;
    float steepness = 1.0 / max(abs(facing), 0.08), texel = 1.0 / at.texels_per_metre;
    // The camera and the light draw different levels of detail. Allowing for that in depth, and not
    // along the normal, leaves the shadow's edge where it is.
    simplification = texel > 1.42 * footprint ? 1.0 : max(simplification, shadow_state.least_simplification);
    float bias = 0.5 * texel + simplification * dot(shadow_reader.tolerance, vec2(texel, footprint)) + 1e-6 * abs(at.depth);
    vec2 rise = normal.xy * (steepness * texel * (facing < 0.0 ? -RISE_MARGIN : RISE_MARGIN));
    return ShadowProbe(at, point.is_lamp, page_key(own), pages_at(at, own), rise, bias * steepness);
}

uint pages_near(ShadowProbe probe, ivec2 texel) {
    uint pages = probe.pages;
    if (page_key(texel) != probe.page) pages = pages_at(probe.at, texel);
    return pages;
}

#include "shadows/filtered.glsl"

// Metres from the receiver to the caster at an offset in metres, or 0 if that is the receiver itself
// or less than `least` in front of it.
float caster_gap(ShadowProbe probe, vec2 offset, float least) {
    ivec2 texel = texel_near(probe.at, probe.is_lamp, offset * probe.at.texels_per_metre);
    float rise = dot(probe.rise, vec2(texel) + 0.5 - probe.at.texel);
    float metres = probe.at.depth - caster_depth(pages_near(probe, texel), texel);
    return metres > probe.bias + max(rise, least) ? metres : 0.0;
}

// Grazing light needs a bias that is deeper than a wall is thick. A tap that passes just above the
// receiver needs next to none, and finds the casters that the bias would let through.
bool is_behind_wall(ShadowProbe probe, vec2 stray) {
    float rise = length(probe.rise), slope = rise * probe.at.texels_per_metre / RISE_MARGIN;
    bool is_behind = false;
    if (slope > 2.0) {
        float bias = probe.bias * inversesqrt(1.0 + slope * slope);
        vec2 downhill = probe.rise / -rise;
        vec2 offset = stray + downhill * (bias * probe.at.texels_per_metre + 0.75 - dot(stray, downhill));
        ivec2 texel = texel_near(probe.at, probe.is_lamp, offset);
        float metres = probe.at.depth - caster_depth(pages_near(probe, texel), texel);
        is_behind = metres > bias && metres < probe.bias + 2.0 * rise;
    }
    return is_behind;
}

// Metres to the nearest of all that lies within REACH_TEXELS.
float largest_gap(ShadowProbe probe) {
    uint key = 0;
    [[unroll]] for (uint i = 0; i < 4; i++) {
        ivec2 texel = texel_near(probe.at, probe.is_lamp, vec2(i & 1, i >> 1) * (2.0 * REACH_TEXELS) - REACH_TEXELS);
        uvec2 block = (uvec2(texel) & (DEPTH_PAGE_SIDE - 1)) / BLOCK_TEXELS;
        uint pages = pages_near(probe, texel);
        KEEP_NEAREST_LAYER(key, shadow_blocks, PAGE_BLOCKS, pages, block.y * (DEPTH_PAGE_SIDE / BLOCK_TEXELS) + block.x)
    }
    return probe.at.depth - signed_key_depth(key);
}

// Two rings of taps. Returns the sum of the gaps to the casters that they meet, and their number.
vec2 search_casters(ShadowProbe probe, vec2 offset) {
    vec2 found = vec2(0);
    for (uint ring = 0; ring < 2; ring++, offset = vec2(offset.x - offset.y, offset.x + offset.y) * 0.21) {
        float least = 2.0 * length(offset);
        [[unroll]] for (uint i = 0; i < 4; i++, offset = vec2(-offset.y, offset.x)) {
            float metres = caster_gap(probe, offset, least);
            found += vec2(metres, sign(metres));
        }
    }
    return found;
}

// The lit share of a disc, by Vogel's spiral. A caster much nearer than `gap` cannot shade from its rim.
float filter_disc(ShadowProbe probe, vec2 center, vec2 offset, float taps, float gap) {
    const mat2 GOLDEN_TURN = mat2(-0.73736888, 0.67549029, -0.67549029, -0.73736888);
    float lit = 0.0;
    for (float first = 0.5; first < taps; first += 4.0) {
        [[unroll]] for (uint i = 0; i < 4; i++, offset = GOLDEN_TURN * offset) {
            float share = sqrt((first + float(i)) / taps);
            lit += float(caster_gap(probe, center + offset * share, 0.25 * share * gap) == 0.0);
        }
    }
    return lit / taps;
}

// The radius of the penumbra of a caster `gap` metres in front of a point.
float penumbra(LightPoint point, float size, float gap) {
    return size * gap / (point.is_lamp ? max(point.position.z - gap, 1e-6) : 1.0);
}

// Where a pixel's taps are centred. Over the frames of a settled picture that follows Vogel's spiral,
// which hides the steps of an edge. Grazing light stretches texels one way, and the spiral the other.
vec2 stray_texels(ShadowProbe probe, vec2 turn) {
    vec2 across = vec2(-probe.rise.y, probe.rise.x) * (probe.at.texels_per_metre / RISE_MARGIN);
    float slope2 = dot(across, across), stretch = min(sqrt(1.0 + slope2), MAX_STRAY_STRETCH);
    vec2 level = across * (dot(across, turn) / max(slope2, 1e-6));
    // Straying up the slope needs a deeper bias, which would let light through walls.
    turn = level * stretch + (turn - level) * inversesqrt(stretch);
    return turn * (shadow_reader.edge_texels * sqrt((float(globals.noise_index & 15) + 0.5) / 16.0));
}

// As `caster_gap` for an offset in texels, but negative if the tap has left the receiver. Over the edge
// of a closed room it would let light in.
float gap_on_receiver(ShadowProbe probe, vec2 offset, bool is_exact) {
    ivec2 texel = texel_near(probe.at, probe.is_lamp, offset);
    float rise = dot(probe.rise, vec2(texel) + 0.5 - probe.at.texel);
    float metres = probe.at.depth - caster_depth(pages_near(probe, texel), texel);
    bool has_left = is_exact ? abs(metres - rise / RISE_MARGIN) > EXACT_SHARE * probe.bias : -metres > probe.bias + max(-rise, 0.0);
    return metres > probe.bias + max(rise, 0.0) ? metres : -float(has_left);
}

// The gap at the receiver itself. A wall can be thinner than a texel, so where the nearest texel has
// left a large source triangle, any of the four around the receiver may hold its caster.
float center_gap(ShadowProbe probe, bool is_exact) {
    float gap = gap_on_receiver(probe, vec2(0), is_exact);
    [[dont_unroll]] for (uint i = gap < 0.0 && is_exact ? 0 : 4; i < 4; i++) {
        gap = max(gap, caster_gap(probe, (vec2(i & 1, i >> 1) - 0.5) / probe.at.texels_per_metre, 0.0));
    }
    return max(gap, 0.0);
}

// Percentage-closer soft shadows, with penumbrae of up to `radius` metres. `size` is the map's. Each
// step narrows the radius, and most pixels end after the first, with a single tap.
vec3 soft_visibility(LightPoint point, vec3 normal, float size, float radius, Receiver receiver) {
    float footprint = shadow_footprint(receiver.depth);
    ShadowProbe fine = shadow_probe(point, 0, normal, footprint, receiver.simplification), probe = fine;
    float texel = 1.0 / fine.at.texels_per_metre, reach = REACH_TEXELS * texel / float(1 << shadow_state.coarsening);
    float angle = 6.2831853 * pixel_noise(receiver.pixel, globals.noise_index);
    vec2 turn = vec2(cos(angle), sin(angle));
    bool is_exact = receiver.simplification < 0.0;
    float center = center_gap(fine, is_exact);
    vec2 stray = stray_texels(fine, turn);
    vec3 passed = filter_on_surface(fine, 0.5 * stray);
    bool strays = shadow_reader.edge_texels > 0.0 && (center == 0.0 || center > CONTACT_TEXELS * texel);
    float strayed = strays ? gap_on_receiver(fine, stray, is_exact) : -1.0;
    strays = strayed >= 0.0;
    if (!strays) stray = vec2(0);
    float visible = float((strays ? strayed : center) == 0.0);
    if (is_behind_wall(fine, stray)) visible = radius = 0.0;
    if (radius > reach) probe = shadow_probe(point, WIDE_LEVELS, normal, footprint, 1.0);
    if (radius > HARD_TEXELS * texel) radius = min(radius, penumbra(point, size, center > 0.0 ? center : largest_gap(probe)));

    if (radius > HARD_TEXELS * texel) {
        float gap = 0.0;
        if (radius <= reach) probe = fine;
        if (radius > UNSEARCHED_TEXELS * texel) {
            vec2 found = vec2(center, sign(center)) + search_casters(probe, turn * (0.85 * radius));
            gap = found.x / max(found.y, 1.0);
            radius = found.y == 9.0 ? 0.0 : min(radius, penumbra(point, size, gap));
            if (radius <= reach) probe = fine;
        }
        float taps = 4.0 * min(ceil(0.5 * radius / texel), 4.0);
        if (radius > HARD_TEXELS * texel) visible = filter_disc(probe, strays ? stray_texels(probe, turn) * texel : vec2(0), turn * radius, taps, gap);
    }
    return passed * visible;
}

vec3 sun_visibility(Receiver receiver) {
    float footprint = shadow_footprint(receiver.depth);
    vec3 visible = vec3(1);
    if (shadow_maps[SUN_MAP].faces != 0) {
        visible = soft_visibility(sun_point(receiver.from_eye, footprint),
                                  mat3(shadow_maps[SUN_MAP].light_from_world) * receiver.face_normal,
                                  shadow_maps[SUN_MAP].size, shadow_maps[SUN_MAP].search_px * footprint, receiver);
    }
    return visible;
}

// `map` must be one that `Shadows::map_of` gave.
vec3 light_visibility(uint map, Receiver receiver) {
    float footprint = shadow_footprint(receiver.depth), size = shadow_maps[map].size;
    LightPoint point = lamp_point(map, receiver.from_eye, footprint);
    vec3 normal = face_from_light(point.face, mat3(shadow_maps[map].light_from_world) * receiver.face_normal);
    // Wide enough for casters up to two thirds of the way to the lamp, and within the marked pages.
    float marked = REACH_TEXELS / level_point(point, WIDE_LEVELS).texels_per_metre;
    return soft_visibility(point, normal, size, min(2.0 * size, marked), receiver);
}

// One tap, in the finest level from the wide one up that has the point's page.
vec3 visibility_in_air(LightPoint point) {
    for (uint up = WIDE_LEVELS + shadow_state.coarsening;; up++) {
        LevelPoint at = level_point(point, up);
        ivec2 texel = texel_near(at, point.is_lamp, vec2(0));
        uint pages = pages_at(at, texel);
        if (pages != 0 || at.level == point.last_level) return filter_at(pages, texel, at.depth) * float(caster_depth(pages, texel) >= at.depth);
    }
}

#endif
