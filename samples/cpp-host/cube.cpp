#include "cube.hpp"

namespace {

const std::vector<uint32_t> VERTEX_CODE =
#include "cube.vert.inc"
    ;
const std::vector<uint32_t> FRAGMENT_CODE =
#include "cube.frag.inc"
    ;
const VkShaderStageFlags BOTH_STAGES = VK_SHADER_STAGE_VERTEX_BIT | VK_SHADER_STAGE_FRAGMENT_BIT;

VkPipelineShaderStageCreateInfo stage(Gpu& gpu, VkShaderStageFlagBits kind, const std::vector<uint32_t>& code) {
    const VkShaderModuleCreateInfo info{VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0, code.size() * 4, code.data()};
    VkShaderModule module;
    check(vkCreateShaderModule(gpu.device, &info, nullptr, &module));
    gpu.cleanup.steps.push_back([device = gpu.device, module] { vkDestroyShaderModule(device, module, nullptr); });
    return {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, nullptr, 0, kind, module, "main"};
}

}  // namespace

Cube::Cube(Gpu& gpu, const Image& color, const Image& depth, const Image& fog) : color_(color), depth_(depth) {
    bind_fog(gpu, fog);
    const VkPipelineShaderStageCreateInfo stages[] = {stage(gpu, VK_SHADER_STAGE_VERTEX_BIT, VERTEX_CODE),
                                                      stage(gpu, VK_SHADER_STAGE_FRAGMENT_BIT, FRAGMENT_CODE)};
    const VkPipelineVertexInputStateCreateInfo input{VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO};
    VkPipelineInputAssemblyStateCreateInfo assembly{VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO};
    assembly.topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST;
    const VkViewport viewport{0, 0, float(color.size.width), float(color.size.height), 0, 1};
    const VkRect2D area{{}, {color.size.width, color.size.height}};
    const VkPipelineViewportStateCreateInfo view{VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO, nullptr, 0, 1, &viewport, 1, &area};
    VkPipelineRasterizationStateCreateInfo raster{VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO};
    raster.lineWidth = 1;
    VkPipelineMultisampleStateCreateInfo samples{VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO};
    samples.rasterizationSamples = VK_SAMPLE_COUNT_1_BIT;
    VkPipelineDepthStencilStateCreateInfo test{VK_STRUCTURE_TYPE_PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO};
    test.depthTestEnable = test.depthWriteEnable = VK_TRUE;
    test.depthCompareOp = VK_COMPARE_OP_GREATER;
    VkPipelineColorBlendAttachmentState replace{};
    replace.colorWriteMask = 0xf;
    VkPipelineColorBlendStateCreateInfo blend{VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO};
    blend.attachmentCount = 1;
    blend.pAttachments = &replace;
    const VkPipelineRenderingCreateInfo formats{VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO, nullptr, 0, 1, &color.format, depth.format};

    const VkGraphicsPipelineCreateInfo info{VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO, &formats, 0, 2, stages, &input,
                                            &assembly, nullptr, &view, &raster, &samples, &test, &blend, nullptr, layout_};
    check(vkCreateGraphicsPipelines(gpu.device, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline_));
    gpu.cleanup.steps.push_back([device = gpu.device, pipeline = pipeline_] { vkDestroyPipeline(device, pipeline, nullptr); });
}

void Cube::bind_fog(Gpu& gpu, const Image& fog) {
    const VkDevice device = gpu.device;
    VkSamplerCreateInfo filter{VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO};
    filter.magFilter = filter.minFilter = VK_FILTER_LINEAR;
    filter.addressModeU = filter.addressModeV = filter.addressModeW = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE;
    VkSampler sampler;
    check(vkCreateSampler(device, &filter, nullptr, &sampler));
    gpu.cleanup.steps.push_back([=] { vkDestroySampler(device, sampler, nullptr); });

    const VkDescriptorType type = VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
    const VkDescriptorSetLayoutBinding binding{0, type, 1, VK_SHADER_STAGE_FRAGMENT_BIT};
    const VkDescriptorSetLayoutCreateInfo bindings{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, nullptr, 0, 1, &binding};
    VkDescriptorSetLayout set_layout;
    check(vkCreateDescriptorSetLayout(device, &bindings, nullptr, &set_layout));
    gpu.cleanup.steps.push_back([=] { vkDestroyDescriptorSetLayout(device, set_layout, nullptr); });
    const VkPushConstantRange constants{BOTH_STAGES, 0, sizeof(CubeConstants)};
    const VkPipelineLayoutCreateInfo layout{VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, nullptr, 0, 1, &set_layout, 1, &constants};
    check(vkCreatePipelineLayout(device, &layout, nullptr, &layout_));
    gpu.cleanup.steps.push_back([device, layout = layout_] { vkDestroyPipelineLayout(device, layout, nullptr); });

    const VkDescriptorPoolSize size{type, 1};
    const VkDescriptorPoolCreateInfo sizes{VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, nullptr, 0, 1, 1, &size};
    VkDescriptorPool pool;
    check(vkCreateDescriptorPool(device, &sizes, nullptr, &pool));
    gpu.cleanup.steps.push_back([=] { vkDestroyDescriptorPool(device, pool, nullptr); });
    const VkDescriptorSetAllocateInfo one{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr, pool, 1, &set_layout};
    check(vkAllocateDescriptorSets(device, &one, &set_));
    const VkDescriptorImageInfo image{sampler, fog.view, VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL};
    const VkWriteDescriptorSet write{VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, nullptr, set_, 0, 0, 1, type, &image};
    vkUpdateDescriptorSets(device, 1, &write, 0, nullptr);
}

void Cube::draw(VkCommandBuffer commands, const CubeConstants& constants) const {
    // Both are loaded and stored, which is what zero means.
    const VkStructureType type = VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO;
    const VkRenderingAttachmentInfo color{type, nullptr, color_.view, VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL};
    const VkRenderingAttachmentInfo depth{type, nullptr, depth_.view, VK_IMAGE_LAYOUT_DEPTH_STENCIL_ATTACHMENT_OPTIMAL};
    const VkRect2D area{{}, {color_.size.width, color_.size.height}};
    const VkRenderingInfo info{VK_STRUCTURE_TYPE_RENDERING_INFO, nullptr, 0, area, 1, 0, 1, &color, &depth};
    vkCmdBeginRendering(commands, &info);
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline_);
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, layout_, 0, 1, &set_, 0, nullptr);
    vkCmdPushConstants(commands, layout_, BOTH_STAGES, 0, sizeof constants, &constants);
    vkCmdDraw(commands, 36, 1, 0, 0);
    vkCmdEndRendering(commands);
}
