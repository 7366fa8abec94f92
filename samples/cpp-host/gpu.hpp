// The host's own Vulkan: what any engine has already. Only create_device knows of Sastrugi.
#pragma once

#include <sastrugi.hpp>
#include <vulkan/vulkan.h>

#include <atomic>
#include <functional>
#include <mutex>
#include <vector>

#include "window.hpp"

void check(VkResult result);

struct Image {
    VkImage image;
    VkImageView view;
    VkFormat format;
    VkExtent3D size;
};

struct Point {
    VkSemaphore semaphore;
    uint64_t value;
};

// Destroys what was made, last first.
struct Cleanup {
    std::vector<std::function<void()>> steps;
    ~Cleanup() {
        for (; !steps.empty(); steps.pop_back()) steps.back()();
    }
};

class Gpu {
public:
    // With `messages`, validation runs and counts its messages there.
    Gpu(const NativeWindow& window, VkExtent2D size, std::atomic<int>* messages);

    // For SastrugiEngineDesc::vulkan. It points into this object.
    const SastrugiVulkanDesc* shared() const { return &shared_; }

    Image create_image(VkFormat format, VkExtent3D size, VkImageUsageFlags usage);
    VkSemaphore create_semaphore(VkSemaphoreType type);

    // Waits for the host's last frame, and starts recording the next.
    VkCommandBuffer begin();
    // Shows `picture`, which is in the layout of a transfer's source. What was recorded runs after
    // `wait`, and then signals `signal`.
    void present(const Image& picture, Point wait, Point signal);
    // RGB floats, bottom row first, from such a picture.
    std::vector<float> read_back(const Image& picture);
    void wait_idle();

    VkDevice device{};
    Cleanup cleanup;

private:
    void create_instance(std::atomic<int>* messages);
    void create_device();
    void create_swapchain(VkExtent2D size);
    VkDeviceMemory allocate(VkMemoryRequirements needs, VkMemoryPropertyFlags flags);
    void submit(const std::vector<Point>& waits, const std::vector<Point>& signals);

    VkInstance instance_{};
    VkPhysicalDevice physical_{};
    VkSurfaceKHR surface_{};
    VkQueue queue_{};
    std::mutex queue_lock_;
    VkSwapchainKHR swapchain_{};
    VkExtent2D window_size_{};
    std::vector<VkImage> window_images_;
    std::vector<VkSemaphore> drawn_;
    VkSemaphore acquired_{};
    VkCommandBuffer commands_{};
    VkFence fence_{};

    std::vector<const char*> extensions_;
    VkDeviceCreateInfo device_info_{VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO};
    SastrugiVulkanDesc shared_ = sastrugi::defaults(sastrugi_vulkan_desc_init);
};

// Orders all later work after all earlier work on a colour image, and changes its layout.
void transition(VkCommandBuffer commands, VkImage image, VkImageLayout from, VkImageLayout to);
