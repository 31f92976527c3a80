/* The loop around the views: it keeps them in a stack, hands them actions, and owns the bottom line with its
 * key hints, messages and prompts. It knows nothing of profiles. */
#pragma once

#include "ui/busy.h"
#include "ui/pacing.h"

typedef struct Screen Screen;
typedef struct View View;

/* A key for the footer. Lists of them end at ACTION_NONE. */
typedef struct {
    Action action;
    const char *word; /* NULL: the action's own */
} Hint;

/* Any but `draw` may be NULL. What a view does not handle goes to its list. */
typedef struct {
    void (*load)(View *view); /* before anything else, whenever what it shows may have changed */
    void (*draw)(View *view, Area area);
    bool (*act)(View *view, Action action);
    bool (*point)(View *view, Input input);
    bool (*find)(View *view, const char *text, int step); /* as list_find() */
    void (*deinit)(View *view);
    bool floats; /* over the view below it */
} ViewOps;

/* The first member of each kind of view. */
struct View {
    const ViewOps *ops;
    Screen *screen;
    const Hint *hints;
    List *list;              /* the one that has the keys, if any */
    const char *hidden_note; /* NULL, or what to add when a search fails */
    uint64_t loaded_generation;
};

/* What surrounds the views. Any but `draw` may be NULL. */
typedef struct {
    Area (*draw)(Screen *screen, Area area); /* returns what is left for the view */
    bool (*act)(Screen *screen, Action action);
    bool (*point)(Screen *screen, Input input);
    bool (*offers)(Screen *screen, Action action); /* whether a hint applies */
    bool (*tick)(Screen *screen);                  /* at next_tick_ns; returns whether to draw */
    void (*read)(Screen *screen);                  /* from watched_fd */
} ScreenOps;

typedef enum {
    PROMPT_EDITED,
    PROMPT_ACCEPTED,
    PROMPT_CANCELLED,
} PromptState;

typedef void PromptHandler(Screen *screen, const char *text, PromptState state);

struct Screen {
    const ScreenOps *ops;
    View *base;        /* not owned */
    GPtrArray *pushed; /* of View, over the base */
    uint64_t generation;
    uint64_t next_tick_ns;
    Pacing pacing;
    Busy *busy;
    int watched_fd;
    bool done;

    char *search;
    char *message;
    Role message_role;
    const char *prompt_label;
    GString *prompt_text;
    PromptHandler *prompt_handler; /* NULL unless prompting */
    Area hint_areas[ACTION_COUNT];
};

void screen_init(Screen *screen, const ScreenOps *ops);
void screen_deinit(Screen *screen);
/* Takes the terminal, runs until `done`, and gives the terminal back. */
bool screen_run(Screen *screen, GError **error);

/* `size` is that of the struct which starts with the View. The rest of it is zeros. */
void *view_new(size_t size, const ViewOps *ops, Screen *screen, const Hint *hints);
void view_free(View *view);
/* Loads it if it is out of date. */
View *view_ready(View *view);

View *screen_top(Screen *screen);
void screen_push(Screen *screen, View *view);
void screen_pop(Screen *screen);
/* Replaces the whole stack. */
void screen_show(Screen *screen, View *base);
void screen_act(Screen *screen, Action action);

/* Every view loads again before it is next used. */
static inline void screen_invalidate(Screen *screen)
{
    screen->generation++;
}

/* On the bottom line, until the next key. */
void screen_say(Screen *screen, Role role, const char *format, ...) G_GNUC_PRINTF(3, 4);
void screen_prompt(Screen *screen, const char *label, const char *text, PromptHandler *handler);

/* ROLE_MATCH if the text holds what is being searched for. */
Role screen_highlight(const Screen *screen, const char *text, Role otherwise);
