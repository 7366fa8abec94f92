#ifndef LIGHTING_FRAME
#define LIGHTING_FRAME

#include "scene/scene.glsl"

layout(std140) uniform Lighting { LightingFrame lighting; };

#endif
