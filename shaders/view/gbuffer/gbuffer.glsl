// What shading hands to lighting: 16 bytes for each covered pixel. It is an image where the
// visibility buffer is one, and else a buffer, row by row.
#ifndef VIEW_GBUFFER_GBUFFER
#define VIEW_GBUFFER_GBUFFER

#include "raster/views.glsl"
#include "view/gbuffer/point.glsl"

#if defined(TARGET_IMAGE)
layout(rgba32ui) uniform uimage2D gbuffer;
#elif defined(GBUFFER_WRITABLE)
layout(std430) writeonly buffer Gbuffer { u64vec2 gbuffer[]; };
#elif defined(GBUFFER_EDITABLE)
layout(std430) buffer Gbuffer { uvec4 gbuffer[]; };
#else
layout(std430) readonly buffer Gbuffer { uvec4 gbuffer[]; };
#endif

#if defined(GBUFFER_WRITABLE) || defined(GBUFFER_EDITABLE)
void store_point(uvec2 pixel, SurfacePoint point) {
    uvec4 bits = pack_point(point);
#ifdef TARGET_IMAGE
    imageStore(gbuffer, ivec2(pixel), bits);
#elif defined(GBUFFER_EDITABLE)
    gbuffer[pixel.y * views[0].region.size.x + pixel.x] = bits;
#else
    gbuffer[pixel.y * views[0].region.size.x + pixel.x] = u64vec2(join_words(bits.xy), join_words(bits.zw));
#endif
}
#endif

#ifndef GBUFFER_WRITABLE
SurfacePoint load_point(uvec2 pixel) {
#ifdef TARGET_IMAGE
    return unpack_point(imageLoad(gbuffer, ivec2(pixel)));
#else
    return unpack_point(gbuffer[pixel.y * views[0].region.size.x + pixel.x]);
#endif
}
#endif

#endif
