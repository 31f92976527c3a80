/* The whole run in brief, or two runs side by side with what differed. */
#include "query/advice.h"
#include "ui/grid.h"
#include "ui/page.h"
#include "ui/views.h"

enum {
    LABEL_WIDTH = 16,
    TITLE_WIDTH = 24,
    FIGURE_WIDTH = 10,
};

static void write_title(Page *page, const Column *column)
{
    g_autofree char *title = format_title(column);
    page_line(page);
    page_field(page, ROLE_TEXT, title, TITLE_WIDTH, ALIGN_LEFT);
}

static void write_total(Page *page, const SummaryTotal *total, int width)
{
    const Column *column = total->column;
    const Formatted error = format_error(total->figure);
    g_autofree char *margin = g_strconcat(*error.text ? "±" : "", error.text, NULL);
    write_title(page, column);
    page_field(page, total->flagged ? ROLE_WARNING : ROLE_STRONG,
               format_value(column, total->figure.value).text, FIGURE_WIDTH, ALIGN_RIGHT);
    page_text(page, ROLE_WARNING, total->flagged ? "!" : " ");
    page_field(page, ROLE_FAINT, margin, FIGURE_WIDTH - 3, ALIGN_RIGHT);
    g_autoptr(GString) note = g_string_new("  ");
    g_string_append(note, format_source(column->source));
    if (column->multiplexed)
        g_string_append(note, ", multiplexed");
    if (!isnan(total->spread))
        g_string_append_printf(note, ", spread %s", format_value(column, total->spread).text);
    if (column->description && width > 100)
        g_string_append_printf(note, ". %s", column->description);
    page_field(page, ROLE_FAINT, note->str, width - TITLE_WIDTH - 2 * FIGURE_WIDTH + 2, ALIGN_LEFT);
}

static void write_advice(Page *page, const Snapshot *snapshot)
{
    snapshot_lock(snapshot);
    g_autofree char *advice = advice_on_levels(snapshot->queries[SIDE_B]);
    snapshot_unlock(snapshot);
    if (!advice)
        return;
    page_line(page);
    page_paragraph(page, ROLE_STRONG, advice);
}

static void write_run(Page *page, const Summary *summary, int width)
{
    for (int metrics = 0; metrics <= 1; metrics++) {
        bool any = false;
        for (const SummaryTotal *total = summary->totals; total < summary->totals + summary->total_count;
             total++) {
            if (total->column->metric != metrics)
                continue;
            if (!any)
                page_heading(page, metrics ? "Metrics" : "Totals");
            any = true;
            write_total(page, total, width);
        }
    }
}

static void write_facts(Page *page, const Summary *summary)
{
    page_heading(page, "Run");
    for (const SummaryLine *line = summary->lines; line < summary->lines + summary->line_count; line++) {
        page_line(page);
        page_field(page, ROLE_FAINT, line->label, MAX(LABEL_WIDTH, canvas_text_width(line->label) + 1),
                   ALIGN_LEFT);
        page_paragraph(page, line->warning ? ROLE_WARNING : ROLE_TEXT, line->text);
    }
}

static void write_fact_pair(Page *page, const SummaryPair *pair, int width)
{
    const int half = (width - LABEL_WIDTH) / 2;
    const Role role = pair->differs ? ROLE_WARNING : ROLE_TEXT;
    g_auto(GStrv) a = canvas_wrap(pair->a, half - 2);
    g_auto(GStrv) b = canvas_wrap(pair->b, half);
    const guint a_count = g_strv_length(a), b_count = g_strv_length(b);
    for (guint i = 0; i < MAX(a_count, b_count); i++) {
        page_line(page);
        page_field(page, ROLE_FAINT, i ? "" : pair->label, LABEL_WIDTH, ALIGN_LEFT);
        page_field(page, role, i < a_count ? a[i] : "", half, ALIGN_LEFT);
        page_text(page, role, i < b_count ? b[i] : "");
    }
}

static void write_changes(Page *page, const Snapshot *snapshot)
{
    page_heading(page, "");
    page_field(page, ROLE_ACCENT, comparison_of_rates(snapshot->comparison) ? "Totals per second" : "Totals",
               TITLE_WIDTH, ALIGN_LEFT);
    static const SortKey parts[] = {SORT_A, SORT_B, SORT_DELTA, SORT_RATIO, SORT_VERDICT};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        page_field(page, ROLE_ACCENT, grid_key_name(parts[i]), FIGURE_WIDTH, ALIGN_RIGHT);
    for (size_t i = 0; i < comparison_column_count(snapshot->comparison); i++) {
        const Column *column = comparison_column(snapshot->comparison, i);
        const Column *a = comparison_side_column(snapshot->comparison, SIDE_A, i);
        const Change change = comparison_change(snapshot->comparison, NULL, i, true);
        const Role role = grid_verdict_role(change.verdict);
        page_line(page);
        page_field(page, ROLE_TEXT, column->title, TITLE_WIDTH, ALIGN_LEFT);
        page_field(page, ROLE_TEXT, format_marked(a ? a : column, change.a.value).text, FIGURE_WIDTH,
                   ALIGN_RIGHT);
        page_field(page, ROLE_TEXT, format_marked(column, change.b.value).text, FIGURE_WIDTH, ALIGN_RIGHT);
        page_field(page, role, format_delta(column, change.delta.value).text, FIGURE_WIDTH, ALIGN_RIGHT);
        page_field(page, role, format_ratio(change.ratio).text, FIGURE_WIDTH, ALIGN_RIGHT);
        page_field(page, role, grid_verdict(&change).text, FIGURE_WIDTH, ALIGN_RIGHT);
    }
}

static void write_runs_heading(Page *page, const char *title, int width)
{
    page_heading(page, "");
    page_field(page, ROLE_ACCENT, title, LABEL_WIDTH, ALIGN_LEFT);
    page_field(page, ROLE_ACCENT, "Run A", (width - LABEL_WIDTH) / 2, ALIGN_LEFT);
    page_text(page, ROLE_ACCENT, "Run B");
}

static void write_runs(Page *page, const Snapshot *snapshot, int width, bool differing)
{
    g_autoptr(GArray) pairs = summary_compare(snapshot->summaries[SIDE_A], snapshot->summaries[SIDE_B]);
    for (guint i = 0, written = 0; i < pairs->len; i++) {
        const SummaryPair *pair = &g_array_index(pairs, SummaryPair, i);
        if (pair->differs != differing)
            continue;
        if (written++ == 0)
            write_runs_heading(page, differing ? "What differs" : "The runs", width);
        write_fact_pair(page, pair, width);
    }
}

static void write_summary(Page *page, Screen *screen, int width)
{
    const Snapshot *snapshot = ((Browser *)screen)->snapshot;
    if (snapshot_is_diff(snapshot)) {
        write_runs(page, snapshot, width, true);
        write_changes(page, snapshot);
        write_runs(page, snapshot, width, false);
    } else {
        write_advice(page, snapshot);
        write_run(page, snapshot->summaries[SIDE_B], width);
        write_facts(page, snapshot->summaries[SIDE_B]);
    }
}

View *summary_view_new(Browser *browser)
{
    static const Hint hints[] = {{ACTION_PAGE_DOWN, "more"}, {ACTION_SEARCH, NULL}, {ACTION_METRIC, NULL},
                                 {ACTION_EVENTS, NULL},      {ACTION_SAVE, NULL},   {0}};
    return page_new(&browser->screen, hints, write_summary);
}
