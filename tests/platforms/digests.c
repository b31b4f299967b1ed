/* Prints a digest of the model bytes and results of each step of the tour, to compare platforms. */
#include "../c/tour.h"

#include <inttypes.h>

int main(void) {
    prepare_tour();
    for (size_t i = 0; i < COUNT(TOUR); i++)
        printf("%016" PRIx64 " step %d: %s\n", take(TOUR + i), (int)i, TOUR[i].argument);
    return 0;
}
