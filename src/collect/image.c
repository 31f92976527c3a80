#include "collect/image.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "collect/address_space.h"
#include "hotmiss/task.h"
#include "symbols/disassembly.h"
#include "symbols/name.h"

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

typedef struct {
    uint64_t address;

    uint64_t location;
} KnownLocation;

static void close_image(Image *image)
{
    g_clear_pointer(&image->debug_info, debug_info_free);
    g_clear_pointer(&image->unwind, unwind_table_free);
    g_clear_pointer(&image->functions, symbol_table_free);
    g_clear_pointer(&image->variables, symbol_table_free);
    g_clear_pointer(&image->binary, binary_free);
    g_clear_pointer(&image->debug_file, binary_free);
    g_hash_table_remove_all(image->frames);
    g_hash_table_remove_all(image->after_call);
}

static void image_free(gpointer data)
{
    Image *image = data;
    close_image(image);
    row_set_deinit(&image->locations);
    g_hash_table_unref(image->frames);
    g_hash_table_unref(image->after_call);
    g_free(image->path);
    g_free(image->build_id);
    g_free(image->anchor.name);
    g_free(image);
}

static Image *add_image(Images *images, ImageKind kind, const char *path)
{
    Image *image = g_new0(Image, 1);
    image->kind = kind;
    image->path = g_strdup(path);
    image->live = images->live;
    image->frames = g_hash_table_new(NULL, NULL);
    image->after_call = g_hash_table_new(NULL, NULL);
    row_set_init(&image->locations, sizeof(KnownLocation), sizeof(uint64_t));
    g_ptr_array_add(images->all, image);
    return image;
}

Images *images_new(bool live)
{
    Images *images = g_new0(Images, 1);
    images->live = live;
    images->all = g_ptr_array_new_with_free_func(image_free);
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
SymbolTable *image_read_kernel(const Image *kernel)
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
            close_image(image);
        image->mapped = false;
    }
}

bool images_lacked_descriptors(const Images *images)
{
    return images->lacked_descriptors;
}

int image_open_file(const void *image, const char *path)
{
    return open_as(&((const Image *)image)->rights, path);
}

static UnwindSection unwind_section(const Binary *binary, const char *name)
{
    const Section section = binary_section(binary, name);
    return (UnwindSection){section.bytes, section.size, section.address};
}

static SymbolTable *read_symbols(const Image *image, SymbolKind kind)
{
    SymbolTable *table = symbol_table_new();
    if (image->debug_file && !binary_has_section(image->binary, ".symtab"))
        binary_add_symbols(image->debug_file, kind, table);
    binary_add_symbols(image->binary, kind, table);
    return table;
}

void image_prepare(Image *image, const Rights *rights)
{
    if (image->prepared)
        return;
    image->prepared = true;
    image->rights = *rights;
    if (!image->binary || binary_overwritten(image->binary))
        return;
    image->debug_file = debug_file_find(image->binary, image->path, image_open_file, image);
    image->functions = read_symbols(image, SYMBOLS_CODE);
    if (binary_is_native(image->binary))
        image->unwind = unwind_table_new(
            unwind_section(image->binary, ".eh_frame"), unwind_section(image->binary, ".eh_frame_hdr"),
            unwind_section(image->debug_file ? image->debug_file : image->binary, ".debug_frame"));
}

bool image_adopt_debug_file(Image *image, Binary *debug_file)
{
    if (!debug_file || image->debug_file || g_strcmp0(binary_build_id(debug_file), image->build_id) != 0) {
        binary_free(debug_file);
        return false;
    }
    image->debug_file = debug_file;
    g_hash_table_remove_all(image->frames);
    g_clear_pointer(&image->variables, symbol_table_free);
    symbol_table_free(image->functions);
    image->functions = read_symbols(image, SYMBOLS_CODE);
    return true;
}

FunctionExtent image_function(const Image *image, uint64_t address)
{
    const Symbol *symbol = image->functions ? symbol_table_find(image->functions, address) : NULL;
    if (symbol && symbol->size > 0)
        return (FunctionExtent){symbol->address, symbol->address + symbol->size, symbol->name};
    FunctionExtent entry = {0};
    if (image->unwind && unwind_table_function(image->unwind, address, &entry.start, &entry.end)) {
        entry.symbol = symbol && symbol->address >= entry.start ? symbol->name : NULL;
        return entry;
    }
    return symbol ? (FunctionExtent){symbol->address, symbol->address, symbol->name} : (FunctionExtent){0};
}

static char *function_name(const Image *image, const FunctionExtent *function)
{
    if (function->symbol)
        return name_demangle(function->symbol);
    g_autofree char *module = g_path_get_basename(image->path);
    return function->end ? g_strdup_printf("%s+0x%" PRIx64, module, function->start) : g_strdup(UNKNOWN_NAME);
}

bool image_follows_call(Image *image, uint64_t address)
{
    gpointer answer;
    if (!g_hash_table_lookup_extended(image->after_call, (gpointer)address, NULL, &answer)) {
        uint8_t code[LONGEST_CALL];
        answer = GINT_TO_POINTER(
            !image->binary ||
            (binary_read(image->binary, address - sizeof code, code, sizeof code) && ends_with_call(code)));
        g_hash_table_insert(image->after_call, (gpointer)address, answer);
    }
    return answer != NULL;
}

const Symbol *image_variable(Image *image, uint64_t address)
{
    if (!image->variables)
        image->variables = read_symbols(image, SYMBOLS_DATA);
    return symbol_table_find(image->variables, address);
}

ModuleId image_module(Image *image, Profile *profile)
{
    if (!image->module)
        image->module = profile_add_module(profile, image->path, image->build_id);
    return image->module;
}

FrameId image_function_frame(Image *image, Profile *profile, const FunctionExtent *extent)
{
    FrameId frame = GPOINTER_TO_UINT(g_hash_table_lookup(image->frames, extent->symbol));
    if (frame)
        return frame;
    g_autofree char *name = function_name(image, extent);
    const Function function = {image->module, profile_intern(profile, name)};
    frame = profile_put_frame(profile, &(Frame){.function = profile_put_function(profile, &function)});
    if (extent->symbol)
        g_hash_table_insert(image->frames, (gpointer)extent->symbol, GUINT_TO_POINTER(frame));
    return frame;
}

LocationId image_find_location(const Image *image, uint64_t address)
{
    const KnownLocation *known = row_set_at(&image->locations, row_set_find(&image->locations, &address));
    return (LocationId)known->location;
}

LocationId image_add_location(Image *image, Profile *profile, uint64_t address)
{
    Location location = {.address = address, .module = image_module(image, profile)};
    LocationId id = profile_find_location(profile, &location);
    if (!id) {
        const FunctionExtent extent = image_function(image, address);
        location.frame = image_function_frame(image, profile, &extent);
        id = profile_put_location(profile, &location);
    }
    row_set_add(&image->locations, &(KnownLocation){address, id});
    return id;
}
