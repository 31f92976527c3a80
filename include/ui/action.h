/* Everything that a key can ask for. This one list drives the keys, the footer and the help screen, and a
 * test holds the manual to it. */
#pragma once

#include "ui/terminal.h"

/* X(constant, section if it starts one, keys, word for the footer, help) */
#define ACTIONS(X)                                                                                          \
    X(ACTION_UP, "Moving", "Up k", "up", "Move up")                                                         \
    X(ACTION_DOWN, NULL, "Down j", "down", "Move down")                                                     \
    X(ACTION_RIGHT, NULL, "Right l +", "expand", "Expand the row, or move right")                           \
    X(ACTION_LEFT, NULL, "Left h", "collapse", "Collapse the row, or move left")                            \
    X(ACTION_PAGE_UP, NULL, "PgUp ^B", "page up", "Move up a page")                                         \
    X(ACTION_PAGE_DOWN, NULL, "PgDn ^F", "page down", "Move down a page")                                   \
    X(ACTION_FIRST, NULL, "Home", "first", "Go to the start")                                               \
    X(ACTION_LAST, NULL, "End G", "last", "Go to the end")                                                  \
    X(ACTION_ENTER, NULL, "Enter", "drill down", "Drill down, zoom in, or choose")                          \
    X(ACTION_BACK, NULL, "Esc Backspace", "back", "Go back, or undo the last narrowing")                    \
    X(ACTION_NEXT_PANE, NULL, "Tab", "pane", "Go to the next pane or view")                                 \
    X(ACTION_PREVIOUS_PANE, NULL, "Shift-Tab", "pane", "Go to the previous pane or view")                   \
    X(ACTION_FUNCTIONS, "Views", "1", "Functions", "The table of functions, or of another grouping")        \
    X(ACTION_CALLS, NULL, "2", "Calls", "The tree of calls, from the outermost caller in")                  \
    X(ACTION_FLAME, NULL, "3", "Flame", "The flame graph of the sort column")                               \
    X(ACTION_OBJECTS, NULL, "4", "Objects", "Memory objects, and the code that misses on them")             \
    X(ACTION_CONFLICTS, NULL, "5", "Conflicts", "Lines that suffer cache conflicts, and remedies")          \
    X(ACTION_TIMELINE, NULL, "6", "Timeline", "Every column over time")                                     \
    X(ACTION_SUMMARY, NULL, "7", "Summary", "Totals, metrics, machine, coverage and losses")                \
    X(ACTION_OUTPUT, NULL, "o", "output", "All that the command has written")                               \
    X(ACTION_EVENTS, NULL, "E", "events", "List, search and explain this CPU's events")                     \
    X(ACTION_SORT_RIGHT, "Columns", "> .", "sort", "Sort by the next column")                               \
    X(ACTION_SORT_LEFT, NULL, "< ,", "sort", "Sort by the previous column")                                 \
    X(ACTION_SORT, NULL, "s F6", "sort", "Choose the column to sort by")                                    \
    X(ACTION_SORT_PART, NULL, "d", "sort by", "In a diff, sort by A, B, change, ratio or verdict")          \
    X(ACTION_INVERT, NULL, "I", "invert", "Invert the order")                                               \
    X(ACTION_EXPLAIN, NULL, "x", "explain", "Explain the sort column")                                      \
    X(ACTION_COLUMNS, NULL, "C F2", "columns", "Choose and reorder columns")                                \
    X(ACTION_METRIC, NULL, "m", "metric", "Add a column from a formula")                                    \
    X(ACTION_UNITS, NULL, "%", "shares", "Show counts, shares or rates")                                    \
    X(ACTION_TOTAL, NULL, "t", "total", "Count a row alone, or with its callees")                           \
    X(ACTION_GROUP, "Rows", "g", "group", "Group by function, module, thread, task, loop and more")         \
    X(ACTION_DIRECTION, NULL, "c", "callees", "Expand rows to their callers, or to their callees")          \
    X(ACTION_BUFFERS, NULL, "b", "objects", "Expand rows to the memory objects that they miss on")          \
    X(ACTION_HOT_PATH, NULL, "e *", "hot path", "Expand the hottest path below the row")                    \
    X(ACTION_COLLAPSE, NULL, "-", "collapse", "Collapse every row")                                         \
    X(ACTION_SEARCH, NULL, "/ F3", "search", "Search")                                                      \
    X(ACTION_NEXT_MATCH, NULL, "n", "next", "Go to the next match")                                         \
    X(ACTION_PREVIOUS_MATCH, NULL, "N", "previous", "Go to the previous match")                             \
    X(ACTION_FILTER, NULL, "\\ F4", "filter", "Show only the rows that match")                              \
    X(ACTION_FOCUS, NULL, "F", "focus", "Narrow every view to the row's thread, module, object or subtree") \
    X(ACTION_WIDEN, NULL, "u", "widen", "Undo all narrowing")                                               \
    X(ACTION_MARK, NULL, "Space v", "select", "Start a range on the timeline, or tick a column")            \
    X(ACTION_ASSEMBLY, "Code", "a", "assembly", "Show source, assembly or both")                            \
    X(ACTION_NEXT_HOT, NULL, "]", "next hottest", "Go to the next hottest line")                            \
    X(ACTION_PREVIOUS_HOT, NULL, "[", "hotter", "Go back to a hotter line")                                 \
    X(ACTION_SOURCE_PATH, NULL, "S", "source folder", "Name a folder that holds the source")                \
    X(ACTION_FREEZE, "Live runs", "f", "freeze", "Freeze the figures, or let them run; recording goes on")  \
    X(ACTION_RESTART, NULL, "z", "zero", "Count afresh from now")                                           \
    X(ACTION_RECENT, NULL, "r", "recent", "Show the last 5 seconds, or the whole run")                      \
    X(ACTION_SAVE, NULL, "w", "save", "Save the session under a name")                                      \
    X(ACTION_REPLAY, NULL, "p", "replay", "Model the cache misses of the row's process, under -a or -C")    \
    X(ACTION_OUTPUT_PANE, NULL, "O", "hide", "Hide or show the pane of the command's output")               \
    X(ACTION_TYPE, NULL, "i", "type", "Send the command a line of input")                                   \
    X(ACTION_THEME, "General", "T", "theme", "Choose a theme")                                              \
    X(ACTION_REDRAW, NULL, "^L", "redraw", "Draw the screen afresh")                                        \
    X(ACTION_HELP, NULL, "? F1", "help", "Show the keys")                                                   \
    X(ACTION_QUIT, NULL, "q F10", "quit", "Quit")

#define ACTION_CONSTANT(constant, section, keys, word, help) constant,
typedef enum {
    ACTION_NONE,
    ACTIONS(ACTION_CONSTANT) ACTION_COUNT
} Action;
#undef ACTION_CONSTANT

typedef struct {
    const char *section;
    const char *keys; /* separated by spaces; the footer shows the first */
    const char *word;
    const char *help;
} ActionInfo;

extern const ActionInfo actions[ACTION_COUNT];

Action action_for(Input input);
/* The first of its keys, as the footer shows it. */
char *action_key(Action action);
