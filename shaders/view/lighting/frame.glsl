#ifndef VIEW_LIGHTING_FRAME
#define VIEW_LIGHTING_FRAME

#include "world/scene.glsl"

layout(std140) uniform Lighting { LightingFrame lighting; };

#endif
