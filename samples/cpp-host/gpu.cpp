#define VK_USE_PLATFORM_XLIB_KHR
#include "gpu.hpp"

#include <algorithm>
#include <cstdio>
#include <string>

void check(VkResult result) {
    if (result < 0) throw std::runtime_error("Vulkan failed with " + std::to_string(result));
}

namespace {

template <class T, class Function, class... Args> std::vector<T> enumerate(Function function, Args... args) {
    uint32_t count = 0;
    check(function(args..., &count, nullptr));
    std::vector<T> all(count);
    check(function(args..., &count, all.data()));
    return all;
}

VKAPI_ATTR VkBool32 VKAPI_CALL on_message(VkDebugUtilsMessageSeverityFlagBitsEXT, VkDebugUtilsMessageTypeFlagsEXT,
                                          const VkDebugUtilsMessengerCallbackDataEXT* data, void* messages) {
    std::fprintf(stderr, "%s\n", data->pMessage);
    ++*static_cast<std::atomic<int>*>(messages);
    return VK_FALSE;
}

void blit(VkCommandBuffer commands, const Image& from, VkImage to, VkExtent2D size) {
    const VkImageSubresourceLayers layers{VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1};
    const VkImageBlit region{layers, {{}, {int(from.size.width), int(from.size.height), 1}},
                             layers, {{}, {int(size.width), int(size.height), 1}}};
    transition(commands, to, VK_IMAGE_LAYOUT_UNDEFINED, VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL);
    vkCmdBlitImage(commands, from.image, VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL, to,
                   VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL, 1, &region, VK_FILTER_NEAREST);
}

}  // namespace

void transition(VkCommandBuffer commands, VkImage image, VkImageLayout from, VkImageLayout to) {
    VkImageMemoryBarrier barrier{VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER};
    barrier.srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT;
    barrier.dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT;
    barrier.oldLayout = from;
    barrier.newLayout = to;
    barrier.srcQueueFamilyIndex = barrier.dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED;
    barrier.image = image;
    barrier.subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1};
    const auto all = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    vkCmdPipelineBarrier(commands, all, all, 0, 0, nullptr, 0, nullptr, 1, &barrier);
}

Gpu::Gpu(const NativeWindow& window, VkExtent2D size, std::atomic<int>* messages) {
    create_instance(messages);
    VkXlibSurfaceCreateInfoKHR surface{VK_STRUCTURE_TYPE_XLIB_SURFACE_CREATE_INFO_KHR};
    surface.dpy = window.display;
    surface.window = window.window;
    check(vkCreateXlibSurfaceKHR(instance_, &surface, nullptr, &surface_));
    cleanup.steps.push_back([=] { vkDestroySurfaceKHR(instance_, surface_, nullptr); });
    create_device();
    create_swapchain(size);

    VkCommandPoolCreateInfo pool_info{VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO};
    pool_info.flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT;
    pool_info.queueFamilyIndex = shared_.queue.family;
    VkCommandBufferAllocateInfo buffer{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO};
    buffer.commandBufferCount = 1;
    check(vkCreateCommandPool(device, &pool_info, nullptr, &buffer.commandPool));
    cleanup.steps.push_back([=] { vkDestroyCommandPool(device, buffer.commandPool, nullptr); });
    check(vkAllocateCommandBuffers(device, &buffer, &commands_));
    const VkFenceCreateInfo fence{VK_STRUCTURE_TYPE_FENCE_CREATE_INFO, nullptr, VK_FENCE_CREATE_SIGNALED_BIT};
    check(vkCreateFence(device, &fence, nullptr, &fence_));
    cleanup.steps.push_back([=] { vkDestroyFence(device, fence_, nullptr); });
}

