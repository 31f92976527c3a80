#include "collect/routine.h"

#include <string.h>

enum {
    MOST_CODE_BYTES = 1 << 20,
    LOOP_PLACES = 256, /* how many of a loop's addresses are asked for their lines */
};

typedef struct {
    SourceFrame frames[MOST_SOURCE_FRAMES];
    size_t count;
} Place;

Routine *routine_new(Image *image, uint64_t start, uint64_t end, FunctionId function)
{
    Routine *routine = g_new(Routine, 1);
    *routine =
        (Routine){image, start, end, function, .waiting = g_array_new(FALSE, FALSE, sizeof(LocationId))};
    return routine;
}

void routine_free(Routine *routine)
{
    g_bytes_unref(routine->code);
    loop_nest_free(routine->nest);
    g_free(routine->loops);
    g_array_unref(routine->waiting);
    g_free(routine);
}

GBytes *routine_code(const Routine *routine)
{
    if (routine->code)
        return g_bytes_ref(routine->code);
    const Binary *binary = routine->image->binary;
    const size_t length = routine->end - routine->start;
    if (!binary || !binary_is_native(binary) || length > MOST_CODE_BYTES)
        return g_bytes_new(NULL, 0);
    void *code = g_malloc(length);
    return g_bytes_new_take(
        code, binary_read(binary, routine->start, code, length) && !binary_overwritten(binary) ? length : 0);
}

static void find_place(const Routine *routine, uint64_t address, Place *place)
{
    DebugInfo *info = routine->image->debug_info;
    place->count = info ? debug_info_frames(info, address, place->frames) : 0;
}

static FunctionId function_of(const Routine *routine, Profile *profile, const SourceFrame *frame)
{
    if (!frame->function)
        return routine->function;
    return profile_put_function(
        profile, &(Function){routine->image->module, profile_intern(profile, frame->function)});
}

/* How many inlined calls the two places share, with the function itself. */
static size_t shared_depth(const Place *a, const Place *b)
{
    size_t depth = 0;
    while (depth < MIN(a->count, b->count) && a->frames[depth].function == b->frames[depth].function &&
           (depth == 0 || a->frames[depth - 1].line == b->frames[depth - 1].line))
        depth++;
    return depth;
}

typedef struct {
    size_t places;
    uint32_t first_line, last_line;
} Span;

/* A loop was written in the most deeply inlined function that holds its closing branch and nearly all of
 * its code. Returns that frame, and the loop's lines in it. */
static SourceFrame find_loop_source(const Routine *routine, uint32_t loop, Span *lines)
{
    Place branch, place;
    find_place(routine, loop_nest_at(routine->nest, loop)->last_branch, &branch);
    g_autoptr(GArray) members = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    for (guint i = 0; branch.count > 0 && i < routine->nest->blocks->len; i++) {
        const LoopBlock *block = &g_array_index(routine->nest->blocks, LoopBlock, i);
        for (uint64_t at = block->start;
             at < block->start + block->length && loop_nest_within(routine->nest, block->loop, loop); at += 2)
            g_array_append_val(members, at);
    }
    g_array_append_val(members, loop_nest_at(routine->nest, loop)->last_branch);
    Span spans[MOST_SOURCE_FRAMES] = {0};
    for (gint i = (gint)members->len - 1; i >= 0; i -= 1 + (gint)members->len / LOOP_PLACES) {
        find_place(routine, g_array_index(members, uint64_t, i), &place);
        for (size_t depth = shared_depth(&branch, &place); depth-- > 0;) {
            const SourceFrame *frame = &place.frames[depth];
            Span *span = &spans[depth];
            span->places++;
            if (frame->line && frame->file == branch.frames[depth].file) {
                span->first_line = span->first_line ? MIN(span->first_line, frame->line) : frame->line;
                span->last_line = MAX(span->last_line, frame->line);
            }
        }
    }
    size_t depth = 0;
    while (depth + 1 < branch.count && 4 * spans[depth + 1].places >= 3 * spans[0].places)
        depth++;
    *lines = spans[depth];
    return branch.count > 0 ? branch.frames[depth] : (SourceFrame){0};
}

static LoopId loop_row(Routine *routine, Profile *profile, uint32_t loop)
{
    if (!loop || routine->loops[loop])
        return routine->loops[loop];
    const MachineLoop *found = loop_nest_at(routine->nest, loop);
    Span lines;
    const SourceFrame frame = find_loop_source(routine, loop, &lines);
    Loop row = {.header = found->header,
                .outer = loop_row(routine, profile, found->outer),
                .first_line = lines.first_line,
                .last_line = lines.last_line};
    profile_lock(profile);
    row.function = function_of(routine, profile, &frame);
    row.file = profile_intern(profile, frame.file);
    row.instruction_set = profile_intern(profile, vector_set_name(found->vectors));
    routine->loops[loop] = profile_put_loop(profile, &row);
    profile_unlock(profile);
    return routine->loops[loop];
}

void routine_describe(Routine *routine, Profile *profile, FlowDecoder *decoder, LocationId id)
{
    profile_lock(profile);
    Location location = *profile_location(profile, id);
    profile_unlock(profile);
    if (decoder && !routine->nest) {
        g_autoptr(GBytes) code = routine_code(routine);
        routine->nest =
            loop_nest_new(decoder, g_bytes_get_data(code, NULL), g_bytes_get_size(code), routine->start);
        routine->loops = g_new0(LoopId, routine->nest->loops->len);
    }
    if (decoder)
        location.loop = loop_row(routine, profile, loop_nest_find(routine->nest, location.address));
    Place place;
    find_place(routine, location.address, &place);

    profile_lock(profile);
    if (place.count == 0)
        place.frames[place.count++] = (SourceFrame){0};
    for (size_t i = 0; i < place.count; i++) {
        Frame frame = {.function = function_of(routine, profile, &place.frames[i]),
                       .line = place.frames[i].line,
                       .inlined_into = i > 0 ? location.frame : 0};
        frame.file = profile_intern(profile, place.frames[i].file);
        location.frame = profile_put_frame(profile, &frame);
    }
    profile_put_location(profile, &location);
    profile_unlock(profile);
}
