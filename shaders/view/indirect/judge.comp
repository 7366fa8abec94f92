#version 460
// Decides how many frames the next one may average. Light is changing where the rays together differ from
// their probes' means by more than noise explains. It also lists the bright spots, balances the cache, and
// takes in how clear each material has been. One workgroup, with a thread for each region.
#include "core/prelude.glsl"
#include "view/indirect/cache.glsl"
#include "view/indirect/queues.glsl"

layout(local_size_x = REGION_COUNT) in;

layout(std430) readonly buffer RegionTrends { vec4 region_trends[]; };
layout(std430) readonly buffer Paces { Pace pace; };
layout(std430) writeonly buffer NextPace { Pace next_pace; };
layout(std430) readonly buffer Sightings { uvec2 sightings[]; };
layout(std430) buffer ClearShares { vec2 clear_shares[]; };
layout(std430) readonly buffer SpotTickets { uvec2 spot_tickets[]; };
layout(std430) readonly buffer NextSources { BounceSource next_sources[]; };
layout(std430) writeonly buffer NextSpots { Spots next_spots; };
layout(std430) readonly buffer Sources { BounceSource sources[]; };
layout(std430) readonly buffer Bounces { Bounced bounces[]; };

shared vec3 balances[REGION_COUNT];

const float FEWEST_FRAMES = 1.5, MOST_FRAMES = 250.0;
// A cache that is off by this factor shows that a light has come or gone.
const float UPSETTING_GAIN = 1.8;
// In standard deviations.
const float SIGNIFICANT = 4.0;
// A material's clearness is that of about so many points.
const float MOST_SIGHTINGS = 256.0;

// The frames that a trend allows, where a change below `least` of the light does not count.
float frames_for(vec4 trend, float least, float before) {
    float change = abs(trend.x) / max(trend.z + max(trend.x, 0.0), 1e-30);
    bool is_changing = trend.x * trend.x > SIGNIFICANT * SIGNIFICANT * trend.y && change > least;
    // Bounces go on changing it for a while, so patience returns slowly.
    return min(is_changing ? max(0.5 / change, FEWEST_FRAMES) : MOST_FRAMES, 1.15 * max(before, 1.0) + 0.25);
}

// Of this thread's share of the cells that shot rays: the luma that they found from sources, fed back, and held.
vec3 partial_balance(uint first) {
    vec3 sum = vec3(0);
    for (uint slot = first; has_gi() && slot < indirect.slot_count; slot += REGION_COUNT) {
        if (sources[slot].stamp == frame_stamp() && bounces[slot].held >= 0.0) {
            sum += vec3(luma(bounces[slot].direct), luma(bounces[slot].fed_back), bounces[slot].held * bounces[slot].weight);
        }
    }
    return sum;
}

// Among white walls, light takes dozens of bounces to build up or to die down. This is the factor that
// would at once make the cache as a whole lose as much as it is given.
float balancing_gain() {
    vec3 sum = vec3(0);
    for (uint i = 0; i < REGION_COUNT; i++) sum += balances[i];
    float gain = sum.x / max(sum.z - sum.y, 0.05 * sum.z + 1e-30);
    bool is_unbalanced = abs(sum.x + sum.y - sum.z) > 0.05 * sum.z;
    return is_unbalanced ? gain : 1.0;
}

void list_spots() {
    uint count = 0;
    for (uint i = 0; i < SPOT_COUNT; i++) {
        if (spot_tickets[i].y == 0) continue;
        vec3 center = next_sources[spot_tickets[i].x].position;
        next_spots.at[count++] = Spot(center, 1.5 * power_of_two(cell_level(center)));
    }
    next_spots.count = count;
}

void main() {
    uint region = gl_LocalInvocationIndex;
    bool is_hasty = min(pace.overall, indirect.most_frames) < HASTY_FRAMES;
    balances[region] = is_hasty || indirect.is_edited != 0 ? partial_balance(region) : vec3(0);
    barrier();
    vec4 whole = vec4(0);
    for (uint i = 0; i < REGION_COUNT; i++) whole += region_trends[i];
    float overall = frames_for(whole, 0.06, pace.overall), gain = balancing_gain();
    // The picture changes slowly while the walls still hold the old light.
    if (max(gain, 1.0 / max(gain, 1e-6)) > UPSETTING_GAIN) {
        overall = FEWEST_FRAMES;
        is_hasty = true;
    }
    uint row = region / REGION_SIDE, column = region % REGION_SIDE;
    next_pace.regions[row][column] = min(frames_for(region_trends[region], 0.2, pace.regions[row][column]), overall);
    if (region == 0) {
        list_spots();
        // Too much would have to be taken back.
        next_pace.gain = is_hasty ? min(gain, min(0.5 + 0.5 * gain, 2.0)) : 1.0;
        next_pace.cell_rays = min(indirect.slot_count / max(queues.cells, 1), MOST_CELL_RAYS);
        next_pace.overall = overall;
        next_pace.mean_luma = (whole.x + whole.z) / max(whole.w, 1.0) / globals.exposure;
    }
    for (uint material = region; material < sightings.length(); material += REGION_COUNT) {
        vec2 seen = vec2(sightings[material]), known = clear_shares[material];
        float count = known.y + seen.x;
        if (seen.x > 0.0) clear_shares[material] = vec2((known.x * known.y + seen.y / 255.0) / count, min(count, MOST_SIGHTINGS));
    }
}
