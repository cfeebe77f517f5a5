#include "tests/support/test.h"

#include <math.h>
#include <string.h>

void check_near(double actual, double expected, double tolerance, const char *what,
                const char *file, int line) {
    if (!(fabs(actual - expected) <= tolerance)) {
        print_error("%s is %.12g, not %.12g within %g\n", what, actual, expected, tolerance);
        _fail(file, line);
    }
}

void check_contains(const char *text, const char *part, bool wanted, const char *file, int line) {
    if (!text || (strstr(text, part) != NULL) != wanted) {
        print_error("%s \"%s\" in:\n%s\n", wanted ? "no" : "unwanted", part, text ? text : "null");
        _fail(file, line);
    }
}
