#version 460
// Projects a panorama onto spherical harmonics, convolved with the cosine lobe. One workgroup.
#include "core/prelude.glsl"
#include "world/sky/panorama.glsl"

const uint ROWS = 64, COLUMNS = 2 * ROWS;
layout(local_size_x = ROWS) in;

uniform sampler2D sky_image;
layout(std430) writeonly buffer SkyHarmonics { SkyLight sky_harmonics; };

// The square of each basis function's factor, times the cosine lobe's weight for its band.
const float FACTORS[SKY_HARMONICS] = float[](0.25, 0.5, 0.5, 0.5, 15.0 / 16.0, 15.0 / 16.0, 15.0 / 16.0, 15.0 / 64.0, 5.0 / 64.0);

shared vec3 rows[ROWS][SKY_HARMONICS];

void main() {
    uint row = gl_LocalInvocationIndex;
    // No finer than the samples, so that a small, bright source cannot fall between them.
    vec2 texels_per_sample = vec2(textureSize(sky_image, 0)) / vec2(COLUMNS, ROWS);
    float level = ceil(log2(max(texels_per_sample.x, texels_per_sample.y)));
    float solid_angle = 4.0 * PI / float(COLUMNS) * sin(PI * (float(row) + 0.5) / float(ROWS)) * sin(0.5 * PI / float(ROWS));
    vec3 sums[SKY_HARMONICS];
    [[unroll]] for (uint i = 0; i < SKY_HARMONICS; i++) sums[i] = vec3(0);
    for (uint column = 0; column < COLUMNS; column++) {
        vec2 uv = (vec2(column, row) + 0.5) / vec2(COLUMNS, ROWS);
        vec3 radiance = max(textureLod(sky_image, uv, level).rgb, 0.0);
        float basis[SKY_HARMONICS] = harmonics_of(panorama_direction(uv));
        [[unroll]] for (uint i = 0; i < SKY_HARMONICS; i++) sums[i] += radiance * basis[i];
    }
    [[unroll]] for (uint i = 0; i < SKY_HARMONICS; i++) rows[row][i] = sums[i] * (solid_angle * FACTORS[i]);
    barrier();

    uint coefficient = gl_LocalInvocationIndex;
    if (coefficient >= SKY_HARMONICS) return;
    vec3 sum = vec3(0);
    for (uint i = 0; i < ROWS; i++) sum += rows[i][coefficient];
    sky_harmonics.coefficients[coefficient] = vec4(sum, 0);
    if (coefficient == 0) sky_harmonics.reflection_unit = max(max(sum.r, sum.g), max(sum.b, 1e-20));
}
