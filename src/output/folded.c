#include "output/export.h"

#include <string.h>

#include "output/name_tree.h"

typedef struct {
    const Export *export;
    NameTree tree;
    GPtrArray *names; /* by FunctionId */
    GString *line;
} Folder;

static const char *frame_name(const Folder *folder, FunctionId function)
{
    if (!folder->names->pdata[function])
        folder->names->pdata[function] =
            g_strdelimit(export_function_name(folder->export->profile, function), ";", ':');
    return folder->names->pdata[function];
}

static void fold(void *data, uint32_t id, bool entering)
{
    const Folder *folder = data;
    GString *line = folder->line;
    const char *name = frame_name(folder, name_tree_node(&folder->tree, id)->function);
    if (!entering) {
        g_string_truncate(line, line->len - strlen(name) - 1);
        return;
    }
    g_string_append_c(g_string_append(line, name), ';');
    const uint64_t count = export_count(*(const double *)row_set_at(&folder->tree.self, id));
    if (count > 0) {
        fwrite(line->str, 1, line->len - 1, folder->export->stream);
        fprintf(folder->export->stream, " %" G_GUINT64_FORMAT "\n", count);
    }
}

bool export_folded(const Export *export)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_set_size(names, (int)profile_end(export->profile, TABLE_FUNCTIONS));
    g_autoptr(GString) line = g_string_new(NULL);
    Folder folder = {.export = export, .names = names, .line = line};
    name_tree_init(&folder.tree, export, false);
    name_tree_walk(&folder.tree, fold, &folder);
    name_tree_deinit(&folder.tree);
    return !ferror(export->stream);
}
