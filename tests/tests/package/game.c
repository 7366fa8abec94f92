// Rays, triangles, names, parents and reading back, each checked against a closed form.
#include "c_api.h"

// The instance is a triangle at z = 1 that faces +Z.
static void cast(void) {
    const SastrugiRayCast rays[] = {{{0, 0, 3}, {0, 0, -2}, 10}, {{0, 0, 3}, {0, 0, -1}, 1.9}};
    SastrugiRayHit hits[2];
    OK(sastrugi_scene_set_host_id(SCENE, made.SastrugiInstanceId, UINT64_MAX));
    OK(sastrugi_scene_cast_rays(SCENE, rays, 2, NULL, hits));
    REQUIRE(hits[0].is_hit && !hits[1].is_hit && !hits[0].is_back_face);
    REQUIRE(hits[0].instance.id == made.SastrugiInstanceId.id && hits[0].host_id == UINT64_MAX);
    REQUIRE(hits[0].material.id == made.SastrugiMaterialId.id);
    REQUIRE(NEAR(hits[0].distance, 2) && NEAR(hits[0].position[2], 1) && NEAR(hits[0].normal[2], 1));
    DEFAULTS(SastrugiRayFilterDesc, ray_filter, filter);
    filter.ignored = &made.SastrugiInstanceId;
    filter.ignored_count = 1;
    OK(sastrugi_scene_cast_rays(SCENE, rays, 1, &filter, hits));
    REQUIRE(hits[0].instance.id != made.SastrugiInstanceId.id);

    TO_FILL(SastrugiTrianglesInfo, info);
    OK(sastrugi_model_read_triangles(made.SastrugiModel, 0, &made.SastrugiTriangles));
    OK(sastrugi_triangles_get_info(made.SastrugiTriangles, &info));
    REQUIRE(info.vertex_count == 3 && info.triangle_count == 1 && info.materials[0] == 0);
    double heights = 0;
    for (int corner = 0; corner < 3; corner++) heights += info.positions[3 * info.triangles[corner] + 1];
    REQUIRE(NEAR(heights, -0.3));
}

static void follow(void) {
    SastrugiInstanceId child;
    SastrugiLightId light;
    const SastrugiInstanceId parent = made.SastrugiInstanceId, *found;
    const SastrugiTransform beside = {{2, 0, 0}, {0, 0, 0, 1}, {1, 1, 1}};
    size_t count;
    TO_FILL(SastrugiInstanceDesc, desc);
    TO_FILL(SastrugiInstanceInfo, info);
    DEFAULTS(SastrugiLightDesc, light, lamp);
    OK(sastrugi_scene_get_instance(SCENE, parent, &desc));
    OK(sastrugi_scene_add_instances(SCENE, &desc, 1, &child));
    OK(sastrugi_scene_add_light(SCENE, &lamp, &light));
    OK(sastrugi_scene_set_instance_name(SCENE, child, "door"));
    OK(sastrugi_scene_set_parent(SCENE, child, parent));
    OK(sastrugi_scene_set_light_parent(SCENE, light, child));
    FAILS(sastrugi_scene_set_parent(SCENE, parent, child), INVALID_INPUT, "loop");
    OK(sastrugi_scene_set_local_transforms(SCENE, &child, &beside, 1));
    OK(sastrugi_scene_get_instance(SCENE, child, &desc));
    OK(sastrugi_scene_get_light(SCENE, light, &lamp));
    REQUIRE(NEAR(desc.transform.position[0], 2) && NEAR(desc.transform.position[2], 1) && NEAR(lamp.position[0], 2));
    OK(sastrugi_scene_get_instance_info(SCENE, child, &info));
    REQUIRE(!strcmp(info.name, "door") && info.parent.id == parent.id && info.kind == SASTRUGI_INSTANCE_PLACED);
    REQUIRE(info.local_transform.position[2] == 0 && info.child_light_count == 1 && info.child_lights[0].id == light.id);
    OK(sastrugi_scene_list_instances_named(SCENE, "door", &found, &count));
    REQUIRE(count == 1 && found[0].id == child.id);
    OK(sastrugi_scene_list_instances_with_host_id(SCENE, UINT64_MAX, &found, &count));
    REQUIRE(count == 1 && found[0].id == parent.id);
    const SastrugiInstanceId twice[] = {child, child};
    FAILS(sastrugi_scene_remove_instances(SCENE, twice, 2), STALE_HANDLE, "instance 1: ");
    REQUIRE(!sastrugi_last_error_is_device_lost() && !sastrugi_last_error_is_out_of_memory());
    OK(sastrugi_scene_remove_instances(SCENE, &child, 1));
    OK(sastrugi_scene_remove_light(SCENE, light));
}

