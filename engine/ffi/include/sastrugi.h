// Sastrugi's C interface. It is generated: change engine/ffi/src, then run `tools/dev header`.
//
// Space is right-handed with Y up. Units are metres, seconds and degrees, and colours are linear.
// Quaternions are x, y, z, w, and matrices run column by column. Text and paths are UTF-8.
//
// Errors    A function returns a status, and sastrugi_last_error() says what went wrong. No panic
//           or exception crosses the boundary, and none may leave a callback.
// Handles   A handle is a number, and 0 is none. One that was destroyed or removed is refused for
//           ever. Destroy each handle that you get, in any order; destroying none does nothing.
//           An ID names a part of a scene, and goes with the scene.
// Structs   One that starts with `struct_size` may grow in later releases. Fill a descriptor with
//           its init function, which you give `sizeof` of it, and then assign fields: zero means
//           zero, not a default. For a struct that a function fills, set `struct_size` first.
// Memory    A call keeps no pointer that you pass, except for callbacks and their `user`. Text and
//           arrays that it hands out stay valid while the object or the part of a scene that they
//           describe lives unchanged, and in any case until the same thread next gets either from a
//           call. A pointer may be null only where that is said, or where it points to no elements.
// Threads   Any thread may call any function. Calls on one object take turns, except that rays
//           are cast side by side. Callbacks come on any thread, also several at once, and a call
//           into Sastrugi from one is refused.

#ifndef SASTRUGI_H
#define SASTRUGI_H

#include <stddef.h>
#include <stdint.h>

// sRGB colour and linear alpha.
#define SASTRUGI_SLOT_BASE_COLOR 0

// Roughness in green, metallic in blue.
#define SASTRUGI_SLOT_METALLIC_ROUGHNESS 1

// Tangent-space normals, green pointing to the image's top.
#define SASTRUGI_SLOT_NORMAL 2

// Ambient occlusion in red.
#define SASTRUGI_SLOT_OCCLUSION 3

// sRGB colour.
#define SASTRUGI_SLOT_EMISSIVE 4

// Multiplies `specular` by its alpha.
#define SASTRUGI_SLOT_SPECULAR 5

// sRGB colour.
#define SASTRUGI_SLOT_SPECULAR_COLOR 6

// Multiplies `clearcoat` by its red.
#define SASTRUGI_SLOT_CLEARCOAT 7

// Multiplies `clearcoat_roughness` by its green.
#define SASTRUGI_SLOT_CLEARCOAT_ROUGHNESS 8

// The clear coat's tangent-space normals. Without it the coat has the mesh's.
#define SASTRUGI_SLOT_CLEARCOAT_NORMAL 9

// sRGB colour.
#define SASTRUGI_SLOT_SHEEN_COLOR 10

// Multiplies `sheen_roughness` by its alpha.
#define SASTRUGI_SLOT_SHEEN_ROUGHNESS 11

// The direction in tangent space in red and green, and the strength in blue.
#define SASTRUGI_SLOT_ANISOTROPY 12

// Multiplies `iridescence` by its red.
#define SASTRUGI_SLOT_IRIDESCENCE 13

// Its green goes from the film's least thickness to its greatest.
#define SASTRUGI_SLOT_IRIDESCENCE_THICKNESS 14

// Multiplies `translucency` by its alpha.
#define SASTRUGI_SLOT_TRANSLUCENCY 15

// sRGB colour.
#define SASTRUGI_SLOT_TRANSLUCENCY_COLOR 16

// Multiplies `transmission` by its red.
#define SASTRUGI_SLOT_TRANSMISSION 17

// Multiplies `thickness` by its green.
#define SASTRUGI_SLOT_THICKNESS 18

// How a call went. Later releases may add kinds of failure.
typedef enum SastrugiStatus {
  SASTRUGI_STATUS_OK = 0,
  // A value, a pointer, a struct's size or a file's contents make no sense.
  SASTRUGI_STATUS_INVALID_INPUT = 1,
  // A handle was destroyed, or an ID's object was removed or belongs to another scene.
  SASTRUGI_STATUS_STALE_HANDLE = 2,
  // An object cannot be removed while others refer to it.
  SASTRUGI_STATUS_IN_USE = 3,
  // A stated limit would be passed.
  SASTRUGI_STATUS_LIMIT = 4,
  // A file cannot be read or written.
  SASTRUGI_STATUS_IO = 5,
  // This release or this machine lacks the feature.
  SASTRUGI_STATUS_UNAVAILABLE = 6,
  // A material's GLSL does not compile.
  SASTRUGI_STATUS_MATERIAL = 7,
  // There is no fit Vulkan device, or it failed: see sastrugi_last_error_is_device_lost and
  // sastrugi_last_error_is_out_of_memory.
  SASTRUGI_STATUS_DEVICE = 8,
  // A bug in Sastrugi. The objects that the call was given can now only be destroyed.
  SASTRUGI_STATUS_INTERNAL = 9,
} SastrugiStatus;

// 0 is false, and all else true.
typedef uint32_t SastrugiBool;

typedef uint32_t SastrugiLogLevel;

typedef struct SastrugiMountDesc {
  size_t struct_size;
  // Every path that starts with this folder is served by the callbacks. It need not exist.
  const char *folder;
  void *user;
  // Opens a path below the folder, which has `/` between its parts and no `.` or `..`. It sets
  // `file` to anything, and `size` to the length in bytes, or returns false if there is no file.
  SastrugiBool (*open)(void *user, const char *path, void **file, uint64_t *size);
  // Copies exactly `size` bytes from `offset` on, which lie within the file, or returns false.
  // Several threads may read one file at once.
  SastrugiBool (*read)(void *user, void *file, uint64_t offset, void *into, size_t size);
  // Ends each successful `open`. A .sgeo stays open while a model, scene or engine holds it,
  // even after the mount has gone.
  void (*close)(void *user, void *file);
} SastrugiMountDesc;

// A folder whose files the program serves.
typedef struct SastrugiMount {
  uint64_t id;
} SastrugiMount;

typedef uint32_t SastrugiDeviceKind;

typedef struct SastrugiDevice {
  const char *name;
  const char *driver;
  // What Sastrugi needs and the device lacks, a line for each. Empty when it is fit.
  const char *lacks;
  SastrugiDeviceKind kind;
} SastrugiDevice;

typedef struct SastrugiSetting {
  // Such as "lod.pixel_error".
  const char *key;
  const char *default_value;
  // The values that it takes, in words.
  const char *values;
  const char *description;
} SastrugiSetting;

// Shaders that were compiled ahead of time. An engine adds those that it lacks, so draw your scenes
// once with an empty pack, save it, and ship it.
typedef struct SastrugiShaderPack {
  uint64_t id;
} SastrugiShaderPack;

typedef struct SastrugiVulkanQueue {
  // A VkQueue.
  void *queue;
  uint32_t family;
  // Called around each use of the queue, on the thread that is calling the engine. Both may be
  // null if no other thread uses the queue meanwhile.
  void (*lock)(void *user);
  void (*unlock)(void *user);
  void *user;
} SastrugiVulkanQueue;

// The program's own Vulkan objects, which must outlive the engine.
typedef struct SastrugiVulkanDesc {
  size_t struct_size;
  // Its vkGetInstanceProcAddr, cast.
  void (*get_instance_proc_addr)(void);
  // A VkInstance for Vulkan 1.2 or later. It needs no extensions.
  void *instance;
  // A VkPhysicalDevice.
  void *physical_device;
  // A VkDevice.
  void *device;
  // The VkDeviceCreateInfo that made it, which says what is turned on.
  const void *device_create_info;
  // A queue for graphics and compute.
  struct SastrugiVulkanQueue queue;
  // A queue of a compute-only family, or null.
  struct SastrugiVulkanQueue compute_queue;
} SastrugiVulkanDesc;

typedef uint32_t SastrugiWindowSystem;

typedef struct SastrugiSurfaceDesc {
  size_t struct_size;
  SastrugiWindowSystem system;
  void *display;
  size_t window;
  // Of the window's inside, in pixels.
  uint32_t size[2];
} SastrugiSurfaceDesc;

typedef struct SastrugiEngineDesc {
  size_t struct_size;
  // Each is "KEY=VALUE". Those under `gpu` are read only now.
  const char *const *settings;
  size_t setting_count;
  // Where compiled shaders are kept: null for the user's cache folder, empty for nowhere.
  const char *cache_dir;
  // May be none.
  struct SastrugiShaderPack shader_pack;
  // The program's own device. With null, Sastrugi opens one.
  const struct SastrugiVulkanDesc *vulkan;
  // Opens a device that can draw into a surface.
  SastrugiBool window;
  // Loads RenderDoc, and fails if it is not installed.
  SastrugiBool capture;
  // Has shaders carry their source, for RenderDoc's debugger.
  SastrugiBool shader_debug_info;
  // Opens the best device that can present to this window, which on a laptop or with several
  // cards need not be the best of all. It implies `window`, and may be null.
  const struct SastrugiSurfaceDesc *for_surface;
  // Has reports list each program with the driver's statistics.
  SastrugiBool program_statistics;
} SastrugiEngineDesc;

// Draws scenes on a Vulkan device.
typedef struct SastrugiEngine {
  uint64_t id;
} SastrugiEngine;

typedef struct SastrugiEngineInfo {
  size_t struct_size;
  struct SastrugiDevice device;
  // The compiler's lines for materials in use that do not compile. Empty if there are none.
  const char *material_errors;
  // All that `gpu.validation` has reported.
  const char *validation_messages;
  // Whether the last frame was sent while materials were still compiling.
  SastrugiBool is_compiling;
  // Whether RenderDoc is loaded.
  SastrugiBool can_capture;
} SastrugiEngineInfo;

// What there is to draw. It needs no engine, and an edit that fails changes nothing.
typedef struct SastrugiScene {
  uint64_t id;
} SastrugiScene;

typedef struct SastrugiInstanceId {
  uint64_t id;
} SastrugiInstanceId;

typedef struct SastrugiViewId {
  uint64_t id;
} SastrugiViewId;

// A border round what can be seen of some instances.
typedef struct SastrugiOutlineDesc {
  size_t struct_size;
  const struct SastrugiInstanceId *instances;
  size_t instance_count;
  // The one view that shows it, or none for all views of the frame's picture.
  struct SastrugiViewId view;
  // Linear RGB and alpha, each from 0 to 1; orange by default.
  float color[4];
  // In pixels, up to 12; 2 by default.
  float width;
} SastrugiOutlineDesc;

// A smooth line in the world, with round ends. It is not lit, exposed or fogged.
typedef struct SastrugiLine {
  double from[3];
  double to[3];
  // Linear RGB and alpha, each from 0 to 1.
  float color[4];
  // In pixels, up to 64.
  float width;
  // Whether surfaces hide it. One that lies on a surface is still seen.
  SastrugiBool depth_test;
  // The one view that shows it, or none for all views of the frame's picture.
  struct SastrugiViewId view;
} SastrugiLine;

// A corner of a 2D triangle. It is laid out like Dear ImGui's ImDrawVert.
typedef struct SastrugiOverlayVertex {
  // To the right and down from the picture's top left corner.
  float position[2];
  float uv[2];
  // sRGB and alpha. It multiplies the texture.
  uint8_t color[4];
} SastrugiOverlayVertex;

// A mipmapped 2D or 3D image and the way it is sampled. A scene keeps what it needs of it.
typedef struct SastrugiTexture {
  uint64_t id;
} SastrugiTexture;

// Triangles of an overlay that share a texture and a clip rectangle.
typedef struct SastrugiOverlayDraw {
  // Its part of the indices: three for each triangle.
  uint32_t first_index;
  uint32_t index_count;
  // Added to each of them.
  uint32_t vertex_offset;
  // Whether it is drawn only within `clip`: a left, top, width and height.
  SastrugiBool is_clipped;
  float clip[4];
  // A 2D texture, or none for white. Its bytes are shown as they are.
  struct SastrugiTexture texture;
} SastrugiOverlayDraw;

// 2D triangles over a frame's picture, as in one of Dear ImGui's draw lists. They are drawn in order,
// from both sides, and blended as sRGB values.
typedef struct SastrugiOverlayDesc {
  size_t struct_size;
  const struct SastrugiOverlayVertex *vertices;
  size_t vertex_count;
  const void *indices;
  size_t index_count;
  const struct SastrugiOverlayDraw *draws;
  size_t draw_count;
  // The bytes of an index: 4, as by default, or 2.
  uint32_t index_size;
  // Whether colours and textures have been multiplied by their alpha.
  SastrugiBool premultiplied;
  // The picture's width and height in the units of the positions and clip rectangles. If both are
  // 0, as by default, those are pixels.
  float size[2];
} SastrugiOverlayDesc;

typedef struct SastrugiFrameDesc {
  size_t struct_size;
  // In pixels; 1280x720 by default.
  uint32_t size[2];
  // In seconds, for hooks and a scene file's keys.
  double time;
  // A name that `--view` takes, or null for "lit".
  const char *view;
  // Says that the camera jumped, so the last frame is no guide to this one.
  SastrugiBool camera_cut;
  // Which pictures are read back. By default only sRGB is.
  SastrugiBool read_srgb;
  SastrugiBool read_linear;
  SastrugiBool read_depth;
  // Asks what is drawn at `pick_pixel`, counted from the top left.
  SastrugiBool pick;
  uint32_t pick_pixel[2];
  // Shifts the picture by `jitter` pixels to the right and down, in place of the jitter of `aa`.
  SastrugiBool use_jitter;
  float jitter[2];
  // Compiles new materials before drawing, by default. Else they compile in the background.
  SastrugiBool wait_for_shaders;
  // Ignored. The first release had padding here.
  uint32_t reserved;
  // Loads the geometry and textures that are due before drawing, by default. Else frames are drawn
  // coarser until those have loaded in the background.
  SastrugiBool wait_for_streaming;
  // Asks which instances are seen within a left, top, width and height, in pixels: see
  // sastrugi_frame_list_picked_instances. It is empty by default.
  uint32_t pick_rectangle[4];
  // Borders round instances, 4 at most. These, the lines and the overlays are drawn in this order,
  // and only into the picture for a display.
  const struct SastrugiOutlineDesc *outlines;
  size_t outline_count;
  const struct SastrugiLine *lines;
  size_t line_count;
  const struct SastrugiOverlayDesc *overlays;
  size_t overlay_count;
  // The size that your own upscaler gives the picture, or zeros. Geometry, textures and shadows
  // get the detail for that, and `size` may change in any frame.
  uint32_t upscaled_size[2];
} SastrugiFrameDesc;

// A finished frame.
typedef struct SastrugiFrame {
  uint64_t id;
} SastrugiFrame;

typedef struct SastrugiMaterialId {
  uint64_t id;
} SastrugiMaterialId;

