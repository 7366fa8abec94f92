// Which decals may touch a tile. For each word of 32 decals come all columns, and then all rows.

layout(std430) readonly buffer DecalBits { uint decal_bits[]; };
layout(push_constant) uniform Constants { DecalConstants constants; };

uint decals_in(uvec2 tile, uint word) {
    uint first = word * (constants.tiles.x + constants.tiles.y);
    return decal_bits[first + tile.x] & decal_bits[first + constants.tiles.x + tile.y];
}
