// A C99 program that uses each part of the interface, and then misuses all of it.
#include <unistd.h>

#include "c_api.h"

Objects made;

// The software driver's compiler leaks one listener for each shader.
const char *__lsan_default_suppressions(void) {
    return "leak:createIntelJITEventListener";
}

static const char *const FILES[][2] = {
    {"square.obj", "v -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\nf 1 2 3 4\n"},
    {"scene.toml", "settings.exposure = 2\nmodels.square.path = 'square.obj'\n[[instances]]\nmodel = 'square'\n"},
    {"town.toml", "size = [8, 4, 8]\ncategories.house.grammar = 'house.toml'\n"},
    {"house.toml", "start = { op = 'first', then = 'wall', side = 1 }\npieces.wall.model = 'square.obj'\n"},
};
static int open_files;

static SastrugiBool open_file(void *user, const char *path, void **file, uint64_t *size) {
    SastrugiScene scene;
    REQUIRE(user == &open_files);
    FAILS(sastrugi_scene_create(&scene), INVALID_INPUT, "callback");
    for (size_t i = 0; i < sizeof FILES / sizeof *FILES; i++) {
        if (strcmp(path, FILES[i][0]) != 0) continue;
        *file = (void *)FILES[i][1];
        *size = strlen(FILES[i][1]);
        open_files++;
        return 1;
    }
    return 0;
}

static SastrugiBool read_file(void *user, void *file, uint64_t offset, void *into, size_t size) {
    memcpy(into, (const char *)file + offset, size);
    return user != NULL;
}

static void close_file(void *user, void *file) {
    *(int *)user -= file != NULL;
}

static void load_through_callbacks(void) {
    DEFAULTS(SastrugiMountDesc, mount, mount);
    mount.folder = "game:";
    mount.user = &open_files;
    mount.open = open_file;
    mount.read = read_file;
    mount.close = close_file;
    OK(sastrugi_mount_create(&mount, &made.SastrugiMount));

    DEFAULTS(SastrugiLoadDesc, load, how);
    how.in_background = 1;
    SastrugiModel missing;
    SastrugiBool is_done = 0;
    OK(sastrugi_model_load("game:/missing.obj", &how, &missing));
    while (sastrugi_model_poll(missing, &is_done, NULL) == SASTRUGI_STATUS_OK) REQUIRE(!is_done);
    FAILS(sastrugi_model_poll(missing, &is_done, NULL), IO, "missing.obj");
    OK(sastrugi_model_destroy(missing));

    OK(sastrugi_scene_load("game:/scene.toml", &how, &SCENE));
    OK(sastrugi_scene_find_model(SCENE, "square", &made.SastrugiModelId));
    SastrugiModelId id;
    FAILS(sastrugi_scene_find_model(SCENE, "sqare", &id), INVALID_INPUT, "square");
    REQUIRE(open_files == 0);
}

// A triangle, twice, in front of the square. The second copy is moved onto the view axis.
static void add_from_memory(void) {
    const float positions[] = {-0.3f, -0.3f, 0, 0.3f, -0.3f, 0, 0, 0.3f, 0};
    uint32_t triangle[] = {0, 1, 7};
    DEFAULTS(SastrugiMeshDesc, mesh, mesh);
    mesh.positions = positions;
    mesh.vertex_count = 3;
    mesh.triangles = triangle;
    mesh.triangle_count = 1;
    FAILS(sastrugi_model_from_mesh(&mesh, NULL, &made.SastrugiModel), INVALID_INPUT, "vertex 7");
    triangle[2] = 2;
    OK(sastrugi_model_from_mesh(&mesh, NULL, &made.SastrugiModel));

    const uint8_t texel[] = {0, 255, 0, 255};
    const uint32_t size[] = {1, 1, 1};
    OK(sastrugi_texture_from_rgba8(size, texel, NULL, &made.SastrugiTexture));
    DEFAULTS(SastrugiMaterialDesc, material, material);
    material.base_color[0] = material.base_color[1] = material.base_color[2] = 0;
    OK(sastrugi_scene_add_material(SCENE, &material, &made.SastrugiMaterialId));
    OK(sastrugi_scene_set_hook_texture(SCENE, made.SastrugiMaterialId, "paint", made.SastrugiTexture));
    OK(sastrugi_scene_set_material_shader(SCENE, made.SastrugiMaterialId, "glow.glsl",
        "void surface(Fragment f, inout Surface s) {"
        "    s.emissive = params.glow * sample_texture(textures.paint, vec2(0), vec2(0), vec2(0)).rgb; }"));
    DEFAULTS(SastrugiParamDesc, param, glow);
    glow.floats[0] = 20;
    OK(sastrugi_scene_set_param(SCENE, made.SastrugiMaterialId, "glow", &glow));

    SastrugiInstanceDesc copies[2];
    SastrugiInstanceId ids[2];
    const SastrugiInstanceId *all;
    size_t count;
    OK(sastrugi_instance_desc_init(copies, sizeof *copies));
    OK(sastrugi_scene_add_model(SCENE, made.SastrugiModel, &copies[0].model));
    copies[0].material = made.SastrugiMaterialId;
    copies[0].transform.position[0] = 100;
    copies[1] = copies[0];
    copies[1].cull_distance = -1;
    FAILS(sastrugi_scene_add_instances(SCENE, copies, 2, ids), INVALID_INPUT, "instance 1: `cull_distance`");
    copies[1].cull_distance = 50;
    OK(sastrugi_scene_add_instances(SCENE, copies, 2, ids));
    FAILS(sastrugi_scene_remove_model(SCENE, copies[0].model), IN_USE, "");
    const SastrugiTransform centre = {{0, 0, 1}, {0, 0, 0, 1}, {1, 1, 1}};
    OK(sastrugi_scene_set_transforms(SCENE, ids + 1, &centre, 1));
    OK(sastrugi_scene_remove_instances(SCENE, ids, 1));
    FAILS(sastrugi_scene_remove_instances(SCENE, ids, 2), STALE_HANDLE, "instance");
    OK(sastrugi_scene_list_instances(SCENE, &all, &count));
    REQUIRE(count == 2);
    made.SastrugiInstanceId = ids[1];
}

