// Two instances of a template whose long names differ only deep inside, and an inlined lambda.
#include "../support/busy.h"

namespace simulation::storage {
template <class... Parts> struct Bundle {};
struct ParticleWithPositionAndVelocity {};
struct Apples {};
struct Pears {};

template <class Layout> struct Container {
    NOINLINE static void traverse(long steps)
    {
        FOR_MILLISECONDS(50) SPIN(steps + sizeof(Layout));
    }
};

template <class Fruit>
using Layout = Bundle<ParticleWithPositionAndVelocity, Bundle<ParticleWithPositionAndVelocity, Bundle<Fruit, int>>, long>;
} // namespace simulation::storage

namespace {
inline __attribute__((always_inline)) void hidden()
{
    FOR_MILLISECONDS(50) SPIN(300000);
}
} // namespace

int main(int argc, char **)
{
    using namespace simulation::storage;
    Container<Layout<Apples>>::traverse(300000 * argc);
    Container<Layout<Pears>>::traverse(300000 * argc);
    hidden();
}
