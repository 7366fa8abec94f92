// Terrain, scatter, grass, trees and displacement, each checked against a closed form.
#include "c_api.h"

// A ramp of 32 m a side that rises 1 in 4 along X, out of the camera's sight. Its far half is type 1.
static void lay_terrain(void) {
    const uint32_t size[] = {17, 17}, halves[] = {1, 2}, one[] = {1, 1};
    const uint8_t types[] = {0, 1};
    const double position[] = {1000, 10, 0};
    float heights[17 * 17];
    for (int i = 0; i < 17 * 17; i++) heights[i] = (float)(i % 17);
    DEFAULTS(SastrugiTerrainDesc, terrain, desc);
    desc.spacing = 2;
    desc.height_scale = 0.5;
    desc.tile_size = 0;
    FAILS(sastrugi_terrain_from_heights(size, heights, &desc, NULL, &made.SastrugiTerrain), INVALID_INPUT, "tile_size");
    desc.tile_size = 8;
    OK(sastrugi_terrain_from_heights(size, heights, &desc, NULL, &made.SastrugiTerrain));
    OK(sastrugi_layer_map_from_bytes(halves, 0, types, &made.SastrugiLayerMap));
    OK(sastrugi_terrain_set_layers(made.SastrugiTerrain, made.SastrugiLayerMap));
    OK(sastrugi_terrain_set_position(made.SastrugiTerrain, position));
    OK(sastrugi_terrain_set_virtual_texture(made.SastrugiTerrain, 1));
    OK(sastrugi_scene_set_terrain(SCENE, made.SastrugiTerrain));
    TO_FILL(SastrugiTerrainInfo, cached);
    OK(sastrugi_terrain_get_info(made.SastrugiTerrain, &cached));
    REQUIRE(cached.virtual_texture);

    // An edit leaves the scene's copy alone.
    const float peak = 100;
    SastrugiTerrain copy;
    SastrugiGround ground;
    OK(sastrugi_terrain_replace_heights(made.SastrugiTerrain, 4, 12, one, &peak));
    OK(sastrugi_terrain_get_ground(made.SastrugiTerrain, 1008, 24, &ground));
    REQUIRE(NEAR(ground.height, 60));
    OK(sastrugi_scene_copy_terrain(SCENE, &copy));
    OK(sastrugi_terrain_get_ground(copy, 1008, 24, &ground));
    REQUIRE(ground.is_inside && NEAR(ground.height, 12) && ground.layer == 1);
    REQUIRE(NEAR(ground.normal[0] / ground.normal[1], -0.25));
    OK(sastrugi_terrain_get_ground(copy, 999, 24, &ground));
    REQUIRE(!ground.is_inside);
    OK(sastrugi_terrain_destroy(copy));

    const SastrugiInstanceId *tiles;
    size_t count;
    OK(sastrugi_scene_list_terrain_instances(SCENE, &tiles, &count));
    REQUIRE(count == 4);

    // Three samples of -2, high byte first, and one that stands for no height.
    const uint8_t samples[] = {0xff, 0xfe, 0xff, 0xfe, 0xff, 0xfe, 0, 77};
    FILE *raw = fopen("signed.raw", "wb");
    REQUIRE(raw && fwrite(samples, sizeof samples, 1, raw) == 1 && fclose(raw) == 0);
    desc.encoding = SASTRUGI_HEIGHT_ENCODING_I16BE;
    desc.no_data = 77;
    OK(sastrugi_terrain_load("signed.raw", &desc, NULL, &copy));
    OK(sastrugi_terrain_get_ground(copy, 2, 2, &ground));
    REQUIRE(NEAR(ground.height, -1));
    OK(sastrugi_terrain_destroy(copy));
}

