#include "cli/saver.h"

#include <sys/stat.h>

#include "session/session.h"

/* With the time that a sample takes to reach the profile, no more than a second is ever unwritten.
 * A pipe may lead to a live view. */
#define FILE_INTERVAL_US (850 * G_TIME_SPAN_MILLISECOND)
#define PIPE_INTERVAL_US (400 * G_TIME_SPAN_MILLISECOND)

struct Saver {
    SessionWriter *writer;
    gint64 interval_us;
    GThread *thread;
    GMutex lock; /* over the rest */
    GCond finishing;
    bool finished;
    char *problem;
};

static gpointer keep_saving(gpointer data)
{
    Saver *saver = data;
    bool failing = false;
    g_mutex_lock(&saver->lock);
    while (!saver->finished) {
        const gint64 next_us = g_get_monotonic_time() + saver->interval_us;
        g_mutex_unlock(&saver->lock);
        g_autoptr(GError) error = NULL;
        const bool written = session_writer_flush(saver->writer, &error);
        g_mutex_lock(&saver->lock);
        if (!written && !failing && !saver->problem)
            saver->problem = g_strdup(error->message);
        failing = !written;
        while (!saver->finished && g_cond_wait_until(&saver->finishing, &saver->lock, next_us)) {
        }
    }
    g_mutex_unlock(&saver->lock);
    return NULL;
}

Saver *saver_start(Profile *profile, int fd, const char *name)
{
    struct stat file;
    Saver *saver = g_new0(Saver, 1);
    saver->interval_us = fstat(fd, &file) == 0 && S_ISREG(file.st_mode) ? FILE_INTERVAL_US : PIPE_INTERVAL_US;
    saver->writer = session_writer_new(profile, fd, name);
    g_mutex_init(&saver->lock);
    g_cond_init(&saver->finishing);
    saver->thread = g_thread_new("saver", keep_saving, saver);
    return saver;
}

char *saver_take_problem(Saver *saver)
{
    g_mutex_lock(&saver->lock);
    char *problem = g_steal_pointer(&saver->problem);
    g_mutex_unlock(&saver->lock);
    return problem;
}

bool saver_finish(Saver *saver, GError **error)
{
    g_mutex_lock(&saver->lock);
    saver->finished = true;
    g_cond_signal(&saver->finishing);
    g_mutex_unlock(&saver->lock);
    g_thread_join(saver->thread);
    const bool written = session_writer_close(saver->writer, error);
    g_cond_clear(&saver->finishing);
    g_mutex_clear(&saver->lock);
    g_free(saver->problem);
    g_free(saver);
    return written;
}
