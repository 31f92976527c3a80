#include "collect/images.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "collect/address_space.h"
#include "hotmiss/task.h"

#define DELETED " (deleted)"
#define KERNEL_LIST "/proc/kallsyms"

enum {
    OPENED_BETWEEN_CLOSINGS = 32
};

struct Images {
    bool live, lacked_descriptors;
    GPtrArray *all;
    guint closed_at; /* the number of images then */
    GHashTable *by_identity;
    Image *kernel, *generated;
};

static Image *add_image(Images *images, ImageKind kind, const char *path)
{
    Image *image = image_new(kind, path, images->live);
    g_ptr_array_add(images->all, image);
    return image;
}

Images *images_new(bool live)
{
    Images *images = g_new0(Images, 1);
    images->live = live;
    images->all = g_ptr_array_new_with_free_func((GDestroyNotify)image_free);
    images->by_identity = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    images->kernel = add_image(images, IMAGE_KERNEL, KERNEL_PATH);
    images->generated = add_image(images, IMAGE_GENERATED, MODULE_GENERATED);
    return images;
}

void images_free(Images *images)
{
    g_ptr_array_unref(images->all);
    g_hash_table_unref(images->by_identity);
    g_free(images);
}

Image *images_generated(Images *images)
{
    return images->generated;
}

Image *images_kernel(Images *images)
{
    return images->kernel;
}

/* A recording may have padded the id with zeros, or cut it to 20 bytes. */
static bool same_build(const char *recorded, const char *found)
{
    const size_t common = found ? MIN(strlen(recorded), strlen(found)) : 0;
    return common > 0 && g_ascii_strncasecmp(recorded, found, common) == 0 &&
           recorded[common + strspn(recorded + common, "0")] == '\0';
}

/* Layered file systems show a mapping another device than its file, so here the inode has to do. */
static bool is_mapped_file(const Binary *binary, const MappingRecord *mapping, bool live)
{
    if (mapping->build_id)
        return same_build(mapping->build_id, binary_build_id(binary));
    const struct stat *status = binary_status(binary);
    return live ? !mapping->inode || status->st_ino == mapping->inode
                : status->st_ino == mapping->inode && status->st_dev == mapping->device;
}

static Binary *keep_if_mapped(Binary *binary, const MappingRecord *mapping, bool live)
{
    if (binary && is_mapped_file(binary, mapping, live))
        return binary;
    binary_free(binary);
    return NULL;
}

/* perf keeps a copy of each binary that it has recorded, and of the kernel's list of symbols. */
static int open_perf_copy(const char *build_id, const char *name)
{
    if (!build_id || strlen(build_id) < 2)
        return -1;
    g_autofree char *path =
        g_strdup_printf("%s/.debug/.build-id/%.2s/%s/%s", g_get_home_dir(), build_id, build_id + 2, name);
    return open_regular(path);
}

static Binary *open_recorded(const MappingRecord *mapping, const char *path)
{
    Binary *binary = keep_if_mapped(binary_open(open_regular(path)), mapping, false);
    return binary ? binary
                  : keep_if_mapped(binary_open(open_perf_copy(mapping->build_id, "elf")), mapping, false);
}

/* The path may by now lead to another file or to none, and may belong to another mount namespace. */
static Binary *open_mapped(pid_t pid, const MappingRecord *mapping, const char *path, bool live)
{
    if (strcmp(path, "[vdso]") == 0)
        return mapping->start > UINT32_MAX ? keep_if_mapped(binary_open_vdso(), mapping, live) : NULL;
    if (*path != '/')
        return NULL;
    if (!live)
        return open_recorded(mapping, path);
    g_autofree char *rooted = g_strdup_printf("/proc/%d/root%s", pid, path);
    g_autofree char *program = g_strdup_printf("/proc/%d/exe", pid);
    g_autofree char *mapped = g_strdup_printf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, pid, mapping->start,
                                              mapping->start + mapping->length);
    const char *const candidates[] = {rooted, path, mapped, program};
    Binary *binary = NULL;
    for (size_t i = 0; !binary && errno != EMFILE && i < G_N_ELEMENTS(candidates); i++)
        binary = keep_if_mapped(binary_open(open_regular(candidates[i])), mapping, live);
    return binary;
}

static Image *recorded_kernel(Images *images, const MappingRecord *mapping)
{
    Image *kernel = images->kernel;
    if (!kernel->build_id && mapping->build_id) {
        kernel->build_id = g_strdup(mapping->build_id);
        kernel->anchor = (KernelAnchor){g_strdup(mapping->path + strlen(KERNEL_PATH)), mapping->file_offset};
    }
    return kernel;
}

/* perf's copy of the list comes first, as the kernel takes ten times as long to print it. */
SymbolTable *images_read_kernel(const Image *kernel)
{
    if (!kernel->build_id)
        return kernel->live ? kernel_functions(open_regular(KERNEL_LIST), NULL) : NULL;
    SymbolTable *functions = kernel_functions(open_perf_copy(kernel->build_id, "kallsyms"), &kernel->anchor);
    g_autofree char *running = functions ? NULL : kernel_build_id();
    return same_build(kernel->build_id, running)
               ? kernel_functions(open_regular(KERNEL_LIST), &kernel->anchor)
               : functions;
}

Image *images_for_mapping(Images *images, pid_t pid, const MappingRecord *mapping)
{
    if (mapping_is_anonymous(mapping->path))
        return images->generated;
    if (g_str_has_prefix(mapping->path, KERNEL_PATH))
        return recorded_kernel(images, mapping);
    g_autofree char *path = g_strdup(mapping->path);
    if (g_str_has_suffix(path, DELETED))
        path[strlen(path) - strlen(DELETED)] = '\0';
    g_autofree char *identity = g_strdup_printf(
        "%s %ju %" PRIu64 " %d %s", mapping->build_id ? mapping->build_id : "", (uintmax_t)mapping->device,
        mapping->inode, *path == '[' && mapping->start > UINT32_MAX, path);
    Image *image = g_hash_table_lookup(images->by_identity, identity);
    if (image && (image->binary ? !binary_overwritten(image->binary) : !images->live))
        return image;
    errno = 0;
    Binary *binary = open_mapped(pid, mapping, path, images->live);
    images->lacked_descriptors |= !binary && errno == EMFILE;
    if (!binary && g_str_has_prefix(path, "/memfd:"))
        return images->generated;
    if (!binary && image && !image->binary)
        return image;
    image = add_image(images, IMAGE_FILE, path);
    image->binary = binary;
    image->has_tasks = binary && binary_has_section(binary, HOTMISS_TASK_SECTION);
    image->build_id = g_strdup(binary ? binary_build_id(binary) : mapping->build_id);
    g_hash_table_insert(images->by_identity, g_steal_pointer(&identity), image);
    return image;
}

bool images_want_closing(const Images *images)
{
    return images->live && images->all->len >= images->closed_at + OPENED_BETWEEN_CLOSINGS;
}

void images_close_unmapped(Images *images)
{
    images->closed_at = images->all->len;
    for (guint i = 0; i < images->all->len; i++) {
        Image *image = images->all->pdata[i];
        if (image->kind == IMAGE_FILE && !image->mapped && !image->awaited)
            image_close(image);
        image->mapped = false;
    }
}

bool images_lacked_descriptors(const Images *images)
{
    return images->lacked_descriptors;
}
