// Tells the host which pages of geometry a pass uses or misses. While all are resident the buffer
// has a single word, and nothing is noted.
#ifndef WORLD_STREAMING_NEEDS
#define WORLD_STREAMING_NEEDS

#ifdef NEEDS_OF_FIELD
// A buffer of its own, so that the compute queue and the graphics queue need not wait for each other.
layout(std430) buffer FieldNeeds { uint page_needs[]; };
#define NEED_OF(page) page_needs[page]
#else
// For each page, the camera's need and that of the views that cache what they draw.
layout(std430) buffer PageNeeds { uint page_needs[]; };
#ifdef TARGET_PAGES
#define NEED_OF(page) page_needs[2 * (page) + 1]
#else
#define NEED_OF(page) page_needs[2 * (page)]
#endif
#endif

bool is_streaming() {
    return page_needs.length() > 1;
}

// `error_px` is how wrong the picture is without the page. The need has four steps to an octave.
void note_need(uint page, float error_px) {
    uint need = (floatBitsToUint(error_px) >> 21 & 0x3ff) + 1;
    if (NEED_OF(page) < need) atomicMax(NEED_OF(page), need);
}

#endif
