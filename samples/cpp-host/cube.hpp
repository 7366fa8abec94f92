// The host's own object.
#pragma once

#include "gpu.hpp"

// As in cube.glsl.
struct CubeConstants {
    float clip_from_cube[16];
    float fog_uv_per_pixel[2];
    float fog_depth_scale;
    float fog_w_scale;
    float fog_w_bias;
};

// Draws over a picture, tested against its reversed depth and fogged by its froxel volume.
class Cube {
public:
    Cube(Gpu& gpu, const Image& color, const Image& depth, const Image& fog);
    void draw(VkCommandBuffer commands, const CubeConstants& constants) const;

private:
    void bind_fog(Gpu& gpu, const Image& fog);

    Image color_, depth_;
    VkPipelineLayout layout_{};
    VkDescriptorSet set_{};
    VkPipeline pipeline_{};
};
