/* Reads eight vectors at a time from standard input, and writes what each operation makes of them. */
#include <stdio.h>

#include "textmodels/simd.h"

static void show(const char *name, tm_vec a) {
    float lanes[8];
    tm_store(lanes, a);
    printf("%s", name);
    for (int i = 0; i < 8; i++) printf(" %.9g", lanes[i]);
    printf("\n");
}

int main(void) {
#if defined(TM_AVX2)
    puts("avx2");
#elif defined(TM_NEON)
    puts("neon");
#else
    puts("baseline");
#endif
    const int32_t places[8] = {63, 0, 9, 9, 41, 17, 2, 30};
    float numbers[64];
    while (fread(numbers, sizeof numbers, 1, stdin)) {
        tm_vec v[8];
        for (int i = 0; i < 8; i++) v[i] = tm_load(numbers + 8 * i);
        show("add", tm_add(v[0], v[1]));
        show("subtract", tm_subtract(v[0], v[1]));
        show("multiply", tm_multiply(v[0], v[1]));
        show("divide", tm_divide(v[0], v[1]));
        show("minimum", tm_minimum(v[0], v[1]));
        show("maximum", tm_maximum(v[0], v[1]));
        show("minimum_of_nan", tm_minimum(v[0], tm_splat(NAN)));
        show("maximum_of_nan", tm_maximum(v[0], tm_splat(NAN)));
        show("fma", tm_fma(v[0], v[1], v[2]));
        show("root", tm_root(tm_multiply(v[0], v[0])));
        show("floor", tm_floor(v[0]));
        show("from_bits", tm_from_bits(v[0]));
        show("to_bits", tm_to_bits(tm_from_bits(v[0])));
        show("lanes_above", tm_splat((float)tm_lanes_above(v[0], v[1])));
        show("lanes_equal", tm_splat((float)tm_lanes_equal(v[0], tm_maximum(v[0], v[1]))));
        show("running_totals", tm_running_totals(v[0]));
        show("total", tm_splat(tm_total(v[0])));
        show("totals", tm_totals(v));
        show("load_once", tm_load_once(numbers + 3));
        show("load_integers", tm_load_integers(places));
        show("gather", tm_gather(numbers, places));
    }
    return 0;
}
