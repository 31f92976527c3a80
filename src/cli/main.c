#include <stdio.h>

int main(void)
{
    puts("hotmiss " HOTMISS_VERSION);
    return 0;
}