// The pictures start with the top row, last as long as the frame, and are null unless asked for.
typedef struct SastrugiFrameInfo {
  size_t struct_size;
  // How many frames the engine drew before this one.
  uint64_t index;
  uint32_t size[2];
  // Tone-mapped RGBA.
  const uint8_t *srgb;
  // Linear RGBA before exposure.
  const float *linear;
  // Metres along the view axis; infinite where nothing is drawn.
  const float *depth;
  // What is drawn at the pixel that was asked for; none over the background.
  struct SastrugiInstanceId picked_instance;
  struct SastrugiMaterialId picked_material;
  float picked_depth;
  // Whether drawing the same scene again would no longer change the picture.
  SastrugiBool is_settled;
  double wall_ms;
  double cpu_ms;
  double gpu_ms;
  // Where the picture is not what was asked for, a line for each.
  const char *warnings;
  // The scale that was used. It lies below the setting while `dynamic_scale` holds a frame time.
  float render_scale;
} SastrugiFrameInfo;

typedef struct SastrugiPassTime {
  // It starts with its feature, as in "visibility/raster". Passes differ between releases.
  const char *name;
  // After the start of the frame's first pass.
  double start_ms;
  double ms;
  SastrugiBool is_on_compute_queue;
} SastrugiPassTime;

// An image with optimal tiling, one sample and VK_IMAGE_USAGE_TRANSFER_DST_BIT. Its first level
// and layer are replaced, whatever layout they are in.
typedef struct SastrugiVulkanImage {
  // A VkImage, or 0 for none.
  uint64_t image;
  // Its VkFormat.
  int32_t format;
  // The VkImageLayout to leave it in.
  int32_t layout;
  // Width, height and depth.
  uint32_t size[3];
} SastrugiVulkanImage;

// A timeline semaphore's value. A binary semaphore will do too.
typedef struct SastrugiVulkanPoint {
  // A VkSemaphore, or 0 for none.
  uint64_t semaphore;
  uint64_t value;
} SastrugiVulkanPoint;

// The images that a frame fills, top row first. All but `fog` have the frame's size.
typedef struct SastrugiTargetsDesc {
  size_t struct_size;
  // For a display. R8G8B8A8 or B8G8R8A8, as UNORM or SRGB: the bytes are sRGB either way.
  struct SastrugiVulkanImage srgb;
  // Radiance times the setting `exposure`, before bloom and tone mapping. R16G16B16A16_SFLOAT,
  // R32G32B32A32_SFLOAT or B10G11R11_UFLOAT_PACK32.
  struct SastrugiVulkanImage linear;
  // Device depth, as the camera's `clip_from_view` maps it. D32_SFLOAT or R32_SFLOAT.
  struct SastrugiVulkanImage depth;
  // The pixels by which each point has moved since the last frame, to the right and down,
  // without jitter. R16G16_SFLOAT.
  struct SastrugiVulkanImage motion;
  // As SastrugiFogGrid describes. R16G16B16A16_SFLOAT, 3D.
  struct SastrugiVulkanImage fog;
  // Waited for before any of the images is touched. Submit its signal first, since a call
  // may wait for this frame.
  struct SastrugiVulkanPoint wait;
  // Signalled when the images are filled and in their layouts, unless the frame is refused.
  struct SastrugiVulkanPoint signal;
} SastrugiTargetsDesc;

// What to turn on when making a device. What it points to lasts for ever, so that the device's
// VkDeviceCreateInfo stays whole until an engine has read it.
typedef struct SastrugiVulkanRequirements {
  size_t struct_size;
  // The device extensions that Sastrugi needs, and those that it would use.
  const char *const *extensions;
  size_t extension_count;
  // A VkPhysicalDeviceFeatures2 with its chain, for VkDeviceCreateInfo::pNext. The chain holds
  // the features of Vulkan 1.1, 1.2 and the extensions. Turn on more, or add to it, as you like.
  void *features;
  // A family for graphics and compute. Any other such family will do too.
  uint32_t queue_family;
  // Whether there is a compute-only family. With a queue of it, fog overlaps the rest of a frame.
  SastrugiBool has_compute_queue_family;
  uint32_t compute_queue_family;
} SastrugiVulkanRequirements;

// For a point at `pixel`, `depth` metres along the view axis, sample the fog's image with a linear
// filter and clamped edges at `uv = pixel * uv_per_pixel` and
// `w = log2(depth * depth_scale + 1) * w_scale + w_bias`. Then `color = color * fog.a + fog.rgb`.
typedef struct SastrugiFogGrid {
  size_t struct_size;
  // In texels.
  uint32_t size[3];
  float uv_per_pixel[2];
  float depth_scale;
  float w_scale;
  float w_bias;
} SastrugiFogGrid;

// The inside of a window.
typedef struct SastrugiSurface {
  uint64_t id;
} SastrugiSurface;

typedef struct SastrugiTextureInfo {
  size_t struct_size;
  // The view that draws it, or none.
  struct SastrugiViewId view;
  SastrugiBool is_editable;
  // Whether its texels are floats, rather than bytes.
  SastrugiBool holds_floats;
} SastrugiTextureInfo;

typedef uint32_t SastrugiWrap;

// Moves one material's triangles along their normals, by `(height - midlevel) * height_scale`.
typedef struct SastrugiDisplacementRuleDesc {
  size_t struct_size;
  // The heightmap's width and height, and its values in rows from the top.
  uint32_t size[2];
  const float *heights;
  float height_scale;
  float midlevel;
  // If negative, as by default, the heightmap lies as the base colour texture does.
  int32_t uv_set;
  float uv_scale[2];
  SastrugiWrap wrap;
  // Leaves open borders as they are. Load the model with `lock_borders` too.
  SastrugiBool pin_borders;
  // The metres over which the surface gives way to a seam or a pinned border. If negative, as by
  // default, twice the furthest that anything moves.
  float blend;
  // For a material whose normal map already shows the relief.
  SastrugiBool keep_normals;
} SastrugiDisplacementRuleDesc;

// Rules that cut coarse meshes into triangles which follow heightmaps. They are checked when used.
typedef struct SastrugiDisplacement {
  uint64_t id;
} SastrugiDisplacement;

// Where a model's branches come from.
typedef uint32_t SastrugiBranchSource;

// How a model's motion in wind is baked.
typedef struct SastrugiWindBake {
  // If not, the model stands still.
  SastrugiBool is_on;
  SastrugiBranchSource source;
  // From 1 to 4,096.
  uint32_t max_branches;
  // Multiplies how far branches bend, from 0 to 4.
  float flexibility;
  // The length of the loop, from 1 to 50.
  float seconds;
} SastrugiWindBake;

// How something is loaded, and how its meshes are cooked. A pointer to one may always be null.
typedef struct SastrugiLoadDesc {
  size_t struct_size;
  // Where cooked models are kept: null for the user's cache folder, empty for nowhere.
  const char *cache_dir;
  // Gives the handle at once, and loads on another thread. Its poll function says whether that
  // is done, and fails if the loading did. Destroying the handle cancels the loading at once,
  // and any other use of it waits.
  SastrugiBool in_background;
  // Keeps foliage from thinning out in the distance. This and the rest, up to `wind`, do not apply
  // to a scene file or a .sgeo.
  SastrugiBool preserve_area;
  // The power of two that positions are rounded to. If negative, as by default, it follows the
  // mesh's size.
  double grid_step;
  // Splits edges to this length; infinite by default.
  float max_edge;
  // The UV sets that index data, and so are kept exactly. By default all but the first.
  SastrugiBool exact_uv_sets[4];
  // Keeps the vertices of open borders in place at every level, so that pieces meet.
  SastrugiBool lock_borders;
  // Says that the source's Z axis points up.
  SastrugiBool z_up;
  // Off by default.
  struct SastrugiWindBake wind;
  // Further folders under which models may read their textures, buffers and materials. By
  // default a model reads only under its own, and that of the scene or zone that names it.
  const char *const *asset_roots;
  size_t asset_root_count;
} SastrugiLoadDesc;

// Geometry that is ready to draw, with its own materials. A scene keeps what it needs of it.
typedef struct SastrugiModel {
  uint64_t id;
} SastrugiModel;

typedef uint32_t SastrugiAlphaMode;

// The factors of glTF's metallic-roughness model. Hooks, textures and parameters have their own calls.
typedef struct SastrugiMaterialDesc {
  size_t struct_size;
  // For reports, messages and captures. Null leaves it as it is.
  const char *name;
  // Linear RGBA.
  float base_color[4];
  // 0 for a dielectric, 1 for a metal.
  float metallic;
  // Perceptual roughness, 0 to 1.
  float roughness;
  // Linear RGB, in nits.
  float emissive[3];
  // Scales the normal texture's X and Y.
  float normal_scale;
  // How much of the occlusion texture applies, 0 to 1.
  float occlusion_strength;
  // What the base colour's alpha does.
  SastrugiAlphaMode alpha_mode;
  // Pixels whose alpha or `opacity_mask` is below this are dropped.
  float alpha_cutoff;
  // Whether back faces are drawn.
  SastrugiBool two_sided;
  // The share of diffuse light that passes through a thin surface, 0 to 1.
  float translucency;
  // An offset's length is clamped to this many metres, which culling relies on.
  float max_offset;
  // Whether the base colour is shown as it is, without lighting.
  SastrugiBool unlit;
  // The index of refraction. With 0, `specular_color` is the reflectance head on.
  float ior;
  // The strength of a dielectric's reflection, 0 to 1.
  float specular;
  // Linear RGB that multiplies a dielectric's reflectance head on.
  float specular_color[3];
  // The strength of the clear coat, 0 to 1.
  float clearcoat;
  // The clear coat's perceptual roughness, 0 to 1.
  float clearcoat_roughness;
  // Scales the X and Y of the clear coat's normal texture.
  float clearcoat_normal_scale;
  // Linear RGB of the sheen of cloth. Black is none.
  float sheen_color[3];
  // The sheen's perceptual roughness, 0 to 1.
  float sheen_roughness;
  // How far highlights stretch along the tangent, 0 to 1.
  float anisotropy;
  // Turns that direction from the tangent towards the bitangent, in degrees.
  float anisotropy_rotation;
  // The strength of a thin film's colours, 0 to 1.
  float iridescence;
  // The film's index of refraction.
  float iridescence_ior;
  // The film's thickness where its texture is 0, in nanometres.
  float iridescence_thickness_min;
  // The film's thickness where its texture is 1 or absent, in nanometres.
  float iridescence_thickness_max;
  // Linear RGB of the diffuse light that passes through. Black takes the base colour.
  float translucency_color[3];
  // The share of the light entering a dielectric that passes as through glass, 0 to 1.
  float transmission;
  // How deep the body behind the surface is, in the mesh's units. 0 is a thin wall.
  float thickness;
  // Linear RGB that white light has after `attenuation_distance` in that body.
  float attenuation_color[3];
  // That distance, in metres.
  float attenuation_distance;
  // How far refraction parts the colours: 20 divided by the Abbe number.
  float dispersion;
} SastrugiMaterialDesc;

// Indexed triangles. Every array but `positions` and `triangles` may be null.
typedef struct SastrugiMeshDesc {
  size_t struct_size;
  // For messages and captures; may be null.
  const char *name;
  // Added to every position, so that large coordinates keep their precision.
  double origin[3];
  size_t vertex_count;
  // Three floats for each vertex.
  const float *positions;
  // Three each, of unit length. Without them the mesh is shaded flat.
  const float *normals;
  // Four each, the last of which is the bitangent's sign.
  const float *tangents;
  // Four each: linear RGBA from 0 to 1.
  const float *colors;
  // Two each, with (0, 0) at an image's top left. The first null ends the sets.
  const float *uv_sets[4];
  size_t triangle_count;
  // Three indices for each triangle, counter-clockwise seen from the front.
  const uint32_t *triangles;
  // Each triangle's index into `materials`.
  const uint32_t *triangle_materials;
  // The model's own materials. Give them hooks and textures once the model is in a scene.
  const struct SastrugiMaterialDesc *materials;
  size_t material_count;
} SastrugiMeshDesc;

typedef struct SastrugiModelInfo {
  size_t struct_size;
  // Source triangles, counted once for each use of a mesh.
  uint64_t triangles;
  // The corners of a box around it, in its own space.
  double bounds_min[3];
  double bounds_max[3];
  size_t meshes;
  size_t materials;
  size_t lights;
  size_t cameras;
  uint64_t clusters;
  uint64_t levels;
  uint64_t root_triangles;
  // What was repaired or left out, a line for each.
  const char *warnings;
} SastrugiModelInfo;

// How texels are read. A pointer to one may always be null.
typedef struct SastrugiTextureDesc {
  size_t struct_size;
  // Whether integers are data, such as normals and masks, rather than sRGB colours.
  SastrugiBool is_linear;
  SastrugiWrap wrap;
  // Reads the nearest texel of the finest level, rather than filtering.
  SastrugiBool is_nearest;
} SastrugiTextureDesc;

// A box of fog.
typedef struct SastrugiVolumeDesc {
  size_t struct_size;
  // Its centre.
  double position[3];
  float rotation[4];
  // Its whole length along each of its axes.
  float size[3];
  // Per metre.
  float extinction;
  float albedo[3];
  // Nits for each metre that a ray travels in it.
  float emissive[3];
  float anisotropy;
  // Whether it shadows itself and other such volumes.
  SastrugiBool self_shadow;
  // From 0, grey smoke, to 1, white cloud.
  float multiple_scattering;
  // The material whose `medium` hook changes it, or none.
  struct SastrugiMaterialId material;
} SastrugiVolumeDesc;

typedef uint32_t SastrugiTreeKind;

// A tree that stands on its origin. A negative height or colour, as by default, is its kind's own.
typedef struct SastrugiTreeDesc {
  size_t struct_size;
  SastrugiTreeKind kind;
  uint32_t seed;
  float height;
  // From 0.001 to 1, where it has 300,000 to 500,000 vertices.
  float detail;
  // Whether leaves are pictures on masked cards, rather than geometry.
  SastrugiBool cards;
  float bark_color[3];
  float leaf_color[3];
  // On by default.
  struct SastrugiWindBake wind;
} SastrugiTreeDesc;

// How an instance plays a clip, whose time is the frame's times `speed`, plus `offset`.
typedef struct SastrugiAnimationDesc {
  size_t struct_size;
  struct SastrugiInstanceId instance;
  // A place in sastrugi_scene_list_model_clips; 0 by default. With -1 it rests.
  int64_t clip;
  // 1 by default.
  double speed;
  double offset;
  // On by default. Without it, the first and the last pose hold.
  SastrugiBool looping;
} SastrugiAnimationDesc;

typedef struct SastrugiModelId {
  uint64_t id;
} SastrugiModelId;

// One of a model's animations.
typedef struct SastrugiClip {
  // May be empty, and several may share one.
  const char *name;
  double seconds;
} SastrugiClip;

