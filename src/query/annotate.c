#include "query/annotate.h"

#include "query/ranking.h"
#include "query/source_text.h"
#include "query/state.h"
#include "symbols/disassembly.h"

enum {
    CONTEXT_LINES = 8,    /* around the lines that were seen, where the function's own ends are not found */
    SEARCHED_LINES = 200, /* for those ends */
    CONTEXT_BYTES = 48,   /* of code around an inlined function's */
};

typedef struct {
    Query *query;
    const Row *function;
    const char *source_path;
    Annotation *annotation;
    GArray *lines, *instructions;
} Annotator;

static const Frame *frame_of_line(const Query *query, const Row *line)
{
    return profile_frame(query->profile, (FrameId)line->key.identity);
}

static const GPtrArray *find_source(const Annotator *annotator, const Row *line, GPtrArray **from_disk)
{
    const Profile *profile = annotator->query->profile;
    const Frame *frame = frame_of_line(annotator->query, line);
    const GPtrArray *recorded = source_text_recorded(
        annotator->query, profile_function(profile, frame->function)->module, frame->file);
    if (recorded || !frame->file || !annotator->source_path)
        return recorded;
    g_autofree char *found = NULL;
    *from_disk = source_text_find(line->key.file, annotator->source_path, &found);
    if (*from_disk && !annotator->annotation->note)
        annotator->annotation->note =
            g_strdup_printf("This source is %s as it is now, which may not be what was recorded.", found);
    return *from_disk;
}

/* In most languages a function starts and ends at the margin. */
static uint32_t find_margin(const GPtrArray *text, uint32_t from, int step)
{
    for (int64_t number = from; number >= 1 && number <= text->len && llabs(number - from) < SEARCHED_LINES;
         number += step) {
        const char first = *(const char *)text->pdata[number - 1];
        if (step < 0 ? g_ascii_isalpha(first) || first == '_' : first == '}')
            return (uint32_t)number;
    }
    return (uint32_t)CLAMP((int64_t)from + step * CONTEXT_LINES, 1, text->len);
}

static void add_line(const Annotator *annotator, const char *file, uint32_t number, const char *text,
                     const Row *row)
{
    const SourceLine line = {file, number,
                             text ? g_string_chunk_insert(annotator->annotation->texts, text) : NULL, row};
    g_array_append_val(annotator->lines, line);
    annotator->annotation->has_source |= text != NULL;
}

/* The rows are of one file, by line. */
static void add_file(const Annotator *annotator, const Row *const *rows, size_t count)
{
    g_autoptr(GPtrArray) from_disk = NULL;
    const GPtrArray *text = find_source(annotator, rows[0], &from_disk);
    const char *file = rows[0]->key.file;
    size_t at = 0, end = count;
    for (; at < count && rows[at]->key.line == 0; at++)
        add_line(annotator, file, 0, NULL, rows[at]);
    while (end > at && (!text || rows[end - 1]->key.line > text->len))
        end--;
    if (text && at < end) {
        const uint32_t last = find_margin(text, rows[end - 1]->key.line, 1);
        for (uint32_t number = find_margin(text, rows[at]->key.line, -1); number <= last; number++)
            add_line(annotator, file, number, text->pdata[number - 1],
                     at < end && rows[at]->key.line == number ? rows[at++] : NULL);
    }
    for (; at < count; at++)
        add_line(annotator, file, rows[at]->key.line, NULL, rows[at]);
}

