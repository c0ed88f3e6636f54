// A Vulkan driver that poses as a graphics card, hands its work to lavapipe, and fails as real ones do.
//
//   MOCK_DROP=N    The Nth submission is reported as done, and does not run.
//   MOCK_PART=K    Of that submission, only the Kth command buffer does not run.
//   MOCK_LOSE=N    The device is lost from the Nth submission, wait or poll on.
//   MOCK_REFUSE=1  It lists its card, and opens no device on it.
//   MOCK_SHADER=N  Its compiler gives up on a shader of more bytes.
//   MOCK_MEMORY=N  It has that many bytes.
//   MOCK_ROOM=N    It gives out any memory, and drops each submission while more than that many bytes are taken.
//
// It says on standard error what it did. The types are cut down from vulkan_core.h.

#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { OUT_OF_DEVICE_MEMORY = -2, DEVICE_LOST = -4, UNKNOWN_ERROR = -13, DISCRETE_GPU = 2, MAX_BUFFERS = 256, MAX_BLOCKS = 4096 };

typedef struct {
    uint32_t type;
    void *next;
    uint32_t wait_count;
    void *waits, *stages;
    uint32_t buffer_count;
    void **buffers;
    uint32_t signal_count;
    void *signals;
} SubmitInfo;

typedef struct { uint32_t type; void *next; uint64_t size; } AllocateInfo;
typedef struct { uint32_t type; void *next; uint32_t flags; size_t size; } ShaderInfo;
typedef struct { uint32_t api, driver, vendor, device, device_type; } Properties;
typedef struct { uint32_t type; void *next; Properties properties; } Properties2;

static void *(*real_device_function)(void *, const char *);
static int (*real_submit)(void *, uint32_t, const SubmitInfo *, uint64_t);
static int (*real_wait_idle)(void *);
static int (*real_wait)(void *, void *, uint64_t);
static int (*real_poll)(void *, uint64_t, uint64_t *);
static int (*real_allocate)(void *, const AllocateInfo *, void *, uint64_t *);
static int (*real_shader)(void *, const ShaderInfo *, void *, uint64_t *);
static void (*real_free)(void *, uint64_t, void *);
static void (*real_properties)(void *, Properties *);
static void (*real_properties2)(void *, Properties2 *);

static struct { uint64_t memory, size; } blocks[MAX_BLOCKS];
static int block_count;
static uint64_t taken;

static long setting(const char *name) {
    const char *text = getenv(name);
    return text ? atol(text) : 0;
}

static int is_lost(void) {
    static _Atomic long calls;
    long call = ++calls, first = setting("MOCK_LOSE");
    if (call == first) fputs("mock: lost\n", stderr);
    return first && call >= first;
}

static int submit(void *queue, uint32_t count, const SubmitInfo *infos, uint64_t fence) {
    static long submissions;
    if (is_lost()) return DEVICE_LOST;
    if (count != 1 || infos->buffer_count > MAX_BUFFERS) abort();
    fputs("mock: submitted\n", stderr);
    SubmitInfo info = *infos;
    void *kept[MAX_BUFFERS];
    uint64_t room = setting("MOCK_ROOM");
    if (++submissions == setting("MOCK_DROP") || (room && taken > room)) {
        long part = setting("MOCK_PART");
        info.buffers = kept;
        info.buffer_count = 0;
        for (uint32_t k = 0; part && k < infos->buffer_count; k++) {
            if (k + 1 != part) kept[info.buffer_count++] = infos->buffers[k];
        }
        if (info.buffer_count < infos->buffer_count) fputs("mock: dropped\n", stderr);
    }
    int result = real_submit(queue, 1, &info, fence);
    // The program frees what a lost device held, so lavapipe must be done with it.
    return result || !setting("MOCK_LOSE") ? result : real_wait_idle(queue);
}

static int wait_for(void *device, void *info, uint64_t timeout) {
    return is_lost() ? DEVICE_LOST : real_wait(device, info, timeout);
}

static int poll_value(void *device, uint64_t semaphore, uint64_t *value) {
    return is_lost() ? DEVICE_LOST : real_poll(device, semaphore, value);
}

static int allocate(void *device, const AllocateInfo *info, void *allocator, uint64_t *memory) {
    uint64_t most = setting("MOCK_MEMORY");
    if (most && taken + info->size > most) return OUT_OF_DEVICE_MEMORY;
    int result = real_allocate(device, info, allocator, memory);
    if (result) return result;
    if (block_count == MAX_BLOCKS) abort();
    blocks[block_count].memory = *memory;
    taken += blocks[block_count++].size = info->size;
    return result;
}

static void free_memory(void *device, uint64_t memory, void *allocator) {
    for (int k = 0; k < block_count; k++) {
        if (blocks[k].memory != memory) continue;
        taken -= blocks[k].size;
        blocks[k] = blocks[--block_count];
        break;
    }
    real_free(device, memory, allocator);
}

static int make_shader(void *device, const ShaderInfo *info, void *allocator, uint64_t *shader) {
    size_t most = setting("MOCK_SHADER");
    return most && info->size > most ? UNKNOWN_ERROR : real_shader(device, info, allocator, shader);
}

static void properties(void *adapter, Properties *out) {
    real_properties(adapter, out);
    out->device_type = DISCRETE_GPU;
}

static void properties2(void *adapter, Properties2 *out) {
    real_properties2(adapter, out);
    out->properties.device_type = DISCRETE_GPU;
}

static int refuse(void) {
    fputs("mock: refused\n", stderr);
    return DEVICE_LOST;
}

#define REPLACE(wanted, kept, own) if (real && !strcmp(name, wanted)) { kept = real; return own; }

static void *device_function(void *device, const char *name) {
    void *real = real_device_function(device, name);
    REPLACE("vkQueueSubmit", real_submit, submit)
    REPLACE("vkQueueWaitIdle", real_wait_idle, real)
    REPLACE("vkWaitSemaphores", real_wait, wait_for)
    REPLACE("vkGetSemaphoreCounterValue", real_poll, poll_value)
    REPLACE("vkAllocateMemory", real_allocate, allocate)
    REPLACE("vkCreateShaderModule", real_shader, make_shader)
    REPLACE("vkFreeMemory", real_free, free_memory)
    return real;
}

static void *lavapipe(const char *name) {
    return dlsym(dlopen("libvulkan_lvp.so", RTLD_NOW), name);
}

void *vk_icdGetInstanceProcAddr(void *instance, const char *name) {
    void *(*find)(void *, const char *) = lavapipe("vk_icdGetInstanceProcAddr");
    void *real = find(instance, name);
    if (setting("MOCK_REFUSE") && !strcmp(name, "vkCreateDevice")) return refuse;
    REPLACE("vkGetDeviceProcAddr", real_device_function, device_function)
    REPLACE("vkGetPhysicalDeviceProperties", real_properties, properties)
    REPLACE("vkGetPhysicalDeviceProperties2", real_properties2, properties2)
    return real;
}

int vk_icdNegotiateLoaderICDInterfaceVersion(uint32_t *version) {
    int (*negotiate)(uint32_t *) = lavapipe("vk_icdNegotiateLoaderICDInterfaceVersion");
    return negotiate(version);
}