static void open_a_door(void) {
    const char *gltf = "{\"asset\": {\"version\": \"2.0\"}, \"buffers\": [{\"byteLength\": 36, \"uri\":"
        "\"data:application/octet-stream;base64,AAAAAAAAAAAAAAAAAACAPwAAAAAAAAAAAAAAAAAAgD8AAAAA\"}],"
        "\"bufferViews\": [{\"buffer\": 0, \"byteLength\": 36}],"
        "\"accessors\": [{\"bufferView\": 0, \"componentType\": 5126, \"count\": 3, \"type\": \"VEC3\"}],"
        "\"meshes\": [{\"primitives\": [{\"attributes\": {\"POSITION\": 0}}]}], \"nodes\": ["
        "{\"name\": \"hut\", \"children\": [1]}, {\"name\": \"gate\", \"mesh\": 0, \"translation\": [4, 0, 0]}]}";
    SastrugiModel model;
    SastrugiInstanceId both[2];
    const SastrugiModelNode *nodes;
    size_t count;
    DEFAULTS(SastrugiInstanceDesc, instance, desc);
    TO_FILL(SastrugiInstanceInfo, info);
    OK(sastrugi_model_from_bytes(gltf, strlen(gltf), "hut.gltf", NULL, &model));
    OK(sastrugi_scene_add_model(SCENE, model, &desc.model));
    OK(sastrugi_model_destroy(model));
    OK(sastrugi_scene_list_model_nodes(SCENE, desc.model, &nodes, &count));
    REQUIRE(count == 2 && nodes[0].parent == -1 && nodes[1].parent == 0 && !strcmp(nodes[1].name, "gate"));
    desc.visible = 0;
    OK(sastrugi_scene_add_instances(SCENE, &desc, 1, &both[0]));
    FAILS(sastrugi_scene_get_node(SCENE, both[0], "gait", &both[1]), INVALID_INPUT, "nearest is `gate`");
    OK(sastrugi_scene_get_node(SCENE, both[0], "gate", &both[1]));
    OK(sastrugi_scene_get_instance_info(SCENE, both[1], &info));
    REQUIRE(info.node_owner.id == both[0].id && !info.is_shown && NEAR(info.local_transform.position[0], 4));
    OK(sastrugi_scene_get_instance_info(SCENE, both[0], &info));
    REQUIRE(info.node_count == 2 && info.nodes[1].id == both[1].id);
    OK(sastrugi_scene_remove_instances(SCENE, both, 2));
    OK(sastrugi_scene_remove_model(SCENE, desc.model));
}

static void save(void) {
    SastrugiScene loaded;
    const SastrugiEngine none = {0};
    const SastrugiInstanceId *found;
    const char *notes;
    size_t count;
    FAILS(sastrugi_scene_save(SCENE, "level.txt", none, &notes), INVALID_INPUT, ".toml");
    OK(sastrugi_scene_save(SCENE, "level.toml", made.SastrugiEngine, &notes));
    REQUIRE(notes != NULL);
    OK(sastrugi_scene_load("level.toml", NULL, &loaded));
    OK(sastrugi_scene_list_instances_with_host_id(loaded, UINT64_MAX, &found, &count));
    REQUIRE(count == 1);
    OK(sastrugi_scene_destroy(loaded));
}

static void read_back(void) {
    SastrugiTexture copy;
    const SastrugiTexture none = {0};
    const float shift[] = {1, 0, 0, 1, 0.5f, 0};
    float read[6];
    uint32_t uv_set;
    const SastrugiMaterialId material = made.SastrugiMaterialId;
    TO_FILL(SastrugiHooksInfo, hooks);
    OK(sastrugi_scene_get_hooks(SCENE, material, &hooks));
    REQUIRE(!strcmp(hooks.path, "glow.glsl") && strstr(hooks.glsl, "params.glow"));
    REQUIRE(hooks.param_count == 1 && !strcmp(hooks.params[0], "glow") && !strcmp(hooks.textures[0], "paint"));
    OK(sastrugi_scene_copy_hook_texture(SCENE, material, "paint", &copy));
    OK(sastrugi_scene_set_material_texture(SCENE, material, 1, copy, 2, shift));
    OK(sastrugi_texture_destroy(copy));
    OK(sastrugi_scene_copy_material_texture(SCENE, material, 1, &uv_set, read, &copy));
    REQUIRE(copy.id != 0 && uv_set == 2 && !memcmp(read, shift, sizeof read));
    OK(sastrugi_texture_destroy(copy));
    OK(sastrugi_scene_set_material_texture(SCENE, material, 1, none, 0, NULL));
    OK(sastrugi_scene_copy_material_texture(SCENE, material, 1, NULL, NULL, &copy));
    REQUIRE(copy.id == 0);
}

void play(void) {
    cast();
    follow();
    open_a_door();
    save();
    read_back();
}
