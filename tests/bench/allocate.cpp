// allocate loop|mixed|tree|strings: programs that do little but allocate.
#include <cstdlib>
#include <map>
#include <string>
#include <vector>

int main(int, char **argv)
{
    const std::string kind = argv[1];
    unsigned long random = 1;
    const auto next = [&] { return (random = random * 6364136223846793005 + 1442695040888963407) >> 33; };
    if (kind == "loop") {
        for (long i = 0; i < 40000000; i++) {
            void *volatile block = malloc(32);
            free(block);
        }
    } else if (kind == "mixed") {
        std::vector<void *> blocks(10000);
        for (long i = 0; i < 12000000; i++) {
            void *&block = blocks[next() % blocks.size()];
            free(block);
            block = malloc(16 + next() % 500);
            *static_cast<volatile char *>(block) = 1;
        }
    } else if (kind == "tree") {
        for (int round = 0; round < 200; round++) {
            std::map<unsigned long, int> tree;
            for (int i = 0; i < 20000; i++)
                tree[next()]++;
        }
    } else {
        for (int round = 0; round < 100; round++) {
            std::vector<std::string> texts;
            for (int i = 0; i < 100000; i++)
                texts.emplace_back(20 + next() % 40, 'x');
        }
    }
}
