// All that a pixel shows, nearest first: its layers if compiled WITH_LAYERS, and then its opaque surface.
#ifdef WITH_LAYERS
#include "raster/layers.glsl"
#else
#include "raster/target.glsl"
#endif

// The depth key is 0 after the last.
Visibility surface_at(uvec2 pixel, uint rank) {
#ifdef WITH_LAYERS
    Head head = load_head(pixel);
    if (rank < head.count) return load_layer(head.first + rank);
    rank -= head.count;
#endif
    return rank == 0 ? load_visibility(pixel) : Visibility(0, 0, 0);
}

#define FOR_EACH_SURFACE(surface, pixel) \
    uint surface_rank = 0;               \
    for (Visibility surface = surface_at(pixel, 0); surface.depth_key != 0; surface = surface_at(pixel, ++surface_rank))
