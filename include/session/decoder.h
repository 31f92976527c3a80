/* Checks a session's pieces and adds them to a profile, under the profile's own ids. */
#pragma once

#include "base/error.h"
#include "profile/profile.h"
#include "session/format.h"

typedef struct Decoder Decoder;

Decoder *decoder_new(Profile *profile);
void decoder_free(Decoder *decoder);

/* The caller holds the profile's lock. After a failure the profile is still consistent. */
bool decoder_add(Decoder *decoder, const Hms__Piece *piece, GError **error);

/* The session's latest run, or 0. */
RunId decoder_last_run(const Decoder *decoder);
