#version 460
// One round of the probes' denoiser: each blends with eight others on its surface. They lie on
// a square lattice with the side `stride`.
#include "core/prelude.glsl"
#include "view/indirect/gathered.glsl"

layout(local_size_x = LIST_GROUP_SIZE) in;

layout(std430) writeonly buffer Result { u64vec2 result[]; };
layout(push_constant) uniform Constants { ivec2 stride; uint count; };

const float DEPTH_SHARE = 0.5;
// A narrow face has too few probes to lose its noise. Where less than this share of those nearby lie on
// its plane, the others that do not face away make up the rest.
const float LEAST_COMPANY = 0.4;

Gather blurred(uint index, Gather own) {
    ProbeGrid grid = grid_of(index);
    ivec2 center = probe_at(grid, index);
    float probe_metres = float(grid.spacing) * pixel_metres(own.depth), side2 = dot(vec2(stride), vec2(stride));
    float tolerance = probe_metres * sqrt(length(vec2(stride)));
    Plane plane = plane_at(vec2(probe_pixel(grid, center)) + 0.5, own.depth, own.normal, tolerance);
    vec4 sum = own.light * own.weight;
    vec4 nearby = vec4(0);
    float total = own.weight, nearby_total = 1e-20;
    [[unroll]] for (int i = 0; i < 8; i++) {
        ivec2 offset = ivec2((i + i / 4) % 3, (i + i / 4) / 3) - 1, probe = center + offset.x * stride + offset.y * ivec2(-stride.y, stride.x);
        bool is_inside = all(lessThan(uvec2(probe), grid.size));
        Gather other = load_gather(is_inside ? probe_index(grid, probe) : index);
        // On a floor, the next row of probes is far away.
        float deeper = (other.depth - own.depth) / probe_metres, distance2 = side2 * float(abs(offset.x) + abs(offset.y)) + DEPTH_SHARE * deeper * deeper;
        float weight = (is_inside ? other.weight : 0.0) * 0.85 * exp2(-min(distance2 / (own.reach * own.reach), 12.0));
        float loose = dot(own.normal, other.normal) > -0.3 ? weight : 0.0;
        nearby += other.light * loose;
        nearby_total += loose;
        weight *= likeness(plane, vec2(probe_pixel(grid, probe)) + 0.5, other.depth, other.normal, 0.02);
        sum += other.light * weight;
        total += weight;
    }
    float lacking = index < indirect.gloss.first ? max(LEAST_COMPANY * nearby_total - (total - own.weight), 0.0) : 0.0;
    own.light = (sum + nearby * (lacking / nearby_total)) / max(total + lacking, 1e-20);
    own.weight = min(total * 100.0, 1.0);
    return own;
}

void main() {
    uint index = gl_GlobalInvocationID.x;
    if (index >= count) return;
    Gather own = load_gather(index);
    if (own.reach > 0.4 * length(vec2(stride)) && own.depth > 0.0) {
        result[index] = pack_gather(blurred(index, own));
    } else {
        result[index] = gathered[index];
    }
}
