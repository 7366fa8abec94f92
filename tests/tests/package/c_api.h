#include <sastrugi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REQUIRE(condition)                                                                          \
    do {                                                                                            \
        if (!(condition)) {                                                                         \
            printf("%s:%d: %s\nlast error: %s\n", __FILE__, __LINE__, #condition, sastrugi_last_error()); \
            exit(1);                                                                                \
        }                                                                                           \
    } while (0)
#define OK(call) REQUIRE((call) == SASTRUGI_STATUS_OK)
#define FAILS(call, status, words) REQUIRE((call) == SASTRUGI_STATUS_##status && strstr(sastrugi_last_error(), words))
#define NEAR(a, b) ((a) > (b) - 0.002 && (a) < (b) + 0.002)
// Declares a descriptor with its defaults, or a struct for a call to fill.
#define DEFAULTS(Type, kind, name) \
    Type name;                     \
    OK(sastrugi_##kind##_desc_init(&name, sizeof name))
#define TO_FILL(Type, name) \
    Type name;              \
    name.struct_size = sizeof name

// One of every kind of object, under its type's name.
typedef struct {
    SastrugiDecalId SastrugiDecalId;
    SastrugiDisplacement SastrugiDisplacement;
    SastrugiEngine SastrugiEngine;
    SastrugiFrame SastrugiFrame;
    SastrugiInstanceId SastrugiInstanceId;
    SastrugiLayerMap SastrugiLayerMap;
    SastrugiLightId SastrugiLightId;
    SastrugiMaterialId SastrugiMaterialId;
    SastrugiModel SastrugiModel;
    SastrugiModelId SastrugiModelId;
    SastrugiMount SastrugiMount;
    SastrugiScatterId SastrugiScatterId;
    SastrugiScene SastrugiScene;
    SastrugiShaderPack SastrugiShaderPack;
    // Never a real one, since there is no window.
    SastrugiSurface SastrugiSurface;
    SastrugiTerrain SastrugiTerrain;
    SastrugiTexture SastrugiTexture;
    SastrugiTrails SastrugiTrails;
    SastrugiTriangles SastrugiTriangles;
    SastrugiViewId SastrugiViewId;
    SastrugiVolumeId SastrugiVolumeId;
    SastrugiZone SastrugiZone;
} Objects;

extern Objects made;
#define ENGINE made.SastrugiEngine
#define SCENE made.SastrugiScene

void animate(void);
void draw_overlays(void);
void mark_and_vary(void);
void make_landscape(void);
void play(void);
void change_levels(void);
void change_things(void);

typedef enum { NULL_POINTERS, TRUNCATED_STRUCTS, INVALID_TEXT, UNKNOWN_HANDLES, STALE_HANDLES } Flaw;

// Calls every function that can be given the flaw, and counts those that do not answer rightly.
int call_everything(Flaw flaw);
