// A pixel's word of motion: two halves, whose lowest bits say how much its surface has changed in
// other ways, from 0 for not at all to 3 for wholly.
#ifndef VIEW_GBUFFER_MOTION
#define VIEW_GBUFFER_MOTION

const uint CHANGE_BITS = 0x00010001;

uint pack_motion(vec2 pixels) {
    return packHalf2x16(clamp(pixels, -HALF_MAX, HALF_MAX)) & ~CHANGE_BITS;
}

uint pack_change(uint change) {
    return change * 0x8001 & CHANGE_BITS;
}

vec2 unpack_motion(uint bits) {
    return unpackHalf2x16(bits & ~CHANGE_BITS);
}

uint unpack_change(uint bits) {
    return bits & 1 | bits >> 15 & 2;
}

#endif
