/* Uses the static library and another Rust static library in one program. */
#include "../c/check.h"

_Bool other_catches_a_panic(void);

int main(void) {
    const double x[] = {1, 2}, y[] = {10, 20};
    double value;
    gb_model *m = fitted("learning_rate=1", x, 2, 1, y);
    CHECK(other_catches_a_panic());
    OK(gb_predict(m, x, 1, 1, &value, 1, &err));
    NEAR(value, 10, 1e-9);
    gb_free(m);
    return 0;
}
