// The twin in C of mod.rs, which lists the commands. It is built with the release's header.

#define _POSIX_C_SOURCE 200809L
#include <math.h>
#include <sastrugi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static SastrugiEngine engine;
static SastrugiScene scene;
static SastrugiFrameDesc options;
static SastrugiInstanceId *movers;
static SastrugiTransform *transforms;
static size_t mover_count;

static void check(SastrugiStatus status) {
    if (status != SASTRUGI_STATUS_OK) {
        fprintf(stderr, "%s\n", sastrugi_last_error());
        exit(1);
    }
}

static double now_ms(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e3 + time.tv_nsec * 1e-6;
}

// Returns the frame's CPU milliseconds.
static double draw(const char *image_path) {
    SastrugiFrame frame;
    SastrugiFrameInfo info = {.struct_size = sizeof info};
    check(sastrugi_engine_render(engine, scene, &options, &frame));
    check(sastrugi_frame_get_info(frame, &info));
    if (image_path) check(sastrugi_frame_save_image(frame, image_path));
    check(sastrugi_frame_destroy(frame));
    options.time += 1.0 / 60.0;
    return info.cpu_ms;
}

static double settle(void) {
    SastrugiFrame frame;
    uint64_t triangles;
    check(sastrugi_engine_render_settled(engine, scene, &options, &frame));
    check(sastrugi_frame_get_counter(frame, "triangles", &triangles));
    check(sastrugi_frame_destroy(frame));
    return (double)triangles;
}

static void choose_movers(void) {
    const SastrugiInstanceId *all;
    size_t count;
    check(sastrugi_scene_list_instances(scene, &all, &count));
    mover_count = (count + 99) / 100;
    movers = calloc(mover_count, sizeof *movers);
    transforms = calloc(mover_count, sizeof *transforms);
    if (!movers || !transforms) exit(1);
    for (size_t i = 0; i < mover_count; i++) movers[i] = all[100 * i];
    for (size_t i = 0; i < mover_count; i++) {
        SastrugiInstanceDesc desc = {.struct_size = sizeof desc};
        check(sastrugi_scene_get_instance(scene, movers[i], &desc));
        transforms[i] = desc.transform;
    }
}

static double cost_of_moving(void) {
    if (!movers) choose_movers();
    double still_ms = draw(NULL), step = 0.05 * cos(options.time);
    for (size_t i = 0; i < mover_count; i++) transforms[i].position[0] += step;
    double start = now_ms();
    check(sastrugi_scene_set_transforms(scene, movers, transforms, mover_count));
    double edit_ms = now_ms() - start;
    double moving_ms = draw(NULL);
    draw(NULL);
    return edit_ms + moving_ms - still_ms;
}

int main(void) {
    char line[8192];
    check(sastrugi_frame_desc_init(&options, sizeof options));
    while (fgets(line, sizeof line, stdin)) {
        double start = now_ms(), answer = 0;
        int input = 0;
        line[strcspn(line, "\n")] = 0;
        if (sscanf(line, "open %u %u %n", &options.size[0], &options.size[1], &input) == 2) {
            check(sastrugi_scene_load(line + input, NULL, &scene));
            check(sastrugi_engine_create(NULL, &engine));
            check(sastrugi_engine_use_scene_settings(engine, scene));
            // As in the twin in Rust. The release has neither rays nor their settings.
            sastrugi_engine_set_setting(engine, "gi.enabled", "false");
            sastrugi_engine_set_setting(engine, "reflections.enabled", "false");
            draw(NULL);
        } else if (!strcmp(line, "settle")) {
            answer = settle();
        } else if (!strcmp(line, "frame")) {
            draw(NULL);
            answer = now_ms() - start;
        } else if (!strcmp(line, "move")) {
            answer = cost_of_moving();
        } else if (!strncmp(line, "save ", 5)) {
            draw(line + 5);
        } else {
            fprintf(stderr, "unknown command %s\n", line);
            return 1;
        }
        printf("%f\n", answer);
        fflush(stdout);
    }
    check(sastrugi_engine_destroy(engine));
    check(sastrugi_scene_destroy(scene));
    return 0;
}