void Gpu::create_instance(std::atomic<int>* messages) {
    VkApplicationInfo application{VK_STRUCTURE_TYPE_APPLICATION_INFO};
    application.apiVersion = VK_API_VERSION_1_3;
    const char* layer = "VK_LAYER_KHRONOS_validation";
    const char* extensions[] = {VK_KHR_SURFACE_EXTENSION_NAME, VK_KHR_XLIB_SURFACE_EXTENSION_NAME,
                                VK_EXT_DEBUG_UTILS_EXTENSION_NAME};
    VkInstanceCreateInfo info{VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO};
    info.pApplicationInfo = &application;
    info.enabledLayerCount = messages ? 1 : 0;
    info.ppEnabledLayerNames = &layer;
    info.enabledExtensionCount = messages ? 3 : 2;
    info.ppEnabledExtensionNames = extensions;
    check(vkCreateInstance(&info, nullptr, &instance_));
    cleanup.steps.push_back([=] { vkDestroyInstance(instance_, nullptr); });
    if (!messages) return;

    VkDebugUtilsMessengerCreateInfoEXT listener{VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT};
    listener.messageSeverity =
        VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT | VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT;
    listener.messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT;
    listener.pfnUserCallback = on_message;
    listener.pUserData = messages;
    auto create = PFN_vkCreateDebugUtilsMessengerEXT(vkGetInstanceProcAddr(instance_, "vkCreateDebugUtilsMessengerEXT"));
    auto destroy = PFN_vkDestroyDebugUtilsMessengerEXT(vkGetInstanceProcAddr(instance_, "vkDestroyDebugUtilsMessengerEXT"));
    VkDebugUtilsMessengerEXT messenger;
    check(create(instance_, &listener, nullptr, &messenger));
    cleanup.steps.push_back([=] { destroy(instance_, messenger, nullptr); });
}

void Gpu::create_device() {
    // Ask Sastrugi what it needs of each device, and take the first that has it.
    shared_.get_instance_proc_addr = reinterpret_cast<void (*)()>(vkGetInstanceProcAddr);
    shared_.instance = instance_;
    SastrugiVulkanRequirements needs{sizeof needs};
    std::string refusals = "no device can run Sastrugi in this window";
    for (VkPhysicalDevice candidate : enumerate<VkPhysicalDevice>(vkEnumeratePhysicalDevices, instance_)) {
        shared_.physical_device = candidate;
        VkBool32 presents = VK_FALSE;
        if (sastrugi_vulkan_get_requirements(&shared_, &needs) == SASTRUGI_STATUS_OK) {
            check(vkGetPhysicalDeviceSurfaceSupportKHR(candidate, needs.queue_family, surface_, &presents));
        } else {
            refusals += std::string("\n") + sastrugi_last_error();
        }
        if (presents) {
            physical_ = candidate;
            break;
        }
    }
    if (!physical_) throw std::runtime_error(refusals);

    static const float priority = 1;
    VkDeviceQueueCreateInfo queues[2];
    for (int i : {0, 1}) {
        const uint32_t family = i == 0 ? needs.queue_family : needs.compute_queue_family;
        queues[i] = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, family, 1, &priority};
    }
    extensions_.assign(needs.extensions, needs.extensions + needs.extension_count);
    extensions_.push_back(VK_KHR_SWAPCHAIN_EXTENSION_NAME);
    // The chain has timeline semaphores and dynamic rendering, which is all that this host needs.
    device_info_.pNext = needs.features;
    device_info_.queueCreateInfoCount = needs.has_compute_queue_family ? 2 : 1;
    device_info_.pQueueCreateInfos = queues;
    device_info_.enabledExtensionCount = uint32_t(extensions_.size());
    device_info_.ppEnabledExtensionNames = extensions_.data();
    check(vkCreateDevice(physical_, &device_info_, nullptr, &device));
    cleanup.steps.push_back([=] { vkDestroyDevice(device, nullptr); });

    // Sastrugi reads only the extensions and the features.
    device_info_.queueCreateInfoCount = 0;
    shared_.device = device;
    shared_.device_create_info = &device_info_;
    vkGetDeviceQueue(device, needs.queue_family, 0, &queue_);
    shared_.queue.queue = queue_;
    shared_.queue.family = needs.queue_family;
    shared_.queue.lock = [](void* lock) { static_cast<std::mutex*>(lock)->lock(); };
    shared_.queue.unlock = [](void* lock) { static_cast<std::mutex*>(lock)->unlock(); };
    shared_.queue.user = &queue_lock_;
    if (needs.has_compute_queue_family) {
        // The host never uses this one, so it needs no lock.
        VkQueue compute;
        vkGetDeviceQueue(device, needs.compute_queue_family, 0, &compute);
        shared_.compute_queue.queue = compute;
        shared_.compute_queue.family = needs.compute_queue_family;
    }
}