// A node of a model that a skin follows, that a clip moves, or that is a named socket on a bone.
typedef struct SastrugiJoint {
  const char *name;
  // The index of its nearest ancestor among the joints, which comes before it, or -1.
  int64_t parent;
  // From its own space into the model's at rest, column by column.
  float rest[16];
} SastrugiJoint;

// Scales, then rotates, then moves.
typedef struct SastrugiTransform {
  double position[3];
  float rotation[4];
  float scale[3];
} SastrugiTransform;

typedef uint32_t SastrugiProjection;

typedef struct SastrugiCameraDesc {
  size_t struct_size;
  double position[3];
  // The camera looks along its own -Z, with its +Y up.
  float rotation[4];
  // Nothing nearer is drawn. There is no far plane.
  float near_plane;
  // Which of the next three applies.
  SastrugiProjection projection;
  float fov_y;
  // The picture's full height in metres.
  float ortho_height;
  float clip_from_view[16];
} SastrugiCameraDesc;

// A box that projects a material along its own -Z onto the surfaces in it. The material's textures
// fill its width and height, and the base colour's alpha says how much is covered. Hooks do not run.
typedef struct SastrugiDecalDesc {
  size_t struct_size;
  struct SastrugiMaterialId material;
  // Its centre in the world, even if it has a parent.
  double position[3];
  float rotation[4];
  // Its width, height and depth.
  float size[3];
  // Multiplies the alpha, from 0 to 1, as do the four weights. All are 1 by default.
  float opacity;
  // For the base colour and metallic.
  float color_weight;
  float normal_weight;
  float roughness_weight;
  float emissive_weight;
  // It has faded out on surfaces that are turned this far from facing it, up to 180; 80 by default.
  float max_angle;
  // A higher one lies on top. Among equals, the one that was added later does.
  int32_t order;
  // It takes the instances whose mask shares a bit with this; all by default.
  uint8_t mask;
} SastrugiDecalDesc;

typedef struct SastrugiDecalId {
  uint64_t id;
} SastrugiDecalId;

// Fog that fills the world and thins out with height.
typedef struct SastrugiHeightFogDesc {
  size_t struct_size;
  double height;
  // Per metre, at `height`.
  float extinction;
  // Extinction is multiplied by exp(-falloff) with each metre up.
  float falloff;
  float albedo[3];
  // From -0.95 (scatters back) to 0.95 (onward).
  float anisotropy;
} SastrugiHeightFogDesc;

typedef struct SastrugiVolumeId {
  uint64_t id;
} SastrugiVolumeId;

// A material for one slot, which is a place in sastrugi_scene_list_model_materials.
typedef struct SastrugiSlotMaterial {
  uint32_t slot;
  struct SastrugiMaterialId material;
} SastrugiSlotMaterial;

typedef struct SastrugiInstanceDesc {
  size_t struct_size;
  struct SastrugiModelId model;
  // Replaces all of the model's own materials, unless it is none.
  struct SastrugiMaterialId material;
  struct SastrugiTransform transform;
  // What hooks read as `instance_data`.
  float data[4];
  // Beyond these distances from the camera it is not moved, masked, pushed in depth, or drawn.
  // They are infinite by default.
  float offset_distance;
  float mask_distance;
  float depth_offset_distance;
  float cull_distance;
  // Whether `world_position_offset` and baked wind run.
  SastrugiBool evaluate_offset;
  // Whether the camera sees it, and its lights shine. 0 hides all that follows it too.
  SastrugiBool visible;
  SastrugiBool casts_shadow;
  // Whether it is in the distance field that fog reads.
  SastrugiBool in_distance_field;
  // Whether it leaves trails. Off by default, unlike the four above.
  SastrugiBool deforms_snow;
  // Multiplies the wind's strength, from 0 to 16.
  float wind_strength;
  // From 0 to 1. If negative, as by default, it follows from the position.
  float wind_phase;
  // Replace single ones of the model's materials, and win over `material`.
  const struct SastrugiSlotMaterial *slot_materials;
  size_t slot_material_count;
  // Multiplies the base colour of all its materials, from 0 to 4.
  float tint[3];
  // A view, a light or a decal takes it if its own mask shares a bit with this one; 1 by default.
  uint8_t mask;
} SastrugiInstanceDesc;

typedef struct SastrugiSunDesc {
  size_t struct_size;
  // The way the light travels.
  float direction[3];
  // In lux.
  float intensity;
  float color[3];
  // The apparent diameter; 0 gives hard shadows.
  float angle;
  // As a light's.
  uint8_t mask;
} SastrugiSunDesc;

typedef struct SastrugiSkyDesc {
  size_t struct_size;
  // Scales the background and its light; 0 removes them.
  float intensity;
  // Turns the environment about the Y axis.
  float rotation;
  // The sky that follows the sun is lit as if that stood at least this many degrees high.
  float lowest_sun;
} SastrugiSkyDesc;

// A point, spot or directional light, in glTF's units.
typedef struct SastrugiLightDesc {
  size_t struct_size;
  double position[3];
  // In candela; 1 by default.
  float intensity;
  float color[3];
  // Where it has faded to nothing; infinite by default.
  float range;
  // The size of the source; 0 gives hard shadows.
  float radius;
  // Whether it shines only into a cone around `direction`.
  SastrugiBool is_spot;
  float direction[3];
  // The angles from the axis at which a spot light starts to fade, and ends.
  float inner_cone;
  float outer_cone;
  SastrugiBool casts_shadow;
  // Whether fog shadows itself from this light.
  SastrugiBool fog_self_shadow;
  // Turns its IES profile.
  float ies_rotation[4];
  // Whether it shines along `direction` everywhere, with an `intensity` in lux.
  SastrugiBool is_directional;
  // It lights, and is blocked by, the instances whose mask shares a bit with this; all by default.
  uint8_t mask;
} SastrugiLightDesc;

typedef struct SastrugiLightId {
  uint64_t id;
} SastrugiLightId;

typedef uint32_t SastrugiParamKind;

typedef struct SastrugiCurveKey {
  float at;
  float color[4];
} SastrugiCurveKey;

// A value for hooks. Changing the value is cheap; changing its kind compiles them again.
typedef struct SastrugiParamDesc {
  size_t struct_size;
  SastrugiParamKind kind;
  // For an int or a bool.
  int32_t integer;
  // For a float, a vector or a colour.
  float floats[4];
  // For a curve.
  const struct SastrugiCurveKey *keys;
  size_t key_count;
} SastrugiParamDesc;

// One of the `SASTRUGI_SLOT_` numbers.
typedef uint32_t SastrugiTextureSlot;

// A named node of a model's file, such as a door, a wheel or a socket.
typedef struct SastrugiModelNode {
  // Empty only for a last node, which holds the meshes that no named one does.
  const char *name;
  // The index of its nearest named ancestor, which comes before it, or -1.
  int64_t parent;
  // Its pivot and axes at rest, in the model's space.
  struct SastrugiTransform transform;
} SastrugiModelNode;

// Where an instance came from. Later releases may add kinds.
typedef uint32_t SastrugiInstanceKind;

typedef struct SastrugiInstanceInfo {
  size_t struct_size;
  SastrugiInstanceKind kind;
  // Empty if it has none.
  const char *name;
  uint64_t host_id;
  struct SastrugiInstanceId parent;
  // Relative to its parent, or without one to the world.
  struct SastrugiTransform local_transform;
  // The instances and the lights that have been given it as their parent.
  const struct SastrugiInstanceId *children;
  size_t child_count;
  const struct SastrugiLightId *child_lights;
  size_t child_light_count;
  // If it is split, an instance for each node of its model; a removed one keeps its place.
  const struct SastrugiInstanceId *nodes;
  size_t node_count;
  // The instance that it is a node of, or none.
  struct SastrugiInstanceId node_owner;
  // Whether it and all that it follows are `visible`.
  SastrugiBool is_shown;
} SastrugiInstanceInfo;

// What rays can hit. By default that is every visible instance.
typedef struct SastrugiRayFilterDesc {
  size_t struct_size;
  // If one of these is given, rays meet only that, whatever the rest says. A model is met in its
  // own space.
  struct SastrugiInstanceId instance;
  struct SastrugiModelId model;
  // Whether they hit each kind of instance.
  SastrugiBool placed;
  SastrugiBool terrain;
  SastrugiBool scatter;
  // Whether they also hit instances that are not `visible`. Off by default.
  SastrugiBool hidden;
  // A few instances that they pass through, such as the one that shoots.
  const struct SastrugiInstanceId *ignored;
  size_t ignored_count;
} SastrugiRayFilterDesc;

// A ray for sastrugi_scene_cast_rays. Zones take a SastrugiRay, which has no reach.
typedef struct SastrugiRayCast {
  double origin[3];
  // Of any length but 0.
  double direction[3];
  // In metres; it may be infinite.
  double max_distance;
} SastrugiRayCast;

// Where a ray first meets a triangle, from either side.
typedef struct SastrugiRayHit {
  // None for a ray at a model.
  struct SastrugiInstanceId instance;
  // That instance's, or 0.
  uint64_t host_id;
  struct SastrugiMaterialId material;
  double position[3];
  double distance;
  // The triangle's unit normal, on the side that the ray came from.
  float normal[3];
  SastrugiBool is_back_face;
  // If the ray meets nothing this is false, and the rest is 0.
  SastrugiBool is_hit;
} SastrugiRayHit;

// A model's surface in its own space, for physics and navigation.
typedef struct SastrugiTriangles {
  uint64_t id;
} SastrugiTriangles;

// The arrays last until the triangles are destroyed.
typedef struct SastrugiTrianglesInfo {
  size_t struct_size;
  size_t vertex_count;
  // Three numbers for each vertex.
  const double *positions;
  size_t triangle_count;
  // Three indices for each triangle, counter-clockwise seen from the front.
  const uint32_t *triangles;
  // Each triangle's index into the model's materials.
  const uint32_t *materials;
} SastrugiTrianglesInfo;

// What a material has beside its descriptor.
typedef struct SastrugiHooksInfo {
  size_t struct_size;
  // Both are null without hooks.
  const char *path;
  const char *glsl;
  // The names of what hooks read as `params.NAME` and `textures.NAME`.
  const char *const *params;
  size_t param_count;
  const char *const *textures;
  size_t texture_count;
} SastrugiHooksInfo;

typedef struct SastrugiScatterId {
  uint64_t id;
} SastrugiScatterId;

// A tile type, or up to 16 weights, for each texel. What is given one keeps what it needs of it.
typedef struct SastrugiLayerMap {
  uint64_t id;
} SastrugiLayerMap;

// Cooked ground, with its heights and layers. A scene keeps a copy that shares its data, so any
// thread can edit a terrain, and then give it to the scene again. An edit that fails changes nothing.
typedef struct SastrugiTerrain {
  uint64_t id;
} SastrugiTerrain;

// The lowest and the highest corner of a box. The box around nothing has `min` above `max`.
typedef struct SastrugiBox {
  double min[3];
  double max[3];
} SastrugiBox;

// Where a view is drawn. Views with a viewport make up the frame's picture in place of the scene's
// own camera, and later ones lie over earlier ones. The first of them has the main camera.
typedef struct SastrugiViewDesc {
  size_t struct_size;
  // Left, top, width and height, as shares of the frame's picture; all of it by default.
  float viewport[4];
  // Unless both are 0, the view has an image of its own with this size, and no viewport.
  uint32_t image_size[2];
  // A name that `--view` takes, or null to follow the frame.
  const char *debug_view;
} SastrugiViewDesc;

// A rectangle of the world, seen from above.
typedef struct SastrugiArea {
  // The lowest and the highest X and Z.
  double min[2];
  double max[2];
  // If not, as by default, the area is the terrain's.
  SastrugiBool is_given;
} SastrugiArea;

// Copies of instances, spread over the terrain by rules. If every prototype has a finite
// `cull_distance`, copies exist only around the camera.
typedef struct SastrugiScatterDesc {
  size_t struct_size;
  // Each place gets a copy of one of these, whose transform is relative to the place.
  const struct SastrugiInstanceDesc *prototypes;
  size_t prototype_count;
  // The terrain's types or layers whose weights multiply the density. With none, all ground.
  const uint32_t *layers;
  size_t layer_count;
  struct SastrugiArea area;
  // Copies to a square metre, where no rule thins them out; 1 by default.
  float density;
  uint32_t seed;
  // The least and the most slope, and the degrees beyond over which the density falls to 0.
  float slope[2];
  float slope_fade;
  // The same for the ground's height in the world.
  float height[2];
  float height_fade;
  // The least and the most that a copy is scaled by.
  float scale[2];
  // From 0, upright, to 1, along the ground's normal.
  float align;
  // From 0, rows as in an orchard, to 1.
  float jitter;
  // Scatters that are added later keep this many metres away from each copy.
  float clearance;
  // Times four random numbers from 0 to 1, this is added to each copy's `data`.
  float random_data[4];
} SastrugiScatterDesc;

// Blades of opaque geometry that sway.
typedef struct SastrugiGrassDesc {
  size_t struct_size;
  float blade_height;
  float blade_width;
  float blades_per_m2;
  // At the roots, and at the tips.
  float color[3];
  float tip_color[3];
  // How far along X and Z the wind bends a tip at most.
  float sway[2];
  // Blades sink into the ground toward this distance from the camera.
  float cull_distance;
  uint32_t seed;
} SastrugiGrassDesc;

// A layer of snow on the terrain, or at y = 0 in a scene without one. Lengths are in metres.
typedef struct SastrugiSnowDesc {
  size_t struct_size;
  // At 0 only the trail map is kept.
  float depth;
  float texel_size;
  // The side of the square around each focus in which instances leave trails.
  float extent;
  // What comes nearer to the ground leaves a trail. If negative, as by default, it is `depth`.
  float contact_height;
  float rim_height;
  // The metres that trails fill in each second.
  float fill_rate;
  // An instance that moves farther in one frame leaves no trail on the way.
  float teleport_distance;
  struct SastrugiArea area;
  struct SastrugiMaterialId material;
} SastrugiSnowDesc;

// A copy of a scene's trails.
typedef struct SastrugiTrails {
  uint64_t id;
} SastrugiTrails;

typedef struct SastrugiTrailsInfo {
  size_t struct_size;
  uint64_t memory_bytes;
  float texel_size;
  SastrugiBool is_empty;
} SastrugiTrailsInfo;

// How a heightmap file stores its heights.
typedef uint32_t SastrugiHeightEncoding;

// How a heightmap, with columns along X and rows along Z, becomes a terrain.
typedef struct SastrugiTerrainDesc {
  size_t struct_size;
  // Metres from one sample to the next. Left at 1, it gives way to the one that a file states.
  double spacing;
  // Metres for each unit of the heightmap.
  double height_scale;
  // No sample lies farther above or below the triangles, in metres.
  double max_error;
  // Cells along a tile's side, from 8 to 1024. If negative, as by default, it follows the size.
  int32_t tile_size;
  // A file's sample that stands for no height, and is filled from those around it. NaN by default.
  double no_data;
  SastrugiHeightEncoding encoding;
  // Takes a `spacing` of 1 as it is, whatever the file states.
  SastrugiBool ignores_file_spacing;
} SastrugiTerrainDesc;

