#include "collect/outer_frames.h"

#include <string.h>

#include "base/clock.h"
#include "base/proc.h"

enum {
    PAGE_BYTES = 4096,
    MOST_PAGES = 2048,
    CHECKED_FRAMES = 2,
    /* Callers that change twice within a few readings change too fast for any reading to be trusted. */
    FEW_READINGS = 4,
    DISTRUSTED_READINGS = 16,
};

struct OuterFrames {
    GArray *remembered; /* of UnwindFrame */
    /* One reading of the live stack serves all samples that were taken before it. */
    GHashTable *pages;
    pid_t pid;
    uint64_t read_ns;
    uint64_t readings, last_change, trusted_from;
};

OuterFrames *outer_frames_new(void)
{
    OuterFrames *outer = g_new0(OuterFrames, 1);
    outer->remembered = g_array_new(FALSE, FALSE, sizeof(UnwindFrame));
    outer->pages = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return outer;
}

void outer_frames_free(OuterFrames *outer)
{
    g_array_unref(outer->remembered);
    g_hash_table_unref(outer->pages);
    g_free(outer);
}

void outer_frames_remember(OuterFrames *outer, const GArray *frames)
{
    g_array_append_vals(g_array_set_size(outer->remembered, 0), frames->data, frames->len);
}

static bool read_live(void *reader, uint64_t address, uint64_t *word)
{
    OuterFrames *outer = reader;
    const uint64_t offset = address % PAGE_BYTES;
    gpointer page, key = (gpointer)(address - offset);
    if (!g_hash_table_lookup_extended(outer->pages, key, NULL, &page)) {
        if (g_hash_table_size(outer->pages) == MOST_PAGES)
            return false;
        page = g_malloc(PAGE_BYTES);
        if (proc_read_memory(outer->pid, address - offset, page, PAGE_BYTES) != PAGE_BYTES)
            g_clear_pointer(&page, g_free);
        g_hash_table_insert(outer->pages, key, page);
    }
    if (!page || offset + sizeof *word > PAGE_BYTES)
        return false;
    memcpy(word, (const char *)page + offset, sizeof *word);
    return true;
}

static const UnwindFrame *frame_at(const GArray *frames, guint index)
{
    return &g_array_index(frames, UnwindFrame, index);
}

static bool complete_from_process(OuterFrames *outer, const CutStack *cut, GArray *frames)
{
    if (outer->read_ns < cut->time_ns) {
        g_hash_table_remove_all(outer->pages);
        outer->read_ns = clock_now_ns();
        outer->readings++;
    }
    outer->pid = cut->pid;
    const guint known = frames->len;
    for (guint i = known - 1; i > 0 && i + CHECKED_FRAMES >= known; i--) {
        const UnwindFrame *frame = frame_at(frames, i);
        uint64_t word;
        if (!frame->interrupted &&
            (!read_live(outer, frame->sp - sizeof word, &word) || word != frame->address + 1))
            return false;
    }
    StackCopy copy = *cut->copy;
    copy.read_more = read_live;
    copy.reader = outer;
    Walk walk = cut->walk;
    const bool whole =
        unwind_walk(&walk, cut->space, &copy, g_array_set_size(frames, known - 1)) == WALK_ROOT;
    if (!whole)
        g_array_set_size(frames, known);
    return whole;
}

/* Where the callers of the frame at the cut start in the remembered stack; 0 if it lacks that frame. */
static guint find_remembered(const OuterFrames *outer, const CutStack *cut, const UnwindFrame *last)
{
    for (guint i = 0; i + 1 < outer->remembered->len; i++) {
        const UnwindFrame *frame = frame_at(outer->remembered, i);
        if (frame->sp == last->sp && cut->same_function(cut->space->owner, frame->address, last->address))
            return i + 1;
    }
    return 0;
}

static bool same_callers(const GArray *a, guint in_a, const GArray *b, guint in_b)
{
    if (a->len - in_a != b->len - in_b)
        return false;
    for (; in_a < a->len; in_a++, in_b++)
        if (frame_at(a, in_a)->address != frame_at(b, in_b)->address)
            return false;
    return true;
}

bool outer_frames_complete(OuterFrames *outer, const CutStack *cut, GArray *frames)
{
    const guint known = frames->len;
    const guint remembered = find_remembered(outer, cut, frame_at(frames, known - 1));
    if (cut->pid && complete_from_process(outer, cut, frames)) {
        if (remembered && !same_callers(frames, known, outer->remembered, remembered)) {
            const bool again = outer->last_change && outer->readings <= outer->last_change + FEW_READINGS;
            outer->trusted_from =
                MAX(outer->trusted_from, outer->readings + (again ? DISTRUSTED_READINGS : 1));
            outer->last_change = outer->readings;
            outer_frames_remember(outer, frames);
        }
    } else if (remembered) {
        g_array_append_vals(frames, frame_at(outer->remembered, remembered),
                            outer->remembered->len - remembered);
    }
    if (outer->readings < outer->trusted_from)
        g_array_set_size(frames, known);
    return frames->len > known;
}
