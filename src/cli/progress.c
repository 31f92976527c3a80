#include "cli/progress.h"

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

enum {
    REDRAW_US = 200 * G_TIME_SPAN_MILLISECOND
};

/* Of the last job. */
static gint64 last_start_us, last_end_us;

struct Progress {
    const char *activity;
    gint64 start_us;
    size_t steps;
    atomic_size_t steps_started, size, done;
    GAsyncQueue *stop;
    GThread *thread;
};

static void draw(const Progress *progress, gint64 seconds)
{
    fprintf(stderr, "\rhotmiss: %s, %" G_GINT64_FORMAT " s", progress->activity, seconds);
    const size_t started = progress->steps_started, size = progress->size;
    if (started > 0 && size > 0) {
        const double steps_done = (double)(started - 1) + MIN((double)progress->done / (double)size, 1);
        fprintf(stderr, ", %d%%", MIN((int)(100 * steps_done / (double)progress->steps), 99));
    }
    fputs("\033[K", stderr);
}

static gpointer show(gpointer data)
{
    const Progress *progress = data;
    const gint64 quiet_us = MAX(progress->start_us + G_TIME_SPAN_SECOND - g_get_monotonic_time(), 0);
    bool shown = false;
    for (; !g_async_queue_timeout_pop(progress->stop, shown ? REDRAW_US : (guint64)quiet_us); shown = true)
        draw(progress, (g_get_monotonic_time() - progress->start_us) / G_TIME_SPAN_SECOND);
    if (shown)
        fputs("\r\033[K", stderr);
    return NULL;
}

Progress *progress_new(const char *activity, size_t steps)
{
    Progress *progress = g_new0(Progress, 1);
    progress->activity = activity;
    const gint64 now_us = g_get_monotonic_time();
    progress->start_us = last_start_us = now_us - last_end_us < REDRAW_US ? last_start_us : now_us;
    progress->steps = steps;
    progress->stop = g_async_queue_new();
    if (isatty(STDERR_FILENO))
        progress->thread = g_thread_try_new("progress", show, progress, NULL);
    return progress;
}

void progress_hide(void *data)
{
    Progress *progress = data;
    if (!progress || !progress->thread)
        return;
    g_async_queue_push(progress->stop, progress);
    g_thread_join(g_steal_pointer(&progress->thread));
    last_end_us = g_get_monotonic_time();
}

void progress_free(Progress *progress)
{
    progress_hide(progress);
    g_async_queue_unref(progress->stop);
    g_free(progress);
}

atomic_size_t *progress_start_step(Progress *progress, size_t size)
{
    progress->done = 0;
    progress->size = size;
    progress->steps_started++;
    return &progress->done;
}
