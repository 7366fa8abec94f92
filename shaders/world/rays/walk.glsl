// The tracer for any device: it walks the compressed wide BVHs of Ylitie, Karras and Laine (2017).
//
// A group is a first index, and bits for those from there on that the ray may meet. A group of nodes has
// them in its top byte, ordered for the ray's octant, and in its lowest byte the lanes that hold nodes.
// A group of triangles or instances has them in the lower 24 bits.

layout(std430) readonly buffer RayNodes { uint64_t ray_nodes[]; };

const uint LEAF_BITS = 0x00ffffff, ROOT_BITS = 0x80000000;
// What would go deeper is dropped, and a ray that would take more steps ends with what it has met.
const uint STACK_DEPTH = 16, MAX_WALK_STEPS = 2048;

// In registers, an array that is indexed at run time would go to scratch memory.
// An entry has a group's bits in its top byte: the top level's leaves hold one instance each, so eight do.
shared uint walk_stacks[STACK_DEPTH * LIST_GROUP_SIZE];
const uint ENTRY_HAS_LEAVES = 1 << 23;

// Less shared memory lets more waves run, so the bytes of lanes that hold nodes are stacked in registers.
struct Stack {
    uint height;
    uvec4 lanes;
};

// A ray in the scene's space or in a mesh's grid. Distances along it are metres in both.
struct Line {
    vec3 origin;
    vec3 direction;
    vec3 inverse;
    // A bit for each axis along which it rises, with x the highest.
    uint octant;
};

Line line_of(vec3 origin, vec3 direction) {
    bvec3 rises = greaterThanEqual(direction, vec3(0));
    vec3 inverse = mix(vec3(-1), vec3(1), rises) / max(abs(direction), 1e-18);
    return Line(origin, direction, inverse, (rises.x ? 4 : 0) | (rises.y ? 2 : 0) | (rises.z ? 1 : 0));
}

// Tests a node's eight boxes, and gives the groups of those that the line enters within `span`.
void open_node(uint index, Line line, vec2 span, out uvec2 nodes, out uvec2 leaves) {
    uint at = 10 * index;
    uvec4 head = uvec4(unpack32(ray_nodes[at]), unpack32(ray_nodes[at + 1]));
    uvec2 firsts = unpack32(ray_nodes[at + 2]), kinds = unpack32(ray_nodes[at + 3]);
    vec3 step = uintBitsToFloat((head.www >> uvec3(0, 8, 16) & 0xff) << 23) * line.inverse;
    vec3 start = (uintBitsToFloat(head.xyz) - line.origin) * line.inverse;
    uvec2 entering[3], leaving[3];
    [[unroll]] for (uint axis = 0; axis < 3; axis++) {
        uvec2 low = unpack32(ray_nodes[at + 4 + 2 * axis]), high = unpack32(ray_nodes[at + 5 + 2 * axis]);
        entering[axis] = line.inverse[axis] > 0.0 ? low : high;
        leaving[axis] = line.inverse[axis] > 0.0 ? high : low;
    }
    uint met = 0;
    [[unroll]] for (uint word = 0; word < 2; word++) {
        // A lane's byte has its bits above the place where they go. That of a node is 24 or more.
        uint is_node = (kinds[word] & kinds[word] << 1 & 0x10101010) >> 4;
        uint places = kinds[word] ^ is_node * line.octant;
        [[unroll]] for (uint shift = 0; shift < 32; shift += 8) {
            vec3 near = vec3(ivec3(uvec3(entering[0][word], entering[1][word], entering[2][word]) >> shift & 0xff)) * step + start;
            vec3 far = vec3(ivec3(uvec3(leaving[0][word], leaving[1][word], leaving[2][word]) >> shift & 0xff)) * step + start;
            bool is_met = max(max(near.x, near.y), max(near.z, span.x)) <= min(min(far.x, far.y), min(far.z, span.y)) * 1.000001;
            met |= is_met ? (places >> shift + 5 & 7) << (places >> shift & 31) : 0;
        }
    }
    nodes = uvec2(firsts.x, met & ~LEAF_BITS | head.w >> 24);
    leaves = uvec2(firsts.y, met & LEAF_BITS);
}

