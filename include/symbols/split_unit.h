/* The functions of a unit that was built with -gsplit-dwarf, which are in a .dwo file. */
#pragma once

#include "symbols/dwarf_file.h"

typedef struct SplitUnit SplitUnit;

/* NULL if the unit is whole, or its file is absent or closed to the opener. */
SplitUnit *split_unit_open(const DwarfFile *file, Dwarf_Die *unit);
void split_unit_free(SplitUnit *split);
/* NULL once the file has been written to: libdw maps it, so nothing that came from it may be used then. */
Dwarf_Die *split_unit_die(SplitUnit *split);