static void plant(void) {
    SastrugiModel palm;
    SastrugiScatterId grass;
    DEFAULTS(SastrugiTreeDesc, tree, tree);
    tree.kind = SASTRUGI_TREE_PALM;
    tree.detail = 0.002f;
    tree.height = 3;
    TO_FILL(SastrugiModelInfo, info);
    OK(sastrugi_model_from_tree(&tree, NULL, &palm));
    OK(sastrugi_model_get_info(palm, &info));
    REQUIRE(info.materials == 2 && info.bounds_max[1] > 2.4 && info.bounds_max[1] < 3.6);

    const uint32_t far_half = 1;
    DEFAULTS(SastrugiInstanceDesc, instance, prototype);
    OK(sastrugi_scene_add_model(SCENE, palm, &prototype.model));
    OK(sastrugi_model_destroy(palm));
    DEFAULTS(SastrugiScatterDesc, scatter, scatter);
    scatter.prototypes = &prototype;
    scatter.layers = &far_half;
    scatter.prototype_count = scatter.layer_count = 1;
    scatter.density = 0.25f;
    OK(sastrugi_scene_add_scatter(SCENE, &scatter, &made.SastrugiScatterId));

    const SastrugiInstanceId *copies;
    size_t count;
    OK(sastrugi_scene_list_scatter_instances(SCENE, made.SastrugiScatterId, &copies, &count));
    REQUIRE(count > 110 && count < 146);
    for (size_t i = 0; i < count; i++) {
        TO_FILL(SastrugiInstanceDesc, copy);
        OK(sastrugi_scene_get_instance(SCENE, copies[i], &copy));
        const double *at = copy.transform.position;
        REQUIRE(at[2] >= 16 && NEAR(at[1], 10 + (at[0] - 1000) / 4));
    }
    // What was read can be changed and given back.
    OK(sastrugi_scene_get_scatter(SCENE, made.SastrugiScatterId, &scatter));
    REQUIRE(scatter.prototype_count == 1 && scatter.layer_count == 1 && scatter.layers[0] == 1);
    scatter.slope[1] = 10;
    OK(sastrugi_scene_set_scatter(SCENE, made.SastrugiScatterId, &scatter));
    OK(sastrugi_scene_list_scatter_instances(SCENE, made.SastrugiScatterId, &copies, &count));
    REQUIRE(count == 0);

    DEFAULTS(SastrugiGrassDesc, grass, blades);
    blades.cull_distance = 7;
    OK(sastrugi_scene_add_grass(SCENE, &blades, &grass));
    OK(sastrugi_scene_get_prototype(SCENE, grass, 0, &prototype));
    REQUIRE(prototype.cull_distance == 7 && !prototype.casts_shadow);
    OK(sastrugi_scene_remove_scatter(SCENE, grass));
    FAILS(sastrugi_scene_get_prototype(SCENE, grass, 0, &prototype), STALE_HANDLE, "scatter");
}

static void displace(void) {
    const float positions[] = {0, 0, 0, 1, 0, 0, 0, 1, 0}, uvs[] = {0, 2, 2, 2, 0, 0}, studs[] = {0, 1, 1, 0};
    const uint32_t triangle[] = {0, 1, 2};
    DEFAULTS(SastrugiMeshDesc, mesh, mesh);
    mesh.positions = positions;
    mesh.uv_sets[0] = uvs;
    mesh.vertex_count = 3;
    mesh.triangles = triangle;
    mesh.triangle_count = 1;
    DEFAULTS(SastrugiDisplacementRuleDesc, displacement_rule, rule);
    rule.size[0] = rule.size[1] = 2;
    rule.heights = studs;
    rule.height_scale = 0.1f;
    OK(sastrugi_displacement_create(0.001f, &made.SastrugiDisplacement));
    OK(sastrugi_displacement_set_rule(made.SastrugiDisplacement, "*", &rule));

    SastrugiModel model;
    TO_FILL(SastrugiModelInfo, info);
    OK(sastrugi_model_from_displaced_mesh(&mesh, made.SastrugiDisplacement, NULL, &model));
    OK(sastrugi_model_get_info(model, &info));
    REQUIRE(info.triangles > 8 && info.bounds_max[2] > 0.098 && info.bounds_max[2] < 0.102);
    OK(sastrugi_model_destroy(model));
}

void make_landscape(void) {
    lay_terrain();
    plant();
    displace();
}