static void list_lines(const Annotator *annotator)
{
    const Rows rows = query_children(annotator->query, annotator->function, BY_LINE);
    g_autofree Ranked *order = g_new(Ranked, rows.count);
    StringId main_file = 0;
    for (size_t i = 0, most = 0; i < rows.count; i++) {
        const StringId file = frame_of_line(annotator->query, rows.rows[i])->file;
        if (file && rows.rows[i]->member_count > most) {
            most = rows.rows[i]->member_count;
            main_file = file;
        }
    }
    for (size_t i = 0; i < rows.count; i++) {
        const Frame *frame = frame_of_line(annotator->query, rows.rows[i]);
        order[i] =
            (Ranked){(frame->file == main_file ? 0 : frame->file + UINT64_C(1)) << 32 | frame->line, i};
    }
    ranked_sort(order, rows.count);
    g_autofree const Row **sorted = g_new(const Row *, rows.count);
    for (size_t first = 0, end = 0; first < rows.count; first = end) {
        for (; end < rows.count && order[end].key >> 32 == order[first].key >> 32; end++)
            sorted[end] = rows.rows[order[end].value];
        add_file(annotator, sorted + first, end - first);
    }
}

/* A row for each of the function's locations, whose self is that of the innermost frame there. */
static Rows find_sites(const Annotator *annotator)
{
    Query *query = annotator->query;
    const Row *function = annotator->function;
    g_autofree Ranked *order = g_new(Ranked, function->member_count);
    for (uint32_t i = 0; i < function->member_count; i++) {
        uint32_t node = function->members[i].node;
        const LocationId location = query->tree.nodes[node].location;
        while (node + 1 < query->tree.end[node] &&
               profile_frame(query->profile, query->tree.nodes[node + 1].frame)->inlined_into)
            node++;
        order[i] = (Ranked){node, (uint64_t)i << 32 | location};
    }
    ranked_sort(order, function->member_count);
    g_autofree Candidate *candidates = g_new(Candidate, function->member_count);
    size_t count = 0;
    for (uint32_t i = 0; i < function->member_count; i++) {
        const Member *member = &function->members[order[i].value >> 32];
        if (i == 0 || order[i].key != order[i - 1].key)
            candidates[count++] =
                (Candidate){{(uint32_t)order[i].key, member->node & NODE_MASK, true, member->inlined},
                            (uint32_t)order[i].value};
    }
    return rows_from_candidates(query, function->selection, BY_INSTRUCTION, candidates, count);
}

static void describe_site(const Annotator *annotator, const Row *site, AssemblyLine *line)
{
    const Query *query = annotator->query;
    const Member *member = &site->members[0];
    const Frame *own = profile_frame(query->profile, query->tree.nodes[member->cursor].frame);
    line->row = site;
    line->file = profile_string(query->profile, own->file);
    line->line = own->line;
    line->inlined = member->cursor == member->node ? NULL : site->key.name;
}

/* The code that holds the location, or NULL. Generated code may share addresses, so its function counts. */
static const Code *find_code(const Profile *profile, LocationId id)
{
    const Location *location = profile_location(profile, id);
    const FunctionId function = profile_outer_function(profile, id);
    for (uint32_t number = 1; number < profile_end(profile, TABLE_CODE); number++) {
        const Code *code = profile_code(profile, number);
        if (code->module == location->module &&
            location->address - code->address < profile_bytes(profile, code->bytes)->length &&
            (code->function == function || !location->variant))
            return code;
    }
    return NULL;
}

/* Lists the code with the sites that lie in it, and returns how many those were. All of a function's own
 * code is listed, but of another that it was inlined into only what is near. */
static size_t add_code(const Annotator *annotator, const Code *code, const Row *const *sites, size_t count)
{
    const ProfileString *bytes = profile_bytes(annotator->query->profile, code->bytes);
    g_autoptr(GArray) decoded = disassemble(bytes->text, bytes->length, code->address);
    const bool whole = !sites[0]->key.inlined;
    size_t at = 0;
    for (guint i = 0; i < decoded->len; i++) {
        const Instruction *instruction = &g_array_index(decoded, Instruction, i);
        const uint64_t address = instruction->address;
        const bool near = (at < count && sites[at]->key.address - address < CONTEXT_BYTES) ||
                          (at > 0 && address - sites[at - 1]->key.address < CONTEXT_BYTES);
        if (!whole && !near)
            continue;
        AssemblyLine line = {.address = address,
                             .text = g_string_chunk_insert(annotator->annotation->texts, instruction->text),
                             .jump_target = instruction->flow == FLOW_CALL ? 0 : instruction->target};
        size_t end = at;
        while (end < count && sites[end]->key.address - address < instruction->length)
            end++;
        if (at < end)
            describe_site(annotator, rows_join(annotator->query, sites + at, end - at), &line);
        at = end;
        g_array_append_val(annotator->instructions, line);
    }
    annotator->annotation->has_code = true;
    return at;
}

