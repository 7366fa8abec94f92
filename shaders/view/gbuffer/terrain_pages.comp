#version 460
// Runs the terrain's material for pages of its virtual texture. A thread is a texel, seen from above.
#include "core/prelude.glsl"
#include "raster/evaluate.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

// The key and the slot of each.
layout(std430) readonly buffer Pages { uvec2 pages[]; };
layout(rgba8) writeonly uniform image2D page_colors;
layout(rgba8) writeonly uniform image2D page_normals;
layout(push_constant) uniform Constants { uint material; };

// Reading a page filters once more, so its textures are filtered over less than a texel.
const float TEXEL_FOOTPRINT = 0.7;

// What the terrain's triangles would give at so many metres from its first sample.
Hit hit_on_terrain(vec2 metres, float width) {
    vec3 origin = vec3(globals.terrain.cell) + globals.terrain.offset;
    vec2 extent = vec2(globals.terrain.size - 1) * globals.terrain.spacing, from_cell = metres + globals.terrain.offset.xz;
    Fragment f;
    f.local_position = vec3(metres.x, terrain_height_from(globals.terrain.cell, from_cell) - globals.terrain.offset.y, metres.y);
    f.position = origin + f.local_position;
    f.normal = terrain_normal_from(globals.terrain.cell, from_cell);
    f.uv = f.uv_dx = f.uv_dy = vec2[](vec2(0), vec2(0), vec2(0), vec2(0));
    f.custom_uv = f.uv[0] = metres / extent;
    f.custom_uv_dx = f.uv_dx[0] = vec2(width, 0) / extent;
    f.custom_uv_dy = f.uv_dy[0] = vec2(0, width) / extent;
    f.color = vec4(1);
    f.time = globals.now.time;
    f.instance_id = 0;
    f.instance_data = vec4(0);
    f.world_from_local = mat4(vec4(1, 0, 0, 0), vec4(0, 1, 0, 0), vec4(0, 0, 1, 0), vec4(origin, 1));
    f.pixel = vec2(gl_GlobalInvocationID.xy) + 0.5;
    f.front_facing = true;
    vec4 tangent = vec4(f.normal.y, -f.normal.x, 0, 1);
    return Hit(uvec3(0), Barycentrics(vec2(0), vec2(0), vec2(0)), f.pixel, f.normal, tangent, tangent, tangent, f);
}

void main() {
    uvec2 page = pages[gl_GlobalInvocationID.z], texel = gl_GlobalInvocationID.xy;
    uint level = findMSB(page.x) / 2;
    vec2 corner = vec2(uvec2(page.x, page.x >> level) & ((1 << level) - 1)) * TERRAIN_PAGE_TEXELS - float(TERRAIN_PAGE_BORDER);
    float width = terrain_texel_metres(level);

    Draw draw;
    draw.material = material;
    draw.info.id = 0;
    enter_frame(globals.now, materials[material].params);
    Surface s = evaluate_surface(draw, hit_on_terrain((corner + vec2(texel) + 0.5) * width, TEXEL_FOOTPRINT * width));
    mat2x4 texels = pack_terrain_surface(TerrainSurface(s.base_color, s.metallic, s.roughness, s.normal, s.occlusion));
    ivec2 at = ivec2(terrain_slot_corner(page.y) + texel);
    imageStore(page_colors, at, texels[0]);
    imageStore(page_normals, at, texels[1]);
}
