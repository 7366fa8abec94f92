// How much a `surface` hook has changed a point since the last frame. No motion vector tells of a
// texture that scrolls or flips, so the hook runs again as it did then, and the two are compared.
#include "view/gbuffer/motion.glsl"

// `SURFACE_MAY_DIFFER` says whether any of the hook's inputs has changed, in these terms.
#define TIME_DIFFERS (globals.now.time != globals.before.time)
#define INSTANCE_DATA_DIFFERS (draw.info.data != previous_info(visible_item(draw.visible_index).instance).data)
#define PARAMS_DIFFER(offset, count) \
    words_differ(materials[draw.material].params + offset, materials[draw.material].previous_params + offset, count)
#define SCENE_PARAMS_DIFFER(offset, count) \
    words_differ(globals.now.scene_params + offset, globals.before.scene_params + offset, count)

bool words_differ(uint now, uint before, uint count) {
    uint differences = 0;
    [[unroll]] for (uint i = 0; i < count; i++) differences |= param_words[now + i] ^ param_words[before + i];
    return differences != 0;
}

// As a share of the brighter colour. Below `floor`, the eye no longer tells shares.
float color_change(vec3 a, vec3 b, float floor) {
    vec3 difference = abs(a - b), brighter = max(a, b);
    return max(difference.r, max(difference.g, difference.b)) / max(max(brighter.r, brighter.g), max(brighter.b, floor));
}

// What is compared of a surface.
uvec4 pack_look(Surface s) {
    // One number that nearly any change of the other inputs moves.
    float rest = 0.0;
#ifdef HAS_LOBES
    vec3 colors = s.sheen_color + s.translucency_color + 0.2 * s.specular_color + s.clearcoat * s.clearcoat_normal + s.anisotropy * s.anisotropy_direction;
    rest = sin(dot(colors, vec3(0.5, 0.7, 0.3)) + s.clearcoat + s.anisotropy + s.iridescence * (1.0 + 0.01 * s.iridescence_thickness));
#endif
#ifdef IS_TRANSPARENT
    rest = 0.5 * rest + s.alpha - 0.5;
#endif
    return uvec4(pack_hdr(s.base_color), pack_hdr(s.emissive), packSnorm4x8(vec4(s.normal, rest)),
                 packUnorm4x8(vec4(s.metallic, s.roughness, s.occlusion, 1)));
}

float look_change(uvec4 a, uvec4 b) {
    float colors = max(color_change(unpack_hdr(a.x), unpack_hdr(b.x), 0.1), color_change(unpack_hdr(a.y), unpack_hdr(b.y), 0.1 / globals.exposure));
    return max(colors, max(distance(unpackSnorm4x8(a.z), unpackSnorm4x8(b.z)), distance(unpackUnorm4x8(a.w), unpackUnorm4x8(b.w))));
}

#ifdef SURFACE_MAY_DIFFER
// Shading has no registers to spare. The top byte of `w` says whether there is a look.
shared uvec4 past_looks[SHADE_GROUP_SIZE];
#endif

// Runs the hook as it ran a frame ago, if that may differ. It comes before the pixel is shaded and
// shares nothing with that, so that the two never hold registers at once.
void recall_surface(uint material, uvec2 pixel) {
#ifdef SURFACE_MAY_DIFFER
    Visibility visibility = load_shaded(pixel);
    Draw draw = begin_draw(afresh(visibility.visible_index, 3), afresh(material, 3));
    uvec4 look = uvec4(0);
    if (SURFACE_MAY_DIFFER) {
        Hit hit = find_hit(draw, visibility.triangle, vec2(ivec2(pixel)) + 0.5);
        Draw before = rewind(afresh(draw, 4));
        hit.fragment.time = before.state.time;
        hit.fragment.instance_data = before.info.data;
#ifdef HAS_CUSTOM_UV
        Varyings then = interpolate(before, hit.vertices, hit.weights).value;
        hit.fragment.custom_uv = vec2(then.at[0].w, then.at[1].w);
#endif
        look = pack_look(evaluate_surface(before, hit));
    }
    past_looks[gl_LocalInvocationIndex] = look;
#endif
}

// For `pack_change`.
uint surface_change(Surface now) {
    float change = 0.0;
#ifdef SURFACE_MAY_DIFFER
    uvec4 past = past_looks[afresh(gl_LocalInvocationIndex, 5)];
    if (past.w != 0) change = look_change(pack_look(now), past);
#endif
    return uint(change > 0.008) + uint(change > 0.02) + uint(change > 0.06);
}
