//! Internal to Sastrugi: the Vulkan device, memory, shaders and pipelines.
