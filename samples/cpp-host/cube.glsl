// As CubeConstants in cube.hpp.
layout(push_constant) uniform Constants {
    mat4 clip_from_cube;
    vec2 fog_uv_per_pixel;
    float fog_depth_scale;
    float fog_w_scale;
    float fog_w_bias;
};
