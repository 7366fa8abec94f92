// Two more planes like the G-buffer, which a view has only while a material in use has lobes. They
// hold something only at the pixels whose point says so.
#ifndef VIEW_GBUFFER_LOBE_PLANES
#define VIEW_GBUFFER_LOBE_PLANES

#include "raster/views.glsl"
#include "view/gbuffer/lobes.glsl"

#ifdef GBUFFER_WRITABLE
#define PLANE_ACCESS writeonly
#else
#define PLANE_ACCESS readonly
#endif

#ifdef TARGET_IMAGE
layout(rgba32ui) PLANE_ACCESS uniform uimage2D first_lobes;
layout(rgba32ui) PLANE_ACCESS uniform uimage2D second_lobes;
#define LOAD_PLANE(plane, pixel) imageLoad(plane, ivec2(pixel))
#define STORE_PLANE(plane, pixel, bits) imageStore(plane, ivec2(pixel), bits)
#else
layout(std430) PLANE_ACCESS buffer FirstLobes { uvec4 first_lobes[]; };
layout(std430) PLANE_ACCESS buffer SecondLobes { uvec4 second_lobes[]; };
#define LOAD_PLANE(plane, pixel) plane[pixel.y * views[0].region.size.x + pixel.x]
#define STORE_PLANE(plane, pixel, bits) LOAD_PLANE(plane, pixel) = bits
#endif

#ifdef GBUFFER_WRITABLE
void store_lobes(uvec2 pixel, Lobes lobes) {
    PackedLobes bits = pack_lobes(lobes);
    STORE_PLANE(first_lobes, pixel, bits.first);
    if (has_second_half(bits.first)) STORE_PLANE(second_lobes, pixel, bits.second);
}
#else
Lobes load_lobes(uvec2 pixel) {
    PackedLobes bits = PackedLobes(LOAD_PLANE(first_lobes, pixel), uvec4(0));
    if (has_second_half(bits.first)) bits.second = LOAD_PLANE(second_lobes, pixel);
    return unpack_lobes(bits);
}
#endif

#endif
