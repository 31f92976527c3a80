/* The running program and its libraries, packed to run on another x86-64 Linux. */
#pragma once

#include "base/error.h"

/* A descriptor from which to read a .tar.gz, or -1. Unpacked in any folder, it has bin/hotmiss. */
int bundle_pack(GError **error);
