// Subgroup operations, for compute shaders. One that uses any declares `void main() RECONVERGES`.
//
// The code here counts on subgroups that are full, and whose lanes meet again after every branch.
// Vulkan promises neither unless asked. On a device that cannot be asked, each thread acts as a
// subgroup of one lane: the results are the same, at the price of more atomics.
#extension GL_KHR_shader_subgroup_vote : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_shuffle : require

#if DEVICE_HAS_SUBGROUPS && defined(GL_EXT_maximal_reconvergence)
#extension GL_EXT_maximal_reconvergence : require
#define HAS_SUBGROUPS 1
#define RECONVERGES [[maximally_reconverges]]
#else
#define HAS_SUBGROUPS 0
#define RECONVERGES
#define subgroupElect() true
#define subgroupAllEqual(value) true
#define subgroupBroadcastFirst(value) (value)
#define subgroupShuffle(value, lane) (value)
#define subgroupAdd(value) (value)
#define subgroupInclusiveAdd(value) (value)
#define subgroupExclusiveAdd(value) 0u
#define subgroupBarrier()
#endif
