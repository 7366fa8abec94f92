#ifndef COMMON_DISPATCH
#define COMMON_DISPATCH

// The fewest workgroups along one dimension that a device may be limited to.
const uint MAX_GROUPS = 65535;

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
