#include "symbols/split_unit.h"

#include <dwarf.h>
#include <string.h>
#include <unistd.h>

enum {
    PLACES = 2 /* where libdw looks: beside the binary, and in the folder of the compilation */
};

struct SplitUnit {
    Dwarf_Die die;
    char *paths[PLACES];
    struct stat found[PLACES]; /* zeros where there is no file */
};

static bool same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* libdw opens the file itself, with hotmiss's rights, so the opener must be able to reach the same one. */
static bool may_open(const DwarfFile *file, const char *path, struct stat *found)
{
    if (stat(path, found) != 0)
        return true;
    struct stat opened;
    const int descriptor = file->open_file(file->context, path);
    const bool same = descriptor >= 0 && fstat(descriptor, &opened) == 0 && same_file(&opened, found);
    if (descriptor >= 0)
        close(descriptor);
    return same;
}

static char *path_from(const char *folder, const char *path)
{
    return *path == '/' ? g_strdup(path) : g_build_filename(folder, path, NULL);
}

SplitUnit *split_unit_open(const DwarfFile *file, Dwarf_Die *unit)
{
    Dwarf_Attribute attribute;
    const char *name = dwarf_formstring(dwarf_attr(unit, DW_AT_dwo_name, &attribute));
    name = name ? name : dwarf_formstring(dwarf_attr(unit, DW_AT_GNU_dwo_name, &attribute));
    if (!name)
        return NULL;
    const char *compiled_in = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
    g_autofree char *folder = path_from(file->folder, compiled_in ? compiled_in : ".");
    SplitUnit *split = g_new(SplitUnit, 1);
    *split = (SplitUnit){.paths = {path_from(file->folder, name), path_from(folder, name)}};
    if (!may_open(file, split->paths[0], &split->found[0]) ||
        !may_open(file, split->paths[1], &split->found[1]) ||
        dwarf_cu_info(unit->cu, NULL, NULL, NULL, &split->die, NULL, NULL, NULL) != 0 || !split->die.cu)
        g_clear_pointer(&split, split_unit_free);
    return split;
}

void split_unit_free(SplitUnit *split)
{
    for (size_t i = 0; split && i < PLACES; i++)
        g_free(split->paths[i]);
    g_free(split);
}

Dwarf_Die *split_unit_die(SplitUnit *split)
{
    for (size_t i = 0; i < PLACES; i++) {
        struct stat now;
        if (stat(split->paths[i], &now) == 0 && same_file(&now, &split->found[i]) &&
            memcmp(&now.st_mtim, &split->found[i].st_mtim, sizeof now.st_mtim) != 0)
            split->die.cu = NULL;
    }
    return split->die.cu ? &split->die : NULL;
}
