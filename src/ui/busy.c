#include "ui/busy.h"

#include "ui/terminal.h"

#define PATIENCE_US (50 * G_TIME_SPAN_MILLISECOND)
#define GRACE_US G_TIME_SPAN_SECOND /* for an orderly end */

struct Busy {
    GThread *thread; /* NULL if none could be had */
    GMutex lock;
    GCond changed;
    gint64 since_us; /* 0 while there is nothing to wait for */
    gint64 next_us, ending_us;
    gint64 shown_seconds; /* -1 until it is shown */
    bool insists, done;
};

static void look(Busy *busy, gint64 now_us)
{
    busy->next_us = now_us + PATIENCE_US;
    if (!busy->ending_us && terminal_is_ending())
        busy->ending_us = now_us;
    if (busy->ending_us && now_us > busy->ending_us + GRACE_US && !busy->insists)
        terminal_abandon();
    const gint64 seconds = (now_us - busy->since_us) / G_TIME_SPAN_SECOND;
    g_autofree char *text =
        seconds ? g_strdup_printf(" Working... %" G_GINT64_FORMAT " s", seconds) : g_strdup(" Working...");
    if (seconds != busy->shown_seconds && terminal_interject(text))
        busy->shown_seconds = seconds;
}

static void *watch(void *data)
{
    Busy *busy = data;
    g_mutex_lock(&busy->lock);
    while (!busy->done) {
        if (!busy->since_us) {
            g_cond_wait(&busy->changed, &busy->lock);
        } else if (g_get_monotonic_time() < busy->next_us) {
            g_cond_wait_until(&busy->changed, &busy->lock, busy->next_us);
        } else {
            look(busy, g_get_monotonic_time());
        }
    }
    g_mutex_unlock(&busy->lock);
    return NULL;
}

Busy *busy_new(void)
{
    Busy *busy = g_new0(Busy, 1);
    busy->shown_seconds = -1;
    g_mutex_init(&busy->lock);
    g_cond_init(&busy->changed);
    busy->thread = g_thread_try_new("busy", watch, busy, NULL);
    return busy;
}

void busy_free(Busy *busy)
{
    g_mutex_lock(&busy->lock);
    busy->done = true;
    g_cond_signal(&busy->changed);
    g_mutex_unlock(&busy->lock);
    if (busy->thread)
        g_thread_join(busy->thread);
    g_cond_clear(&busy->changed);
    g_mutex_clear(&busy->lock);
    g_free(busy);
}

void busy_begin(Busy *busy)
{
    g_mutex_lock(&busy->lock);
    busy->since_us = g_get_monotonic_time();
    busy->next_us = busy->since_us + PATIENCE_US;
    g_mutex_unlock(&busy->lock);
    g_cond_signal(&busy->changed);
}

void busy_insist(Busy *busy)
{
    g_mutex_lock(&busy->lock);
    busy->insists = true;
    g_mutex_unlock(&busy->lock);
}

void busy_end(Busy *busy)
{
    g_mutex_lock(&busy->lock);
    if (busy->shown_seconds >= 0)
        terminal_mend_last_line();
    busy->since_us = 0;
    busy->shown_seconds = -1;
    busy->insists = false;
    g_mutex_unlock(&busy->lock);
    g_cond_signal(&busy->changed);
}
