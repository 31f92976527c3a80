/* Each level is indexed when an address first needs it: units, a unit's functions, a function's inlined
 * calls. libdw's own scope search would walk the whole unit for every address. */
#include "symbols/debug_info.h"

#include <dwarf.h>
#include <string.h>

#include "base/sorted.h"
#include "symbols/name.h"
#include "symbols/split_unit.h"

enum {
    DEEPEST_NESTING = 256,
    MOST_RANGES = 1 << 20,
};

typedef struct {
    uint64_t start, end;
    struct Scope *scope;
} Range;

/* A unit, a function or an inlined call. */
typedef struct Scope {
    Dwarf_Die die;
    struct Scope *caller; /* of an inlined call, unless that is the function itself */
    GArray *inner;        /* of Range; NULL until indexed */
    SplitUnit *split;     /* of a unit, if that is where its functions are */
    SourceFrame call;     /* the inlined function, and the place of the call; empty until needed */
} Scope;

struct DebugInfo {
    DwarfFile *file;
    GArray *units; /* of Range */
    GPtrArray *scopes;
    GHashTable *parents; /* from a declaration to the one around it, by their places in memory */
    GHashTable *paths;   /* from libdw's string to ours */
    GStringChunk *texts;
};

static void scope_free(gpointer data)
{
    Scope *scope = data;
    if (scope->inner)
        g_array_unref(scope->inner);
    split_unit_free(scope->split);
    g_free(scope);
}

/* Makes the entry's scope with its first range. Linkers leave discarded functions at address 0. */
static Scope *add_range(DebugInfo *info, const Dwarf_Die *die, Range range, GArray *ranges)
{
    if (range.start <= 1 || range.start >= range.end || ranges->len >= MOST_RANGES)
        return range.scope;
    if (!range.scope) {
        range.scope = g_new0(Scope, 1);
        range.scope->die = *die;
        g_ptr_array_add(info->scopes, range.scope);
    }
    g_array_append_val(ranges, range);
    return range.scope;
}