typedef struct SastrugiTerrainInfo {
  size_t struct_size;
  // Columns and rows of samples.
  uint32_t size[2];
  double spacing;
  double height_scale;
  double position[3];
  struct SastrugiMaterialId material;
  SastrugiBool virtual_texture;
} SastrugiTerrainInfo;

// The terrain at one place.
typedef struct SastrugiGround {
  // Its Y in the world.
  double height;
  float normal[3];
  // The tile type, or the heaviest layer; 0 without layers.
  uint32_t layer;
  // Beyond the edge this is false, and the rest is 0.
  SastrugiBool is_inside;
} SastrugiGround;

// What sways the models that have baked wind.
typedef struct SastrugiWindDesc {
  size_t struct_size;
  // The way that it blows, along X and Z.
  float direction[2];
  // From 0 to 16: 1 is a fresh breeze and 3 a gale.
  float strength;
} SastrugiWindDesc;

// The box that an operator is given. It is good only during the operator's call.
typedef struct SastrugiRule {
  // Its lowest cell in the zone.
  int32_t cell[3];
  // Its width, height and depth.
  int32_t size[3];
  // Which way it faces: clockwise quarter turns from -Z, seen from above.
  uint32_t turns;
  // The rule's value for each of the operator's `numbers`.
  const double *numbers;
} SastrugiRule;

// An operator for rules that say `op = "name"`. Such a rule must give each of `branches` a rule,
// and each of `numbers` a number.
typedef struct SastrugiOperatorDesc {
  size_t struct_size;
  const char *name;
  const char *const *branches;
  size_t branch_count;
  const char *const *numbers;
  size_t number_count;
  // It may call the sastrugi_rule functions, and must depend on nothing but its rule and their
  // answers. It is called for as long as the zone lives.
  void (*run)(void *user, const struct SastrugiRule *rule);
  void *user;
} SastrugiOperatorDesc;

// A grid of voxels and the props that they become. An edit that fails changes nothing.
typedef struct SastrugiZone {
  uint64_t id;
} SastrugiZone;

typedef uint32_t SastrugiRefusal;

typedef struct SastrugiZoneInfo {
  size_t struct_size;
  // Its lowest corner.
  double origin[3];
  double cell_size[3];
  // In cells.
  int32_t size[3];
  // Why the rules did not allow the last edit, and where.
  SastrugiRefusal refusal;
  int32_t refused_cell[3];
  // The names of its categories, and of its pieces.
  const char *const *categories;
  size_t category_count;
  const char *const *pieces;
  size_t piece_count;
  // What its file asked for in vain, a line for each.
  const char *warnings;
} SastrugiZoneInfo;

typedef uint32_t SastrugiProps;

// One use of a piece.
typedef struct SastrugiProp {
  // An index into the zone's pieces.
  size_t piece;
  int32_t cell[3];
  // Clockwise quarter turns, seen from above.
  uint32_t turns;
  // Where its model stands, and the box that it fills, in the world.
  struct SastrugiTransform transform;
  struct SastrugiBox bounds;
} SastrugiProp;

typedef struct SastrugiRay {
  double origin[3];
  double direction[3];
} SastrugiRay;

// The face at which a ray meets a solid voxel or the ground.
typedef struct SastrugiHit {
  // If not, the rest is 0.
  SastrugiBool is_hit;
  // For the ground, its Y is -1.
  int32_t cell[3];
  int32_t normal[3];
  double position[3];
  double distance;
} SastrugiHit;

#define SASTRUGI_LOG_ERROR 0

#define SASTRUGI_LOG_WARNING 1

#define SASTRUGI_LOG_INFO 2

#define SASTRUGI_LOG_DEBUG 3

#define SASTRUGI_DEVICE_DISCRETE 0

#define SASTRUGI_DEVICE_INTEGRATED 1

// A software driver. Its times do not predict a GPU's.
#define SASTRUGI_DEVICE_CPU 2

// `display` is a Display*, and `window` a Window.
#define SASTRUGI_WINDOW_XLIB 0

// `display` is an xcb_connection_t*, and `window` an xcb_window_t.
#define SASTRUGI_WINDOW_XCB 1

// `display` is a wl_display*, and `window` a wl_surface*.
#define SASTRUGI_WINDOW_WAYLAND 2

// `display` is an HINSTANCE, and `window` an HWND.
#define SASTRUGI_WINDOW_WIN32 3

#define SASTRUGI_WRAP_REPEAT 0

#define SASTRUGI_WRAP_CLAMP 1

#define SASTRUGI_WRAP_MIRROR 2

#define SASTRUGI_TREE_BROADLEAF 0

#define SASTRUGI_TREE_CONIFER 1

#define SASTRUGI_TREE_PALM 2

#define SASTRUGI_PROJECTION_PERSPECTIVE 0

#define SASTRUGI_PROJECTION_ORTHOGRAPHIC 1

// The program's own: see sastrugi_scene_set_camera_matrices.
#define SASTRUGI_PROJECTION_MATRIX 2

#define SASTRUGI_ALPHA_OPAQUE 0

// Pixels below the cutoff are dropped.
#define SASTRUGI_ALPHA_MASK 1

// The surface covers that share of what is behind it.
#define SASTRUGI_ALPHA_BLEND 2

// That share of the surface's light is added to what is behind it.
#define SASTRUGI_ALPHA_ADD 3

// That share of the pixels is kept, in a dither pattern.
#define SASTRUGI_ALPHA_DITHER 4

#define SASTRUGI_PARAM_FLOAT 0

#define SASTRUGI_PARAM_INT 1

#define SASTRUGI_PARAM_BOOL 2

#define SASTRUGI_PARAM_VEC2 3

#define SASTRUGI_PARAM_VEC3 4

#define SASTRUGI_PARAM_VEC4 5

// A vec3 that the viewer shows as a colour.
#define SASTRUGI_PARAM_COLOR 6

// A colour curve of 1 to 8 keys in rising order.
#define SASTRUGI_PARAM_CURVE 7

// A program, a scene file's `[[instances]]` or a zone added it.
#define SASTRUGI_INSTANCE_PLACED 0

#define SASTRUGI_INSTANCE_TERRAIN 1

// A copy of a scatter, or of grass.
#define SASTRUGI_INSTANCE_SCATTER 2

#define SASTRUGI_INSTANCE_SNOW 3

// The file's contents decide, or else it is refused with the choices.
#define SASTRUGI_HEIGHT_ENCODING_DETECT 0

#define SASTRUGI_HEIGHT_ENCODING_GREY 1

#define SASTRUGI_HEIGHT_ENCODING_TERRAIN_RGB 2

#define SASTRUGI_HEIGHT_ENCODING_TERRARIUM 3

#define SASTRUGI_HEIGHT_ENCODING_U16LE 4

#define SASTRUGI_HEIGHT_ENCODING_U16BE 5

#define SASTRUGI_HEIGHT_ENCODING_I16LE 6

#define SASTRUGI_HEIGHT_ENCODING_I16BE 7

#define SASTRUGI_BRANCH_SOURCE_AUTO 0

#define SASTRUGI_BRANCH_SOURCE_SKIN 1

#define SASTRUGI_BRANCH_SOURCE_NODES 2

#define SASTRUGI_BRANCH_SOURCE_GEOMETRY 3

#define SASTRUGI_REFUSAL_NONE 0

#define SASTRUGI_REFUSAL_OUTSIDE 1

#define SASTRUGI_REFUSAL_OCCUPIED 2

// A player is in the cell.
#define SASTRUGI_REFUSAL_BLOCKED 3

// Nothing solid is beneath the cell.
#define SASTRUGI_REFUSAL_UNSUPPORTED 4

// No tile fits the cell.
#define SASTRUGI_REFUSAL_IMPOSSIBLE 5

// The tile solver gave up at the cell.
#define SASTRUGI_REFUSAL_OUT_OF_BUDGET 6

#define SASTRUGI_PROPS_ALL 0

// Those that the last successful edit added.
#define SASTRUGI_PROPS_SPAWNED 1

// Those that it took away.
#define SASTRUGI_PROPS_DESPAWNED 2

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// What went wrong in this thread's last call that failed. It names the file, the place and the
// cause, is meant for people, and lasts until the thread's next failure.
const char *sastrugi_last_error(void);

// Whether that call failed because the driver lost the device. Destroy the engine and make
// another; scenes and models stay valid.
SastrugiBool sastrugi_last_error_is_device_lost(void);

// Whether that call failed because the device's memory ran out. The engine still works: lower a
// budget, or draw less or smaller, and try again.
SastrugiBool sastrugi_last_error_is_out_of_memory(void);

// The library's version, such as "0.1.0". It lasts for ever.
const char *sastrugi_version(void);

// Sends messages of `level` and graver to `log`, or with null to nowhere, as at the start. Once
// this returns, the function before is called no more.
enum SastrugiStatus sastrugi_set_log(void (*log)(void *user,
                                                 SastrugiLogLevel level,
                                                 const char *message),
                                     void *user,
                                     SastrugiLogLevel level);

enum SastrugiStatus sastrugi_mount_desc_init(struct SastrugiMountDesc *desc, size_t size);

// Has all that is loaded from a folder read through callbacks, files that other files name too.
enum SastrugiStatus sastrugi_mount_create(const struct SastrugiMountDesc *desc,
                                          struct SastrugiMount *out);

// Once this returns, `open` is called no more. It waits for the threads of destroyed loadings.
enum SastrugiStatus sastrugi_mount_destroy(struct SastrugiMount mount);

// Every Vulkan device of this machine, best first.
enum SastrugiStatus sastrugi_list_devices(const struct SastrugiDevice **out, size_t *count);

enum SastrugiStatus sastrugi_list_settings(const struct SastrugiSetting **out, size_t *count);

// Reads a pack from a file. With a null `path` it starts empty.
enum SastrugiStatus sastrugi_shader_pack_create(const char *path, struct SastrugiShaderPack *out);

enum SastrugiStatus sastrugi_shader_pack_save(struct SastrugiShaderPack pack, const char *path);

// How often an engine has found something missing in it.
enum SastrugiStatus sastrugi_shader_pack_get_misses(struct SastrugiShaderPack pack, size_t *out);

enum SastrugiStatus sastrugi_shader_pack_destroy(struct SastrugiShaderPack pack);

enum SastrugiStatus sastrugi_engine_desc_init(struct SastrugiEngineDesc *desc, size_t size);

// `desc` may be null, for an engine that draws off screen on the best device.
enum SastrugiStatus sastrugi_engine_create(const struct SastrugiEngineDesc *desc,
                                           struct SastrugiEngine *out);

// Waits for its frames in flight.
enum SastrugiStatus sastrugi_engine_destroy(struct SastrugiEngine engine);

enum SastrugiStatus sastrugi_engine_get_info(struct SastrugiEngine engine,
                                             struct SastrugiEngineInfo *out);

// Changes a setting, as `--set KEY=VALUE` does.
enum SastrugiStatus sastrugi_engine_set_setting(struct SastrugiEngine engine,
                                                const char *key,
                                                const char *value);

enum SastrugiStatus sastrugi_engine_get_setting(struct SastrugiEngine engine,
                                                const char *key,
                                                const char **out);

// Replaces all settings but those under `gpu` with those of the scene's file.
enum SastrugiStatus sastrugi_engine_use_scene_settings(struct SastrugiEngine engine,
                                                       struct SastrugiScene scene);

// Draws one frame and waits for it.
enum SastrugiStatus sastrugi_engine_render(struct SastrugiEngine engine,
                                           struct SastrugiScene scene,
                                           const struct SastrugiFrameDesc *desc,
                                           struct SastrugiFrame *out);

// Draws with time standing still until the picture no longer changes: the way to a single picture.
enum SastrugiStatus sastrugi_engine_render_settled(struct SastrugiEngine engine,
                                                   struct SastrugiScene scene,
                                                   const struct SastrugiFrameDesc *desc,
                                                   struct SastrugiFrame *out);

// Draws a frame of film, with 1 to 1,024 samples in each pixel. They are spread over
// `shutter_seconds` after the frame's time, which blurs what keys, clips and hooks move.
enum SastrugiStatus sastrugi_engine_render_film(struct SastrugiEngine engine,
                                                struct SastrugiScene scene,
                                                const struct SastrugiFrameDesc *desc,
                                                uint32_t samples,
                                                double shutter_seconds,
                                                struct SastrugiFrame *out);

// Sends a frame to the device, waiting only for the frame before last, and gives its index.
// Other threads may use the scene while it waits, as with every function that draws one frame.
enum SastrugiStatus sastrugi_engine_submit(struct SastrugiEngine engine,
                                           struct SastrugiScene scene,
                                           const struct SastrugiFrameDesc *desc,
                                           uint64_t *out);

// The oldest frame that was submitted or presented and has finished, or none. With `wait`, it
// first waits for every frame in flight. Those of sastrugi_engine_submit stay until they are taken.
// Others are dropped after 1,024 more frames, or after 64 if a picture was read back.
enum SastrugiStatus sastrugi_engine_take_frame(struct SastrugiEngine engine,
                                               SastrugiBool wait,
                                               struct SastrugiFrame *out);

// Compiles every material of a scene now, also those that nothing uses yet, and all else that
// frames like `desc` need, whatever instances, lights and volumes come. It draws a few frames, so
// call it behind a loading screen.
enum SastrugiStatus sastrugi_engine_compile_materials(struct SastrugiEngine engine,
                                                      struct SastrugiScene scene,
                                                      const struct SastrugiFrameDesc *desc);

// Builds what a first frame like `desc` would make on the host: the scatter around the cameras, and
// the surface of the snow. Call it on a thread of your own, before sastrugi_engine_prepare. It only
// reads the engine's settings, so frames go on meanwhile.
enum SastrugiStatus sastrugi_scene_build_ahead(struct SastrugiScene scene,
                                               struct SastrugiEngine engine,
                                               const struct SastrugiFrameDesc *desc);

// Moves on the uploading and compiling of a scene that is to be drawn later, with frames like
// `desc`, and says whether it is ready. Worker threads do the work. Call it once a frame until it
// says so, or in a loop while nothing is drawn. A scene that is still loading is not waited for.
enum SastrugiStatus sastrugi_engine_prepare(struct SastrugiEngine engine,
                                            struct SastrugiScene scene,
                                            const struct SastrugiFrameDesc *desc,
                                            SastrugiBool *out);

// Draws one frame, and describes its passes in Graphviz's language.
enum SastrugiStatus sastrugi_engine_frame_graph(struct SastrugiEngine engine,
                                                struct SastrugiScene scene,
                                                const struct SastrugiFrameDesc *desc,
                                                const char **out);

