/* Source lines that suffer cache conflicts. */
#include "ui/views.h"

View *conflicts_view_new(Browser *browser)
{
    return table_view_new(browser, (Nesting){{BY_LINE}, 1}, NULL);
}
