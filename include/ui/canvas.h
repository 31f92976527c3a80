/* Drawing text in roles. Everything on the screen passes through here, so this is where control characters
 * are disarmed, widths are measured, and symbols become ASCII on a terminal without UTF-8. */
#pragma once

#include "ui/theme.h"

typedef struct {
    int x, y, width, height;
} Area;

/* Writes along one line, and drops what would pass its end. */
typedef struct {
    int x, y, end;
    Role backdrop; /* of the line: where it has a background, its colours win */
} Pen;

typedef enum {
    ALIGN_LEFT,
    ALIGN_RIGHT,
    ALIGN_NAME, /* left, and shortened in the middle */
} Align;

/* `name` is as for theme_load(). */
bool canvas_use_theme(const char *name, GError **error);
Area canvas_size(void);
/* Clears the screen and returns it. */
Area canvas_begin(void);

int canvas_text_width(const char *text);
/* The text broken at spaces into lines of at most this width. */
GStrv canvas_wrap(const char *text, int width);

/* Each cuts a part off the area and returns it. */
Area area_take_top(Area *area, int height);
Area area_take_bottom(Area *area, int height);
Area area_take_left(Area *area, int width);

Area area_centre(Area area, int width, int height);
bool area_contains(Area area, int x, int y);
/* Draws a frame with a title, and returns the cleared inside. */
Area area_frame(Area area, const char *title);
/* Wrapped and centred, for an area with nothing else to show. */
void area_notice(Area area, const char *text);
/* A line across the top of the area, with a title in it. */
void area_rule(Area area, Role role, const char *title);
void area_divider(Area area);

/* Fills a line of the area with the backdrop, and returns a pen at its start. */
Pen pen_at(Area area, int line, Role backdrop);
void pen_text(Pen *pen, Role role, const char *text);
void pen_format(Pen *pen, Role role, const char *format, ...) G_GNUC_PRINTF(3, 4);
void pen_repeat(Pen *pen, Role role, const char *text, int times);
/* Exactly `width` cells, padded or shortened. */
void pen_field(Pen *pen, Role role, const char *text, int width, Align align);
void pen_bar(Pen *pen, Role role, double share, int width);
/* One cell of an upright bar, filled from below to this share. */
void pen_level(Pen *pen, Role role, double share);

static inline int pen_room(const Pen *pen)
{
    return pen->end - pen->x;
}
