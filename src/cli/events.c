#include <string.h>

#include "cli/commands.h"
#include "cli/config.h"
#include "events/machine.h"
#include "output/text_table.h"
#include "query/metric.h"

static void print_sheet(const GPtrArray *entries, const ReportStyle *style)
{
    g_autoptr(Sheet) sheet =
        sheet_new(style, (const char *[]){"name", "pmu", "event", "config", "description", NULL});
    for (guint i = 0; i < entries->len; i++) {
        const EventEntry *entry = entries->pdata[i];
        const char *const cells[] = {entry->name, entry->pmu, entry->event, entry->config,
                                     entry->description};
        for (size_t cell = 0; cell < G_N_ELEMENTS(cells); cell++)
            sheet_text(sheet, cells[cell]);
    }
}

/* Two lines for each, since vendors' names alone fill half a terminal. */
static void print_text(const GPtrArray *entries, const ReportStyle *style)
{
    bool any_hidden = false;
    for (guint i = 0; i < entries->len; i++) {
        const EventEntry *entry = entries->pdata[i];
        const bool own_name = !*entry->event || event_names_equal(entry->name, entry->event);
        fprintf(style->stream, "%s  [%s%s%s%s%s]\n", entry->name, entry->pmu, *entry->config ? " " : "",
                entry->config, own_name ? "" : " ", own_name ? "" : entry->event);
        text_print_wrapped(style, "", 4, entry->description);
        any_hidden |= g_str_equal(entry->pmu, "hidden");
    }
    if (any_hidden)
        text_print_wrapped(
            style, "", 0,
            "This CPU has the events marked hidden, but this machine has no PMU to count them.");
}

int command_events(const Options *options, GError **error)
{
    ReportStyle style;
    if (!report_style_choose(&style, stdout, options->table.format, options->table.delimiter, error))
        return ERROR_USAGE;
    g_autofree char *pattern = g_strjoinv(" ", options->operands);
    g_autoptr(GPtrArray) entries = event_list(options->cpu, pattern, error);
    if (!entries)
        return ERROR_USAGE;
    if (!entries->len)
        command_say("no event of this CPU matches '%s'; hotmiss explain knows those of other CPUs too",
                    pattern);
    (style.format == REPORT_TEXT ? print_text : print_sheet)(entries, &style);
    return 0;
}

static void explain_built_in(GString *text, const Metric *first, const char *cpu)
{
    const LoadLatencies latencies = event_latencies(cpu);
    g_string_append_printf(text, "%s: a metric. %s", first->name, first->description);
    for (const Metric *metric = first; metric->name && g_str_equal(metric->name, first->name); metric++) {
        g_autofree char *formula = metric_formula(metric, latencies);
        g_string_append_printf(text, "\n%s %s",
                               metric == first ? "Formula:" : "Without those columns:", formula);
    }
    if (strchr(first->formula, '>') && !strstr(first->formula, "> 0%"))
        g_string_append(text, "\nRows beyond the figure after > are flagged.");
    if (strchr(first->formula, '$'))
        g_string_append_printf(
            text,
            "\nLatencies of %s, in cycles: %g for an L2 hit, %g for an LLC hit, %g for a snoop "
            "hit, %g for a modified snoop hit and %g for memory. They are rough, and misses "
            "that overlap cost less.",
            latencies.typical ? "a typical CPU"
            : cpu             ? cpu
                              : "this CPU",
            latencies.l2_hit, latencies.llc_hit, latencies.snoop_hit, latencies.snoop_modified,
            latencies.memory);
}

static char *explain(const Options *options, const char *name, GError **error)
{
    g_auto(GStrv) configured = NULL;
    if (!config_add_metrics(&configured, error))
        return NULL;
    g_autofree char *start = g_strconcat(name, "?=", NULL);
    for (char **definition = configured; definition && *definition; definition++)
        if (g_ascii_strncasecmp(*definition, start, strlen(start)) == 0)
            return g_strdup_printf("%s: a metric from your config file.\nFormula: %s", name,
                                   *definition + strlen(start));
    if (!metric_find(name))
        return event_explain(options->cpu, name, error);
    GString *text = g_string_new(NULL);
    explain_built_in(text, metric_find(name), options->cpu);
    return g_string_free(text, FALSE);
}

int command_explain(const Options *options, GError **error)
{
    ReportStyle style;
    g_autoptr(Machine) machine = machine_choose(options->cpu, error);
    if (!machine || !report_style_choose(&style, stdout, NULL, NULL, error))
        return ERROR_USAGE;
    for (char **name = options->operands; *name; name++) {
        g_autofree char *text = explain(options, *name, error);
        if (!text)
            return ERROR_USAGE;
        g_auto(GStrv) paragraphs = g_strsplit(text, "\n", -1);
        for (char **paragraph = paragraphs; *paragraph; paragraph++) {
            const bool item = g_str_has_prefix(*paragraph, "- ");
            if (!item && (paragraph != paragraphs || name != options->operands))
                putchar('\n');
            text_print_wrapped(&style, item ? "-" : "", item ? 2 : 0, *paragraph + (item ? 2 : 0));
        }
    }
    return 0;
}