static void link_jumps(GArray *instructions)
{
    g_autoptr(GHashTable) by_address = g_hash_table_new(NULL, NULL);
    AssemblyLine *lines = (AssemblyLine *)instructions->data;
    for (guint i = 0; i < instructions->len; i++)
        g_hash_table_insert(by_address, (gpointer)lines[i].address, &lines[i]);
    for (guint i = 0; i < instructions->len; i++) {
        AssemblyLine *target =
            lines[i].jump_target ? g_hash_table_lookup(by_address, (gpointer)lines[i].jump_target) : NULL;
        if (target)
            target->jumped_to = true;
        else
            lines[i].jump_target = 0;
    }
}

static void list_instructions(const Annotator *annotator)
{
    const Rows found = find_sites(annotator);
    g_autofree Ranked *order = g_new(Ranked, found.count);
    for (size_t i = 0; i < found.count; i++)
        order[i] = (Ranked){found.rows[i]->key.address, i};
    ranked_sort(order, found.count);
    g_autofree const Row **sites = g_new(const Row *, found.count);
    for (size_t i = 0; i < found.count; i++)
        sites[i] = found.rows[order[i].value];

    for (size_t at = 0; at < found.count;) {
        const Code *code = find_code(annotator->query->profile, sites[at]->key.id);
        const size_t listed = code ? add_code(annotator, code, sites + at, found.count - at) : 0;
        if (listed == 0 && sites[at]->key.address) {
            AssemblyLine line = {.address = sites[at]->key.address};
            describe_site(annotator, sites[at], &line);
            g_array_append_val(annotator->instructions, line);
        }
        at += MAX(listed, 1);
    }
    link_jumps(annotator->instructions);
}

static char *explain_no_source(const Annotation *annotation, const char *source_path)
{
    const char *file = annotation->line_count ? annotation->lines[0].file : "";
    if (!*file)
        return g_strdup(
            "No source lines are known; build with -g, or install the debug symbols, and record again.");
    if (source_path)
        return g_strdup_printf("%s is neither in the recording nor under %s.", file, source_path);
    return g_strdup_printf(
        "%s is not in the recording; name its folder with --source-path, or with S on screen.", file);
}

Annotation *annotation_new(Query *query, const Row *function, const char *source_path)
{
    Annotation *annotation = g_new0(Annotation, 1);
    annotation->texts = g_string_chunk_new(4096);
    if (!function || !function->members)
        return annotation;
    const Annotator annotator = {query,
                                 function,
                                 source_path,
                                 annotation,
                                 g_array_new(FALSE, FALSE, sizeof(SourceLine)),
                                 g_array_new(FALSE, FALSE, sizeof(AssemblyLine))};
    list_lines(&annotator);
    list_instructions(&annotator);
    annotation->line_count = annotator.lines->len;
    annotation->lines = (SourceLine *)g_array_free(annotator.lines, FALSE);
    annotation->instruction_count = annotator.instructions->len;
    annotation->instructions = (AssemblyLine *)g_array_free(annotator.instructions, FALSE);
    if (!annotation->has_source && !annotation->note)
        annotation->note = explain_no_source(annotation, source_path);
    return annotation;
}

void annotation_free(Annotation *annotation)
{
    if (!annotation)
        return;
    g_free(annotation->lines);
    g_free(annotation->instructions);
    g_free(annotation->note);
    g_string_chunk_free(annotation->texts);
    g_free(annotation);
}
