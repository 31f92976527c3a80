/* Seeded random profiles, made from the schema, and a way to compare profiles whatever their ids. */
#pragma once

#include "profile/profile.h"

/* Adds about this many rows to each table, and revises some. */
void random_profile_grow(Profile *profile, GRand *random, uint32_t rows);

/* A digest of every row with all that it refers to. Neither ids nor the order of rows matter. */
uint64_t profile_digest(const Profile *profile);