/* NULL if the entry has no code. */
static Scope *add_scope(DebugInfo *info, Dwarf_Die *die, GArray *ranges)
{
    Scope *scope = NULL;
    Dwarf_Addr base, start, end;
    for (ptrdiff_t at = 0;
         ranges->len < MOST_RANGES && (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
        scope = add_range(info, die, (Range){start, end, scope}, ranges);
    return scope;
}

static Scope *find_sorted(const GArray *ranges, uint64_t address)
{
    const size_t after = count_up_to(ranges->data, ranges->len, sizeof(Range), address);
    const Range *range = after > 0 ? &g_array_index(ranges, Range, after - 1) : NULL;
    return range && address < range->end ? range->scope : NULL;
}

/* Reading a unit's own ranges takes several times as long, but not every compiler lists them. */
static void index_units(DebugInfo *info)
{
    Dwarf *dwarf = info->file->dwarf;
    g_autoptr(GHashTable) listed =
        g_hash_table_new(NULL, NULL); /* scopes, by their entry's place in memory */
    Dwarf_Aranges *list;
    Dwarf_Die die;
    size_t count;
    if (dwarf_getaranges(dwarf, &list, &count) != 0)
        count = 0;
    for (size_t i = 0; i < count; i++) {
        Dwarf_Addr start;
        Dwarf_Word length;
        Dwarf_Off offset;
        if (dwarf_getarangeinfo(dwarf_onearange(list, i), &start, &length, &offset) != 0 ||
            !dwarf_offdie(dwarf, offset, &die))
            continue;
        const Range range = {start, start + length, g_hash_table_lookup(listed, die.addr)};
        g_hash_table_insert(listed, die.addr, add_range(info, &die, range, info->units));
    }
    for (Dwarf_CU *unit = NULL; dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL) == 0;)
        if (die.cu && !g_hash_table_lookup(listed, die.addr))
            add_scope(info, &die, info->units);
    g_array_sort(info->units, compare_keys);
}

DebugInfo *debug_info_open(int descriptor, FileOpener *open_file, const void *context)
{
    DwarfFile *file = dwarf_file_open(descriptor, open_file, context);
    if (!file)
        return NULL;
    DebugInfo *info = g_new0(DebugInfo, 1);
    info->file = file;
    info->units = g_array_new(FALSE, FALSE, sizeof(Range));
    info->scopes = g_ptr_array_new_with_free_func(scope_free);
    info->parents = g_hash_table_new(NULL, NULL);
    info->paths = g_hash_table_new(NULL, NULL);
    info->texts = g_string_chunk_new(4096);
    index_units(info);
    return info;
}

void debug_info_free(DebugInfo *info)
{
    if (!info)
        return;
    g_array_unref(info->units);
    g_ptr_array_unref(info->scopes);
    g_hash_table_unref(info->parents);
    g_hash_table_unref(info->paths);
    g_string_chunk_free(info->texts);
    dwarf_file_free(info->file);
    g_free(info);
}

static bool is_named_scope(int tag)
{
    return tag == DW_TAG_subprogram || tag == DW_TAG_namespace || tag == DW_TAG_class_type ||
           tag == DW_TAG_structure_type || tag == DW_TAG_union_type || tag == DW_TAG_module;
}

/* With no `functions`, only notes what is declared in what. */
static void index_functions(DebugInfo *info, Dwarf_Die *outer, void *parent, GArray *functions, int depth)
{
    Dwarf_Die die;
    for (int end = depth > DEEPEST_NESTING ? 1 : dwarf_child(outer, &die); !end;
         end = dwarf_siblingof(&die, &die)) {
        const int tag = dwarf_tag(&die);
        if (tag == DW_TAG_lexical_block)
            index_functions(info, &die, parent, functions, depth + 1);
        if (!is_named_scope(tag) || (tag == DW_TAG_subprogram && dwarf_hasattr(&die, DW_AT_declaration) &&
                                     dwarf_hasattr(&die, DW_AT_linkage_name)))
            continue;
        if (parent)
            g_hash_table_insert(info->parents, die.addr, parent);
        if (tag == DW_TAG_subprogram && functions)
            add_scope(info, &die, functions);
        index_functions(info, &die, die.addr, functions, depth + 1);
    }
}

static void index_calls(DebugInfo *info, Dwarf_Die *outer, Scope *caller, GArray *calls, int depth)
{
    Dwarf_Die die;
    for (int end = depth > DEEPEST_NESTING ? 1 : dwarf_child(outer, &die); !end;
         end = dwarf_siblingof(&die, &die)) {
        const int tag = dwarf_tag(&die);
        Scope *call = tag == DW_TAG_inlined_subroutine ? add_scope(info, &die, calls) : NULL;
        if (call)
            call->caller = caller;
        if (tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block)
            index_calls(info, &die, call ? call : caller, calls, depth + 1);
    }
}

static Scope *innermost_call(DebugInfo *info, Scope *unit, uint64_t address)
{
    if (!unit->inner)
        unit->split = split_unit_open(info->file, &unit->die);
    Dwarf_Die *home = unit->split ? split_unit_die(unit->split) : &unit->die;
    if (!home)
        return NULL;
    if (!unit->inner) {
        unit->inner = g_array_new(FALSE, FALSE, sizeof(Range));
        index_functions(info, home, NULL, unit->inner, 0);
        g_hash_table_add(info->parents, home->addr);
        g_array_sort(unit->inner, compare_keys);
    }
    Scope *function = find_sorted(unit->inner, address);
    if (!function)
        return NULL;
    if (!function->inner) {
        function->inner = g_array_new(FALSE, FALSE, sizeof(Range));
        index_calls(info, &function->die, NULL, function->inner, 0);
    }
    /* A call comes after the one that it is nested in. */
    for (guint i = function->inner->len; i-- > 0;) {
        const Range *range = &g_array_index(function->inner, Range, i);
        if (range->start <= address && address < range->end)
            return range->scope;
    }
    return NULL;
}

static const char *text_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr(die, name, &attribute));
}

/* libdw looks for DWARF 5's reference to a shared file in the wrong one. GNU's older form is laid out alike.
 */
static bool follow(Dwarf_Die *die, unsigned name, Dwarf_Die *target)
{
    Dwarf_Attribute attribute;
    if (!dwarf_attr(die, name, &attribute))
        return false;
    attribute.form = attribute.form == DW_FORM_ref_sup4 ? DW_FORM_GNU_ref_alt : attribute.form;
    return dwarf_formref_die(&attribute, target);
}