// Has the next frame captured into a RenderDoc file.
enum SastrugiStatus sastrugi_engine_capture_next_frame(struct SastrugiEngine engine,
                                                       const char *path);

// Starts to note what CPU threads and GPU queues do in each frame.
enum SastrugiStatus sastrugi_engine_start_trace(struct SastrugiEngine engine);

// Waits for the frames in flight, and writes the trace in Chrome's JSON format.
enum SastrugiStatus sastrugi_engine_finish_trace(struct SastrugiEngine engine, const char *path);

enum SastrugiStatus sastrugi_frame_desc_init(struct SastrugiFrameDesc *desc, size_t size);

enum SastrugiStatus sastrugi_frame_get_info(struct SastrugiFrame frame,
                                            struct SastrugiFrameInfo *out);

// Each pass's time on the device. There are none without `gpu.profiling`.
enum SastrugiStatus sastrugi_frame_list_passes(struct SastrugiFrame frame,
                                               const struct SastrugiPassTime **out,
                                               size_t *count);

// One of the report's `counters`, such as "triangles".
enum SastrugiStatus sastrugi_frame_get_counter(struct SastrugiFrame frame,
                                               const char *name,
                                               uint64_t *out);

// All times and counters as JSON, as `--report` writes them.
enum SastrugiStatus sastrugi_frame_get_report(struct SastrugiFrame frame, const char **out);

// Writes the sRGB picture to a .png, or the linear one to an .exr.
enum SastrugiStatus sastrugi_frame_save_image(struct SastrugiFrame frame, const char *path);

// Writes the depth as channel Z of an OpenEXR file.
enum SastrugiStatus sastrugi_frame_save_depth(struct SastrugiFrame frame, const char *path);

enum SastrugiStatus sastrugi_frame_destroy(struct SastrugiFrame frame);

enum SastrugiStatus sastrugi_overlay_desc_init(struct SastrugiOverlayDesc *desc, size_t size);

enum SastrugiStatus sastrugi_outline_desc_init(struct SastrugiOutlineDesc *desc, size_t size);

// Each instance that is seen within the frame's `pick_rectangle`, once.
enum SastrugiStatus sastrugi_frame_list_picked_instances(struct SastrugiFrame frame,
                                                         const struct SastrugiInstanceId **out,
                                                         size_t *count);

enum SastrugiStatus sastrugi_vulkan_desc_init(struct SastrugiVulkanDesc *desc, size_t size);

enum SastrugiStatus sastrugi_targets_desc_init(struct SastrugiTargetsDesc *desc, size_t size);

// What Sastrugi needs of the physical device in `desc`, whose later fields are not read. It fails
// with what the device lacks if that is unfit.
enum SastrugiStatus sastrugi_vulkan_get_requirements(const struct SastrugiVulkanDesc *desc,
                                                     struct SastrugiVulkanRequirements *out);

// The fog's grid for frames of this size, under the engine's present settings.
enum SastrugiStatus sastrugi_engine_get_fog_grid(struct SastrugiEngine engine,
                                                 uint32_t width,
                                                 uint32_t height,
                                                 struct SastrugiFogGrid *out);

// As sastrugi_engine_submit, and fills the program's images on the device. They must live, and be
// left alone, from the wait until the signal.
enum SastrugiStatus sastrugi_engine_submit_to(struct SastrugiEngine engine,
                                              struct SastrugiScene scene,
                                              const struct SastrugiFrameDesc *desc,
                                              const struct SastrugiTargetsDesc *targets,
                                              uint64_t *out);

// The same, with targets also for `count` views that have an image of their own: `view_targets`
// points to each one's. Only the wait and the signal of `targets` count, and it may hold no image.
enum SastrugiStatus sastrugi_engine_submit_views_to(struct SastrugiEngine engine,
                                                    struct SastrugiScene scene,
                                                    const struct SastrugiFrameDesc *desc,
                                                    const struct SastrugiTargetsDesc *targets,
                                                    const struct SastrugiViewId *views,
                                                    const struct SastrugiTargetsDesc *const *view_targets,
                                                    size_t count,
                                                    uint64_t *out);

enum SastrugiStatus sastrugi_surface_desc_init(struct SastrugiSurfaceDesc *desc, size_t size);

// It needs an engine made with `for_surface` or `window`. Destroy both the surface and the engine
// before the window, or else the surface after waiting in sastrugi_engine_take_frame.
enum SastrugiStatus sastrugi_surface_create(struct SastrugiEngine engine,
                                            const struct SastrugiSurfaceDesc *desc,
                                            struct SastrugiSurface *out);

// Tells it the window's new size. While a side is 0, nothing is shown.
enum SastrugiStatus sastrugi_surface_resize(struct SastrugiSurface surface,
                                            uint32_t width,
                                            uint32_t height);

// Whether frames wait for the display, which is the default.
enum SastrugiStatus sastrugi_surface_set_vsync(struct SastrugiSurface surface, SastrugiBool vsync);

enum SastrugiStatus sastrugi_surface_destroy(struct SastrugiSurface surface);

// As sastrugi_engine_submit, and shows the picture stretched over the surface.
enum SastrugiStatus sastrugi_engine_present(struct SastrugiEngine engine,
                                            struct SastrugiScene scene,
                                            const struct SastrugiFrameDesc *desc,
                                            struct SastrugiSurface surface,
                                            uint64_t *out);

enum SastrugiStatus sastrugi_texture_get_info(struct SastrugiTexture texture,
                                              struct SastrugiTextureInfo *out);

// A copy that can be written in place. All materials that are given it show each write from the
// next frame on. The handles that the `copy_` functions give for it write to the same texels.
enum SastrugiStatus sastrugi_texture_to_editable(struct SastrugiTexture texture,
                                                 struct SastrugiTexture *out);

// Replaces a box of an editable texture that holds bytes, and the mips above it. `origin` and `size`
// have three numbers each, and `values` four for each texel of the box, in rows from the top.
enum SastrugiStatus sastrugi_texture_write_rgba8(struct SastrugiTexture texture,
                                                 const uint32_t *origin,
                                                 const uint32_t *size,
                                                 const uint8_t *values);

// The same for one that holds floats.
enum SastrugiStatus sastrugi_texture_write_rgba32f(struct SastrugiTexture texture,
                                                   const uint32_t *origin,
                                                   const uint32_t *size,
                                                   const float *values);

// Reads a box of any texture that holds bytes, except a view's. `out` has room for four values for
// each of its texels.
enum SastrugiStatus sastrugi_texture_read_rgba8(struct SastrugiTexture texture,
                                                const uint32_t *origin,
                                                const uint32_t *size,
                                                uint8_t *out);

// The same for one that holds floats.
enum SastrugiStatus sastrugi_texture_read_rgba32f(struct SastrugiTexture texture,
                                                  const uint32_t *origin,
                                                  const uint32_t *size,
                                                  float *out);

// A texture that shows a view with an image of its own, in any material of this scene. It holds the
// finished sRGB picture, with mips, and keeps the size that the view has now.
enum SastrugiStatus sastrugi_scene_copy_view_texture(struct SastrugiScene scene,
                                                     struct SastrugiViewId view,
                                                     struct SastrugiTexture *out);

enum SastrugiStatus sastrugi_displacement_rule_desc_init(struct SastrugiDisplacementRuleDesc *desc,
                                                         size_t size);

// With no rules. Triangles will lie within `max_error` metres of the displaced surface.
enum SastrugiStatus sastrugi_displacement_create(float max_error, struct SastrugiDisplacement *out);

// Reads a TOML file of rules, and the heightmaps that it names.
enum SastrugiStatus sastrugi_displacement_load(const char *path, struct SastrugiDisplacement *out);

// Sets the rule for the material of this name, or with "*" for all others. Null removes it.
enum SastrugiStatus sastrugi_displacement_set_rule(struct SastrugiDisplacement displacement,
                                                   const char *material,
                                                   const struct SastrugiDisplacementRuleDesc *desc);

enum SastrugiStatus sastrugi_displacement_destroy(struct SastrugiDisplacement displacement);

// As sastrugi_model_load, for any file but a .sgeo.
enum SastrugiStatus sastrugi_model_load_displaced(const char *path,
                                                  struct SastrugiDisplacement displacement,
                                                  const struct SastrugiLoadDesc *how,
                                                  struct SastrugiModel *out);

enum SastrugiStatus sastrugi_model_from_displaced_mesh(const struct SastrugiMeshDesc *mesh,
                                                       struct SastrugiDisplacement displacement,
                                                       const struct SastrugiLoadDesc *how,
                                                       struct SastrugiModel *out);

enum SastrugiStatus sastrugi_load_desc_init(struct SastrugiLoadDesc *desc, size_t size);

enum SastrugiStatus sastrugi_mesh_desc_init(struct SastrugiMeshDesc *desc, size_t size);

// Loads a .gltf, .glb, .fbx, .obj, .ply, .stl or .sgeo file.
enum SastrugiStatus sastrugi_model_load(const char *path,
                                        const struct SastrugiLoadDesc *how,
                                        struct SastrugiModel *out);

// Reads `bytes` as if they were the file at `path`, which need not exist. Its extension chooses
// the format, and files that the model refers to are looked for beside it.
enum SastrugiStatus sastrugi_model_from_bytes(const void *bytes,
                                              size_t size,
                                              const char *path,
                                              const struct SastrugiLoadDesc *how,
                                              struct SastrugiModel *out);

enum SastrugiStatus sastrugi_model_from_mesh(const struct SastrugiMeshDesc *mesh,
                                             const struct SastrugiLoadDesc *how,
                                             struct SastrugiModel *out);

// Whether a loading has ended, without waiting. `progress`, from 0 to 1, may be null.
enum SastrugiStatus sastrugi_model_poll(struct SastrugiModel model,
                                        SastrugiBool *is_done,
                                        float *progress);

enum SastrugiStatus sastrugi_model_get_info(struct SastrugiModel model,
                                            struct SastrugiModelInfo *out);

// Writes it as a .sgeo file.
enum SastrugiStatus sastrugi_model_save(struct SastrugiModel model, const char *path);

enum SastrugiStatus sastrugi_model_destroy(struct SastrugiModel model);

enum SastrugiStatus sastrugi_texture_desc_init(struct SastrugiTextureDesc *desc, size_t size);

// Loads a PNG, JPEG, WebP, OpenEXR, Radiance .hdr or KTX2 file, or bakes the 3D noise that a .toml
// recipe describes.
enum SastrugiStatus sastrugi_texture_load(const char *path,
                                          const struct SastrugiTextureDesc *desc,
                                          const struct SastrugiLoadDesc *how,
                                          struct SastrugiTexture *out);

// From the bytes of an image file. `name` is for messages.
enum SastrugiStatus sastrugi_texture_from_bytes(const void *bytes,
                                                size_t size,
                                                const char *name,
                                                const struct SastrugiTextureDesc *desc,
                                                const struct SastrugiLoadDesc *how,
                                                struct SastrugiTexture *out);

// Bakes the 3D noise that `toml` describes. `name` is for messages.
enum SastrugiStatus sastrugi_texture_from_noise(const char *toml,
                                                const char *name,
                                                const struct SastrugiTextureDesc *desc,
                                                const struct SastrugiLoadDesc *how,
                                                struct SastrugiTexture *out);

// From rows from the top, then slices. `size` is width, height and depth, which is 1 in 2D.
enum SastrugiStatus sastrugi_texture_from_rgba8(const uint32_t *size,
                                                const uint8_t *values,
                                                const struct SastrugiTextureDesc *desc,
                                                struct SastrugiTexture *out);

// The same from linear floats, which are kept exactly.
enum SastrugiStatus sastrugi_texture_from_rgba32f(const uint32_t *size,
                                                  const float *values,
                                                  const struct SastrugiTextureDesc *desc,
                                                  struct SastrugiTexture *out);

// Cuts a 2D sheet into slices, and stacks them into a 3D texture in reading order.
enum SastrugiStatus sastrugi_texture_from_sheet(struct SastrugiTexture sheet,
                                                uint32_t columns,
                                                uint32_t rows,
                                                struct SastrugiTexture *out);

// Loads a grid of an OpenVDB file; with a null `grid`, "density" or else the first. Unless it is
// null, `volume` gets the position, rotation and size that the file gives it.
enum SastrugiStatus sastrugi_texture_load_voxel_grid(const char *path,
                                                     const char *grid,
                                                     struct SastrugiVolumeDesc *volume,
                                                     struct SastrugiTexture *out);

// As sastrugi_model_poll.
enum SastrugiStatus sastrugi_texture_poll(struct SastrugiTexture texture,
                                          SastrugiBool *is_done,
                                          float *progress);

// Writes width, height and depth.
enum SastrugiStatus sastrugi_texture_get_size(struct SastrugiTexture texture, uint32_t *out);

enum SastrugiStatus sastrugi_texture_destroy(struct SastrugiTexture texture);

enum SastrugiStatus sastrugi_tree_desc_init(struct SastrugiTreeDesc *desc, size_t size);

// Generates a tree and cooks it as foliage. Its materials are the bark's and the leaves'.
enum SastrugiStatus sastrugi_model_from_tree(const struct SastrugiTreeDesc *desc,
                                             const struct SastrugiLoadDesc *how,
                                             struct SastrugiModel *out);

enum SastrugiStatus sastrugi_animation_desc_init(struct SastrugiAnimationDesc *desc, size_t size);

enum SastrugiStatus sastrugi_scene_list_model_clips(struct SastrugiScene scene,
                                                    struct SastrugiModelId model,
                                                    const struct SastrugiClip **out,
                                                    size_t *count);

// Parents come first.
enum SastrugiStatus sastrugi_scene_list_model_joints(struct SastrugiScene scene,
                                                     struct SastrugiModelId model,
                                                     const struct SastrugiJoint **out,
                                                     size_t *count);

// The names of the morph targets of all its meshes, which may be empty.
enum SastrugiStatus sastrugi_scene_list_model_morph_targets(struct SastrugiScene scene,
                                                            struct SastrugiModelId model,
                                                            const char *const **out,
                                                            size_t *count);

// Has instances play clips. They blend over from what they play now within `fade_seconds`, from the
// time of the last frame on.
enum SastrugiStatus sastrugi_scene_play(struct SastrugiScene scene,
                                        const struct SastrugiAnimationDesc *animations,
                                        size_t count,
                                        double fade_seconds);

// What an instance plays, or is fading to.
enum SastrugiStatus sastrugi_scene_get_animation(struct SastrugiScene scene,
                                                 struct SastrugiInstanceId instance,
                                                 struct SastrugiAnimationDesc *out);

// Poses instances from the program's own animation system. `matrices` holds `joint_count` for each, of
// 16 numbers column by column, from the joint's space into the model's. That must be all of the model's
// joints, or 0 to leave them to the clip again.
enum SastrugiStatus sastrugi_scene_set_joint_matrices(struct SastrugiScene scene,
                                                      const struct SastrugiInstanceId *instances,
                                                      size_t count,
                                                      const float *matrices,
                                                      size_t joint_count);

