#ifndef VIEW_LIGHTS_FRAME
#define VIEW_LIGHTS_FRAME

#include "world/scene.glsl"

layout(std140) uniform Lighting { LightingFrame lighting; };

#endif
