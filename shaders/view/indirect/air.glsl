// The light in the air that the camera sees, for fog and transparent surfaces. Its probes fill the frustum,
// and none lies behind what is drawn, so no light comes through a wall.
#ifndef VIEW_INDIRECT_AIR
#define VIEW_INDIRECT_AIR

// The mean exposed radiance from surfaces, and the open share of the sky.
uniform sampler3D air_light;
// The mean of the open directions, and the rays that a probe has averaged.
uniform sampler3D air_openings;

const float AIR_NEAR = 0.5, AIR_SLICES_PER_OCTAVE = 1.6;

float air_depth(float slice) {
    return AIR_NEAR * exp2(slice / AIR_SLICES_PER_OCTAVE);
}

// `share` is a place in the picture, from 0 to 1.
vec3 air_place(vec2 share, float depth) {
    return vec3(share, log2(max(depth, 1e-6) / AIR_NEAR) * (AIR_SLICES_PER_OCTAVE / float(AIR_SLICES)));
}

#endif