// The same with a weight for each of the model's morph targets.
enum SastrugiStatus sastrugi_scene_set_morph_weights(struct SastrugiScene scene,
                                                     const struct SastrugiInstanceId *instances,
                                                     size_t count,
                                                     const float *weights,
                                                     size_t target_count);

// Fills `out` with an instance's joints as they stand now, in the same form. `joint_count` is its model's.
enum SastrugiStatus sastrugi_scene_get_joint_matrices(struct SastrugiScene scene,
                                                      struct SastrugiInstanceId instance,
                                                      float *out,
                                                      size_t joint_count);

// Has `child` follow one of `parent`'s joints, and stand at `local` in that joint's space, or with null
// at its origin. sastrugi_scene_set_parent takes it off again.
enum SastrugiStatus sastrugi_scene_attach_to_joint(struct SastrugiScene scene,
                                                   struct SastrugiInstanceId child,
                                                   struct SastrugiInstanceId parent,
                                                   size_t joint,
                                                   const struct SastrugiTransform *local);

enum SastrugiStatus sastrugi_camera_desc_init(struct SastrugiCameraDesc *desc, size_t size);

enum SastrugiStatus sastrugi_scene_get_camera(struct SastrugiScene scene,
                                              struct SastrugiCameraDesc *out);

enum SastrugiStatus sastrugi_scene_set_camera(struct SastrugiScene scene,
                                              const struct SastrugiCameraDesc *desc);

// Takes the program's own matrices, of 16 numbers each, so that both draw the same view.
// `view_from_world` only turns and moves, into a space that looks along -Z with +Y up.
// `clip_from_view` is a perspective or orthographic projection without jitter, and may be off
// centre. Its depth runs from 0 to 1 in either direction, and its Y may point up or down.
enum SastrugiStatus sastrugi_scene_set_camera_matrices(struct SastrugiScene scene,
                                                       const double *view_from_world,
                                                       const float *clip_from_view);

// Writes the camera's matrices for a picture of this size. Unless the program gave its own, the
// projection is into Vulkan's clip space, with Y down and reversed depth.
enum SastrugiStatus sastrugi_scene_get_camera_matrices(struct SastrugiScene scene,
                                                       uint32_t width,
                                                       uint32_t height,
                                                       double *view_from_world,
                                                       float *clip_from_view);

// Looks from one point at another, of 3 numbers each, with Y up.
enum SastrugiStatus sastrugi_scene_look_at(struct SastrugiScene scene,
                                           const double *position,
                                           const double *target);

// Points the camera so that all visible instances fill a picture of this size.
enum SastrugiStatus sastrugi_scene_frame_all(struct SastrugiScene scene,
                                             uint32_t width,
                                             uint32_t height);

// One of the cameras of a model's file, in its own space. They are counted from 0.
enum SastrugiStatus sastrugi_model_get_camera(struct SastrugiModel model,
                                              size_t number,
                                              struct SastrugiCameraDesc *out);

enum SastrugiStatus sastrugi_decal_desc_init(struct SastrugiDecalDesc *desc, size_t size);

// Turns it upright to project onto a surface with this normal, such as that of a ray's hit.
enum SastrugiStatus sastrugi_decal_desc_face(struct SastrugiDecalDesc *desc, const float *normal);

// A scene holds up to 65,536, and a view draws the 4,096 that are largest in it.
enum SastrugiStatus sastrugi_scene_add_decal(struct SastrugiScene scene,
                                             const struct SastrugiDecalDesc *desc,
                                             struct SastrugiDecalId *out);

enum SastrugiStatus sastrugi_scene_get_decal(struct SastrugiScene scene,
                                             struct SastrugiDecalId decal,
                                             struct SastrugiDecalDesc *out);

// It keeps its parent.
enum SastrugiStatus sastrugi_scene_set_decal(struct SastrugiScene scene,
                                             struct SastrugiDecalId decal,
                                             const struct SastrugiDecalDesc *desc);

enum SastrugiStatus sastrugi_scene_remove_decal(struct SastrugiScene scene,
                                                struct SastrugiDecalId decal);

// Every decal, from the bottom up.
enum SastrugiStatus sastrugi_scene_list_decals(struct SastrugiScene scene,
                                               const struct SastrugiDecalId **out,
                                               size_t *count);

// Has a decal follow an instance, or none, from where it is now. Its size stays.
enum SastrugiStatus sastrugi_scene_set_decal_parent(struct SastrugiScene scene,
                                                    struct SastrugiDecalId decal,
                                                    struct SastrugiInstanceId parent);

// The instance that a decal follows, or none.
enum SastrugiStatus sastrugi_scene_get_decal_parent(struct SastrugiScene scene,
                                                    struct SastrugiDecalId decal,
                                                    struct SastrugiInstanceId *out);

// Adds a model that is not cooked, and whose mesh may be replaced in every frame. It has from 0 to
// 65,536 triangles, which are all drawn at any distance.
enum SastrugiStatus sastrugi_scene_add_dynamic_model(struct SastrugiScene scene,
                                                     const struct SastrugiMeshDesc *mesh,
                                                     struct SastrugiModelId *out);

// Replaces a dynamic model's mesh. The model keeps its materials, so `materials` is not read.
// While triangles are only added or removed at the end of the list, each vertex gets the motion
// from where that vertex was in the last frame.
enum SastrugiStatus sastrugi_scene_set_mesh(struct SastrugiScene scene,
                                            struct SastrugiModelId model,
                                            const struct SastrugiMeshDesc *mesh);

// A dynamic model's mesh, without `materials`.
enum SastrugiStatus sastrugi_scene_get_mesh(struct SastrugiScene scene,
                                            struct SastrugiModelId model,
                                            struct SastrugiMeshDesc *out);

enum SastrugiStatus sastrugi_height_fog_desc_init(struct SastrugiHeightFogDesc *desc, size_t size);

// A scene without height fog gives an extinction of 0.
enum SastrugiStatus sastrugi_scene_get_height_fog(struct SastrugiScene scene,
                                                  struct SastrugiHeightFogDesc *out);

// Null removes it.
enum SastrugiStatus sastrugi_scene_set_height_fog(struct SastrugiScene scene,
                                                  const struct SastrugiHeightFogDesc *desc);

enum SastrugiStatus sastrugi_volume_desc_init(struct SastrugiVolumeDesc *desc, size_t size);

enum SastrugiStatus sastrugi_scene_add_volume(struct SastrugiScene scene,
                                              const struct SastrugiVolumeDesc *desc,
                                              struct SastrugiVolumeId *out);

enum SastrugiStatus sastrugi_scene_get_volume(struct SastrugiScene scene,
                                              struct SastrugiVolumeId volume,
                                              struct SastrugiVolumeDesc *out);

// It keeps its texture.
enum SastrugiStatus sastrugi_scene_set_volume(struct SastrugiScene scene,
                                              struct SastrugiVolumeId volume,
                                              const struct SastrugiVolumeDesc *desc);

// A 3D texture that fills the box, whose red multiplies the extinction, or none.
enum SastrugiStatus sastrugi_scene_set_volume_texture(struct SastrugiScene scene,
                                                      struct SastrugiVolumeId volume,
                                                      struct SastrugiTexture texture);

enum SastrugiStatus sastrugi_scene_remove_volume(struct SastrugiScene scene,
                                                 struct SastrugiVolumeId volume);

enum SastrugiStatus sastrugi_scene_list_volumes(struct SastrugiScene scene,
                                                const struct SastrugiVolumeId **out,
                                                size_t *count);

enum SastrugiStatus sastrugi_instance_desc_init(struct SastrugiInstanceDesc *desc, size_t size);

// Adds `count` instances, all or none. `out` has room for their IDs, or is null.
enum SastrugiStatus sastrugi_scene_add_instances(struct SastrugiScene scene,
                                                 const struct SastrugiInstanceDesc *descs,
                                                 size_t count,
                                                 struct SastrugiInstanceId *out);

// Removes `count` instances, all or none. The nodes that they were split into go too, and other
// children stay where they are.
enum SastrugiStatus sastrugi_scene_remove_instances(struct SastrugiScene scene,
                                                    const struct SastrugiInstanceId *instances,
                                                    size_t count);

// Moves `count` instances to places in the world, all or none. Their children follow. An instance
// that is moved elsewhere no longer follows a scene file's keys.
enum SastrugiStatus sastrugi_scene_set_transforms(struct SastrugiScene scene,
                                                  const struct SastrugiInstanceId *instances,
                                                  const struct SastrugiTransform *transforms,
                                                  size_t count);

// Sets the `instance_data` of `count` instances, all or none, from four floats each.
enum SastrugiStatus sastrugi_scene_set_instance_data(struct SastrugiScene scene,
                                                     const struct SastrugiInstanceId *instances,
                                                     const float *data,
                                                     size_t count);

enum SastrugiStatus sastrugi_scene_get_instance(struct SastrugiScene scene,
                                                struct SastrugiInstanceId instance,
                                                struct SastrugiInstanceDesc *out);

enum SastrugiStatus sastrugi_scene_set_instance(struct SastrugiScene scene,
                                                struct SastrugiInstanceId instance,
                                                const struct SastrugiInstanceDesc *desc);

enum SastrugiStatus sastrugi_scene_list_instances(struct SastrugiScene scene,
                                                  const struct SastrugiInstanceId **out,
                                                  size_t *count);

enum SastrugiStatus sastrugi_sun_desc_init(struct SastrugiSunDesc *desc, size_t size);

enum SastrugiStatus sastrugi_scene_get_sun(struct SastrugiScene scene, struct SastrugiSunDesc *out);

enum SastrugiStatus sastrugi_scene_set_sun(struct SastrugiScene scene,
                                           const struct SastrugiSunDesc *desc);

enum SastrugiStatus sastrugi_sky_desc_init(struct SastrugiSkyDesc *desc, size_t size);

enum SastrugiStatus sastrugi_scene_get_sky(struct SastrugiScene scene, struct SastrugiSkyDesc *out);

// It keeps its environment.
enum SastrugiStatus sastrugi_scene_set_sky(struct SastrugiScene scene,
                                           const struct SastrugiSkyDesc *desc);

// An equirectangular image in nits, or with none the sky that follows the sun. Under an image, only a
// sun that has been set shines.
enum SastrugiStatus sastrugi_scene_set_environment(struct SastrugiScene scene,
                                                   struct SastrugiTexture image);

enum SastrugiStatus sastrugi_light_desc_init(struct SastrugiLightDesc *desc, size_t size);

enum SastrugiStatus sastrugi_scene_add_light(struct SastrugiScene scene,
                                             const struct SastrugiLightDesc *desc,
                                             struct SastrugiLightId *out);

enum SastrugiStatus sastrugi_scene_get_light(struct SastrugiScene scene,
                                             struct SastrugiLightId light,
                                             struct SastrugiLightDesc *out);

// It keeps its profile.
enum SastrugiStatus sastrugi_scene_set_light(struct SastrugiScene scene,
                                             struct SastrugiLightId light,
                                             const struct SastrugiLightDesc *desc);

// Shapes `count` lights by an .ies file, or with a null `path` by none. `peak_candela`, unless it is
// null, gets the intensity that gives the lamp as it was measured.
enum SastrugiStatus sastrugi_scene_set_light_profile(struct SastrugiScene scene,
                                                     const struct SastrugiLightId *lights,
                                                     size_t count,
                                                     const char *path,
                                                     float *peak_candela);

enum SastrugiStatus sastrugi_scene_remove_light(struct SastrugiScene scene,
                                                struct SastrugiLightId light);

// The lights that came with an instance's model, or with none all lights.
enum SastrugiStatus sastrugi_scene_list_lights(struct SastrugiScene scene,
                                               struct SastrugiInstanceId instance,
                                               const struct SastrugiLightId **out,
                                               size_t *count);

enum SastrugiStatus sastrugi_material_desc_init(struct SastrugiMaterialDesc *desc, size_t size);

enum SastrugiStatus sastrugi_param_desc_init(struct SastrugiParamDesc *desc, size_t size);

enum SastrugiStatus sastrugi_scene_add_material(struct SastrugiScene scene,
                                                const struct SastrugiMaterialDesc *desc,
                                                struct SastrugiMaterialId *out);

enum SastrugiStatus sastrugi_scene_get_material(struct SastrugiScene scene,
                                                struct SastrugiMaterialId material,
                                                struct SastrugiMaterialDesc *out);

// It keeps its hooks, textures and parameters.
enum SastrugiStatus sastrugi_scene_set_material(struct SastrugiScene scene,
                                                struct SastrugiMaterialId material,
                                                const struct SastrugiMaterialDesc *desc);

// Removes a material that nothing uses.
enum SastrugiStatus sastrugi_scene_remove_material(struct SastrugiScene scene,
                                                   struct SastrugiMaterialId material);

enum SastrugiStatus sastrugi_scene_list_materials(struct SastrugiScene scene,
                                                  const struct SastrugiMaterialId **out,
                                                  size_t *count);

// Gives a material the hooks in `glsl`, whose errors will start with `path`. With a null `glsl`
// they are read from the file at `path`, and with both null they are removed.
enum SastrugiStatus sastrugi_scene_set_material_shader(struct SastrugiScene scene,
                                                       struct SastrugiMaterialId material,
                                                       const char *path,
                                                       const char *glsl);

// Fills a standard slot, or with none empties it. `texture_from_uv` is null, or three columns of
// two floats that are applied to the UVs.
enum SastrugiStatus sastrugi_scene_set_material_texture(struct SastrugiScene scene,
                                                        struct SastrugiMaterialId material,
                                                        SastrugiTextureSlot slot,
                                                        struct SastrugiTexture texture,
                                                        uint32_t uv_set,
                                                        const float *texture_from_uv);

// Sets what hooks read as `textures.NAME`, or with none removes it.
enum SastrugiStatus sastrugi_scene_set_hook_texture(struct SastrugiScene scene,
                                                    struct SastrugiMaterialId material,
                                                    const char *name,
                                                    struct SastrugiTexture texture);

// Sets a material's `params.NAME`, or with no material `scene_params.NAME`. Null removes it.
enum SastrugiStatus sastrugi_scene_set_param(struct SastrugiScene scene,
                                             struct SastrugiMaterialId material,
                                             const char *name,
                                             const struct SastrugiParamDesc *value);

// A material's parameter, or with no material the scene's.
enum SastrugiStatus sastrugi_scene_get_param(struct SastrugiScene scene,
                                             struct SastrugiMaterialId material,
                                             const char *name,
                                             struct SastrugiParamDesc *out);

enum SastrugiStatus sastrugi_scene_list_model_nodes(struct SastrugiScene scene,
                                                    struct SastrugiModelId model,
                                                    const struct SastrugiModelNode **out,
                                                    size_t *count);

