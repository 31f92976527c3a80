/* What the views of a profile share: the current figures, and the user's choices of what to count and how to
 * show it. Columns are remembered by name, since a live run gains some. */
#pragma once

#include "query/choices.h"
#include "ui/refresh.h"
#include "ui/screen.h"
#include "ui/ui.h"

enum {
    TAB_COUNT = ACTION_SUMMARY - ACTION_FUNCTIONS + 1,
    RECENT_SECONDS = 5,
};

typedef enum {
    UNITS_COUNTS,
    UNITS_SHARES,
    UNITS_RATES,
    UNITS_COUNT,
} Units;

/* Its fields that are not 0 replace those of earlier narrowings. */
typedef struct {
    Scope scopes[SIDE_COUNT];
    char *label;
} Narrowing;

typedef struct Transcript Transcript;

typedef struct {
    Screen screen;
    const UiConfig *config;
    Snapshot *snapshot;
    GThread *retiring; /* frees the one before */
    Refresh *refresh;  /* NULL unless the next one is being made */

    GArray *narrowings;
    bool recent, frozen;
    uint32_t frozen_ms;
    GPtrArray *metrics; /* ends at NULL */
    char *source_path;
    GPtrArray *picked_events;

    Units units;
    SortOrder order;
    char *sort_column;          /* NULL until the user chooses */
    const char *requested_sort; /* until a column of that name exists */
    char *column_names;         /* as for --columns */
    GArray *columns;            /* of size_t: those in sight */
    uint64_t resorts;           /* counts the user's changes of order */

    View *tabs[TAB_COUNT];
    int tab;
    Area tab_areas[TAB_COUNT];

    Transcript *transcript; /* NULL without a launched command */
    bool transcript_hidden;
    Area transcript_area;
    uint64_t started_ns, refreshed_ns, next_refresh_ns;
    bool has_output; /* that is not drawn yet */
    bool choices_checked;
} Browser;

static inline Browser *browser_of(const View *view)
{
    return (Browser *)view->screen;
}

static inline const Column *browser_column(const Browser *browser, size_t column)
{
    return comparison_column(browser->snapshot->comparison, column);
}

static inline size_t browser_column_count(const Browser *browser)
{
    return comparison_column_count(browser->snapshot->comparison);
}

static inline size_t browser_shown_column(const Browser *browser, guint position)
{
    return g_array_index(browser->columns, size_t, position);
}

static inline bool browser_is_recording(const Browser *browser)
{
    return browser->config->live && !browser->snapshot->summaries[SIDE_B]->ending;
}

void browser_init(Browser *browser, const ScreenOps *ops, const UiConfig *config);
void browser_deinit(Browser *browser);

/* The file's own name, or "live". */
const char *browser_run_name(const Browser *browser, Side side);

/* Figures for what is in focus, whatever range of time is selected. They last as long as the snapshot. */
const Snapshot *browser_all_time(const Browser *browser);
/* Takes a new snapshot. On failure the old one stays. */
bool browser_refresh(Browser *browser, GError **error);
/* The same, showing a failure on the screen. */
bool browser_update(Browser *browser);
/* Starts on a new snapshot in another thread, so that keys are answered meanwhile. */
void browser_begin_refresh(Browser *browser);
/* Returns false while that is under way. */
bool browser_end_refresh(Browser *browser);
Scope browser_scope(const Browser *browser, Side side);

/* Replaces any other range of time, and takes the label over. */
void browser_select_time(Browser *browser, Narrowing narrowing);
/* Narrows to the row, or says why not. */
void browser_focus(Browser *browser, const Pair *pair);
/* Undoes the last narrowing, or all. */
void browser_widen(Browser *browser, bool all);

void browser_sort(Browser *browser, SortKey key, size_t column);
/* Takes the text over. */
void browser_show_columns(Browser *browser, char *names);
bool browser_shows_column(const Browser *browser, size_t column);
/* Where the sort column is among those in sight. */
guint browser_sort_position(const Browser *browser);
/* The larger of the runs' figures in the sort column, or 0. */
double browser_heat(const Browser *browser, const Pair *pair, bool total);
/* Fills the empty array, in the current order. */
void browser_children(const Browser *browser, const Pair *pair, Grouping grouping, bool total,
                      GPtrArray *pairs);

/* Whether the action makes sense for this kind of session. */
bool browser_offers(const Browser *browser, Action action);
/* The keys that mean the same in every view. Returns whether the action is one of them. */
bool browser_act(Browser *browser, Action action);
/* Starts replaying the process of the row, or says why not. */
void browser_replay(Browser *browser, const Pair *pair);
