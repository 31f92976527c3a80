/* The commands. Each returns its exit status; main() shows the error, if one is set, and exits by its code.
 */
#pragma once

#include "cli/options.h"

int command_watch(const Options *options, GError **error); /* no command word, and a target */
int command_open(const Options *options, GError **error);  /* no command word, and files */
int command_pick(const Options *options, GError **error);  /* nothing at all */
int command_record(const Options *options, GError **error);
int command_stat(const Options *options, GError **error);
int command_report(const Options *options, GError **error);
int command_diff(const Options *options, GError **error);
int command_export(const Options *options, GError **error);
int command_merge(const Options *options, GError **error);
int command_events(const Options *options, GError **error);
int command_explain(const Options *options, GError **error);
int command_doctor(const Options *options, GError **error);
int command_serve(const Options *options, GError **error); /* the far end of --ssh */

/* command_watch on one running process, whatever target the options name. */
int command_watch_process(const Options *options, pid_t pid, GError **error);

/* One line on standard error, made printable, after "hotmiss: ". */
void command_say(const char *format, ...) G_GNUC_PRINTF(1, 2);