void Gpu::create_swapchain(VkExtent2D size) {
    VkSurfaceCapabilitiesKHR limits;
    check(vkGetPhysicalDeviceSurfaceCapabilitiesKHR(physical_, surface_, &limits));
    const auto formats = enumerate<VkSurfaceFormatKHR>(vkGetPhysicalDeviceSurfaceFormatsKHR, physical_, surface_);
    const auto format = std::find_if(formats.begin(), formats.end(), [](VkSurfaceFormatKHR each) {
        return each.format == VK_FORMAT_B8G8R8A8_SRGB || each.format == VK_FORMAT_R8G8B8A8_SRGB;
    });
    if (format == formats.end()) throw std::runtime_error("the window has no sRGB format");
    window_size_ = limits.currentExtent.width == UINT32_MAX ? size : limits.currentExtent;

    VkSwapchainCreateInfoKHR info{VK_STRUCTURE_TYPE_SWAPCHAIN_CREATE_INFO_KHR};
    info.surface = surface_;
    info.minImageCount = limits.minImageCount;
    info.imageFormat = format->format;
    info.imageColorSpace = format->colorSpace;
    info.imageExtent = window_size_;
    info.imageArrayLayers = 1;
    info.imageUsage = VK_IMAGE_USAGE_TRANSFER_DST_BIT;
    info.preTransform = limits.currentTransform;
    info.compositeAlpha = VK_COMPOSITE_ALPHA_OPAQUE_BIT_KHR;
    info.presentMode = VK_PRESENT_MODE_FIFO_KHR;
    check(vkCreateSwapchainKHR(device, &info, nullptr, &swapchain_));
    cleanup.steps.push_back([=] { vkDestroySwapchainKHR(device, swapchain_, nullptr); });
    window_images_ = enumerate<VkImage>(vkGetSwapchainImagesKHR, device, swapchain_);
    while (drawn_.size() < window_images_.size()) drawn_.push_back(create_semaphore(VK_SEMAPHORE_TYPE_BINARY));
    acquired_ = create_semaphore(VK_SEMAPHORE_TYPE_BINARY);
}

VkSemaphore Gpu::create_semaphore(VkSemaphoreType type) {
    const VkSemaphoreTypeCreateInfo kind{VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO, nullptr, type};
    const VkSemaphoreCreateInfo info{VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &kind};
    VkSemaphore semaphore;
    check(vkCreateSemaphore(device, &info, nullptr, &semaphore));
    cleanup.steps.push_back([=] { vkDestroySemaphore(device, semaphore, nullptr); });
    return semaphore;
}

VkDeviceMemory Gpu::allocate(VkMemoryRequirements needs, VkMemoryPropertyFlags flags) {
    VkPhysicalDeviceMemoryProperties properties;
    vkGetPhysicalDeviceMemoryProperties(physical_, &properties);
    for (uint32_t type = 0; type < properties.memoryTypeCount; type++) {
        if (!(needs.memoryTypeBits >> type & 1) || (properties.memoryTypes[type].propertyFlags & flags) != flags) continue;
        const VkMemoryAllocateInfo info{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, needs.size, type};
        VkDeviceMemory memory;
        check(vkAllocateMemory(device, &info, nullptr, &memory));
        cleanup.steps.push_back([=] { vkFreeMemory(device, memory, nullptr); });
        return memory;
    }
    throw std::runtime_error("the device has no such memory");
}

Image Gpu::create_image(VkFormat format, VkExtent3D size, VkImageUsageFlags usage) {
    VkImageCreateInfo info{VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO};
    info.imageType = size.depth > 1 ? VK_IMAGE_TYPE_3D : VK_IMAGE_TYPE_2D;
    info.format = format;
    info.extent = size;
    info.mipLevels = info.arrayLayers = 1;
    info.samples = VK_SAMPLE_COUNT_1_BIT;
    info.usage = usage;
    Image made{{}, {}, format, size};
    check(vkCreateImage(device, &info, nullptr, &made.image));
    cleanup.steps.push_back([=] { vkDestroyImage(device, made.image, nullptr); });
    VkMemoryRequirements needs;
    vkGetImageMemoryRequirements(device, made.image, &needs);
    check(vkBindImageMemory(device, made.image, allocate(needs, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT), 0));

    VkImageViewCreateInfo view{VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO};
    view.image = made.image;
    view.viewType = size.depth > 1 ? VK_IMAGE_VIEW_TYPE_3D : VK_IMAGE_VIEW_TYPE_2D;
    view.format = format;
    view.subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1};
    if (format == VK_FORMAT_D32_SFLOAT) view.subresourceRange.aspectMask = VK_IMAGE_ASPECT_DEPTH_BIT;
    check(vkCreateImageView(device, &view, nullptr, &made.view));
    cleanup.steps.push_back([=] { vkDestroyImageView(device, made.view, nullptr); });
    return made;
}

