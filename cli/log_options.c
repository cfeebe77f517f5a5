#include "cli/log_options.h"

#include <string.h>

static bool name_column(const char *command, enum column_kind kind, struct column_names *names) {
    for (enum column_kind other = 0; other < COLUMN_KIND_COUNT; other++) {
        if (names->of[other] && column_role(other) == column_role(kind)) {
            command_misused(command, "'%s' and '%s' are named for the same purpose; keep one",
                            names->of[other], optarg);
            return false;
        }
        if (names->of[other] && strcmp(names->of[other], optarg) == 0) {
            command_misused(command, "the column '%s' is named for two purposes", optarg);
            return false;
        }
    }
    names->of[kind] = optarg;
    return true;
}

bool log_option(int found, char **argv, struct log_format *format) {
    if (found >= OPTION_COLUMN) {
        return name_column(argv[0], found - OPTION_COLUMN, &format->columns);
    }
    if (found == OPTION_UTC) {
        format->utc = true;
    } else if (found != OPTION_DECIMAL) {
        command_bad_option(found, argv);
        return false;
    } else if (strcmp(optarg, "point") == 0 || strcmp(optarg, "comma") == 0) {
        format->decimal_mark = *optarg == 'p' ? '.' : ',';
    } else {
        command_misused(argv[0], "--decimal takes point or comma, not '%s'", optarg);
        return false;
    }
    return true;
}

const char *log_argument(int argc, char **argv) {
    if (argc - optind != 1) {
        command_misused(argv[0], optind == argc ? "name a log of calls" : "name only one log");
        return NULL;
    }
    return argv[optind];
}
