/* `plugins LIBRARY...`: loads each in turn, calls its middle(), prints where that was, and unloads it. */
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        void *library = dlopen(argv[i], RTLD_NOW);
        void (*middle)(void) = library ? (void (*)(void))dlsym(library, "middle") : NULL;
        if (!middle)
            return 1;
        middle();
        printf("%p\n", (void *)middle);
        dlclose(library);
    }
    return 0;
}
