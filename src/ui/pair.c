#include "ui/pair.h"

uint64_t pair_identity(const void *pair)
{
    return ((const Pair *)pair)->identity;
}

bool pair_matches(const void *pair, const char *text)
{
    return row_matches(((const Pair *)pair)->key, text);
}

char *pair_describe(const Browser *browser, const Pair *pair)
{
    const RowKey *key = pair->key;
    if (grouping_is_function(key->grouping))
        return g_strdup(key->inlined ? "inlined" : "");
    snapshot_lock(browser->snapshot);
    char *description =
        row_describe(browser->snapshot->queries[pair_side(pair)], pair->rows[pair_side(pair)]);
    snapshot_unlock(browser->snapshot);
    return description;
}

char *pair_short_name(const Pair *pair, int width)
{
    if (canvas_text_width(pair->key->name) <= width || width < 1)
        return g_strdup(pair->key->name);
    g_auto(GStrv) names = shorten_row_names(&pair->key->name, 1, (size_t)width);
    return g_strdup(names[0]);
}

void pair_draw_name(const Browser *browser, const Pair *pair, const char *name, Pen *pen, int width)
{
    g_autofree char *note = pair_describe(browser, pair);
    const int end = pen->x + width;
    const bool needs_note = *note && !grouping_is_function(pair->key->grouping);
    const int room = width - (needs_note ? MIN(canvas_text_width(note) + 1, width / 2) : 0);
    g_autofree char *shown = name && !needs_note ? g_strdup(name) : pair_short_name(pair, room);
    pen_field(pen, screen_highlight(&browser->screen, pair->key->name, ROLE_TEXT), shown,
              MIN(canvas_text_width(shown), room), ALIGN_NAME);
    pen->x++;
    if (needs_note || canvas_text_width(note) <= end - pen->x)
        pen_field(pen, ROLE_FAINT, note, end - pen->x, ALIGN_LEFT);
    pen->x = end;
}

void pair_draw_traits(const Browser *browser, const Pair *pair, const TraitField *fields, Pen *pen)
{
    snapshot_lock(browser->snapshot);
    for (const TraitField *field = fields; field->title; field++) {
        g_autofree char *text = pair ? row_trait(browser->snapshot->queries[pair_side(pair)],
                                                 pair->rows[pair_side(pair)], field->trait)
                                     : NULL;
        pen_field(pen, pair ? ROLE_MODULE : ROLE_TEXT, pair ? text : field->title, field->width - 1,
                  field->align);
        pen->x++;
    }
    snapshot_unlock(browser->snapshot);
}
