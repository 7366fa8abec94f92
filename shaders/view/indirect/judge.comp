#version 460
// Decides how many frames the next one may average. Light is changing where the rays together differ from
// their probes' means by more than noise explains. It also lists the bright spots, balances the cache, and
// takes in how clear each material has been. One workgroup, with a thread for each region.
#include "core/prelude.glsl"
#include "view/indirect/cache.glsl"
#include "view/indirect/queues.glsl"

layout(local_size_x = REGION_COUNT) in;

layout(std430) readonly buffer Surveys { mat2x4 surveys[]; };
layout(std430) readonly buffer Paces { Pace pace; };
layout(std430) writeonly buffer NextPace { Pace next_pace; };
layout(std430) readonly buffer Sightings { uvec2 sightings[]; };
layout(std430) buffer ClearShares { vec2 clear_shares[]; };
layout(std430) readonly buffer SpotTickets { uvec2 spot_tickets[]; };
layout(std430) readonly buffer NextSources { BounceSource next_sources[]; };
layout(std430) writeonly buffer NextSpots { Spots next_spots; };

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

// Among white walls, light takes dozens of bounces to build up or to die down. This is the factor that
// would at once make the cache as a whole lose as much as it is given.
float balancing_gain(vec3 balance) {
    return balance.z > 0.0 ? balance.x / max(balance.z - balance.y, 0.05 * balance.z) : 1.0;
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
    mat2x4 sum = mat2x4(0);
    for (uint i = 0; i < REGION_COUNT; i++) sum += surveys[i];
    vec4 whole = sum[0];
    float overall = frames_for(whole, 0.06, pace.overall), gain = balancing_gain(sum[1].xyz);
    // The picture changes slowly while the walls still hold the old light.
    if (indirect.is_edited != 0 && max(gain, 1.0 / max(gain, 1e-6)) > UPSETTING_GAIN) overall = FEWEST_FRAMES;
    uint row = region / REGION_SIDE, column = region % REGION_SIDE;
    next_pace.regions[row][column] = min(frames_for(surveys[region][0], 0.2, pace.regions[row][column]), overall);
    if (region == 0) {
        list_spots();
        // Near 1, much of it is noise.
        next_pace.gain = min(min(2.0 * gain, 0.6 + 0.4 * gain), 1.8);
        next_pace.cell_rays = min(indirect.live_slots / max(queues.cells, 1), MOST_CELL_RAYS);
        next_pace.overall = overall;
        next_pace.noise = mix(pace.noise, min(sqrt(whole.y * whole.w) / max(whole.z, 1e-20), 8.0), 0.3);
        next_pace.mean_luma = (whole.x + whole.z) / max(whole.w, 1.0) / globals.exposure;
    }
    for (uint material = region; material < sightings.length(); material += REGION_COUNT) {
        vec2 seen = vec2(sightings[material]), known = clear_shares[material];
        float count = known.y + seen.x;
        if (seen.x > 0.0) clear_shares[material] = vec2((known.x * known.y + seen.y / 255.0) / count, min(count, MOST_SIGHTINGS));
    }
}