static void draw(void) {
    const char *settings[] = {"aa=off", "shadows.enabled=false"}, *value;
    const double eye[] = {0, 0, 5}, origin[] = {0, 0, 0};
    DEFAULTS(SastrugiEngineDesc, engine, engine);
    engine.settings = settings;
    engine.setting_count = 2;
    OK(sastrugi_shader_pack_create(NULL, &made.SastrugiShaderPack));
    engine.shader_pack = made.SastrugiShaderPack;
    OK(sastrugi_engine_create(&engine, &ENGINE));
    FAILS(sastrugi_engine_set_setting(ENGINE, "exposure", "bright"), INVALID_INPUT, "exposure");
    OK(sastrugi_engine_set_setting(ENGINE, "auto_exposure", "false"));
    OK(sastrugi_scene_look_at(SCENE, eye, origin));

    DEFAULTS(SastrugiFrameDesc, frame, frame);
    frame.size[0] = frame.size[1] = 0;
    REQUIRE(sastrugi_engine_render(ENGINE, SCENE, &frame, &made.SastrugiFrame) != SASTRUGI_STATUS_OK);
    frame.size[0] = frame.size[1] = 33;
    frame.pick = frame.read_depth = frame.read_linear = 1;
    frame.pick_pixel[0] = frame.pick_pixel[1] = 16;
    uint64_t index, triangles;
    OK(sastrugi_engine_submit(ENGINE, SCENE, &frame, &index));
    OK(sastrugi_engine_take_frame(ENGINE, 1, &made.SastrugiFrame));

    TO_FILL(SastrugiFrameInfo, info);
    OK(sastrugi_frame_get_info(made.SastrugiFrame, &info));
    const size_t centre = 16 * 33 + 16;
    REQUIRE(info.index == index && info.picked_instance.id == made.SastrugiInstanceId.id);
    REQUIRE(info.depth[centre] > 3.999f && info.depth[centre] < 4.001f);
    REQUIRE(info.depth[centre - 5] > 4.999f && info.depth[centre - 5] < 5.001f && info.depth[0] > 1e30f);
    REQUIRE(info.linear[centre * 4 + 1] > 19.9f && info.linear[centre * 4] < 0.5f && info.srgb[centre * 4 + 1] > 240);
    OK(sastrugi_frame_get_counter(made.SastrugiFrame, "triangles", &triangles));
    REQUIRE(triangles == 3);
    const SastrugiPassTime *passes;
    size_t count;
    OK(sastrugi_frame_list_passes(made.SastrugiFrame, &passes, &count));
    REQUIRE(count > 10 && strchr(passes[count - 1].name, '/'));
    OK(sastrugi_shader_pack_get_misses(made.SastrugiShaderPack, &count));
    REQUIRE(count > 10);
    OK(sastrugi_engine_use_scene_settings(ENGINE, SCENE));
    OK(sastrugi_engine_get_setting(ENGINE, "exposure", &value));
    REQUIRE(strcmp(value, "2") == 0);
}

