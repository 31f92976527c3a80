#include "ui/ui.h"

#include "ui/terminal.h"

bool ui_available(void)
{
    return terminal_exists();
}
