#include "query/summary.h"

#include <signal.h>
#include <string.h>

#include "base/clock.h"
#include "profile/facts.h"
#include "query/measure.h"
#include "query/state.h"

enum {
    LISTED_LIMIT = 6 /* different texts on one line */
};

typedef enum {
    LINE_PLAIN,
    LINE_SETTING,
    LINE_WARNING,
} LineKind;

/* Lines by label. Runs that say different things under one label have them listed. */
typedef struct {
    GArray *lines;         /* of SummaryLine */
    GHashTable *positions; /* label to position plus 1 */
    GHashTable *said;      /* label and text */
    GArray *listed;        /* of uint32_t, by line */
} Lines;

G_GNUC_PRINTF(4, 5)
static void say(Lines *lines, LineKind kind, const char *label, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (!*text || !g_hash_table_add(lines->said, g_strconcat(label, "\n", text, NULL)))
        return;
    const size_t position = GPOINTER_TO_SIZE(g_hash_table_lookup(lines->positions, label));
    if (!position) {
        const SummaryLine line = {g_strdup(label), g_steal_pointer(&text), kind == LINE_WARNING,
                                  kind == LINE_SETTING};
        g_array_append_val(lines->lines, line);
        g_array_set_size(lines->listed, lines->lines->len);
        g_hash_table_insert(lines->positions, line.label, GSIZE_TO_POINTER(lines->lines->len));
        return;
    }
    SummaryLine *line = &g_array_index(lines->lines, SummaryLine, position - 1);
    const uint32_t listed = ++g_array_index(lines->listed, uint32_t, position - 1);
    line->warning |= kind == LINE_WARNING;
    if (listed <= LISTED_LIMIT) {
        g_autofree char *before = line->text;
        line->text = g_strconcat(before, "; ", listed < LISTED_LIMIT ? text : "and more", NULL);
    }
}

static char *describe_ending(const Run *run)
{
    switch (run->state) {
    case RUN_EXITED:
        return g_strdup_printf("exited with status %u", run->status);
    case RUN_KILLED: {
        const char *name = run->status < NSIG ? sigabbrev_np((int)run->status) : NULL;
        return name ? g_strdup_printf("killed by SIG%s", name)
                    : g_strdup_printf("killed by signal %u", run->status);
    }
    case RUN_ENDED:
        return g_strdup("ended");
    case RUN_DETACHED:
        return g_strdup("still ran when recording stopped");
    default:
        return NULL;
    }
}

static void say_settings(Lines *lines, const Profile *profile, const Run *run)
{
    static const char *const targets[] = {[TARGET_UNKNOWN] = "",
                                          [TARGET_LAUNCHED] = "launched",
                                          [TARGET_ATTACHED] = "attached",
                                          [TARGET_MACHINE] = "whole CPUs"};
    say(lines, LINE_SETTING, "Command", "%s", profile_string(profile, run->command));
    say(lines, LINE_SETTING, "Target", "%s", targets[run->target]);
    say(lines, LINE_SETTING, "Host", "%s", profile_string(profile, run->host));
    const char *name = profile_string(profile, run->cpu_name), *id = profile_string(profile, run->cpu_id);
    if (*name && *id)
        say(lines, LINE_SETTING, "CPU", "%s (%s)", name, id);
    else
        say(lines, LINE_SETTING, "CPU", "%s%s", name, id);
    say(lines, LINE_SETTING, "Kernel", "%s", profile_string(profile, run->kernel));
    say(lines, LINE_SETTING, "Engine", "%s", profile_string(profile, run->engine));
    g_autofree char *geometry = cache_geometry_describe(&run->geometry);
    say(lines, LINE_SETTING, "Cache geometry", "%s", geometry);
}

static bool has_samples(const Query *query)
{
    for (EventId event = 1; event < query->table_end[TABLE_EVENTS]; event++)
        if (query->events[event].samples > 0)
            return true;
    return false;
}

static void say_course(Lines *lines, const Query *query, Summary *summary)
{
    uint64_t start_ns = UINT64_MAX, throttles = 0;
    double paused_ns = 0, run_ns = 0;
    bool recording = false, failed = false;
    for (RunId id = 1; id < query->table_end[TABLE_RUNS]; id++) {
        const Run *run = profile_run(query->profile, id);
        start_ns = run->start_unix_ns ? MIN(start_ns, run->start_unix_ns) : start_ns;
        paused_ns += (double)run->paused_ns;
        run_ns += (double)run->duration_ns;
        throttles += run->throttles;
        summary->lost_samples += run->lost_samples;
        recording |= run->state == RUN_RECORDING && run->target != TARGET_UNKNOWN;
        if (!failed) {
            g_free(summary->ending);
            summary->ending = describe_ending(run);
        }
        failed |= run->state == RUN_KILLED || (run->state == RUN_EXITED && run->status != 0);
    }
    if (recording)
        g_clear_pointer(&summary->ending, g_free);
    for (uint32_t trial = 0; trial < query->trial_count; trial++)
        summary->duration_ns += query->trials[trial].duration_ns / query->trial_count;
    summary->paused_share = run_ns > 0 ? fmin(paused_ns / run_ns, 1) : 0;

    if (start_ns != UINT64_MAX) {
        g_autoptr(GDateTime) start = g_date_time_new_from_unix_local((gint64)(start_ns / NS_PER_SECOND));
        g_autofree char *date = g_date_time_format(start, "%F %T");
        say(lines, LINE_PLAIN, "Started", "%s", date);
    }
    if (summary->duration_ns > 0)
        say(lines, LINE_PLAIN, "Duration", "%.3f s%s", (double)summary->duration_ns / NS_PER_SECOND,
            query->trial_count > 1 ? " on average" : "");
    if (query->trial_count > 1)
        say(lines, LINE_PLAIN, "Trials", "%u; each figure is the mean of those that recorded it",
            query->trial_count);
    if (recording || (summary->ending && strcmp(summary->ending, "ended") != 0))
        say(lines, failed ? LINE_WARNING : LINE_PLAIN, "Ending", "%s",
            recording ? "none recorded" : summary->ending);
    if (summary->lost_samples || has_samples(query))
        say(lines, summary->lost_samples ? LINE_WARNING : LINE_PLAIN, "Lost samples", "%" G_GUINT64_FORMAT,
            summary->lost_samples);
    if (throttles > 0)
        say(lines, LINE_WARNING, "Throttled",
            "%" G_GUINT64_FORMAT " times, so sampled figures are too low; sample less often", throttles);
}

