/* Key tables. One row gives a setting its parsing, default, range, "did you mean", place among the
 * settings in force, JSON Schema and line in the reference. */
#ifndef LAB_SPEC_KEYS_H
#define LAB_SPEC_KEYS_H

#include <stdbool.h>
#include <stddef.h>

#include "lab/spec/node.h"
#include "lab/spec/reader.h"

struct key;
struct mapping;

/* Stores the value in `field` and returns it as it is in force; or complains and returns null. */
typedef const struct node *key_reader(const struct place *place, const struct key *key,
                                      void *field);

struct key_type {
    const char *name;   /* for the reference: "time" */
    const char *schema; /* JSON Schema of a value, with ' for "; null to go by choices or table */
    key_reader *read;
};

enum key_flag {
    KEY_REQUIRED = 1,
    KEY_POSITIVE = 2,  /* 0 is refused */
    KEY_OR_NONE = 4,   /* `none` or `unlimited` gives TIME_NEVER, UNLIMITED or INFINITY */
    KEY_OR_FALSE = 8,  /* so does `false` */
    KEY_UNSTORED = 16, /* has no field: the table's check reads it with mapping_value */
    KEY_WHOLE = 32,    /* a percentage loses its fraction, and a time its fraction of a second */
    KEY_WHOLE_FROM_ONE = 64, /* so does a time, but only from 1 s on */
};

struct key {
    const char *name;
    const struct key_type *type;
    size_t offset;
    /* The default, as a user would write it. Without one, an absent key leaves its field alone, and
     * so does `none` unless the key is KEY_OR_NONE. */
    const char *fallback;
    const char *help;
    unsigned flags;
    unsigned things;               /* that it may name, as bits 1 << kind */
    double lowest, highest;        /* of a count or a number; a `highest` of 0 sets no bound */
    const char *const *choices;    /* in the order of the enum, then a null */
    const struct key_table *table; /* of a nested mapping */
    sim_time bare_time;            /* if it is not the table's */
};

/* How a library's configuration writes a time. */
enum time_form {
    TIME_AS_OURS,     /* 1.5s */
    TIME_WHOLE_UNITS, /* 1500ms */
    TIME_BARE,        /* 1500, or 1.5: a number of `bare_time` */
    TIME_CLOCK,       /* 00:00:01.500 */
};

enum { KEY_TABLE_MAX_SHARED = 4 };

struct key_table {
    const char *name;       /* for headings and the schema: "retry" */
    const char *what;       /* for messages: "a retry" */
    const char *help;       /* a sentence for the reference */
    const struct key *keys; /* ends with a row without a name */
    /* Further tables whose keys stand in the same mapping, with offsets into the same struct. */
    const struct key_table *shared[KEY_TABLE_MAX_SHARED];

    /* A library's table: keys and choices match whatever their letter case, hyphens and
     * underscores, and a time may also be 00:00:30 or PT30S. Its values are in force as the
     * library takes them: times in `time_form`, shares as 0.4 and percentages as 40. */
    bool foreign;
    enum time_form time_form;
    sim_time bare_time; /* what a time without a unit counts; 0 makes that an error */
    sim_time time_step; /* a time is rounded down to a multiple of this, unless it is 0 */

    /* For rules that span keys. Runs only if every key was read well. May be null. */
    void (*check)(struct mapping *mapping, void *target);
    size_t size; /* of its struct, for type_optional */
};

/* The field is of the type beside each. */
extern const struct key_type type_count;    /* int */
extern const struct key_type type_counts;   /* struct count_range, written 5 or 3..8 */
extern const struct key_type type_number;   /* double */
extern const struct key_type type_share;    /* double from 0 to 1, written 30% or 0.3 */
extern const struct key_type type_percent;  /* double from 0 to 100, written 30 or 30% */
extern const struct key_type type_rate;     /* double, per second */
extern const struct key_type type_time;     /* sim_time */
extern const struct key_type type_bool;     /* bool */
extern const struct key_type type_choice;   /* an enum: the index into `choices` */
extern const struct key_type type_text;     /* const char * */
extern const struct key_type type_nested;   /* the struct that `table` has its offsets into */
extern const struct key_type type_optional; /* a pointer to a new one; left alone by `none` */
extern const struct key_type type_ignored;  /* none: any value is accepted, and has no effect */

/* For types that differ from type_choice and type_ignored only in how they are described. */
key_reader key_read_choice, key_read_nothing;

/* Reads the mapping at `place` into `target`. Returns its settings in force, or null. */
const struct node *keys_read(const struct place *place, const struct key_table *table,
                             void *target);

/* For types. Whether the value is one that KEY_OR_NONE or KEY_OR_FALSE allows. */
bool key_is_off(const struct key *key, const struct node *value);

/* For types. Reads each entry of the list at `place` with `read`, into a new array of `size` bytes
 * an item. */
const struct node *keys_read_list(const struct place *place, const struct key *key,
                                  key_reader *read, size_t size, void **items);

/* The node that the key's `fallback` stands for: a scalar, a list of words, or {}. */
const struct node *key_default(const struct key *key, struct arena *arena);

/* Whether the key can be without any value, which `none` then also says. */
bool key_is_optional(const struct key *key);

/* The table's own row of that name, or null. */
const struct key *key_find(const struct key_table *table, const char *name);

/* The rest is for a table's check. `key` is spelled as in the table. */

/* Whether the user wrote the key. A `none` that leaves its field alone does not count. */
bool mapping_has(const struct mapping *mapping, const char *key);

/* The value in force, with its quantity; null if it has none. */
const struct node *mapping_value(const struct mapping *mapping, const char *key);

/* Where the key is, or else the mapping. A null key also gives the mapping. */
const struct place *mapping_place(const struct mapping *mapping, const char *key);

void mapping_fail(struct mapping *mapping, const char *key, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* For a key that a library's class does not take: an error if it was written ("has no effect " and
 * `why`), and otherwise left out of the settings in force. */
void mapping_refuse(struct mapping *mapping, const char *key, const char *why);

/* For a key that can do nothing here: it returns to its default, if it has one, and is left out of
 * the settings in force. If it was written it is an idle setting, unless `why` is null. */
void mapping_drop(struct mapping *mapping, const char *key, const char *why);

/* Drops the key if that switch is off; without a word, if the user turned it off. */
void mapping_drop_unless(struct mapping *mapping, const char *key, const char *switch_key);

/* Sets the value shown as in force, where it follows from other keys. */
void mapping_settle(struct mapping *mapping, const char *key, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#endif
