#version 460
// Lays a pixel's lit layers over the opaque picture. Refraction reads other pixels of that, so the
// result waits in the first layer's record for `commit.comp`.
#include "core/prelude.glsl"
#include "core/radiance.glsl"
#include "view/gbuffer/motion.glsl"
#include "view/taa/camera_motion.glsl"
#include "view/taa/veil.glsl"
#include "view/transparency/lit_layer.glsl"

layout(local_size_x = LIST_GROUP_SIZE) in;

layout(rgba16f) readonly uniform image2D radiance;
layout(std430) readonly buffer Motion { uint motion[]; };
layout(push_constant) uniform Constants { CompositeConstants constants; };

#ifdef WITH_LOBES
#include "view/transparency/refraction.glsl"
#endif

// Surfaces that part by less than so many pixels a frame move as one.
const float LEAST_SLIP_PX = 0.05;

// The box around the motions of all that a pixel shows.
vec2 least_motion = vec2(HALF_MAX), most_motion = vec2(-HALF_MAX);
bool has_changed = false;

void note_motion(uint bits) {
    least_motion = min(least_motion, unpack_motion(bits));
    most_motion = max(most_motion, unpack_motion(bits));
    has_changed = has_changed || unpack_change(bits) != 0;
}

void note_opaque_motion(uvec2 pixel) {
    if (load_depth_key(pixel) != 0) {
        note_motion(motion[pixel.y * views[0].region.size.x + pixel.x]);
    } else {
        note_motion(views[0].pose.perspective != 0 ? pack_motion(camera_motion(vec2(pixel) + 0.5, SKY_DEPTH).xy) : 0);
    }
}

float mean(vec3 values) {
    return dot(values, vec3(1.0 / 3.0));
}

void composite(uvec2 pixel, Head head) {
    // Of the light behind the layers so far, the shares that come straight and that are diverted.
    vec3 light = vec3(0), glow = vec3(0), straight = vec3(1), diverted = vec3(0);
    Passage passage = Passage(vec3(0), vec3(0), 0.0, 0.0);
    float glass_depth = 0.0;
    // The surface with the greatest share of the pixel leads.
    float unclaimed = 1.0, leaders_share = 0.0;
    vec3 leaders_light = vec3(0);
    uint leader = head.count;
    for (uint rank = 0; rank < head.count; rank++) {
        uint slot = head.first + rank;
        LitLayer layer = load_lit(slot);
        vec3 reaching = straight + diverted, added = reaching * layer.radiance, through = layer.missed + layer.passed;
        light += added;
        if ((layer.kinds & LAYER_GLOWS) != 0) glow += added;
        float share = unclaimed * (1.0 - ((layer.kinds & LAYER_DISTORTS) != 0 ? layer.missed : mean(through)));
        unclaimed -= share;
        if (share > leaders_share) {
            leader = rank;
            leaders_share = share;
            leaders_light = added;
        }
        if (constants.has_motion != 0) note_motion(layer_motion[slot]);
#ifdef WITH_LOBES
        if ((layer.kinds & LAYER_DIVERTS) != 0) {
            Passage own = load_passage(slot);
            passage = Passage(passage.inside + own.inside, passage.turn + own.turn, max(passage.dispersion, own.dispersion),
                              length(vec2(passage.spread, own.spread)));
            if (glass_depth == 0.0) glass_depth = layer_depth(layer_keys[slot]);
            diverted = diverted * layer.missed + reaching * layer.passed;
            straight *= layer.missed;
            continue;
        }
#endif
        straight *= through;
        diverted *= through;
    }

    vec4 own = imageLoad(radiance, ivec2(pixel)), other = own;
#ifdef WITH_LOBES
    if (diverted != vec3(0)) {
        vec2 landing;
        bool blurs = (layer_heads[texel_index(pixel)] & HEAD_BLURS) != 0;
        other = refracted_color(vec2(ivec2(pixel)) + 0.5, glass_depth, passage, blurs, own, landing);
        if (constants.has_motion != 0 && nearest_pixel(landing) != pixel) note_opaque_motion(nearest_pixel(landing));
    }
#endif
    vec3 behind = straight * own.rgb + diverted * other.rgb, color = sanitized(light + behind);
    if (leaders_share <= unclaimed) {
        leader = head.count;
        leaders_share = unclaimed;
        leaders_light = behind;
    }
    if (constants.has_motion != 0) note_opaque_motion(pixel);
    bool slips = has_changed || any(greaterThan(most_motion - least_motion, vec2(LEAST_SLIP_PX)));
    float coverage = clamp(1.0 - mean(straight) * (1.0 - own.a) - mean(diverted) * (1.0 - other.a), 0.0, 1.0);
    store_composite(head.first, Composite(vec4(color, constants.has_coverage != 0 ? coverage : 1.0),
                                          clamp(max(glow.r, max(glow.g, glow.b)), coverage, 1.0), leader,
                                          pack_veil(sanitized(color - leaders_light), 1.0 - leaders_share, slips)));
}

void main() {
    uint pixel = own_covered_pixel();
    if (pixel == NO_PIXEL) return;
    Head head = load_head(unpack_pixel(pixel));
    if (head.count > 0) composite(unpack_pixel(pixel), head);
}
