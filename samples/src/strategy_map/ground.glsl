// The board: sea, beaches, crops and rock from the terrain's layers, under a grid of hexagons.

const uint COAST = 0u, FIELDS = 1u, JUNGLE = 2u, WOODS = 3u, TOWN = 4u;
// The value of COAST at the water's edge.
const float SHORE = 0.8;
const float TILE_PITCH = 42.0;

// xy is the way from the nearest tile's centre, in tiles, and zw that centre.
vec4 hexagon(vec2 place) {
    const vec2 PERIOD = vec2(1, sqrt(3.0));
    vec2 at = place / TILE_PITCH;
    vec2 even = round(at / PERIOD) * PERIOD, odd = (floor(at / PERIOD) + 0.5) * PERIOD;
    vec2 center = distance(at, even) < distance(at, odd) ? even : odd;
    return vec4(at - center, center);
}

float chance(vec2 cell) {
    vec3 mixed = fract(cell.xyx * vec3(0.1031, 0.1137, 0.0973) + 0.37);
    mixed += dot(mixed, mixed.yzx + 19.19);
    return fract((mixed.x + mixed.y) * mixed.z);
}

// Plots with furrows and grassy margins, turned another way on each tile.
vec3 crops(vec4 tile, vec3 margin, float blur) {
    float turn = floor(3.0 * chance(tile.zw * 7.0)) * radians(60.0);
    vec2 at = mat2(cos(turn), sin(turn), -sin(turn), cos(turn)) * tile.xy * TILE_PITCH;
    const vec2 PLOT = vec2(10.5, 17.0);
    at.y += PLOT.y * chance(floor(at.xx / PLOT.x) + tile.zw);
    const vec3 CROPS[5] = vec3[](vec3(0.5, 0.35, 0.06), vec3(0.4, 0.33, 0.09), vec3(0.17, 0.25, 0.03),
                                 vec3(0.56, 0.43, 0.13), vec3(0.2, 0.115, 0.05));
    vec3 color = CROPS[int(4.99 * chance(floor(at / PLOT) * 3.0 + tile.zw * 11.0))];
    color *= 1.0 + 0.22 * sin(at.x * 5.4) * smoothstep(0.9, 0.2, blur);
    vec2 to_edge = (0.5 - abs(fract(at / PLOT) - 0.5)) * PLOT;
    return mix(margin, color, smoothstep(0.45 - blur, 0.45 + blur, min(to_edge.x, to_edge.y)));
}

void sea(Fragment f, float coast, float blur, inout Surface s) {
    vec3 drift = vec3(0.5, 0.35, 0.3) * f.time;
    vec4 swell = solid_noise(f.position * vec3(0.5, 1, 1) + drift, 6.0, 2.0 * blur);
    vec4 ripple = solid_noise(f.position * vec3(0.6, 1, 1) - 0.6 * drift, 0.8, 2.0 * blur);
    float depth = SHORE - coast + 0.07 * solid_noise(f.position, 22.0, blur).w * coast * (SHORE - coast) * 6.0;
    vec3 color = mix(vec3(0.36, 0.5, 0.36), params.lagoon, smoothstep(0.0, 0.2, depth));
    color = mix(color, params.lagoon * vec3(0.2, 0.42, 0.65), smoothstep(0.15, 0.5, depth));
    color = mix(color, params.ocean, smoothstep(0.4, SHORE, depth));
    float surf = smoothstep(0.55, 1.0, sin(75.0 * depth + 1.1 * f.time + 1.3 * swell.w) + 0.35 * ripple.w);
    float foam = max(surf * smoothstep(0.16, 0.03, depth), smoothstep(0.025, 0.008, depth + 0.008 * ripple.w));
    s.base_color = mix(color * (1.0 + 0.1 * swell.w), vec3(0.8), 0.8 * foam);
    s.roughness = mix(0.22, 0.8, foam);
    s.normal = bump(vec3(0, 1, 0), 0.05 * swell.xyz + 0.05 * ripple.xyz);
}

void land(Fragment f, vec4 tile, float coast, float blur, inout Surface s) {
    vec2 at = f.position.xz;
    vec4 broad = solid_noise(f.position, 26.0, blur), patches = solid_noise(f.position, 4.5, blur);
    vec4 fine = solid_noise(f.position, 0.5, blur);
    vec3 color = params.meadow * (1.0 + vec3(0.32, 0.14, 0.05) * (broad.w + 0.5 * patches.w));
    float ragged = 0.1 * patches.w;
    color = mix(color, crops(tile, 0.7 * color, blur), smoothstep(0.62, 0.7, terrain_weight(at, FIELDS)));
    color = mix(color, vec3(0.3, 0.22, 0.12), 0.85 * smoothstep(0.55, 1.1, terrain_weight(at, TOWN) + 2.0 * ragged));
    color = mix(color, vec3(0.04, 0.085, 0.015), smoothstep(0.3, 0.8, terrain_weight(at, JUNGLE) + ragged));
    color *= mix(vec3(1), vec3(0.62, 0.6, 0.75), terrain_weight(at, WOODS));

    vec3 sand = mix(vec3(0.4, 0.31, 0.17), vec3(0.66, 0.55, 0.35), smoothstep(SHORE, SHORE + 0.025, coast));
    color = mix(sand, color, smoothstep(1.05, 1.45, f.position.y + 0.12 * patches.w + 0.05 * fine.w));

    float steep = 1.0 - f.normal.y + 0.05 * patches.w + 0.0035 * max(f.position.y - 22.0, 0.0);
    float rock = smoothstep(0.17, 0.27, steep) * smoothstep(3.0, 9.0, f.position.y);
    vec4 strata = solid_noise(f.position * vec3(0.5, 2.0, 0.5), 3.5, blur);
    color = mix(color, vec3(0.2, 0.175, 0.15) * (1.0 + 0.22 * strata.w + vec3(0.2, 0.12, 0.03) * broad.w), rock);
    float snow = smoothstep(0.0, 4.0, f.position.y - params.snow_line + 6.0 * broad.w + 3.0 * patches.w
                                      + 45.0 * (f.normal.y - 0.65));
    s.base_color = mix(color * (1.0 + 0.09 * fine.w), vec3(0.8, 0.83, 0.88), snow);
    s.roughness = 0.95;
    s.normal = bump(f.normal, rock * (0.2 * patches.xyz + 0.18 * strata.xyz) + 0.06 * fine.xyz);
}

void surface(Fragment f, inout Surface s) {
    float blur = pixel_width(f), coast = terrain_weight(f.position.xz, COAST);
    vec4 tile = hexagon(f.position.xz);
    if (coast < SHORE) {
        sea(f, coast, blur, s);
    } else {
        land(f, tile, coast, blur, s);
    }
    // The grid shows from high up, and fades out over the open sea.
    vec2 aside = abs(tile.xy);
    float to_edge = (0.5 - max(aside.x, dot(aside, vec2(0.5, sqrt(0.75))))) * TILE_PITCH;
    float line = smoothstep(0.2 + 1.2 * blur, 0.1, to_edge) * smoothstep(0.03, 0.14, blur);
    line *= params.grid * smoothstep(0.0, 0.4, coast) * smoothstep(30.0, 10.0, f.position.y);
    s.base_color = mix(s.base_color, vec3(0.6, 0.65, 0.55), line);
}
