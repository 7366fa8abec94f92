#ifndef CORE_DISPATCH
#define CORE_DISPATCH

uint divide_up(uint value, uint divisor) {
    return (value + divisor - 1) / divisor;
}

// Folds a row of workgroups into two dimensions. A few more than asked for may run.
uvec2 fold_groups(uint groups) {
    uint rows = max(divide_up(groups, MAX_GROUPS), 1);
    return uvec2(divide_up(groups, rows), rows);
}

#if defined(STAGE_COMPUTE) || defined(STAGE_MESH)
uint unfolded_group() {
    return gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x;
}

// `index` itself in a dispatch of one or two dimensions, which a compiler cannot know. What each
// `stage` of a shader loads with it is then loaded again from the cache, and holds no registers in
// between. A software driver has no registers to run out of, and pays for every load.
uint afresh(uint index, uint stage) {
#if SOFTWARE_IDIOMS
    return index;
#else
    return index + stage * gl_WorkGroupID.z;
#endif
}
#endif

// Sets `before` to what `atomicAdd(counter, amount)` would return, where `key` decides which counter
// it is. Neighbours nearly always share a key, and then one atomic serves the subgroup.
#define ADD_BY_KEY(before, counter, key, amount)                                  \
    if (subgroupAllEqual(key)) {                                                  \
        uint subgroup_total = subgroupAdd(amount), subgroup_first = 0;            \
        if (subgroupElect()) subgroup_first = atomicAdd(counter, subgroup_total); \
        before = subgroupBroadcastFirst(subgroup_first) + subgroupExclusiveAdd(amount); \
    } else {                                                                      \
        before = atomicAdd(counter, amount);                                      \
    }
#define COUNT_BY_KEY(rank, counter, key) ADD_BY_KEY(rank, counter, key, 1u)

#endif
