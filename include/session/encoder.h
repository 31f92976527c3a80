/* Turns what is new in a profile into a session's bytes, one piece at a time. */
#pragma once

#include "profile/profile.h"

typedef struct Encoder Encoder;

/* `revisions` is the list of revised rows to empty as it goes, or NULL if the profile will not change. */
Encoder *encoder_new(const Profile *profile, GArray *revisions);
void encoder_free(Encoder *encoder);

/* Copies the next piece out of the profile, whose lock the caller holds. True if more is waiting. */
bool encoder_take(Encoder *encoder);
/* Appends that piece, and the header before the first. Needs no lock. */
void encoder_pack(Encoder *encoder, bool last, GString *bytes);

/* The first observation that has not been taken. */
uint32_t encoder_next_observation(const Encoder *encoder);
/* This many of those before it have been removed from the profile. */
void encoder_forget_observations(Encoder *encoder, uint32_t count);
