/* Drawing code names roles, and a theme file picks their colours. hotmiss-theme(5) has the format. */
#pragma once

#include <stdint.h>

#include "base/error.h"

/* X(constant, key in a theme file) */
#define THEME_ROLES(X)                   \
    X(ROLE_TEXT, "text")                 \
    X(ROLE_FAINT, "faint")               \
    X(ROLE_STRONG, "strong")             \
    X(ROLE_ACCENT, "accent")             \
    X(ROLE_WARNING, "warning")           \
    X(ROLE_ERROR, "error")               \
    X(ROLE_LIVE, "live")                 \
    X(ROLE_BRAND, "brand")               \
    X(ROLE_TITLE, "title")               \
    X(ROLE_TAB, "tab")                   \
    X(ROLE_CURRENT_TAB, "current-tab")   \
    X(ROLE_HEADING, "heading")           \
    X(ROLE_SORT_HEADING, "sort-heading") \
    X(ROLE_CURSOR, "cursor")             \
    X(ROLE_IDLE_CURSOR, "idle-cursor")   \
    X(ROLE_MATCH, "match")               \
    X(ROLE_BORDER, "border")             \
    X(ROLE_KEY, "key")                   \
    X(ROLE_FOOTER, "footer")             \
    X(ROLE_MODULE, "module")             \
    X(ROLE_BAR, "bar")                   \
    X(ROLE_WARM, "warm")                 \
    X(ROLE_HOT, "hot")                   \
    X(ROLE_HOTTEST, "hottest")           \
    X(ROLE_LOWER, "lower")               \
    X(ROLE_HIGHER, "higher")             \
    X(ROLE_FLAME_1, "flame-1")           \
    X(ROLE_FLAME_2, "flame-2")           \
    X(ROLE_FLAME_3, "flame-3")           \
    X(ROLE_FLAME_4, "flame-4")           \
    X(ROLE_FLAME_SAME, "flame-same")     \
    X(ROLE_FLAME_LOWER, "flame-lower")   \
    X(ROLE_FLAME_HIGHER, "flame-higher")

#define ROLE_CONSTANT(constant, key) constant,
typedef enum {
    THEME_ROLES(ROLE_CONSTANT) ROLE_COUNT
} Role;
#undef ROLE_CONSTANT

enum {
    COLOUR_DEFAULT = -1
};

typedef struct {
    int16_t foreground, background;
    uint32_t attributes; /* curses' A_ bits */
} Style;

typedef struct {
    Style styles[ROLE_COUNT];
} Theme;

/* For a terminal with this many colours. Without a name, the environment and the user's files choose. */
bool theme_load(Theme *theme, const char *name, int colours, GError **error);

/* The built-in themes and the user's. */
GStrv theme_names(void);

/* How to show a figure that is this share of the whole. */
Role theme_heat(double share);
