#include "sample/process.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/proc.h"

static void add_once(GArray *family, GHashTable *seen, pid_t pid)
{
    if (g_hash_table_add(seen, GINT_TO_POINTER(pid)))
        g_array_append_val(family, pid);
}

/* Lists of children by their parent's pid. Many kernels are built without /proc/PID/task/TID/children. */
static GHashTable *read_children(void)
{
    GHashTable *children = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    g_autoptr(GArray) pids = proc_threads(0);
    for (guint i = 0; i < pids->len; i++) {
        const pid_t pid = g_array_index(pids, pid_t, i);
        ProcFile stat;
        gpointer parent =
            GINT_TO_POINTER(strtol(proc_stat_field(proc_read(&stat, pid, "stat"), STAT_PARENT), NULL, 10));
        if (!g_hash_table_contains(children, parent))
            g_hash_table_insert(children, parent, g_array_new(FALSE, FALSE, sizeof pid));
        g_array_append_val(g_hash_table_lookup(children, parent), pid);
    }
    return children;
}

GArray *process_families(const pid_t *pids, size_t count)
{
    GArray *family = g_array_new(FALSE, FALSE, sizeof(pid_t));
    g_autoptr(GHashTable) children = read_children(), seen = g_hash_table_new(NULL, NULL);
    g_hash_table_add(seen, GINT_TO_POINTER(getpid()));
    for (size_t i = 0; i < count; i++)
        add_once(family, seen, pids[i]);
    for (guint next = 0; next < family->len; next++) {
        const GArray *own =
            g_hash_table_lookup(children, GINT_TO_POINTER(g_array_index(family, pid_t, next)));
        for (guint i = 0; own && i < own->len; i++)
            add_once(family, seen, g_array_index(own, pid_t, i));
    }
    return family;
}

pid_t process_of_thread(pid_t tid)
{
    ProcFile status;
    return (pid_t)strtol(proc_field(proc_read(&status, tid, "status"), "Tgid:"), NULL, 10);
}

bool process_runs(pid_t pid)
{
    ProcFile status;
    const char state = *proc_field(proc_read(&status, pid, "status"), "State:");
    /* A main thread that has left is a zombie for as long as its siblings work. */
    return state && (state != 'Z' || strtol(proc_field(status.text, "Threads:"), NULL, 10) > 1);
}

char *process_join_arguments(char *const *arguments)
{
    static const char plain[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "%+,-./:=@_";
    GString *line = g_string_new(NULL);
    for (char *const *word = arguments; *word; word++) {
        g_autofree char *quoted = **word && !(*word)[strspn(*word, plain)] ? NULL : g_shell_quote(*word);
        g_string_append_printf(line, "%s%s", word == arguments ? "" : " ", quoted ? quoted : *word);
    }
    return g_string_free(line, FALSE);
}

char *process_command(pid_t pid)
{
    gsize length = 0;
    g_autofree char *text = proc_read_all(pid, "cmdline", &length);
    while (text && length && !text[length - 1]) /* a program that rewrites its title pads it */
        length--;
    if (!text || !length) {
        char *name = proc_read_all(pid, "comm", NULL);
        return name ? g_strchomp(name) : g_strdup("");
    }
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    for (char *word = text; word < text + length; word += strlen(word) + 1)
        g_ptr_array_add(words, word);
    if (words->len == 1)
        return g_steal_pointer(&text);
    g_ptr_array_add(words, NULL);
    return process_join_arguments((char **)words->pdata);
}
