// A program written against the first release, and built with that release's header, which lies
// beside it. It stands for the programs that users have: never edit either file.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sastrugi.h"

#define REQUIRE(condition)                                                             \
    do {                                                                               \
        if (!(condition)) {                                                            \
            printf("line %d: %s\n%s\n", __LINE__, #condition, sastrugi_last_error()); \
            exit(1);                                                                   \
        }                                                                              \
    } while (0)
#define OK(call) REQUIRE((call) == SASTRUGI_STATUS_OK)
#define NEAR(a, b) ((a) > (b) - 0.01 && (a) < (b) + 0.01)
// Each descriptor has a block of its own, so that AddressSanitizer sees any access beyond its old size.
#define DESC(Type, kind, name)          \
    Type *name = malloc(sizeof(Type)); \
    OK(sastrugi_##kind##_desc_init(name, sizeof(Type)))

// The software driver's compiler leaks one listener for each shader.
const char *__lsan_default_suppressions(void) {
    return "leak:createIntelJITEventListener";
}

int main(void) {
    SastrugiScene scene;
    OK(sastrugi_scene_create(&scene));
    DESC(SastrugiLoadDesc, load, load);
    load->cache_dir = "";

    // Two materials in an array, whose stride is the old size. The square uses the second.
    SastrugiMaterialDesc *materials = malloc(2 * sizeof *materials);
    for (int i = 0; i < 2; i++) OK(sastrugi_material_desc_init(&materials[i], sizeof *materials));
    memset(materials[1].base_color, 0, 3 * sizeof(float));
    materials[1].emissive[1] = 0.5f;
    materials[1].max_offset = 0.25f;
    const float positions[] = {-1, -1, 0, 1, -1, 0, 1, 1, 0, -1, 1, 0};
    const uint32_t triangles[] = {0, 1, 2, 0, 2, 3}, triangle_materials[] = {1, 1};
    DESC(SastrugiMeshDesc, mesh, mesh);
    mesh->vertex_count = 4;
    mesh->positions = positions;
    mesh->triangle_count = 2;
    mesh->triangles = triangles;
    mesh->triangle_materials = triangle_materials;
    mesh->materials = materials;
    mesh->material_count = 2;
    SastrugiModel model;
    OK(sastrugi_model_from_mesh(mesh, load, &model));
    DESC(SastrugiInstanceDesc, instance, instance);
    OK(sastrugi_scene_add_model(scene, model, &instance->model));
    SastrugiInstanceId square;
    OK(sastrugi_scene_add_instances(scene, instance, 1, &square));
    SastrugiTransform moved = instance->transform;
    moved.position[2] = 1;
    OK(sastrugi_scene_set_transforms(scene, &square, &moved, 1));
    const double eye[] = {0, 0, 5}, target[] = {0, 0, 0};
    OK(sastrugi_scene_look_at(scene, eye, target));

    DESC(SastrugiSunDesc, sun, sun);
    sun->intensity = 0;
    OK(sastrugi_scene_set_sun(scene, sun));
    DESC(SastrugiSkyDesc, sky, sky);
    sky->intensity = 0;
    sky->rotation = 30;
    OK(sastrugi_scene_set_sky(scene, sky));
    sky->rotation = 0;
    OK(sastrugi_scene_get_sky(scene, sky));
    REQUIRE(sky->rotation == 30 && sky->struct_size == sizeof *sky);
    // It stands behind the square, and adds nothing to the picture.
    DESC(SastrugiLightDesc, light, light);
    light->position[2] = -9;
    light->range = 2;
    SastrugiLightId lamp;
    OK(sastrugi_scene_add_light(scene, light, &lamp));
    light->range = 0;
    OK(sastrugi_scene_get_light(scene, lamp, light));
    REQUIRE(light->range == 2);

    DESC(SastrugiTerrainDesc, terrain, options);
    options->spacing = 2;
    const uint32_t samples[] = {2, 2};
    const float heights[] = {0, 4, 0, 4};
    SastrugiTerrain terrain;
    SastrugiGround ground;
    OK(sastrugi_terrain_from_heights(samples, heights, options, load, &terrain));
    OK(sastrugi_terrain_get_ground(terrain, 1, 1, &ground));
    REQUIRE(NEAR(ground.height, 2));

    const char *settings[] = {"aa=off", "shadows.enabled=false", "ambient_occlusion.enabled=false"};
    DESC(SastrugiEngineDesc, engine, start);
    start->settings = settings;
    start->setting_count = 3;
    SastrugiEngine engine;
    OK(sastrugi_engine_create(start, &engine));
    DESC(SastrugiFrameDesc, frame, wanted);
    wanted->size[0] = wanted->size[1] = 33;
    wanted->read_linear = wanted->read_depth = wanted->pick = 1;
    wanted->pick_pixel[0] = wanted->pick_pixel[1] = 16;
    SastrugiFrame frame;
    OK(sastrugi_engine_render_settled(engine, scene, wanted, &frame));
    SastrugiFrameInfo *info = malloc(sizeof *info);
    info->struct_size = sizeof *info;
    OK(sastrugi_frame_get_info(frame, info));
    const int center = 16 * 33 + 16;
    REQUIRE(NEAR(info->depth[center], 4) && info->picked_instance.id == square.id);
    REQUIRE(NEAR(info->linear[4 * center], 0) && NEAR(info->linear[4 * center + 1], 0.5));
    uint64_t drawn;
    OK(sastrugi_frame_get_counter(frame, "triangles", &drawn));
    REQUIRE(drawn == 2);
    OK(sastrugi_scene_get_material(scene, info->picked_material, &materials[0]));
    REQUIRE(materials[0].max_offset == 0.25f && materials[1].struct_size == sizeof *materials);

    OK(sastrugi_frame_destroy(frame));
    OK(sastrugi_engine_destroy(engine));
    OK(sastrugi_terrain_destroy(terrain));
    OK(sastrugi_model_destroy(model));
    OK(sastrugi_scene_destroy(scene));
    void *blocks[] = {load, materials, mesh, instance, sun, sky, light, options, start, wanted, info};
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++) free(blocks[i]);
    return 0;
}
