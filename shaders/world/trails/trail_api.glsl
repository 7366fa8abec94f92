// What hooks know of trails. `docs/snow.md` is the manual of `trail_at` and `snow`, which may never
// change name or meaning.
#include "world/trails/map.glsl"

struct Trail {
    float clearance;
    float pressed;
    vec2 away;
};

Trail trail_in(TrailQuad quad) {
    vec4 texels = vec4(0);
    if (quad.entries != uvec4(0)) {
        [[unroll]] for (uint i = 0; i < 4; i++) {
            uint word = ~0u;
            if (quad.entries[i] != 0) word = trail_words[trail_slot_start(quad.entries[i]) + quad.indices[i] / 2];
            texels[i] = max(1.0 - float(int(word >> 16 * (quad.indices[i] & 1) & 0xffff)) / float(trail_map.ceiling), 0.0);
        }
    }
    float pressed = dot(texels, trail_weights(quad));
    vec2 away = mix(texels.xx - texels.yz, texels.zy - texels.ww, quad.part.yx);
    return Trail(pressed > 0.0 ? (1.0 - pressed) * float(trail_map.ceiling) * 0.001 : FAR_AWAY, pressed,
                 away / max(length(away), 1.0));
}

Trail trail_at(vec2 xz) {
    return trail_in(trail_quad(trail_place(ivec2(0), xz)));
}

struct SnowSurface {
    float depth;
    float pressed;
    float rim;
};

// Set for the `surface` hook of the snow's material.
SnowSurface snow = SnowSurface(0.0, 0.0, 0.0);

// The rest serves the snow's patches. Their unit is the texel, `instance_data` holds the low bits of
// their first texel and whether they have trails, and their second UV the snow's thickness.

vec2 snow_patch_place(vec4 instance_data, vec2 local) {
    const uint UNUSED_BITS = 32 - SNOW_PATCH_ORIGIN_BITS;
    uvec2 first = floatBitsToUint(instance_data.xy + float(1 << 23));
    return vec2(ivec2(first - trail_map.first_texel << UNUSED_BITS) >> UNUSED_BITS) + local;
}

// How far snow of some thickness moves, where snow of the full depth moves by `metres`. A film is
// left at the bottom, or the surface would fight with the ground's.
float snow_offset(float metres, float thickness) {
    const float FILM = 0.003;
    return metres >= 0.0 ? metres * thickness / trail_map.depth : min(max(trail_map.depth + metres, FILM) - thickness, 0.0);
}

vec3 snow_surface_offset(Vertex v) {
    uvec2 place = uvec2(round_to_int(snow_patch_place(v.instance_data, v.local_position.xz)));
    uvec2 texel = place + trail_map.first_texel, within = texel % TRAIL_TILE_SIDE;
    uint entry = 0, word = 0;
    if (all(lessThan(place, uvec2(trail_map.side)))) entry = trail_entry(texel / TRAIL_TILE_SIDE);
    if (entry != 0) word = trail_words[trail_slot_start(entry) + TRAIL_SHAPES + within.y * TRAIL_TILE_SIDE + within.x];
    return vec3(0, snow_offset(unpack_snow_shape(word).x * trail_map.max_offset, v.uv[1].x), 0);
}

// Sets `snow`, and returns the normal with the trails in it. They are finer than far triangles.
vec3 enter_snow_surface(Fragment f) {
    float thickness = f.uv[1].x;
    snow = SnowSurface(thickness, 0.0, 0.0);
    vec3 normal = f.normal;
    if (f.instance_data.z != 0.0) {
        vec3 shape = snow_shape_at(trail_quad(snow_patch_place(f.instance_data, f.local_position.xz)));
        // They fade out before the window ends, which moves in steps.
        float reach = 0.48 * float(trail_map.side) / trail_map.texels_per_metre;
        shape *= clamp(5.0 - 5.0 * distance(f.position.xz, frame.camera_position.xz) / reach, 0.0, 1.0);
        float metres = shape.x * trail_map.max_offset, offset = snow_offset(metres, thickness);
        snow = SnowSurface(thickness + offset, max(-offset, 0.0) / max(thickness, 1e-6),
                           max(offset, 0.0) / max(trail_map.rim_height, 1e-6));
        // Thin snow has lower rims, and is not reached by a shallow print.
        float felt = offset < 0.0 ? 1.0 : thickness / trail_map.depth * clamp(1.0 + 50.0 * metres, 0.0, 1.0);
        vec2 tilt = shape.yz * (felt * inversesqrt(max(1.0 - dot(shape.yz, shape.yz), 0.01)));
        normal = normalize(normal + vec3(tilt.x, 0, tilt.y) * normal.y);
    }
    return normal;
}
