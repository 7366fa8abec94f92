#version 460
// Lights each layer as an opaque pixel is lit, and puts the fog in front of it. A thread is a slot.
#define WITH_ANY_LIGHT
#define LAYERS_WRITABLE
#include "core/prelude.glsl"
#include "core/radiance.glsl"
#include "raster/visible.glsl"
#include "view/transparency/lit_layer.glsl"
#include "view/indirect/air.glsl"
#include "view/lighting/point.glsl"
#ifdef WITH_FOG
#include "view/fog/apply.glsl"
#endif

layout(local_size_x = LIST_GROUP_SIZE) in;

layout(std430) buffer Blur { BlurState blur; };

// A blur of less than so many pixels is left out.
const float LEAST_BLUR_PX = 0.4;
// Glass distorts if it is thicker than so many pixels, or spreads rays by so many radians.
const float DISTORTING_PX = 4.0, DISTORTING_SPREAD = 0.01;

uint receiver_flags(Receiver r) {
    return instances[visible_item(load_layer(own_slot()).visible_index).instance].material_and_flags;
}

float receiver_openness(Receiver r) {
    return 1.0;
}

vec4 receiver_gathered(Receiver r) {
    vec3 place = air_place((vec2(ivec2(r.pixel)) + 0.5) / vec2(views[0].region.size), r.depth);
    vec4 light = textureLod(air_light, place, 0.0);
    // A cosine lobe sees twice the first harmonic. Under the open sky, that is all of it.
    float open = clamp(light.a + 2.0 * dot(textureLod(air_openings, place, 0.0).xyz, r.face_normal), 0.0, 1.0);
    return vec4(light.rgb / globals.exposure * min((1.0 - open) / max(1.0 - light.a, 1e-3), 2.0), open);
}

// Has the opaque picture's blurred levels made. Every thread that writes here writes the same.
void ask_for_blur(uvec2 pixel, float depth) {
    atomicOr(layer_heads[texel_index(pixel)], HEAD_BLURS);
    if (blur.farthest_depth < floatBitsToUint(depth)) atomicMax(blur.farthest_depth, floatBitsToUint(depth));
    if (blur.commands[0].z == 0) {
        for (uint level = 0; level < MAX_BLUR_LEVELS; level++) atomicOr(blur.commands[level].z, 1);
    }
}

// Returns the `LAYER_` bits of glass.
uint judge_passage(Passage passage, uvec2 pixel, float depth) {
    Pose pose = views[0].pose;
    float thickness_px = length(passage.inside) * pose.focal_px.y / divisor_at(pose, depth);
    bool blurs = passage.spread * (pose.perspective != 0 ? pose.focal_px.y : float(views[0].region.size.y)) > LEAST_BLUR_PX;
    if (blurs) ask_for_blur(pixel, depth);
    bool distorts = thickness_px > DISTORTING_PX || passage.spread > DISTORTING_SPREAD;
    return LAYER_GLOWS | (blurs || thickness_px > 0.05 ? LAYER_DIVERTS : 0) | (distorts ? LAYER_DISTORTS : 0);
}

// So many layers like this one, one behind the other.
void repeat(inout LitLayer layer, float times) {
    vec3 once = clamp(layer.missed + layer.passed, 1e-9, 1.0), through = pow(once, vec3(times));
    layer.radiance *= mix((1.0 - through) / max(1.0 - once, 1e-4), vec3(times), greaterThan(once, vec3(0.9999)));
    layer.missed = pow(max(layer.missed, 1e-9), times);
    layer.passed = max(through - layer.missed, 0.0);
}

void main() {
    uint slot = own_slot();
    if (slot == NO_SLOT) return;
    uvec2 pixel = unpack_pixel(layer_pixels[slot]);
    vec2 center = vec2(ivec2(pixel)) + 0.5;
    float depth = layer_depth(layer_keys[slot]);
    SurfacePoint s = unpack_point(layer_records[slot]);
    Lobes lobes = plain_lobes(s);
#ifdef WITH_LOBES
    if (s.has_lobes) lobes = load_layer_lobes(slot);
#endif
    Brdf b = brdf_of(s, lobes, -ray_direction(views[0].pose, center));
    Receiver r = Receiver(from_eye(views[0].pose, center, depth), s.face_normal, s.simplification, depth, pixel);
    vec3 radiance = sanitized(light_point(s, b, r) * globals.exposure);

    float alpha = layer_alphas[slot];
    uint flags = materials[visible_material(load_layer(slot).visible_index)].flags;
    LitLayer layer = LitLayer(radiance * alpha, 1.0 - alpha, vec3(0), 0);
    if ((flags & MATERIAL_ADDS) != 0) {
        layer.missed = 1.0;
        layer.kinds = LAYER_GLOWS;
#ifdef WITH_LOBES
    } else if ((flags & MATERIAL_TRANSMITS) != 0 && b.passed != vec3(0)) {
        layer.passed = alpha * min(sanitized(b.passed), 1.0) * load_tint(slot);
        layer.kinds = judge_passage(load_passage(slot), pixel, depth);
#endif
    }
    Head head = load_head(pixel);
    if (head.has_tail && slot + 1 == head.first + head.count) {
        uint weight = weight_of_code(weight_code(flags, alpha, lobes.transmission));
        repeat(layer, float(unpack32(layer_keys[slot + 1]).y) / float(weight));
    }
#ifdef WITH_FOG
    // What shows through has the fog in front of the layer on it already.
    vec4 in_front = fog_in_front(pixel, depth);
    layer.radiance = layer.radiance * in_front.a + in_front.rgb * max(1.0 - layer.missed - layer.passed, 0.0);
#endif
    store_lit(slot, layer);
}
