/* A row of a comparison as an item of a list, and its name on the screen. */
#pragma once

#include "query/describe.h"
#include "ui/browser.h"

/* A column of words. Lists of them end at a NULL title. */
typedef struct {
    const char *title;
    Trait trait;
    int width; /* with the gap after it */
    Align align;
} TraitField;

/* As ListOps wants them. */
uint64_t pair_identity(const void *pair);
bool pair_matches(const void *pair, const char *text);

/* What else there is to say of the row; may be empty. */
char *pair_describe(const Browser *browser, const Pair *pair);
/* The name without its least telling parts, if it is wider than this. */
char *pair_short_name(const Pair *pair, int width);
/* The name and what there is room for of the description, in exactly `width` cells. `name` may be NULL, or a
 * shortened one. */
void pair_draw_name(const Browser *browser, const Pair *pair, const char *name, Pen *pen, int width);
/* With no pair, their titles. */
void pair_draw_traits(const Browser *browser, const Pair *pair, const TraitField *fields, Pen *pen);

static inline bool grouping_is_function(Grouping grouping)
{
    return grouping == BY_FUNCTION || grouping == BY_CALLER || grouping == BY_CALLEE;
}

static inline bool grouping_is_code(Grouping grouping)
{
    return grouping_is_function(grouping) || grouping == BY_LINE || grouping == BY_LOOP;
}