static void draw_a_second_view(void) {
    DEFAULTS(SastrugiViewDesc, view, view);
    view.image_size[0] = view.image_size[1] = 9;
    OK(sastrugi_scene_add_view(SCENE, &view, &made.SastrugiViewId));
    TO_FILL(SastrugiCameraDesc, camera);
    OK(sastrugi_scene_get_camera(SCENE, &camera));
    camera.position[2] += 2;
    OK(sastrugi_scene_set_view_camera(SCENE, made.SastrugiViewId, &camera));
    OK(sastrugi_scene_set_view_setting(SCENE, made.SastrugiViewId, "aa", "off"));
    FAILS(sastrugi_scene_set_view_setting(SCENE, made.SastrugiViewId, "gpu.timeout", "9"), INVALID_INPUT, "share");

    DEFAULTS(SastrugiFrameDesc, frame, desc);
    desc.size[0] = desc.size[1] = 8;
    desc.read_depth = 1;
    SastrugiFrame frame, own;
    OK(sastrugi_engine_render(ENGINE, SCENE, &desc, &frame));
    OK(sastrugi_frame_get_view(frame, made.SastrugiViewId, &own));
    OK(sastrugi_frame_destroy(frame));
    TO_FILL(SastrugiFrameInfo, info);
    OK(sastrugi_frame_get_info(own, &info));
    REQUIRE(info.size[0] == 9 && NEAR(info.depth[4 * 9 + 4], 6));
    OK(sastrugi_frame_destroy(own));
}

static void light_and_fog(void) {
    DEFAULTS(SastrugiLightDesc, light, light);
    light.is_spot = 1;
    light.radius = 0;
    OK(sastrugi_scene_add_light(SCENE, &light, &made.SastrugiLightId));
    TO_FILL(SastrugiLightDesc, kept);
    OK(sastrugi_scene_get_light(SCENE, made.SastrugiLightId, &kept));
    REQUIRE(kept.is_spot && kept.radius == 0 && kept.outer_cone == 45);
    light.struct_size += 8;
    FAILS(sastrugi_scene_set_light(SCENE, made.SastrugiLightId, &light), UNAVAILABLE, "newer header");

    DEFAULTS(SastrugiVolumeDesc, volume, volume);
    OK(sastrugi_scene_add_volume(SCENE, &volume, &made.SastrugiVolumeId));
    FAILS(sastrugi_scene_set_volume_texture(SCENE, made.SastrugiVolumeId, made.SastrugiTexture), INVALID_INPUT, "3D");
    // A handle of another kind.
    const SastrugiScene confused = {made.SastrugiModel.id};
    FAILS(sastrugi_scene_set_height_fog(confused, NULL), STALE_HANDLE, "scene");
}

// The square, lying 0.1 m above the ground, is stamped into the snow.
static void snow_and_wind(void) {
    DEFAULTS(SastrugiSnowDesc, snow, snow);
    snow.depth = 0.3f;
    OK(sastrugi_scene_set_snow(SCENE, &snow));
    DEFAULTS(SastrugiInstanceDesc, instance, stamp);
    stamp.model = made.SastrugiModelId;
    stamp.transform = (SastrugiTransform){{3, 0.1, 0}, {1, 0, 0, 1}, {1, 1, 1}};
    OK(sastrugi_scene_stamp_trails(SCENE, &stamp, 1));
    DEFAULTS(SastrugiFrameDesc, frame, desc);
    desc.size[0] = desc.size[1] = 16;
    SastrugiFrame frame;
    FAILS(sastrugi_engine_render_film(ENGINE, SCENE, &desc, 0, 0, &frame), INVALID_INPUT, "samples");
    desc.upscaled_size[0] = desc.upscaled_size[1] = 8;
    FAILS(sastrugi_engine_render_film(ENGINE, SCENE, &desc, 2, 0.01, &frame), INVALID_INPUT, "upscaled_size");
    desc.upscaled_size[0] = desc.upscaled_size[1] = 32;
    OK(sastrugi_engine_render_film(ENGINE, SCENE, &desc, 2, 0.01, &frame));
    TO_FILL(SastrugiFrameInfo, drawn);
    OK(sastrugi_frame_get_info(frame, &drawn));
    REQUIRE(drawn.size[0] == 16 && drawn.render_scale == 1);
    OK(sastrugi_frame_destroy(frame));
    OK(sastrugi_engine_render_settled(ENGINE, SCENE, &desc, &frame));
    OK(sastrugi_frame_destroy(frame));

    float metres;
    const uint8_t *bytes;
    size_t count;
    SastrugiTrails copy;
    OK(sastrugi_scene_copy_trails(SCENE, &copy));
    OK(sastrugi_trails_to_bytes(copy, &bytes, &count));
    OK(sastrugi_trails_from_bytes(bytes, count, &made.SastrugiTrails));
    OK(sastrugi_trails_destroy(copy));
    OK(sastrugi_scene_set_trails(SCENE, (SastrugiTrails){0}));
    OK(sastrugi_scene_get_snow_depth(SCENE, 3, 0, &metres));
    REQUIRE(NEAR(metres, 0.3));
    OK(sastrugi_scene_set_trails(SCENE, made.SastrugiTrails));
    OK(sastrugi_scene_get_snow_depth(SCENE, 3, 0, &metres));
    REQUIRE(NEAR(metres, 0.1));
    OK(sastrugi_scene_set_snow(SCENE, NULL));

    DEFAULTS(SastrugiWindDesc, wind, wind);
    wind.strength = 17;
    FAILS(sastrugi_scene_set_wind(SCENE, &wind), INVALID_INPUT, "strength");
    wind.strength = 3;
    OK(sastrugi_scene_set_wind(SCENE, &wind));
    TO_FILL(SastrugiWindDesc, kept);
    OK(sastrugi_scene_get_wind(SCENE, &kept));
    REQUIRE(kept.strength == 3 && kept.direction[0] == 1);
}

