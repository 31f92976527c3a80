/* Keeps a session up to date with a growing profile, from a thread of its own. */
#pragma once

#include "base/error.h"
#include "profile/profile.h"

typedef struct Saver Saver;

/* Takes the descriptor over. */
Saver *saver_start(Profile *profile, int fd, const char *name);

/* Why writing has begun to fail, once; or NULL. The saver keeps trying. */
char *saver_take_problem(Saver *saver);

/* Writes the rest, and frees the saver. */
bool saver_finish(Saver *saver, GError **error);
