// What a layer's record holds once it is lit, and what a pixel's first record holds once it is composited.
#ifndef VIEW_TRANSPARENCY_LIT_LAYER
#define VIEW_TRANSPARENCY_LIT_LAYER

#include "view/gbuffer/layers.glsl"

// What passes through it as through glass takes its `Passage`.
const uint LAYER_DIVERTS = 1;
// That goes so far that the eye follows the layer, and not what lies behind it.
const uint LAYER_DISTORTS = 2;
// Its light may be far more than it covers.
const uint LAYER_GLOWS = 4;

struct LitLayer {
    // Exposed, and with the fog that it takes the place of.
    vec3 radiance;
    // The shares of the light behind it that miss it, and that pass through it.
    float missed;
    vec3 passed;
    uint kinds;
};

void store_lit(uint slot, LitLayer layer) {
    layer_records[slot] = pack_halves(vec4(layer.radiance, layer.missed), vec4(layer.passed, layer.kinds));
}

LitLayer load_lit(uint slot) {
    uvec4 bits = layer_records[slot];
    vec4 first = unpack_halves(bits.xy), second = unpack_halves(bits.zw);
    return LitLayer(first.rgb, first.a, second.rgb, uint(second.a));
}

struct Composite {
    // With its coverage in alpha.
    vec4 color;
    // The coverage that it takes to show its glow in a picture whose values end at 1.
    float glow;
    // The rank of the layer that leads, or the count of layers if the opaque surface does.
    uint leader;
    uint veil;
};

void store_composite(uint slot, Composite composite) {
    layer_records[slot] = uvec4(pack_halves(composite.color, vec4(composite.glow, composite.leader, 0, 0)).xyz, composite.veil);
}

Composite load_composite(uint slot) {
    uvec4 bits = layer_records[slot];
    vec2 rest = unpackHalf2x16(bits.z);
    return Composite(unpack_halves(bits.xy), rest.x, uint(rest.y), bits.w);
}

#endif
