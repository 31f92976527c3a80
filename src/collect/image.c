#include "collect/image.h"

#include <inttypes.h>
#include <string.h>

#include "symbols/disassembly.h"
#include "symbols/name.h"

typedef struct {
    uint64_t address;

    uint64_t location;
} KnownLocation;

void image_close(Image *image)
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

void image_free(Image *image)
{
    image_close(image);
    row_set_deinit(&image->locations);
    g_hash_table_unref(image->frames);
    g_hash_table_unref(image->after_call);
    g_free(image->path);
    g_free(image->build_id);
    g_free(image->anchor.name);
    g_free(image);
}

Image *image_new(ImageKind kind, const char *path, bool live)
{
    Image *image = g_new0(Image, 1);
    image->kind = kind;
    image->path = g_strdup(path);
    image->live = live;
    image->frames = g_hash_table_new(NULL, NULL);
    image->after_call = g_hash_table_new(NULL, NULL);
    row_set_init(&image->locations, sizeof(KnownLocation), sizeof(uint64_t));
    return image;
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