static const SastrugiRule *old_rule;

static void first_cell(void *user, const SastrugiRule *rule) {
    const int32_t start[] = {0, 0, 0}, side = (int32_t)rule->numbers[0], size[] = {side, side, side};
    FAILS(sastrugi_rule_emit(rule, 1, start, size, 0), INVALID_INPUT, "branch");
    OK(sastrugi_rule_emit(rule, 0, start, size, 0));
    *(const SastrugiRule **)user = rule;
}

static void build(void) {
    const char *branch = "then", *number = "side";
    DEFAULTS(SastrugiOperatorDesc, operator, first);
    first.name = "first";
    first.branches = &branch;
    first.numbers = &number;
    first.branch_count = first.number_count = 1;
    first.run = first_cell;
    first.user = &old_rule;
    OK(sastrugi_zone_load("game:/town.toml", NULL, &first, 1, &made.SastrugiZone));
    OK(sastrugi_zone_show(made.SastrugiZone, SCENE, NULL, 0, NULL));

    const SastrugiRay ray = {{4.5, 10, 4.5}, {0, -1, 0}};
    const SastrugiBox player = {{4, 0, 4}, {5, 2, 5}};
    TO_FILL(SastrugiZoneInfo, info);
    FAILS(sastrugi_zone_place(made.SastrugiZone, &ray, "house", &player, 1), INVALID_INPUT, "player");
    OK(sastrugi_zone_get_info(made.SastrugiZone, &info));
    REQUIRE(info.refusal == SASTRUGI_REFUSAL_BLOCKED && strcmp(info.pieces[0], "wall") == 0);

    const SastrugiInstanceId *all;
    const SastrugiProp *props;
    size_t before, count;
    SastrugiBool stepped;
    OK(sastrugi_scene_list_instances(SCENE, &all, &before));
    OK(sastrugi_zone_place(made.SastrugiZone, &ray, "house", NULL, 0));
    OK(sastrugi_zone_list_props(made.SastrugiZone, SASTRUGI_PROPS_SPAWNED, &props, &count));
    REQUIRE(count == 1 && props[0].cell[0] == 4);
    OK(sastrugi_scene_list_instances(SCENE, &all, &count));
    REQUIRE(count == before + 1);
    OK(sastrugi_zone_undo(made.SastrugiZone, &stepped));
    OK(sastrugi_scene_list_instances(SCENE, &all, &count));
    REQUIRE(stepped && count == before);
    double random;
    FAILS(sastrugi_rule_random(old_rule, &random), STALE_HANDLE, "rule");
}

