// What a game needs between levels: streaming that does not wait, making a scene ready, cancelling,
// and rays from several threads. Storage that blocks stands in for slow work, so nothing is timed.
#define _DEFAULT_SOURCE
#include <unistd.h>

#include "c_api.h"

enum { SIDE = 64 };

// Rough ground of several pages, a metre wide, that faces +Z.
static SastrugiModel ground(float roughness) {
    static float positions[SIDE * SIDE][3];
    static uint32_t triangles[SIDE * SIDE * 6];
    DEFAULTS(SastrugiMeshDesc, mesh, mesh);
    for (uint32_t at = 0; at < SIDE * SIDE; at++) {
        const float point[] = {(float)(at % SIDE) / SIDE, (float)(at / SIDE) / SIDE, roughness * (at * at % 7)};
        const uint32_t quad[] = {at, at + 1, at + SIDE, at + 1, at + SIDE + 1, at + SIDE};
        memcpy(positions[at], point, sizeof point);
        if (at % SIDE == SIDE - 1 || at / SIDE == SIDE - 1) continue;
        memcpy(triangles + 3 * mesh.triangle_count, quad, sizeof quad);
        mesh.triangle_count += 2;
    }
    mesh.positions = positions[0];
    mesh.vertex_count = SIDE * SIDE;
    mesh.triangles = triangles;
    SastrugiModel model;
    OK(sastrugi_model_from_mesh(&mesh, NULL, &model));
    return model;
}

// Destroys the model.
static void place(SastrugiScene scene, SastrugiModel model, double x) {
    SastrugiInstanceId id;
    DEFAULTS(SastrugiInstanceDesc, instance, instance);
    instance.transform.position[0] = x;
    OK(sastrugi_scene_add_model(scene, model, &instance.model));
    OK(sastrugi_scene_add_instances(scene, &instance, 1, &id));
    OK(sastrugi_model_destroy(model));
}

static uint64_t draw_and_count(SastrugiEngine engine, SastrugiScene scene, const SastrugiFrameDesc *desc, const char *counter) {
    SastrugiFrame frame;
    uint64_t count;
    OK(sastrugi_engine_render(engine, scene, desc, &frame));
    OK(sastrugi_frame_get_counter(frame, counter, &count));
    OK(sastrugi_frame_destroy(frame));
    return count;
}

static void stream_and_prepare(void) {
    const char *settings[] = {"aa=off", "shadows.enabled=false", "fog.enabled=false", "ambient_occlusion.enabled=false"};
    SastrugiEngine engine;
    SastrugiScene scenes[3];
    DEFAULTS(SastrugiEngineDesc, engine, how);
    how.settings = settings;
    how.setting_count = 4;
    OK(sastrugi_engine_create(&how, &engine));
    for (int i = 0; i < 3; i++) {
        OK(sastrugi_scene_create(&scenes[i]));
        place(scenes[i], ground(0.001f * (float)(i + 1)), 0);
    }
    DEFAULTS(SastrugiFrameDesc, frame, desc);
    desc.size[0] = desc.size[1] = 16;
    REQUIRE(desc.wait_for_streaming && draw_and_count(engine, scenes[0], &desc, "geometry_bytes_missing") == 0);
    desc.wait_for_streaming = 0;
    REQUIRE(draw_and_count(engine, scenes[1], &desc, "geometry_bytes_missing") > 0);
    while (draw_and_count(engine, scenes[1], &desc, "geometry_bytes_missing") > 0) continue;

    OK(sastrugi_scene_build_ahead(scenes[2], engine, &desc));
    for (SastrugiBool is_ready = 0; !is_ready; usleep(5000)) {
        OK(sastrugi_engine_prepare(engine, scenes[2], &desc, &is_ready));
    }
    REQUIRE(draw_and_count(engine, scenes[2], &desc, "geometry_bytes_missing") == 0);
    REQUIRE(draw_and_count(engine, scenes[0], &desc, "geometry_bytes_loaded") == 0);
    for (int i = 0; i < 3; i++) OK(sastrugi_scene_destroy(scenes[i]));
    OK(sastrugi_engine_destroy(engine));
}

#ifndef _WIN32
#include <pthread.h>
#include <semaphore.h>

static sem_t entered, released;
// Whether the next read waits to be released.
static volatile int blocks;

static SastrugiBool open_file(void *user, const char *path, void **file, uint64_t *size) {
    (void)user;
    if (!(*file = fopen(path, "rb"))) return 0;
    fseek(*file, 0, SEEK_END);
    *size = (uint64_t)ftell(*file);
    return 1;
}

static SastrugiBool read_file(void *user, void *file, uint64_t offset, void *into, size_t size) {
    (void)user;
    if (blocks) {
        blocks = 0;
        sem_post(&entered);
        sem_wait(&released);
    }
    return pread(fileno(file), into, size, (off_t)offset) == (ssize_t)size;
}

static void close_file(void *user, void *file) {
    (void)user;
    fclose(file);
}

static void cast_at(SastrugiScene scene, double x) {
    const SastrugiRayCast ray = {{x + 0.5, 0.5, 1}, {0, 0, -1}, 10};
    SastrugiRayHit hit;
    OK(sastrugi_scene_cast_rays(scene, &ray, 1, NULL, &hit));
    REQUIRE(hit.is_hit && hit.distance > 0.99);
}

static void *cast_at_the_stored_model(void *scene) {
    cast_at(*(SastrugiScene *)scene, 5);
    return NULL;
}

// A call that waited for the blocked read would never return.
static void go_on_while_storage_blocks(void) {
    SastrugiMount mount;
    SastrugiScene scene;
    SastrugiModel model = ground(0.001f), stored;
    DEFAULTS(SastrugiMountDesc, mount, slow);
    slow.folder = "slow:";
    slow.open = open_file;
    slow.read = read_file;
    slow.close = close_file;
    OK(sastrugi_mount_create(&slow, &mount));
    OK(sastrugi_model_save(model, "ground.sgeo"));
    OK(sastrugi_model_load("slow:/ground.sgeo", NULL, &stored));
    OK(sastrugi_scene_create(&scene));
    place(scene, model, 0);
    place(scene, stored, 5);

    pthread_t thread;
    blocks = 1;
    REQUIRE(pthread_create(&thread, NULL, cast_at_the_stored_model, &scene) == 0);
    sem_wait(&entered);
    cast_at(scene, 0);
    sem_post(&released);
    pthread_join(thread, NULL);
    OK(sastrugi_scene_destroy(scene));

    DEFAULTS(SastrugiLoadDesc, load, how);
    how.in_background = blocks = 1;
    OK(sastrugi_scene_load("slow:/ground.sgeo", &how, &scene));
    sem_wait(&entered);
    SastrugiBool is_ready;
    DEFAULTS(SastrugiFrameDesc, frame, desc);
    OK(sastrugi_engine_prepare(ENGINE, scene, &desc, &is_ready));
    REQUIRE(!is_ready);
    OK(sastrugi_scene_destroy(scene));
    sem_post(&released);
    OK(sastrugi_mount_destroy(mount));
}
#endif

void change_levels(void) {
    stream_and_prepare();
#ifndef _WIN32
    REQUIRE(sem_init(&entered, 0, 0) == 0 && sem_init(&released, 0, 0) == 0);
    alarm(300);
    go_on_while_storage_blocks();
    alarm(0);
#endif
}
