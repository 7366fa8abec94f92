// Every function of the header, called with arguments that are fine but for one kind of flaw: first
// in every argument that can have it, and then in one argument at a time.
#include "c_api.h"

enum { EVERYWHERE = -1 };

static Flaw flaw;
// Which of the call's chances for the flaw is taken, and how many there have been.
static int place, chances;
static void *blocks[16];
static size_t block_count;
static int wrong, calls;

static int has(Flaw kind) {
    if (flaw != kind) return 0;
    return chances++ == place || place == EVERYWHERE;
}

// On the heap and no larger than it says, so that the sanitizer sees a copy that goes beyond it.
static void *block(size_t size) {
    return blocks[block_count++] = calloc(size, 1);
}

static void free_blocks(void) {
    while (block_count > 0) free(blocks[--block_count]);
}

static void *sized(size_t size, const void *contents) {
    if (has(NULL_POINTERS)) return NULL;
    // No release has had this size, since every struct is aligned for its first field.
    if (has(TRUNCATED_STRUCTS)) size -= 4;
    void *bytes = block(size);
    if (contents) memcpy(bytes, contents, size);
    memcpy(bytes, &size, sizeof size);
    return bytes;
}

static void *with_defaults(SastrugiStatus status, size_t size) {
    OK(status);
    return sized(size, blocks[block_count - 1]);
}

static const char *text(void) {
    return has(NULL_POINTERS) ? NULL : has(INVALID_TEXT) ? "caf\xe9" : "name";
}

static uint64_t number(uint64_t id) {
    has(STALE_HANDLES);
    return has(UNKNOWN_HANDLES) ? ~id : id;
}

static void *memory(void) {
    return has(NULL_POINTERS) ? NULL : block(256);
}

#define HANDLE(Type) (Type){number(made.Type.id)}
#define TEXT text()
#define DESC(Type, init) with_defaults(init(block(sizeof(Type)), sizeof(Type)), sizeof(Type))
#define INFO(Type) sized(sizeof(Type), NULL)
#define MEMORY memory()

static int is_listed(const char *list, const char *name) {
    const char *found = strstr(list, name);
    return found && found[strlen(name)] == ' ';
}

static void judge(const char *name, SastrugiStatus status) {
    const char *const WORDS[] = {"null", "bytes, not", "UTF-8", "gone", "gone"};
    // The header allows null for all their pointers.
    const char *const TAKE_NULL = "sastrugi_scene_set_height_fog sastrugi_scene_set_material_shader "
                                  "sastrugi_scene_set_material_texture sastrugi_scene_set_snow sastrugi_set_log ";
    // These calls have a second fault, such as a matrix of zeros, which they may name first.
    const char *const HAVE_ANOTHER = "sastrugi_rule_emit sastrugi_rule_is_covered sastrugi_rule_random "
                                     "sastrugi_scene_attach_to_joint sastrugi_scene_get_joint_matrices "
                                     "sastrugi_scene_set_camera_matrices sastrugi_scene_set_light_profile "
                                     "sastrugi_engine_submit_views_to sastrugi_scene_set_view_camera_matrices "
                                     "sastrugi_surface_create sastrugi_zone_begin_stroke sastrugi_zone_load ";
    const char *message = sastrugi_last_error();
    const int failed = status != SASTRUGI_STATUS_OK;
    int is_right = failed;
    if (place == EVERYWHERE) {
        const int is_named = strstr(message, WORDS[flaw]) || is_listed(HAVE_ANOTHER, name);
        is_right = flaw == NULL_POINTERS && is_listed(TAKE_NULL, name) ? !failed : failed && is_named;
    } else if (flaw == NULL_POINTERS) {
        // Many a single pointer may be null.
        is_right = 1;
    } else if (flaw == UNKNOWN_HANDLES) {
        // A terrain belongs to no scene, so its material is checked when it is given to one.
        is_right |= is_listed("sastrugi_terrain_set_material ", name);
    }
    is_right &= status != SASTRUGI_STATUS_INTERNAL;
    if (!is_right) printf("%s with flaw %d at %d gave %d: %s\n", name, (int)flaw, place, (int)status, message);
    wrong += !is_right;
    calls++;
}

static void touch(int unused, ...) {
    (void)unused;
}

// The arguments are put together once to count the chances, and then for each call.
#define CALL(name, ...)                                                     \
    do {                                                                    \
        chances = 0;                                                        \
        touch(0, __VA_ARGS__);                                              \
        const int count = chances, singly = count > 1 && flaw != STALE_HANDLES; \
        for (place = EVERYWHERE; count > 0 && place < count * singly; place++) { \
            free_blocks();                                                  \
            chances = 0;                                                    \
            judge(#name, name(__VA_ARGS__));                                \
        }                                                                   \
        free_blocks();                                                      \
    } while (0)

int call_everything(Flaw kind) {
    flaw = kind;
    wrong = calls = 0;
#include "every_call.inc"
    printf("%d calls with flaw %d\n", calls, (int)kind);
    REQUIRE(calls > 20);
    return wrong;
}
