// The end of the pixel function for materials that blend, add or transmit. Their clusters are drawn
// twice by one program: with the opaque ones, and in a last round. See `constants.parts`.

// Alphas that 8 bits and compression have left just short of 1, and just above 0.
const float OPAQUE_ALPHA = 0.995, CLEAR_ALPHA = 0.002;

// As the material's values and textures give it, without its `surface` hook.
struct Opacity {
    // Of the pixel, the share that has the surface in it.
    float alpha;
    // Of that share, how much is glass.
    float transmission;
};

Opacity opacity_at(Draw draw, Fragment f) {
    uint flags = materials[draw.material].flags;
    Opacity opacity = Opacity(1.0, 0.0);
    if ((flags & (MATERIAL_BLENDS | MATERIAL_ADDS)) != 0) {
        opacity.alpha = faded_alpha(draw, standard_base_color(draw.material, f).a);
    }
#ifdef TRANSMITS
    opacity.transmission = material_transmission(draw.material) * sample_slot(material_transmission_texture(draw.material), f).r;
#endif
    return opacity;
}

#ifdef TARGET_PAGES
#include "raster/filter_insert.glsl"
#else
#include "raster/layers_insert.glsl"
#endif

void keep_pixel(Draw draw, Fragment f, uint triangle, uvec2 pixel, uvec2 texel, float depth) {
    uint flags = materials[draw.material].flags;
    Opacity opacity = opacity_at(draw, f);
    bool is_hooked = (flags & MATERIAL_HOOKED_OPACITY) != 0;
    bool is_there = is_hooked || opacity.alpha > CLEAR_ALPHA;
    bool is_opaque = !is_hooked && (flags & MATERIAL_ADDS) == 0 && opacity.alpha * (1.0 - opacity.transmission) > OPAQUE_ALPHA;
    // A faint pane counts, but not the fringe of a cut-out.
    if (constants.parts == DRAW_AS_OPAQUE) is_opaque = is_there && opacity.alpha >= 0.1 * min(materials[draw.material].base_color.a, 1.0);
    if (is_opaque) {
        if (constants.parts != DRAW_CLEAR_PARTS) keep_nearest(texel, depth_key(depth), draw.visible_index, triangle);
    } else if (is_there && constants.parts == DRAW_OPAQUE_PARTS) {
        foresee_clear(texel);
    } else if (is_there && constants.parts == DRAW_CLEAR_PARTS && may_show(draw, texel, depth)) {
        keep_clear(draw, f, opacity, triangle, pixel, texel, depth);
    }
}
