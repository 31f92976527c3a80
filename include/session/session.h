/* Sessions: a profile as an append-only stream, in a file or a pipe. hotmiss-session(5) has the format. */
#pragma once

#include "base/error.h"
#include "profile/facts.h"
#include "profile/profile.h"

typedef struct SessionWriter SessionWriter;

/* Takes the descriptor over. A profile has one writer at a time. `name` is for messages. */
SessionWriter *session_writer_new(Profile *profile, int fd, const char *name);
/* Writes what is new since the last call. It takes the profile's lock, but not while it writes.
 * After a failure a file is still a valid session, and the next call tries again.
 * In a long run it also coarsens the observations in memory (profile/coarsen.h). */
bool session_writer_flush(SessionWriter *writer, GError **error);
/* Flushes, closes and frees. */
bool session_writer_close(SessionWriter *writer, GError **error);

/* The whole profile as a finished session, whether or not it has a writer. Takes the profile's lock. */
GBytes *session_encode(Profile *profile);
/* Writes that to a file (base/output_file.h), or to standard output for "-". */
bool session_save(Profile *profile, const char *path, GError **error);

/* A reader adds a session to the profile, so that several add up. It takes the profile's lock for each
 * piece. Damage ends the reading, and is noted as a fact of the run. */
typedef struct SessionReader SessionReader;
SessionReader *session_reader_new(Profile *profile, const char *name);
/* False once there is no use in more. */
bool session_reader_feed(SessionReader *reader, const void *bytes, size_t length);
/* The latest run that it has read, or 0. */
RunId session_reader_run(const SessionReader *reader);
/* Frees the reader. */
bool session_reader_finish(SessionReader *reader, GError **error);

/* Whether a file that starts with these bytes is a session. */
bool session_recognise(const void *start, size_t length);