static void say_replay(Lines *lines, const Estimate *estimate, Summary *summary)
{
    summary->covered_share = estimate->covered_share;
    summary->uncovered_reason = estimate->uncovered_reason;
    say(lines, LINE_PLAIN, "Replay", "%u of %u windows confirmed", estimate->window_count,
        estimate->attempts);
    if (!isnan(estimate->covered_share))
        say(lines, estimate->covered_share < WELL_COVERED ? LINE_WARNING : LINE_PLAIN, "Covered",
            "%.0f%% of user-mode time%s%s", floor(100 * estimate->covered_share),
            estimate->uncovered_reason ? "; the rest: " : "",
            estimate->uncovered_reason ? estimate->uncovered_reason : "");
    say(lines, LINE_PLAIN, "Paused", "%.1f%% of the run", 100 * summary->paused_share);
}

static void say_counters(Lines *lines, const Query *query)
{
    for (uint32_t position = 1; position < query->scalings.count; position++) {
        const Scaling *scaling = row_set_at(&query->scalings, position);
        const char *name =
            profile_string(query->profile, profile_event(query->profile, scaling->event)->name);
        if (isnan(scaling->scale))
            say(lines, LINE_WARNING, "Never counted", "%s", name);
        else if (scaling->scale > 1)
            say(lines, LINE_WARNING, "Multiplexed", "%s scaled from %.0f%% of the time", name,
                100 / scaling->scale);
    }
}

static void say_facts(Lines *lines, const Query *query, Summary *summary)
{
    for (uint32_t id = 1; id < query->table_end[TABLE_FACTS]; id++) {
        const Fact *fact = profile_fact(query->profile, id);
        g_autofree char *label = g_strdup(profile_string(query->profile, fact->name));
        const bool warning = strcmp(label, FACT_DAMAGE) == 0 || strcmp(label, FACT_CAVEAT) == 0;
        if (strcmp(label, FACT_DAMAGE) == 0)
            summary->damage = profile_string(query->profile, fact->text);
        *label = g_ascii_toupper(*label);
        say(lines, warning ? LINE_WARNING : LINE_SETTING, label, "%s",
            profile_string(query->profile, fact->text));
    }
}

Summary *summary_new(Query *query)
{
    Summary *summary = g_new(Summary, 1);
    *summary = (Summary){
        .total_count = query_column_count(query), .covered_share = NAN, .trials = query->trial_count};
    summary->totals = g_new(SummaryTotal, summary->total_count);
    for (size_t i = 0; i < summary->total_count; i++) {
        const Measure measure = measure_run(query, i);
        const Column *column = query_column(query, i);
        summary->totals[i] = (SummaryTotal){column, measure_figure(measure), measure.spread,
                                            column_flags(column, measure_figure(measure))};
    }

    g_autoptr(GHashTable) positions = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) said = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GArray) listed = g_array_new(FALSE, TRUE, sizeof(uint32_t));
    Lines lines = {g_array_new(TRUE, FALSE, sizeof(SummaryLine)), positions, said, listed};
    for (RunId id = 1; id < query->table_end[TABLE_RUNS]; id++)
        say_settings(&lines, query->profile, profile_run(query->profile, id));
    say_course(&lines, query, summary);
    if (query->estimate)
        say_replay(&lines, query->estimate, summary);
    say_counters(&lines, query);
    say_facts(&lines, query, summary);
    summary->line_count = lines.lines->len;
    summary->lines = (SummaryLine *)g_array_free(lines.lines, FALSE);
    return summary;
}

void summary_free(Summary *summary)
{
    if (!summary)
        return;
    for (size_t i = 0; i < summary->line_count; i++) {
        g_free(summary->lines[i].label);
        g_free(summary->lines[i].text);
    }
    g_free(summary->lines);
    g_free(summary->totals);
    g_free(summary->ending);
    g_free(summary);
}

GArray *summary_compare(const Summary *a, const Summary *b)
{
    g_autoptr(GHashTable) of_a = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < a->line_count; i++)
        g_hash_table_insert(of_a, a->lines[i].label, a->lines[i].text);
    GArray *pairs = g_array_new(FALSE, FALSE, sizeof(SummaryPair));
    for (const SummaryLine *line = b->lines; line < b->lines + b->line_count; line++) {
        const char *found = g_hash_table_lookup(of_a, line->label), *text = found ? found : "";
        const bool differs = line->setting && strcmp(text, line->text) != 0;
        g_array_append_vals(pairs,
                            &(SummaryPair){line->label, text, line->text, differs,
                                           differs && found && strcmp(line->label, "Command") != 0},
                            1);
        g_hash_table_remove(of_a, line->label);
    }
    for (const SummaryLine *line = a->lines; line < a->lines + a->line_count; line++)
        if (g_hash_table_contains(of_a, line->label))
            g_array_append_vals(pairs, &(SummaryPair){line->label, line->text, "", line->setting, false}, 1);
    return pairs;
}