// AddressSanitizer sees these reads, since the library allocates through malloc.
static void hold_on_to_what_was_handed_out(void) {
    SastrugiScene scene;
    SastrugiMaterialId ids[2];
    SastrugiMaterialDesc got[2];
    const char *names[2] = {"first", "second"};
    OK(sastrugi_scene_create(&scene));
    for (int i = 0; i < 2; i++) {
        DEFAULTS(SastrugiMaterialDesc, material, desc);
        desc.name = names[i];
        OK(sastrugi_scene_add_material(scene, &desc, &ids[i]));
        got[i].struct_size = sizeof got[i];
    }
    const SastrugiMaterialId *listed, *again;
    const SastrugiSetting *settings;
    size_t count, setting_count;
    OK(sastrugi_list_settings(&settings, &setting_count));
    OK(sastrugi_scene_list_materials(scene, &listed, &count));
    for (size_t i = 0; i < count; i++) OK(sastrugi_scene_get_material(scene, listed[i], &got[i]));
    for (size_t i = 0; i < count; i++) {
        got[i].roughness = 0.25f;
        OK(sastrugi_scene_set_material(scene, listed[i], &got[i]));
        REQUIRE(strcmp(got[i].name, names[i]) == 0);
    }
    OK(sastrugi_scene_list_materials(scene, &again, &count));
    REQUIRE(again == listed && count == 2);

    TO_FILL(SastrugiFrameInfo, first);
    TO_FILL(SastrugiFrameInfo, second);
    const char *report;
    OK(sastrugi_frame_get_info(made.SastrugiFrame, &first));
    OK(sastrugi_frame_get_report(made.SastrugiFrame, &report));
    OK(sastrugi_frame_get_info(made.SastrugiFrame, &second));
    REQUIRE(strcmp(first.warnings, second.warnings) == 0 && strstr(report, "counters"));

    // The thread's last answer outlasts even its object.
    OK(sastrugi_scene_get_material(scene, ids[1], &got[1]));
    OK(sastrugi_scene_destroy(scene));
    REQUIRE(strcmp(got[1].name, "second") == 0 && strlen(settings[setting_count - 1].key) > 0);
}

static void read_under_an_asset_root(void) {
    FILE *library = fopen("outside.mtl", "w");
    REQUIRE(library && fputs("newmtl a\nKd 1 0 0\n", library) >= 0 && fclose(library) == 0);
    char obj[512], here[256];
    REQUIRE(getcwd(here, sizeof here));
    snprintf(obj, sizeof obj, "mtllib %s/outside.mtl\nusemtl a\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n", here);
    const char *root = ".";
    DEFAULTS(SastrugiLoadDesc, load, how);
    how.asset_roots = &root;
    how.asset_root_count = 1;
    // A program from the first release does not know these two fields.
    const size_t sizes[2] = {offsetof(SastrugiLoadDesc, asset_roots), sizeof how};
    for (int has_root = 0; has_root < 2; has_root++) {
        SastrugiModel model;
        TO_FILL(SastrugiModelInfo, info);
        how.struct_size = sizes[has_root];
        OK(sastrugi_model_from_bytes(obj, strlen(obj), "models/a.obj", &how, &model));
        OK(sastrugi_model_get_info(model, &info));
        REQUIRE(has_root ? !*info.warnings : !!strstr(info.warnings, "asset_roots"));
        OK(sastrugi_model_destroy(model));
    }
}

int main(void) {
    setvbuf(stdout, NULL, _IONBF, 0);
    load_through_callbacks();
    add_from_memory();
    play();
    draw();
    draw_overlays();
    mark_and_vary();
    animate();
    draw_a_second_view();
    change_levels();
    change_things();
    snow_and_wind();
    light_and_fog();
    build();
    make_landscape();
    hold_on_to_what_was_handed_out();
    read_under_an_asset_root();

    int wrong = 0;
    for (Flaw flaw = NULL_POINTERS; flaw != STALE_HANDLES; flaw++) wrong += call_everything(flaw);
    OK(sastrugi_displacement_destroy(made.SastrugiDisplacement));
    OK(sastrugi_layer_map_destroy(made.SastrugiLayerMap));
    OK(sastrugi_terrain_destroy(made.SastrugiTerrain));
    OK(sastrugi_scene_destroy(SCENE));
    OK(sastrugi_mount_destroy(made.SastrugiMount));
    OK(sastrugi_engine_destroy(ENGINE));
    OK(sastrugi_frame_destroy(made.SastrugiFrame));
    OK(sastrugi_model_destroy(made.SastrugiModel));
    OK(sastrugi_shader_pack_destroy(made.SastrugiShaderPack));
    OK(sastrugi_texture_destroy(made.SastrugiTexture));
    OK(sastrugi_trails_destroy(made.SastrugiTrails));
    OK(sastrugi_triangles_destroy(made.SastrugiTriangles));
    OK(sastrugi_zone_destroy(made.SastrugiZone));
    made.SastrugiSurface.id = made.SastrugiScene.id;
    wrong += call_everything(STALE_HANDLES);
    REQUIRE(wrong == 0 && open_files == 0);
    return 0;
}
