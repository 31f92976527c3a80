/* The source lines whose misses are cache conflicts. */
#include "output/format.h"
#include "output/report_parts.h"
#include "output/text_table.h"
#include "query/conflicts.h"

enum {
    LABEL_WIDTH = 12,
    TEXT_SITES = 10, /* without --top */
};

static double nonzero(uint32_t number)
{
    return number ? (double)number : NAN;
}

static void write_sheet(const Report *report, const GPtrArray *sites)
{
    static const char *const headings[] = {
        "function",  "module",          "file",      "line",   "level",     "flagged", "misses",
        "conflicts", "conflicts error", "evictions", "stay",   "even stay", "stride",  "sets reached",
        "sets",      "object",          "evicts",    "remedy", "source",    NULL};
    report_open_json(report, "conflicts");
    Sheet *sheet = sheet_new(report->style, headings);
    for (guint i = 0; i < sites->len; i++) {
        const ConflictSite *site = sites->pdata[i];
        sheet_text(sheet, site->function_name);
        sheet_text(sheet, site->module);
        sheet_text(sheet, site->file);
        sheet_number(sheet, nonzero(site->line));
        sheet_text(sheet, conflict_level_name(site->level));
        sheet_text(sheet, site->flagged ? "yes" : "no");
        const double numbers[] = {
            site->misses.value, site->conflicts.value, site->conflicts.error, site->evictions.value,
            site->stay,         site->even_stay,       nonzero(site->stride), nonzero(site->sets_reached),
            site->set_count};
        for (size_t number = 0; number < G_N_ELEMENTS(numbers); number++)
            sheet_number(sheet, round(numbers[number]));
        sheet_text(sheet, site->object_name);
        sheet_text(sheet, site->victim_name);
        sheet_text(sheet, site->remedy);
        sheet_text(sheet, format_source(SOURCE_MODELLED));
    }
    sheet_close(sheet);
    report_close_json(report);
}

static void write_pressure(const Report *report, const ConflictSite *site)
{
    static const char heights[] = "_.:-=+*#";
    char picture[PRESSURE_BUCKETS + 1] = "";
    for (size_t bucket = 0; bucket < MIN(site->set_count, PRESSURE_BUCKETS); bucket++)
        picture[bucket] =
            heights[(size_t)ceil(fmin(fmax(site->pressure[bucket], 0), 1) * (double)(strlen(heights) - 1))];
    text_print_wrapped(report->style, "  By set", LABEL_WIDTH, picture);
}

static void write_flagged(const Report *report, const ConflictSite *site)
{
    const ReportStyle *style = report->style;
    g_autofree char *place = format_place(site->file, site->line);
    text_print_formatted(style, "!", 2, "%s conflict in %s%s%s", conflict_level_name(site->level),
                         site->function_name, site->line ? " at " : "", site->line ? place : "");
    text_print_formatted(style, "  Conflicts", LABEL_WIDTH, "~%s of the line's ~%s misses",
                         format_count(site->conflicts.value).text, format_count(site->misses.value).text);
    if (!isnan(site->stay))
        text_print_formatted(style, "  Stay", LABEL_WIDTH,
                             "~%s accesses, and ~%s if the sets were used evenly",
                             format_count(site->stay).text, format_count(site->even_stay).text);
    if (site->stride)
        text_print_formatted(style, "  Stride", LABEL_WIDTH, "%u bytes, which reaches %u of %u sets",
                             site->stride, site->sets_reached, site->set_count);
    if (*site->object_name && *site->victim_name)
        text_print_formatted(style, "  Objects", LABEL_WIDTH, "%s evicts %s", site->object_name,
                             site->object == site->victim ? "itself" : site->victim_name);
    write_pressure(report, site);
    text_print_wrapped(style, "  Remedy", LABEL_WIDTH, site->remedy);
    fputc('\n', style->stream);
}

static void write_table(const Report *report, const GPtrArray *sites)
{
    static const char *const titles[] = {"~Conflicts", "~Misses", "~Stay", "Stride"};
    g_autoptr(TextTable) table = text_table_new(report->style);
    text_table_column(table, "Function", TEXT_NAME, 0, NULL);
    text_table_column(table, "Line", TEXT_LEFT, 0, NULL);
    text_table_column(table, "Level", TEXT_LEFT, 0, NULL);
    for (unsigned i = 0; i < G_N_ELEMENTS(titles); i++)
        text_table_column(table, titles[i], TEXT_RIGHT, i, NULL);
    for (guint i = 0; i < sites->len; i++) {
        const ConflictSite *site = sites->pdata[i];
        g_autofree char *place = format_place(site->file, site->line);
        g_autofree char *conflicts =
            g_strconcat(site->flagged ? "!" : "", format_count(site->conflicts.value).text, NULL);
        g_autofree char *stride = site->stride ? g_strdup_printf("%u", site->stride) : g_strdup("-");
        const Formatted misses = format_count(site->misses.value), stay = format_count(site->stay);
        const char *const cells[] = {
            site->function_name, place, conflict_level_name(site->level), conflicts, misses.text,
            stay.text,           stride};
        for (size_t cell = 0; cell < G_N_ELEMENTS(cells); cell++)
            text_table_cell(table, cells[cell]);
    }
    text_table_print(table);
    text_print_wrapped(report->style, "~", 2, "modelled, not measured");
}

static void write_text(const Report *report, const GPtrArray *sites)
{
    report_write_heading(report);
    guint flagged = 0;
    for (; flagged < sites->len && ((const ConflictSite *)sites->pdata[flagged])->flagged; flagged++)
        write_flagged(report, sites->pdata[flagged]);
    if (flagged == 0)
        text_print_wrapped(report->style, "", 0,
                           report->request->filter ? "No line that matches is flagged."
                                                   : "No line is flagged.");
    if (sites->len > 0)
        write_table(report, sites);
}

bool report_conflicts(Comparison *comparison, const ReportRequest *request, const ReportStyle *style,
                      GError **error)
{
    g_autoptr(Conflicts) conflicts = conflicts_find(comparison_query(comparison, SIDE_B));
    if (!conflicts->replayed)
        return error_fail(error, "conflicts come from replayed windows, and this recording has none; record "
                                 "for longer, with --engine replay or --engine pmu,replay");
    const unsigned top = request->top ? request->top : style->format == REPORT_TEXT ? TEXT_SITES : UINT_MAX;
    g_autoptr(GPtrArray) sites = g_ptr_array_new();
    for (size_t i = 0; i < conflicts->count && sites->len < top; i++) {
        ConflictSite *site = &conflicts->sites[i];
        if (conflict_site_matches(site, request->filter))
            g_ptr_array_add(sites, site);
    }
    const Report report = {.comparison = comparison, .request = request, .style = style};
    (style->format == REPORT_TEXT ? write_text : write_sheet)(&report, sites);
    return report_style_finish(style, error);
}
