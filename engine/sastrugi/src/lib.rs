//! A Vulkan engine core for dense, moving geometry.
