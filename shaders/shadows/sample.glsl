// How much of a light a surface sees.
#ifndef SHADOWS_SAMPLE
#define SHADOWS_SAMPLE

struct Receiver {
    // Along the world's axes.
    vec3 from_eye;
    // The triangle's own, on the side that is being lit.
    vec3 face_normal;
    float depth;
    uvec2 pixel;
};

float sun_visibility(Receiver r) {
    return 1.0;
}

float light_visibility(uint shadow_map, Receiver r) {
    return 1.0;
}

#endif