VkCommandBuffer Gpu::begin() {
    check(vkWaitForFences(device, 1, &fence_, VK_TRUE, UINT64_MAX));
    check(vkResetFences(device, 1, &fence_));
    const VkCommandBufferBeginInfo info{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    check(vkBeginCommandBuffer(commands_, &info));
    return commands_;
}

void Gpu::submit(const std::vector<Point>& waits, const std::vector<Point>& signals) {
    check(vkEndCommandBuffer(commands_));
    auto describe = [](const std::vector<Point>& points) {
        std::vector<VkSemaphoreSubmitInfo> infos;
        for (auto [semaphore, value] : points) {
            infos.push_back({VK_STRUCTURE_TYPE_SEMAPHORE_SUBMIT_INFO, nullptr, semaphore, value,
                             VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT});
        }
        return infos;
    };
    const auto before = describe(waits), after = describe(signals);
    const VkCommandBufferSubmitInfo buffer{VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO, nullptr, commands_};
    const VkSubmitInfo2 info{VK_STRUCTURE_TYPE_SUBMIT_INFO_2, nullptr, 0, uint32_t(before.size()), before.data(),
                             1, &buffer, uint32_t(after.size()), after.data()};
    std::lock_guard lock(queue_lock_);
    check(vkQueueSubmit2(queue_, 1, &info, fence_));
}

void Gpu::present(const Image& picture, Point wait, Point signal) {
    uint32_t index;
    check(vkAcquireNextImageKHR(device, swapchain_, UINT64_MAX, acquired_, VK_NULL_HANDLE, &index));
    // An engine's own tone mapping goes here. A blit only clamps, and encodes as sRGB.
    blit(commands_, picture, window_images_[index], window_size_);
    transition(commands_, window_images_[index], VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL, VK_IMAGE_LAYOUT_PRESENT_SRC_KHR);
    submit({wait, {acquired_, 0}}, {signal, {drawn_[index], 0}});
    const VkPresentInfoKHR info{VK_STRUCTURE_TYPE_PRESENT_INFO_KHR, nullptr, 1, &drawn_[index], 1, &swapchain_, &index};
    std::lock_guard lock(queue_lock_);
    check(vkQueuePresentKHR(queue_, &info));
}

std::vector<float> Gpu::read_back(const Image& picture) {
    const auto [width, height, depth] = picture.size;
    const auto usage = VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT | VK_IMAGE_USAGE_SAMPLED_BIT;
    const Image floats = create_image(VK_FORMAT_R32G32B32A32_SFLOAT, picture.size, usage);
    VkBufferCreateInfo info{VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO};
    info.size = VkDeviceSize(width) * height * 4 * sizeof(float);
    info.usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT;
    VkBuffer buffer;
    check(vkCreateBuffer(device, &info, nullptr, &buffer));
    cleanup.steps.push_back([=] { vkDestroyBuffer(device, buffer, nullptr); });
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(device, buffer, &needs);
    VkDeviceMemory memory = allocate(needs, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
    check(vkBindBufferMemory(device, buffer, memory, 0));

    blit(begin(), picture, floats.image, {width, height});
    transition(commands_, floats.image, VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL, VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL);
    const VkBufferImageCopy region{0, 0, 0, {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1}, {}, picture.size};
    vkCmdCopyImageToBuffer(commands_, floats.image, VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL, buffer, 1, &region);
    const VkMemoryBarrier to_host{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_TRANSFER_WRITE_BIT, VK_ACCESS_HOST_READ_BIT};
    vkCmdPipelineBarrier(commands_, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &to_host, 0, nullptr, 0, nullptr);
    submit({}, {});
    wait_idle();

    void* mapped;
    check(vkMapMemory(device, memory, 0, VK_WHOLE_SIZE, 0, &mapped));
    std::vector<float> rgb;
    for (size_t y = height; y-- > 0;) {
        for (size_t x = 0; x < width; x++) {
            const float* texel = static_cast<const float*>(mapped) + (y * width + x) * 4;
            rgb.insert(rgb.end(), texel, texel + 3);
        }
    }
    return rgb;
}

void Gpu::wait_idle() {
    std::lock_guard lock(queue_lock_);
    check(vkQueueWaitIdle(queue_));
}
