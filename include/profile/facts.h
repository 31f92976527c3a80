/* The names of facts that whoever opens a file should be told at once. */
#pragma once

#define FACT_DAMAGE "damage" /* why the file ends early */
#define FACT_CAVEAT "caveat" /* what an importer had to leave out or round */
