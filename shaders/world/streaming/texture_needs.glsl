// Tells the host which mip levels a material samples, in a scene whose textures do not fit their budget.
#ifndef WORLD_STREAMING_TEXTURE_NEEDS
#define WORLD_STREAMING_TEXTURE_NEEDS

// Stores in vertex stages are optional. Shading runs their hooks once more.
#if defined(STREAMS_TEXTURES) && (defined(STAGE_COMPUTE) || defined(STAGE_FRAGMENT))
#define NOTES_TEXTURE_LEVELS
#endif

#ifdef STREAMS_TEXTURES
// For each index of the texture table: the level that its image starts with, and a bit for each that is sampled.
#ifdef NOTES_TEXTURE_LEVELS
layout(std430) buffer TextureNeeds { uint texture_needs[]; };
#else
layout(std430) readonly buffer TextureNeeds { uint texture_needs[]; };
#endif
#endif

// Samplers choose their level a little differently from one device to the next.
const float LEVEL_MARGIN = 0.25;
const float MOST_ANISOTROPY = 16.0;

// For the debug view: the finest level that this thread has asked for, and by how many any image fell short.
float finest_level_noted = 1e9, levels_lacked = 0.0;

float first_level_of(uint index) {
#ifdef STREAMS_TEXTURES
    return float(texture_needs[2 * index]);
#else
    return 0.0;
#endif
}

// `level` is of the whole texture.
void note_level(uint index, float level, uint flags) {
    level = level > 0.0 ? min(level, 15.0) : 0.0;
#ifdef SHOW_SURFACE
    finest_level_noted = min(finest_level_noted, level);
    levels_lacked = max(levels_lacked, first_level_of(index) - floor(level));
#endif
#ifdef NOTES_TEXTURE_LEVELS
    uint bits = 1u << uint(level) | flags;
    // A load that is out of date only costs an atomic.
    if ((texture_needs[2 * index + 1] & bits) != bits) atomicOr(texture_needs[2 * index + 1], bits);
#endif
}

void note_footprint(uint index, vec2 dx, vec2 dy, uint flags) {
#if defined(NOTES_TEXTURE_LEVELS) || defined(SHOW_SURFACE)
    vec2 texels = vec2(textureSize(textures_2d[nonuniformEXT(index)], 0)), x = dx * texels, y = dy * texels;
    float longer = sqrt(max(max(dot(x, x), dot(y, y)), 1e-20)), shorter = abs(x.x * y.y - x.y * y.x) / longer;
    note_level(index, first_level_of(index) + log2(max(shorter, longer / MOST_ANISOTROPY)) - LEVEL_MARGIN, flags);
#endif
}

#endif
