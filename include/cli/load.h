/* Opening what the user names: sessions and other tools' recordings, told apart by their content. */
#pragma once

#include "base/error.h"
#include "profile/profile.h"

/* One profile of all the files, added up. The list ends at NULL; "-" is standard input. */
Profile *load_files(const char *const *paths, GError **error);
