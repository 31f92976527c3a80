#include "symbols/dwarf_file.h"

#include <gelf.h>
#include <string.h>

#include "base/text.h"

enum {
    SUPPLEMENT_HEADER_BYTES = 3
};

/* libdw reads and decompresses every section that it knows, and follows links with hotmiss's rights. */
static void hide_needless_sections(Elf *elf)
{
    static const char *const names[] = {".debug_loc",       ".debug_loclists", ".debug_macro",
                                        ".debug_macinfo",   ".debug_frame",    ".debug_pubnames",
                                        ".gnu_debugaltlink"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        Elf_Scn *section = elf_section_named(elf, names[i]);
        GElf_Shdr header;
        if (section && gelf_getshdr(section, &header)) {
            header.sh_type = SHT_NOBITS;
            gelf_update_shdr(section, &header);
        }
    }
}

/* libdw trusts a string section to end with a NUL. */
static void terminate_strings(const Binary *binary)
{
    static const char *const names[] = {".debug_str", ".debug_line_str"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        const Section strings = binary_section(binary, names[i]);
        if (strings.size > 0)
            ((uint8_t *)strings.bytes)[strings.size - 1] = '\0';
    }
}

static DwarfFile *open_alone(Binary *binary)
{
    if (!binary)
        return NULL;
    hide_needless_sections(binary_elf(binary));
    binary_expand_sections(binary, ".debug_");
    terminate_strings(binary);
    DwarfFile *file = g_new0(DwarfFile, 1);
    file->binary = binary;
    file->dwarf = dwarf_begin_elf(binary_elf(binary), DWARF_C_READ, NULL);
    binary_close(binary);
    if (!file->dwarf)
        g_clear_pointer(&file, dwarf_file_free);
    return file;
}

static char *folder_of(const Binary *binary)
{
    g_autofree char *handle = g_strdup_printf("/proc/self/fd/%d", binary_descriptor(binary));
    g_autofree char *path = g_file_read_link(handle, NULL);
    return g_path_get_dirname(path && *path == '/' ? path : "/");
}

/* A link to a shared file is a path, a NUL and an id. DWARF 5 puts a header before it, and a length before
 * the id, and gives the shared file the same section with no path. */
static char *read_link(const Binary *binary, const char **path)
{
    const Section standard = binary_section(binary, ".debug_sup");
    const Section link = standard.bytes ? standard : binary_section(binary, ".gnu_debugaltlink");
    const size_t header = standard.bytes ? SUPPLEMENT_HEADER_BYTES : 0;
    const uint8_t *end = link.size > header ? memchr(link.bytes + header, '\0', link.size - header) : NULL;
    if (!end)
        return NULL;
    *path = (const char *)link.bytes + header;
    return text_hexadecimal(end + 1, link.size - (size_t)(end + 1 - link.bytes));
}

static Binary *find_shared(const Binary *binary, const char *folder, FileOpener *open_file,
                           const void *context)
{
    const char *link;
    g_autofree char *id = read_link(binary, &link);
    if (!id)
        return NULL;
    g_autofree char *path = g_canonicalize_filename(link, folder);
    g_autoptr(Binary) shared = binary_open(open_file(context, path));
    g_autofree char *own_id = shared ? read_link(shared, &link) : NULL;
    return shared && g_strcmp0(own_id ? own_id : binary_build_id(shared), id) == 0 ? g_steal_pointer(&shared)
                                                                                   : NULL;
}

DwarfFile *dwarf_file_open(int descriptor, FileOpener *open_file, const void *context)
{
    Binary *binary = binary_open(descriptor);
    if (!binary)
        return NULL;
    g_autofree char *folder = folder_of(binary);
    DwarfFile *shared = open_alone(find_shared(binary, folder, open_file, context));
    DwarfFile *file = open_alone(binary);
    if (!file) {
        dwarf_file_free(shared);
        return NULL;
    }
    *file = (DwarfFile){binary, file->dwarf, g_steal_pointer(&folder), open_file, context, shared};
    if (shared)
        dwarf_setalt(file->dwarf, shared->dwarf);
    return file;
}

void dwarf_file_free(DwarfFile *file)
{
    if (!file)
        return;
    dwarf_end(file->dwarf);
    binary_free(file->binary);
    dwarf_file_free(file->shared);
    g_free(file->folder);
    g_free(file);
}
