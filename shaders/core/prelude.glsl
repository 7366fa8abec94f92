// The first include of every shader.
#extension GL_EXT_nonuniform_qualifier : require
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
#extension GL_EXT_shader_atomic_int64 : require
#ifdef TARGET_IMAGE
#extension GL_EXT_shader_image_int64 : require
#endif
#ifdef STAGE_COMPUTE
#include "core/subgroups.glsl"
#endif
#ifdef RAY_QUERIES
#extension GL_EXT_ray_query : require
#endif
#ifdef STAGE_MESH
#extension GL_EXT_mesh_shader : require
#endif

// The structs and constants that are defined in Rust.
#include "generated/shared.glsl"

// Use this and not pack64, on which lavapipe's compiler overruns its stack when subgroups have 16
// lanes. A GPU's compiler makes the same pair of registers from both.
uint64_t join_words(uvec2 low_high) {
    return uint64_t(low_high.y) << 32 | uint64_t(low_high.x);
}