// The instance that draws one node of a placed model, after splitting that. Where names repeat, put
// an ancestor's in front, as in "front axle/wheel".
enum SastrugiStatus sastrugi_scene_get_node(struct SastrugiScene scene,
                                            struct SastrugiInstanceId instance,
                                            const char *name,
                                            struct SastrugiInstanceId *out);

// Gives each node of an instance's model an instance of its own, with the node's name, parent and
// lights. These draw it from then on, and follow its later edits. A second call does nothing.
enum SastrugiStatus sastrugi_scene_split_instance(struct SastrugiScene scene,
                                                  struct SastrugiInstanceId instance);

enum SastrugiStatus sastrugi_scene_get_instance_info(struct SastrugiScene scene,
                                                     struct SastrugiInstanceId instance,
                                                     struct SastrugiInstanceInfo *out);

// Several instances may share a name, and an empty one is none.
enum SastrugiStatus sastrugi_scene_set_instance_name(struct SastrugiScene scene,
                                                     struct SastrugiInstanceId instance,
                                                     const char *name);

// Gives an instance a number of the program's own, such as its entity. Several may share one, and
// 0 is none.
enum SastrugiStatus sastrugi_scene_set_host_id(struct SastrugiScene scene,
                                               struct SastrugiInstanceId instance,
                                               uint64_t host_id);

// The instances that a program, a scene file or a zone has added: no tiles, trees or grass.
enum SastrugiStatus sastrugi_scene_list_placed_instances(struct SastrugiScene scene,
                                                         const struct SastrugiInstanceId **out,
                                                         size_t *count);

enum SastrugiStatus sastrugi_scene_list_instances_named(struct SastrugiScene scene,
                                                        const char *name,
                                                        const struct SastrugiInstanceId **out,
                                                        size_t *count);

enum SastrugiStatus sastrugi_scene_list_instances_with_host_id(struct SastrugiScene scene,
                                                               uint64_t host_id,
                                                               const struct SastrugiInstanceId **out,
                                                               size_t *count);

// Has `child` follow `parent`, or with none nothing, from where it stands now. Both must be placed
// instances, and a loop is refused. An instance's `transform` stays its place in the world.
enum SastrugiStatus sastrugi_scene_set_parent(struct SastrugiScene scene,
                                              struct SastrugiInstanceId child,
                                              struct SastrugiInstanceId parent);

// As sastrugi_scene_set_transforms, relative to each instance's parent if it has one.
enum SastrugiStatus sastrugi_scene_set_local_transforms(struct SastrugiScene scene,
                                                        const struct SastrugiInstanceId *instances,
                                                        const struct SastrugiTransform *transforms,
                                                        size_t count);

// Has a light follow an instance, or with none nothing, from where it is now. Its position and
// direction are still read and set in the world.
enum SastrugiStatus sastrugi_scene_set_light_parent(struct SastrugiScene scene,
                                                    struct SastrugiLightId light,
                                                    struct SastrugiInstanceId parent);

// The instance that a light follows or whose model it came with, or none.
enum SastrugiStatus sastrugi_scene_get_light_parent(struct SastrugiScene scene,
                                                    struct SastrugiLightId light,
                                                    struct SastrugiInstanceId *out);

enum SastrugiStatus sastrugi_ray_filter_desc_init(struct SastrugiRayFilterDesc *desc, size_t size);

// Finds the nearest source triangle that each of `count` rays meets, with no engine and no frame.
// `filter` may be null, and `out` has room for `count` hits. A large batch runs on all cores,
// and calls from several threads run side by side.
enum SastrugiStatus sastrugi_scene_cast_rays(struct SastrugiScene scene,
                                             const struct SastrugiRayCast *rays,
                                             size_t count,
                                             const struct SastrugiRayFilterDesc *filter,
                                             struct SastrugiRayHit *out);

// A model's coarsest surface whose error is at most `max_error`, in its own units. 0 gives the
// source triangles, on the position grid. More than 2^26 triangles are refused.
enum SastrugiStatus sastrugi_model_read_triangles(struct SastrugiModel model,
                                                  float max_error,
                                                  struct SastrugiTriangles *out);

// The same for any of a scene's models, a terrain's tiles among them.
enum SastrugiStatus sastrugi_scene_read_triangles(struct SastrugiScene scene,
                                                  struct SastrugiModelId model,
                                                  float max_error,
                                                  struct SastrugiTriangles *out);

enum SastrugiStatus sastrugi_triangles_get_info(struct SastrugiTriangles triangles,
                                                struct SastrugiTrianglesInfo *out);

enum SastrugiStatus sastrugi_triangles_destroy(struct SastrugiTriangles triangles);

enum SastrugiStatus sastrugi_scene_list_models(struct SastrugiScene scene,
                                               const struct SastrugiModelId **out,
                                               size_t *count);

// A material's hooks, or with no material only the names of the scene's parameters.
enum SastrugiStatus sastrugi_scene_get_hooks(struct SastrugiScene scene,
                                             struct SastrugiMaterialId material,
                                             struct SastrugiHooksInfo *out);

// A new handle for what fills a standard slot, or none. `uv_set` and the six floats of
// `texture_from_uv` may be null, and are left alone if the slot is empty.
enum SastrugiStatus sastrugi_scene_copy_material_texture(struct SastrugiScene scene,
                                                         struct SastrugiMaterialId material,
                                                         SastrugiTextureSlot slot,
                                                         uint32_t *uv_set,
                                                         float *texture_from_uv,
                                                         struct SastrugiTexture *out);

// A new handle for what hooks read as `textures.NAME`, or none.
enum SastrugiStatus sastrugi_scene_copy_hook_texture(struct SastrugiScene scene,
                                                     struct SastrugiMaterialId material,
                                                     const char *name,
                                                     struct SastrugiTexture *out);

// A new handle for the sky's image, or none.
enum SastrugiStatus sastrugi_scene_copy_environment(struct SastrugiScene scene,
                                                    struct SastrugiTexture *out);

// A new handle for a volume's texture, or none.
enum SastrugiStatus sastrugi_scene_copy_volume_texture(struct SastrugiScene scene,
                                                       struct SastrugiVolumeId volume,
                                                       struct SastrugiTexture *out);

// A new handle for the snow's mask, or none.
enum SastrugiStatus sastrugi_scene_copy_snow_mask(struct SastrugiScene scene,
                                                  struct SastrugiTexture *out);

// A new handle for a scatter's density map, or none.
enum SastrugiStatus sastrugi_scene_copy_density_map(struct SastrugiScene scene,
                                                    struct SastrugiScatterId scatter,
                                                    struct SastrugiLayerMap *out);

// A new handle for a terrain's layers, or none.
enum SastrugiStatus sastrugi_terrain_copy_layers(struct SastrugiTerrain terrain,
                                                 struct SastrugiLayerMap *out);

// `count` points of three numbers each.
enum SastrugiStatus sastrugi_scene_list_snow_foci(struct SastrugiScene scene,
                                                  const double **out,
                                                  size_t *count);

// A view's own value of a setting, or null if it follows the engine.
enum SastrugiStatus sastrugi_scene_get_view_setting(struct SastrugiScene scene,
                                                    struct SastrugiViewId view,
                                                    const char *key,
                                                    const char **out);

// The `peak_candela` of a light's IES profile, or 0 if it has none.
enum SastrugiStatus sastrugi_scene_get_light_profile(struct SastrugiScene scene,
                                                     struct SastrugiLightId light,
                                                     float *out);

// An empty scene with the default camera, sun and sky.
enum SastrugiStatus sastrugi_scene_create(struct SastrugiScene *out);

// Loads a .toml scene file. Any other file is loaded as a model, and stands alone in the scene.
enum SastrugiStatus sastrugi_scene_load(const char *path,
                                        const struct SastrugiLoadDesc *how,
                                        struct SastrugiScene *out);

// Reads `toml` as if it were the scene file at `path`, which need not exist.
enum SastrugiStatus sastrugi_scene_from_text(const char *toml,
                                             const char *path,
                                             const struct SastrugiLoadDesc *how,
                                             struct SastrugiScene *out);

// As sastrugi_model_poll. The progress starts again for each model.
enum SastrugiStatus sastrugi_scene_poll(struct SastrugiScene scene,
                                        SastrugiBool *is_done,
                                        float *progress);

enum SastrugiStatus sastrugi_scene_destroy(struct SastrugiScene scene);

// Writes a .toml scene file that loads to the same picture. On an error, all files are as they were.
// What came from a file is named by its path, and all else goes into the folder NAME.assets.
//
// It gets the settings of `engine` but those under `gpu`, or with none those that it was loaded with.
// `notes` may be null, and gets a line for each thing that will differ.
enum SastrugiStatus sastrugi_scene_save(struct SastrugiScene scene,
                                        const char *path,
                                        struct SastrugiEngine engine,
                                        const char **notes);

// What loading its file repaired or left out, a line for each.
enum SastrugiStatus sastrugi_scene_get_warnings(struct SastrugiScene scene, const char **out);

// Every file that loading it read or looked for, its own first.
enum SastrugiStatus sastrugi_scene_list_files(struct SastrugiScene scene,
                                              const char *const **out,
                                              size_t *count);

// The file's `[models.NAME]`.
enum SastrugiStatus sastrugi_scene_find_model(struct SastrugiScene scene,
                                              const char *name,
                                              struct SastrugiModelId *out);

// The file's `[materials.NAME]`, then the models' materials that it is laid over.
enum SastrugiStatus sastrugi_scene_find_materials(struct SastrugiScene scene,
                                                  const char *name,
                                                  const struct SastrugiMaterialId **out,
                                                  size_t *count);

// The copies that one of the file's `[[instances]]` made, which are counted from 0.
enum SastrugiStatus sastrugi_scene_find_instances(struct SastrugiScene scene,
                                                  size_t entry,
                                                  const struct SastrugiInstanceId **out,
                                                  size_t *count);

// Adds a model, which is drawn once it has instances.
enum SastrugiStatus sastrugi_scene_add_model(struct SastrugiScene scene,
                                             struct SastrugiModel model,
                                             struct SastrugiModelId *out);

// Removes a model that no instance or scatter uses, and those of its materials that no instance uses.
enum SastrugiStatus sastrugi_scene_remove_model(struct SastrugiScene scene,
                                                struct SastrugiModelId model);

// A model's own materials, which can be edited like any other.
enum SastrugiStatus sastrugi_scene_list_model_materials(struct SastrugiScene scene,
                                                        struct SastrugiModelId model,
                                                        const struct SastrugiMaterialId **out,
                                                        size_t *count);

// A box around an instance without its offsets, or with none around all that are visible.
enum SastrugiStatus sastrugi_scene_get_bounds(struct SastrugiScene scene,
                                              struct SastrugiInstanceId instance,
                                              struct SastrugiBox *out);

// Moves what the scene's file gave `keys` to where it is at `time`. Drawing a frame does this.
enum SastrugiStatus sastrugi_scene_animate(struct SastrugiScene scene, double time);

// The names of a model's material variants, from glTF's KHR_materials_variants.
enum SastrugiStatus sastrugi_scene_list_model_variants(struct SastrugiScene scene,
                                                       struct SastrugiModelId model,
                                                       const char *const **out,
                                                       size_t *count);

// Copies a variant's materials over the model's own, for all of its instances. With "" it looks as
// its file does without a variant.
enum SastrugiStatus sastrugi_scene_set_model_variant(struct SastrugiScene scene,
                                                     struct SastrugiModelId model,
                                                     const char *name);

// The same for one instance, by way of its slot_materials.
enum SastrugiStatus sastrugi_scene_set_instance_variant(struct SastrugiScene scene,
                                                        struct SastrugiInstanceId instance,
                                                        const char *name);

enum SastrugiStatus sastrugi_view_desc_init(struct SastrugiViewDesc *desc, size_t size);

// Adds a view with the default camera. A scene holds 16 at most, and each frame draws them all.
enum SastrugiStatus sastrugi_scene_add_view(struct SastrugiScene scene,
                                            const struct SastrugiViewDesc *desc,
                                            struct SastrugiViewId *out);

enum SastrugiStatus sastrugi_scene_get_view(struct SastrugiScene scene,
                                            struct SastrugiViewId view,
                                            struct SastrugiViewDesc *out);

// It keeps its camera, its settings and, unless its size changes, its history.
enum SastrugiStatus sastrugi_scene_set_view(struct SastrugiScene scene,
                                            struct SastrugiViewId view,
                                            const struct SastrugiViewDesc *desc);

enum SastrugiStatus sastrugi_scene_get_view_camera(struct SastrugiScene scene,
                                                   struct SastrugiViewId view,
                                                   struct SastrugiCameraDesc *out);

enum SastrugiStatus sastrugi_scene_set_view_camera(struct SastrugiScene scene,
                                                   struct SastrugiViewId view,
                                                   const struct SastrugiCameraDesc *desc);

// As sastrugi_scene_set_camera_matrices, for a view such as one eye.
enum SastrugiStatus sastrugi_scene_set_view_camera_matrices(struct SastrugiScene scene,
                                                            struct SastrugiViewId view,
                                                            const double *view_from_world,
                                                            const float *clip_from_view);

// Gives a view its own value of a setting. The budgets, `gpu`,
// `gi.tracer`, `dynamic_scale`, `distance_field`, `shadows.cache` and `shadows.max_lights` are the
// same for all views.
enum SastrugiStatus sastrugi_scene_set_view_setting(struct SastrugiScene scene,
                                                    struct SastrugiViewId view,
                                                    const char *key,
                                                    const char *value);

// Has a view follow the engine in a setting again.
enum SastrugiStatus sastrugi_scene_reset_view_setting(struct SastrugiScene scene,
                                                      struct SastrugiViewId view,
                                                      const char *key);

enum SastrugiStatus sastrugi_scene_remove_view(struct SastrugiScene scene,
                                               struct SastrugiViewId view);

// Every view, as they were added. A scene file's `[[views]]` come in the file's order.
enum SastrugiStatus sastrugi_scene_list_views(struct SastrugiScene scene,
                                              const struct SastrugiViewId **out,
                                              size_t *count);

// A new frame that holds the pictures of a view with an image of its own.
enum SastrugiStatus sastrugi_frame_get_view(struct SastrugiFrame frame,
                                            struct SastrugiViewId view,
                                            struct SastrugiFrame *out);

enum SastrugiStatus sastrugi_scatter_desc_init(struct SastrugiScatterDesc *desc, size_t size);

enum SastrugiStatus sastrugi_grass_desc_init(struct SastrugiGrassDesc *desc, size_t size);

enum SastrugiStatus sastrugi_scene_add_scatter(struct SastrugiScene scene,
                                               const struct SastrugiScatterDesc *desc,
                                               struct SastrugiScatterId *out);

// Adds a patch of grass as a model, and a scatter that spreads it over all ground. Narrow that
// with sastrugi_scene_get_scatter and sastrugi_scene_set_scatter.
enum SastrugiStatus sastrugi_scene_add_grass(struct SastrugiScene scene,
                                             const struct SastrugiGrassDesc *desc,
                                             struct SastrugiScatterId *out);