// Möller and Trumbore's test. Triangles overlap a little, so that no ray slips between two.
void meet_triangle(inout Contact nearest, Line line, float from, uint leaf, uint index) {
    RayTriangle triangle = load_ray_triangle(index);
    vec3 second = triangle.second - triangle.first, third = triangle.third - triangle.first, to_origin = line.origin - triangle.first;
    vec3 across = cross(line.direction, third), along = cross(to_origin, second);
    vec3 solved = vec3(dot(to_origin, across), dot(line.direction, along), dot(third, along)) / dot(second, across);
    bool is_inside = min(min(solved.x, solved.y), 1.0 - solved.x - solved.y) >= -1e-5;
    if (is_inside && solved.z > from && solved.z < nearest.distance) nearest = Contact(solved.z, leaf, index, solved.xy);
}

void push_group(inout Stack stack, uvec2 group) {
    if (stack.height < STACK_DEPTH) {
        walk_stacks[stack.height++ * LIST_GROUP_SIZE + gl_LocalInvocationIndex] = group.x | (group.y > LEAF_BITS ? group.y & ~LEAF_BITS : group.y << 24 | ENTRY_HAS_LEAVES);
        stack.lanes = stack.lanes << 8 | uvec4(group.y & 0xff, stack.lanes.xyz >> 24);
    }
}

uvec2 pop_group(inout Stack stack) {
    uint entry = walk_stacks[--stack.height * LIST_GROUP_SIZE + gl_LocalInvocationIndex], lanes = stack.lanes.x & 0xff;
    stack.lanes = stack.lanes >> 8 | uvec4(stack.lanes.yzw << 24, 0);
    return uvec2(entry & ENTRY_HAS_LEAVES - 1, (entry & ENTRY_HAS_LEAVES) != 0 ? entry >> 24 : entry & ~LEAF_BITS | lanes);
}

// The nearest contact within `span`, or with `takes_any` the first that is found.
Contact find_contact(vec3 origin, vec3 direction, vec2 span, uint mask, bool takes_any) {
    Contact nearest = Contact(span.y, NO_LEAF, 0, vec2(0));
    Line line = line_of(origin, direction);
    // The instance that the walk is in, and the stack's height when it went in.
    uint leaf = NO_LEAF, entry_height = 0;
    Stack stack = Stack(0, uvec4(0));
    uvec2 nodes = uvec2(ray_scene.roots.x, ray_scene.roots.x != NO_NODE ? ROOT_BITS : 0), leaves = uvec2(0);
    if (ray_scene.roots.y != NO_NODE) push_group(stack, uvec2(ray_scene.roots.y, ROOT_BITS));

    for (uint steps = MAX_WALK_STEPS; steps > 0; steps--) {
        if (leaves.y == 0 && nodes.y > LEAF_BITS) {
            uint bit = findMSB(nodes.y), lane = bit - 24 ^ line.octant;
            nodes.y ^= 1u << bit;
            if (nodes.y > LEAF_BITS) push_group(stack, nodes);
            open_node(nodes.x + bitCount(nodes.y & (1u << lane) - 1), line, vec2(span.x, nearest.distance), nodes, leaves);
        }
        if (leaves.y != 0) {
            uint bit = findMSB(leaves.y), index = leaves.x + bit;
            leaves.y ^= 1u << bit;
            if (leaf != NO_LEAF) {
                meet_triangle(nearest, line, span.x, leaf, index);
            } else {
                uvec2 root_and_mask = unpack32(ray_instance_pairs[8 * index + 6]);
                if ((root_and_mask.y & mask) != 0) {
                    if (nodes.y > LEAF_BITS) push_group(stack, nodes);
                    if (leaves.y != 0) push_group(stack, leaves);
                    mat3x4 rows = load_leaf_rows(index);
                    line = line_of(vec4(origin, 1) * rows, vec4(direction, 0) * rows);
                    leaf = index;
                    entry_height = stack.height;
                    nodes = uvec2(root_and_mask.x, ROOT_BITS);
                    leaves.y = 0;
                }
            }
        }
        bool is_idle = leaves.y == 0 && nodes.y <= LEAF_BITS;
        if (is_idle && stack.height == 0 || takes_any && nearest.leaf != NO_LEAF) break;
        if (is_idle) {
            if (leaf != NO_LEAF && stack.height == entry_height) {
                line = line_of(origin, direction);
                leaf = NO_LEAF;
            }
            nodes = pop_group(stack);
            leaves = nodes.y <= LEAF_BITS ? nodes : uvec2(0);
        }
    }
    return nearest;
}