/* Compilers give no mangled name to what is private to a unit: build one from the scopes around it. */
static void append_name(DebugInfo *info, Dwarf_Die *die, GString *name, int depth)
{
    const char *mangled = text_of(die, DW_AT_linkage_name);
    mangled = mangled ? mangled : text_of(die, DW_AT_MIPS_linkage_name);
    if (mangled && *mangled == '_' && (mangled[1] == 'Z' || mangled[1] == 'R') &&
        dwarf_tag(die) == DW_TAG_subprogram) {
        g_autofree char *demangled = name_demangle(mangled);
        g_string_append(name, demangled);
        return;
    }
    Dwarf_Die origin, unit;
    if (depth < MOST_SOURCE_FRAMES &&
        (follow(die, DW_AT_abstract_origin, &origin) || follow(die, DW_AT_specification, &origin))) {
        append_name(info, &origin, name, depth + 1);
        return;
    }
    if (dwarf_diecu(die, &unit, NULL, NULL) && g_hash_table_add(info->parents, unit.addr))
        index_functions(info, &unit, NULL, NULL, 0);
    void *parent = g_hash_table_lookup(info->parents, die->addr);
    if (parent && depth < MOST_SOURCE_FRAMES && dwarf_die_addr_die(info->file->dwarf, parent, &origin)) {
        append_name(info, &origin, name, depth + 1);
        g_string_append(name, "::");
    }
    const char *own = dwarf_diename(die);
    int line = 0;
    if (own || dwarf_tag(die) == DW_TAG_namespace)
        g_string_append(name, own ? own : "(anonymous namespace)");
    else if (dwarf_decl_line(die, &line) == 0)
        g_string_append_printf(name, "{unnamed:%d}", line);
    else
        g_string_append(name, "{unnamed}");
}

static const char *full_path(DebugInfo *info, Scope *unit, const char *file)
{
    const char *path = file ? g_hash_table_lookup(info->paths, file) : NULL;
    if (path || !file)
        return path;
    const char *folder = text_of(&unit->die, DW_AT_comp_dir);
    /* A relative folder means that the build has been made independent of its place. */
    g_autofree char *full = *file == '/' || (folder && *folder == '/')
                                ? g_canonicalize_filename(file, *file == '/' ? "/" : folder)
                                : g_strdup(file);
    path = g_string_chunk_insert_const(info->texts, full);
    g_hash_table_insert(info->paths, (gpointer)file, (gpointer)path);
    return path;
}

static const SourceFrame *describe_call(DebugInfo *info, Scope *unit, Scope *scope)
{
    if (scope->call.function)
        return &scope->call;
    g_autoptr(GString) name = g_string_new(NULL);
    append_name(info, &scope->die, name, 0);
    scope->call.function = g_string_chunk_insert_const(info->texts, name->str);
    Dwarf_Attribute attribute;
    Dwarf_Word number;
    Dwarf_Files *files;
    if (dwarf_formudata(dwarf_attr(&scope->die, DW_AT_call_file, &attribute), &number) == 0 &&
        dwarf_getsrcfiles(&unit->die, &files, NULL) == 0)
        scope->call.file = full_path(info, unit, dwarf_filesrc(files, number, NULL, NULL));
    if (dwarf_formudata(dwarf_attr(&scope->die, DW_AT_call_line, &attribute), &number) == 0)
        scope->call.line = (uint32_t)number;
    return &scope->call;
}

size_t debug_info_frames(DebugInfo *info, uint64_t address, SourceFrame frames[MOST_SOURCE_FRAMES])
{
    Scope *unit = find_sorted(info->units, address);
    if (!unit)
        return 0;
    SourceFrame here = {0};
    Dwarf_Line *row = dwarf_getsrc_die(&unit->die, address);
    int line;
    if (row && dwarf_lineno(row, &line) == 0)
        here = (SourceFrame){NULL, full_path(info, unit, dwarf_linesrc(row, NULL, NULL)), (uint32_t)line};

    size_t first = MOST_SOURCE_FRAMES - 1;
    for (Scope *scope = innermost_call(info, unit, address); scope && first > 0; scope = scope->caller) {
        const SourceFrame *call = describe_call(info, unit, scope);
        frames[first--] = (SourceFrame){call->function, here.file, here.line};
        here = (SourceFrame){NULL, call->file, call->line};
    }
    frames[first] = here;
    memmove(frames, frames + first, (MOST_SOURCE_FRAMES - first) * sizeof *frames);
    return MOST_SOURCE_FRAMES - first;
}