// `prototypes` is left null: see sastrugi_scene_get_prototype.
enum SastrugiStatus sastrugi_scene_get_scatter(struct SastrugiScene scene,
                                               struct SastrugiScatterId scatter,
                                               struct SastrugiScatterDesc *out);

enum SastrugiStatus sastrugi_scene_get_prototype(struct SastrugiScene scene,
                                                 struct SastrugiScatterId scatter,
                                                 uint32_t index,
                                                 struct SastrugiInstanceDesc *out);

// Places it anew. It keeps its density map, and with null `prototypes` those too.
enum SastrugiStatus sastrugi_scene_set_scatter(struct SastrugiScene scene,
                                               struct SastrugiScatterId scatter,
                                               const struct SastrugiScatterDesc *desc);

// A map that is stretched over the area, and whose first layer multiplies the density, or none.
enum SastrugiStatus sastrugi_scene_set_density_map(struct SastrugiScene scene,
                                                   struct SastrugiScatterId scatter,
                                                   struct SastrugiLayerMap map);

// Removes a scatter and its copies.
enum SastrugiStatus sastrugi_scene_remove_scatter(struct SastrugiScene scene,
                                                  struct SastrugiScatterId scatter);

// In the order in which they were added.
enum SastrugiStatus sastrugi_scene_list_scatters(struct SastrugiScene scene,
                                                 const struct SastrugiScatterId **out,
                                                 size_t *count);

// The copies that exist now. What is done to one lasts until its cell is placed anew.
enum SastrugiStatus sastrugi_scene_list_scatter_instances(struct SastrugiScene scene,
                                                          struct SastrugiScatterId scatter,
                                                          const struct SastrugiInstanceId **out,
                                                          size_t *count);

enum SastrugiStatus sastrugi_snow_desc_init(struct SastrugiSnowDesc *desc, size_t size);

// A scene without snow gives a depth and an extent of 0.
enum SastrugiStatus sastrugi_scene_get_snow(struct SastrugiScene scene,
                                            struct SastrugiSnowDesc *out);

// Null removes it, and its mask. Trails stay.
enum SastrugiStatus sastrugi_scene_set_snow(struct SastrugiScene scene,
                                            const struct SastrugiSnowDesc *desc);

// A texture whose red channel scales the snow's depth over its area, or none.
enum SastrugiStatus sastrugi_scene_set_snow_mask(struct SastrugiScene scene,
                                                 struct SastrugiTexture mask);

// Up to 64 points of three numbers, around which instances leave trails. With none, they do so
// everywhere.
enum SastrugiStatus sastrugi_scene_set_snow_foci(struct SastrugiScene scene,
                                                 const double *foci,
                                                 size_t count);

// The metres of snow that are left at a point. It never waits for the device.
enum SastrugiStatus sastrugi_scene_get_snow_depth(struct SastrugiScene scene,
                                                  double x,
                                                  double z,
                                                  float *out);

// Presses each of these into the snow once, in the next frames, without adding it to the scene.
enum SastrugiStatus sastrugi_scene_stamp_trails(struct SastrugiScene scene,
                                                const struct SastrugiInstanceDesc *descs,
                                                size_t count);

// With the prints of the frames that have finished.
enum SastrugiStatus sastrugi_scene_copy_trails(struct SastrugiScene scene,
                                               struct SastrugiTrails *out);

// Replaces every trail, or with none clears them.
enum SastrugiStatus sastrugi_scene_set_trails(struct SastrugiScene scene,
                                              struct SastrugiTrails trails);

enum SastrugiStatus sastrugi_trails_load(const char *path, struct SastrugiTrails *out);

// From the bytes of such a file.
enum SastrugiStatus sastrugi_trails_from_bytes(const uint8_t *bytes,
                                               size_t count,
                                               struct SastrugiTrails *out);

// Writes a file, whole or not at all.
enum SastrugiStatus sastrugi_trails_save(struct SastrugiTrails trails, const char *path);

// The bytes of that file.
enum SastrugiStatus sastrugi_trails_to_bytes(struct SastrugiTrails trails,
                                             const uint8_t **out,
                                             size_t *count);

enum SastrugiStatus sastrugi_trails_get_info(struct SastrugiTrails trails,
                                             struct SastrugiTrailsInfo *out);

// The metres above the ground of the lowest touch at a point; infinite where there was none.
enum SastrugiStatus sastrugi_trails_get_clearance(struct SastrugiTrails trails,
                                                  double x,
                                                  double z,
                                                  float *out);

enum SastrugiStatus sastrugi_trails_destroy(struct SastrugiTrails trails);

enum SastrugiStatus sastrugi_terrain_desc_init(struct SastrugiTerrainDesc *desc, size_t size);

// From an image, a GeoTIFF, raw samples or an ASCII grid. What was repaired goes to the log. `desc`
// may be null.
enum SastrugiStatus sastrugi_terrain_load(const char *path,
                                          const struct SastrugiTerrainDesc *desc,
                                          const struct SastrugiLoadDesc *how,
                                          struct SastrugiTerrain *out);

// From heights, row after row. `size` is columns and rows, and `desc` may be null.
enum SastrugiStatus sastrugi_terrain_from_heights(const uint32_t *size,
                                                  const float *heights,
                                                  const struct SastrugiTerrainDesc *desc,
                                                  const struct SastrugiLoadDesc *how,
                                                  struct SastrugiTerrain *out);

// As sastrugi_model_poll.
enum SastrugiStatus sastrugi_terrain_poll(struct SastrugiTerrain terrain,
                                          SastrugiBool *is_done,
                                          float *progress);

enum SastrugiStatus sastrugi_terrain_destroy(struct SastrugiTerrain terrain);

enum SastrugiStatus sastrugi_terrain_get_info(struct SastrugiTerrain terrain,
                                              struct SastrugiTerrainInfo *out);

// Says where the first sample lies if its height is 0, in three numbers.
enum SastrugiStatus sastrugi_terrain_set_position(struct SastrugiTerrain terrain,
                                                  const double *position);

// A material of the scene that it will be given to, or none for plain grey.
enum SastrugiStatus sastrugi_terrain_set_material(struct SastrugiTerrain terrain,
                                                  struct SastrugiMaterialId material);

// Whether its material is cached in pages, which other hooks can read too. Off by default.
enum SastrugiStatus sastrugi_terrain_set_virtual_texture(struct SastrugiTerrain terrain,
                                                         SastrugiBool is_on);

enum SastrugiStatus sastrugi_terrain_get_ground(struct SastrugiTerrain terrain,
                                                double x,
                                                double z,
                                                struct SastrugiGround *out);

// A layer's or type's weight, from 0 to 1. It is 0 beyond the edge, and without layers.
enum SastrugiStatus sastrugi_terrain_get_weight(struct SastrugiTerrain terrain,
                                                double x,
                                                double z,
                                                uint32_t layer,
                                                float *out);

// Overwrites a rectangle of samples from a column and a row on, in the units of the first
// heightmap, and recooks the tiles that change.
enum SastrugiStatus sastrugi_terrain_replace_heights(struct SastrugiTerrain terrain,
                                                     uint32_t column,
                                                     uint32_t row,
                                                     const uint32_t *size,
                                                     const float *heights);

// Its samples as they are now, row after row, in the units of its heightmap.
enum SastrugiStatus sastrugi_terrain_list_samples(struct SastrugiTerrain terrain,
                                                  const float **out,
                                                  size_t *count);

// Stretches a map of any size over the terrain, or with none removes it.
enum SastrugiStatus sastrugi_terrain_set_layers(struct SastrugiTerrain terrain,
                                                struct SastrugiLayerMap layers);

// Overwrites its map's texels from a column and a row on, with some of the same kind.
enum SastrugiStatus sastrugi_terrain_replace_layers(struct SastrugiTerrain terrain,
                                                    uint32_t column,
                                                    uint32_t row,
                                                    struct SastrugiLayerMap rectangle);

// All tiles as one model, to save or to use as scenery.
enum SastrugiStatus sastrugi_model_from_terrain(struct SastrugiTerrain terrain,
                                                struct SastrugiModel *out);

// From bytes, row after row: `weights` for each texel, of which 255 stands for 1, or with 0
// `weights` one tile type for each. `size` is columns and rows.
enum SastrugiStatus sastrugi_layer_map_from_bytes(const uint32_t *size,
                                                  uint32_t weights,
                                                  const uint8_t *values,
                                                  struct SastrugiLayerMap *out);

// From an image. With `holds_types` it is 8-bit grey. Else each of its channels is a weight.
enum SastrugiStatus sastrugi_layer_map_load(const char *path,
                                            SastrugiBool holds_types,
                                            struct SastrugiLayerMap *out);

enum SastrugiStatus sastrugi_layer_map_destroy(struct SastrugiLayerMap map);

// Gives the scene a copy of a terrain, or with none removes it. What it shares with the one before
// is not uploaded again.
enum SastrugiStatus sastrugi_scene_set_terrain(struct SastrugiScene scene,
                                               struct SastrugiTerrain terrain);

// A new handle to a copy of the scene's terrain, or none.
enum SastrugiStatus sastrugi_scene_copy_terrain(struct SastrugiScene scene,
                                                struct SastrugiTerrain *out);

// The instances that show the terrain's tiles, row by row, as picking names them.
enum SastrugiStatus sastrugi_scene_list_terrain_instances(struct SastrugiScene scene,
                                                          const struct SastrugiInstanceId **out,
                                                          size_t *count);

enum SastrugiStatus sastrugi_wind_desc_init(struct SastrugiWindDesc *desc, size_t size);

enum SastrugiStatus sastrugi_scene_get_wind(struct SastrugiScene scene,
                                            struct SastrugiWindDesc *out);

enum SastrugiStatus sastrugi_scene_set_wind(struct SastrugiScene scene,
                                            const struct SastrugiWindDesc *desc);

enum SastrugiStatus sastrugi_operator_desc_init(struct SastrugiOperatorDesc *desc, size_t size);

// Whether solid voxels or the ground cover all of the face, edge or corner of the box that lies
// toward three signs.
enum SastrugiStatus sastrugi_rule_is_covered(const struct SastrugiRule *rule,
                                             const int32_t *toward,
                                             SastrugiBool *out);

// The next number, from 0 to below 1, of a stream that follows from the seed, the rule and the box.
enum SastrugiStatus sastrugi_rule_random(const struct SastrugiRule *rule, double *out);

// Runs one of the operator's `branches`, by its index, on a part of the box. `start` and `size`
// are three numbers each.
enum SastrugiStatus sastrugi_rule_emit(const struct SastrugiRule *rule,
                                       size_t branch,
                                       const int32_t *start,
                                       const int32_t *size,
                                       uint32_t turns);

// Loads a zone file with its grammars and tile sets. Unless `toml` is null, that is read in place
// of the file at `path`.
enum SastrugiStatus sastrugi_zone_load(const char *path,
                                       const char *toml,
                                       const struct SastrugiOperatorDesc *operators,
                                       size_t operator_count,
                                       struct SastrugiZone *out);

// Takes the first of a scene file's `[[zones]]` that is left, or none. The scene goes on showing it.
enum SastrugiStatus sastrugi_scene_take_zone(struct SastrugiScene scene,
                                             struct SastrugiZone *out);

// Its instances stay in a scene that shows it.
enum SastrugiStatus sastrugi_zone_destroy(struct SastrugiZone zone);

// Takes its instances out of the scene that shows it, and adds them to `scene` unless that is none.
// They then follow each edit. `templates` says for each piece what its instances are like, with no
// model for one that is not drawn. With a `count` of 0, the pieces' own model files are loaded.
enum SastrugiStatus sastrugi_zone_show(struct SastrugiZone zone,
                                       struct SastrugiScene scene,
                                       const struct SastrugiInstanceDesc *templates,
                                       size_t count,
                                       const struct SastrugiLoadDesc *how);

enum SastrugiStatus sastrugi_zone_get_info(struct SastrugiZone zone, struct SastrugiZoneInfo *out);

enum SastrugiStatus sastrugi_zone_list_props(struct SastrugiZone zone,
                                             SastrugiProps which,
                                             const struct SastrugiProp **out,
                                             size_t *count);

// The name of the category in a cell, of three numbers. It is empty where there is no voxel.
enum SastrugiStatus sastrugi_zone_get_voxel(struct SastrugiZone zone,
                                            const int32_t *at,
                                            const char **out);

enum SastrugiStatus sastrugi_zone_raycast(struct SastrugiZone zone,
                                          const struct SastrugiRay *ray,
                                          struct SastrugiHit *out);

// Puts a voxel against the face that a ray hits, unless one of the `players` is there. With a null
// `category` it removes the voxel that the ray hits.
enum SastrugiStatus sastrugi_zone_place(struct SastrugiZone zone,
                                        const struct SastrugiRay *ray,
                                        const char *category,
                                        const struct SastrugiBox *players,
                                        size_t player_count);

// Begins a stroke on the face that a ray hits, which sastrugi_zone_drag carries on. With a null
// `category` it removes. A whole stroke is one step of undo.
enum SastrugiStatus sastrugi_zone_begin_stroke(struct SastrugiZone zone,
                                               const struct SastrugiRay *ray,
                                               const char *category);

// Carries the stroke on in a line, to where a ray meets its plane.
enum SastrugiStatus sastrugi_zone_drag(struct SastrugiZone zone,
                                       const struct SastrugiRay *ray,
                                       const struct SastrugiBox *players,
                                       size_t player_count);

// Sets all cells between two corners, both included, or with a null `category` empties them.
enum SastrugiStatus sastrugi_zone_fill(struct SastrugiZone zone,
                                       const int32_t *first,
                                       const int32_t *last,
                                       const char *category);

// Holds a cell to a tile, written as "name" or "name turns". A null `tile` frees it.
enum SastrugiStatus sastrugi_zone_pin(struct SastrugiZone zone,
                                      const int32_t *at,
                                      const char *tile);

// Takes back the last edit, and says whether there was one.
enum SastrugiStatus sastrugi_zone_undo(struct SastrugiZone zone, SastrugiBool *out);

// Takes back the last undo, and says whether there was one.
enum SastrugiStatus sastrugi_zone_redo(struct SastrugiZone zone, SastrugiBool *out);

// Forgets what could be undone and redone. It otherwise holds the latest steps that change 2^20
// voxels and tiles together, and at least two.
enum SastrugiStatus sastrugi_zone_clear_history(struct SastrugiZone zone);

enum SastrugiStatus sastrugi_zone_save(struct SastrugiZone zone, const char *path);

// What sastrugi_zone_save would write to `path`.
enum SastrugiStatus sastrugi_zone_to_text(struct SastrugiZone zone,
                                          const char *path,
                                          const char **out);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* SASTRUGI_H */
