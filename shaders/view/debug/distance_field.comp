#version 460
// Draws the surfaces that the field holds, tinted by the level that answers there.
#include "core/prelude.glsl"
#include "world/distance_field/field.glsl"
#include "raster/views.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

layout(rgba16f) writeonly uniform image2D values;
layout(push_constant) uniform Constants { Pose pose; };

const uint MAX_STEPS = 200;

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(pixel, imageSize(values)))) return;
    vec3 position = from_eye(pose, vec2(pixel) + 0.5, 0.0), ray = ray_direction(pose, vec2(pixel) + 0.5), color = vec3(0);
    for (uint i = 0; i < MAX_STEPS && voxels_to_border(voxel_place(FIELD_LEVELS - 1, position)) > 0.0; i++) {
        FieldSample s = sample_field(position);
        if (s.unsigned_distance < min(0.55 * s.voxel_size, 0.99 * field.reach)) {
            float level = log2(s.voxel_size / field.levels[0].voxel_size);
            vec3 normal = field_direction(position - ray * (0.5 * s.voxel_size), s.voxel_size);
            color = (0.7 + 0.25 * cos(1.3 * level + vec3(4, 2, 0))) * (0.3 + 0.5 * abs(dot(normal, ray)) + 0.2 * normal.y);
            break;
        }
        position += ray * max(s.unsigned_distance - 0.3 * s.voxel_size, 0.25 * s.voxel_size);
    }
    imageStore(values, pixel, vec4(color, 1));
}
