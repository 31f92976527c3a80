#include "ui/pacing.h"

#include "base/clock.h"

#define TOP_STEP_NS (NS_PER_SECOND * 9 / 10)

enum {
    BYTES_PER_SECOND = 1800,
    TOP_ROWS = 5,
};

bool pacing_allows(const Pacing *pacing)
{
    return clock_now_ns() >= MIN(pacing->whole_from_ns, pacing->top_from_ns);
}

static size_t show_all(Pacing *pacing, List *table)
{
    if (table)
        list_note_shown(table, INT_MAX);
    pacing->owed = false;
    return terminal_show(INT_MAX);
}

/* Under the same headings, the new rows line up with the old. */
static size_t show_top(List *table)
{
    if (!table || !terminal_has_line(table->area.y - 1))
        return 0;
    const int rows = list_lines_in_place(table, MIN(TOP_ROWS, table->area.height - 1));
    list_note_shown(table, rows);
    return terminal_show(table->area.y + rows);
}

void pacing_show_news(Pacing *pacing, List *table)
{
    const uint64_t now = clock_now_ns();
    const bool whole = now >= pacing->whole_from_ns;
    const uint64_t cost_ns =
        (whole ? show_all(pacing, table) : show_top(table)) * NS_PER_SECOND / BYTES_PER_SECOND;
    pacing->whole_from_ns = MAX(pacing->whole_from_ns, now) + cost_ns;
    /* The top gets half of the rate at most, so that the rest has its turn. */
    pacing->top_from_ns = whole ? now : now + MAX(TOP_STEP_NS, 2 * cost_ns);
}

void pacing_show_all(Pacing *pacing, List *table)
{
    show_all(pacing, table);
}
