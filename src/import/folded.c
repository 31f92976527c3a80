/* Folded stacks: a line for each stack, with its frames from the root between semicolons, then a count. */
#include "import/importer.h"

#include <math.h>
#include <string.h>

#include "import/lines.h"

typedef struct {
    Profile *profile;
    GHashTable *locations; /* by name */
    /* Neighbouring lines mostly start alike, so the frames of the last one are kept. */
    GString *previous;
    GArray *frames; /* of KeptFrame */
    double fraction;
    bool rounded;
} Folded;

typedef struct {
    size_t end; /* in the line */
    StackId stack;
} KeptFrame;

/* Digits, perhaps with a fraction and with an exponent, as awk and Go write large numbers. */
static bool is_count(const char *text)
{
    const char *at = text + strspn(text, G_CSET_DIGITS);
    if (at == text)
        return false;
    if (*at == '.')
        at += 1 + strspn(at + 1, G_CSET_DIGITS);
    if (g_ascii_tolower(*at) == 'e' && (at[1] == '+' || at[1] == '-') && at[2])
        at += 2 + strspn(at + 2, G_CSET_DIGITS);
    return !*at;
}

/* Cuts the count off the line and returns it, or NULL if there is none. */
static const char *cut_count(char *line)
{
    char *count = line + strlen(line);
    while (count > line && !g_ascii_isspace(count[-1]))
        count--;
    if (!is_count(count))
        return NULL;
    for (char *end = count; end > line && g_ascii_isspace(end[-1]);)
        *--end = '\0';
    return count;
}

static bool recognise(const ImportFile *start)
{
    g_auto(Lines) lines = lines_of(start);
    size_t stacks = 0, others = 0;
    for (char *line; (line = lines_next(&lines));) {
        const bool nested = strchr(line, ';');
        const char *count = cut_count(line);
        /* A stack outweighs a few lines of a tool's messages. */
        stacks += !count || count == line ? 0 : nested ? 4 : 1;
        others += !count;
    }
    return stacks > others * 2;
}

static LocationId locate(Folded *folded, const char *name)
{
    LocationId location = GPOINTER_TO_UINT(g_hash_table_lookup(folded->locations, name));
    if (!location) {
        location = profile_add_named_location(folded->profile, 0, *name ? name : UNKNOWN_NAME, NULL, 0);
        g_hash_table_insert(folded->locations, g_strdup(name), GUINT_TO_POINTER(location));
    }
    return location;
}

/* 0 if it is too deep. */
static StackId add_stack(Folded *folded, char *text)
{
    const size_t length = strlen(text);
    KeptFrame frame = {0};
    size_t start = 0;
    guint depth = 0;
    for (; depth < folded->frames->len; depth++) {
        const KeptFrame *kept = &g_array_index(folded->frames, KeptFrame, depth);
        if (kept->end > length ||
            memcmp(text + start, folded->previous->str + start, kept->end + 1 - start) != 0)
            break;
        frame = *kept;
        start = frame.end + 1;
    }
    g_array_set_size(folded->frames, depth);
    g_string_assign(folded->previous, text);
    for (; start < length || !frame.stack; start = frame.end + 1) {
        if (folded->frames->len == PROFILE_MAX_DEPTH)
            return 0;
        frame.end = (size_t)(strchrnul(text + start, ';') - text);
        text[frame.end] = '\0';
        frame.stack = profile_put_stack(folded->profile, &(Stack){frame.stack, locate(folded, text + start)});
        g_array_append_val(folded->frames, frame);
    }
    return frame.stack;
}

/* Fractions are carried from line to line, so that the total stays right. */
static uint64_t read_count(Folded *folded, const char *text)
{
    char *end;
    uint64_t whole = g_ascii_strtoull(text, &end, 10);
    double fraction = 0;
    if (*end) {
        double rounded_down;
        fraction = modf(g_ascii_strtod(text, NULL), &rounded_down);
        whole = rounded_down < 0x1p64 ? (uint64_t)rounded_down : UINT64_MAX;
    }
    folded->rounded |= fraction > 0;
    folded->fraction += fraction;
    const bool carry = folded->fraction >= 0.5 && whole < UINT64_MAX;
    folded->fraction -= carry;
    return whole + carry;
}

static bool add_lines(Folded *folded, const ImportFile *file, GError **error)
{
    Profile *profile = folded->profile;
    const RunId run = import_add_run(profile, "folded stacks");
    Observation observation = {.context = import_whole_run(profile, run)};
    observation.event = (uint16_t)import_add_event(
        profile, run, "count", (Event){.source = SOURCE_IMPORTED, .sampled_blindly = true}, error);
    if (!observation.event)
        return false;
    g_auto(Lines) lines = lines_of(file);
    size_t skipped = 0, first_skipped = 0, read = 0, with_two_counts = 0;
    for (char *line; (line = lines_next(&lines));) {
        const char *count = cut_count(line);
        if (!count) {
            first_skipped = skipped++ ? first_skipped : lines.number;
            continue;
        }
        observation.value = read_count(folded, count);
        if (observation.value == UINT64_MAX)
            return lines_fail(&lines, error, "the count does not fit in 64 bits");
        observation.stack = add_stack(folded, count == line ? (char[]){""} : line);
        if (!observation.stack)
            return lines_fail(&lines, error, "the stack is more than %d frames deep, which is the limit",
                              PROFILE_MAX_DEPTH);
        profile_put_observation(profile, &observation);
        g_string_assign(lines.copy, folded->previous->str);
        with_two_counts += cut_count(lines.copy->str) != NULL;
        read++;
    }
    if (skipped)
        profile_add_caveat(profile, run, "%s: left out %zu line%s with no count at the end, from line %zu",
                           file->name, skipped, skipped == 1 ? "" : "s", first_skipped);
    if (read > 0 && with_two_counts == read)
        profile_add_caveat(profile, run,
                           "%s: every line ends in two numbers, and the last was taken as its count",
                           file->name);
    if (folded->rounded)
        profile_add_caveat(profile, run, "%s: counts were rounded to whole numbers", file->name);
    return true;
}

static bool import(Profile *profile, const ImportFile *file, GError **error)
{
    g_autoptr(GHashTable) locations = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GString) previous = g_string_new(NULL);
    g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(KeptFrame));
    return add_lines(&(Folded){profile, locations, previous, frames, 0, false}, file, error);
}

const Importer folded_importer = {recognise, import, .binary = false};
