#include "collect/window.h"

void window_collect(G_GNUC_UNUSED Collector *collector, G_GNUC_UNUSED const Record *record)
{
}
