/* What the readers of all stacks share. A stack's tables say which settings it has, and which key
 * of an experiment each becomes; the same rows lead a changed key back to its setting. */
#ifndef LAB_STACKS_READING_H
#define LAB_STACKS_READING_H

#include "lab/spec/policy.h"
#include "lab/stacks/item.h"

enum form {
    FORM_TIME,    /* in the stack's own syntax; `number` is in seconds */
    FORM_COUNT,   /* a whole number */
    FORM_RETRIES, /* a count that leaves out the first attempt */
    FORM_NUMBER,
    FORM_PERCENT, /* 20 for 20% */
    FORM_BOOL,
    FORM_CHOICE, /* `number` is the index into `choices` */
    FORM_WORDS,  /* a list, or text with commas */

    /* The name of one of these rows may list several, with spaces, and * stands for any. */
    FORM_OTHER,       /* read by other code, or nothing to do with resilience */
    FORM_NOTED,       /* left out, with `why` as a note */
    FORM_UNSUPPORTED, /* an error unless it is under `ignore`, or is `fallback`; `why` says more */
};

enum field_flag {
    FIELD_REQUIRED = 1,
    FIELD_POSITIVE = 2,      /* 0 is refused */
    FIELD_ZERO_IS_NONE = 4,  /* 0 switches it off */
    FIELD_ZERO_IS_UNSET = 8, /* 0 gives the default */
    FIELD_WHOLE = 16,        /* a percentage has no fraction */
    FIELD_LISTED = 32,       /* halfopen policies shows its default, even if no key takes it */
};

struct stack_key {
    const char *name; /* dots lead into mappings */
    enum form form;
    const char *fallback; /* the default, as the stack would write it; or null */
    const char *key;      /* of the experiment, as "retry.attempts"; or null */
    uint64_t flags;
    double lowest, highest; /* a `highest` of 0 sets no bound */
    const char *const *choices;
    const char *why;
};

/* A setting as it is in force. */
struct value {
    const struct stack_key *field;
    const struct item *item; /* that gives it; null for a default */
    struct item *home;       /* where a change belongs */
    const char *text;        /* as the stack writes it; null if it has none, or a bad one */
    double number;
    bool on;                  /* the number is not 0 */
    const char *const *words; /* never null */
};

enum severity {
    FINDING_NOTE,        /* something is assumed or left out */
    FINDING_TRAP,        /* the file does not do what it seems to */
    FINDING_UNSUPPORTED, /* an error, unless it is under `ignore` */
    FINDING_ERROR,
};

struct stack_finding {
    enum severity severity;
    const struct item *item;
    const char *key; /* it no longer matters once the experiment writes this key; or null */
    const char *message;
};

struct setting {
    const char *key;
    const struct node *node;
    const struct value *from; /* null if it is a rule of the stack */
};

/* What a policy can name. */
struct policy_name {
    const char *name;
    const char *route; /* null for the first route to it */
};

/* Items by a word, so that reading one name need not walk all the files. */
struct word_index {
    int count;
    struct index_entry {
        const char *word;
        struct item *item;
    } * entries;
};

/* It starts with the first four, and all that it gathers is in the arena. */
struct stack_reading {
    const struct stack *stack;
    const struct policy_request *request;
    struct item *root;
    struct arena *arena;
    int name_count, value_count, finding_count, setting_count;
    struct policy_name *names;
    struct word_index index; /* by `list`, for `read` */
    struct value **values;
    struct stack_finding *findings;
    struct setting *settings;
    const char *outside; /* a key that it sets, though its real value is in no file; or null */
};

/* The settings that a change starts from and aims at, by the keys of `field`. Null is none. */
struct aim {
    const struct node *from, *to;
};

struct stack {
    const char *name;    /* for `stack:` */
    const char *title;   /* for messages */
    const char *names;   /* what `name` is there */
    const char *options; /* the further keys of `policy` that it takes, with spaces */
    char separator;      /* between the parts of a path */
    bool spread;         /* its files make one whole, whatever their names */
    sim_time time_step;
    enum severity unknown_key;

    /* Makes `reading->root`. Without it, the root is the list of all documents. */
    void (*gather)(struct stack_reading *reading, const struct config_file *const *files,
                   int count);
    void (*list)(struct stack_reading *reading); /* with reading_list */
    bool (*read)(struct stack_reading *reading); /* false if nothing has the name */

    /* The text that a scalar stands for, or null after a complaint. May be null. */
    const char *(*resolve)(struct stack_reading *reading, const struct item *item);
    /* Null, or what a time must look like. */
    const char *(*parse_time)(const char *text, sim_time *time);
    const char *(*spell_time)(sim_time time, struct arena *arena);

    /* Makes the changes that the tables alone do not. May be null. */
    void (*write)(struct stack_reading *reading, struct aim aim);
    /* Where a changed setting is really written, if the file is only a printout. May be null. */
    const char *(*original)(const struct item *item, const char *value, struct arena *arena);
};

extern const struct stack stack_resilience4j, stack_dotnet, stack_grpc, stack_envoy, stack_istio,
    stack_laravel;

void reading_find(struct stack_reading *reading, enum severity severity, const struct item *item,
                  const char *key, const char *format, ...) __attribute__((format(printf, 5, 6)));

/* Adds a name, or if it is there already and `route` is not null, another route to it. */
void reading_list(struct stack_reading *reading, const char *name, const char *route);

void reading_index(struct stack_reading *reading, const char *word, struct item *item);
void reading_sort_index(struct stack_reading *reading);

/* In the order of their indexing. It ends with a null. */
struct item **reading_look_up(const struct stack_reading *reading, const char *word);

/* A value for each row, from the first of the `count` blocks that writes it; changes go to the
 * first. Rows with a `key` are given. Complains of keys that the table lacks. */
struct value *reading_take_layers(struct stack_reading *reading, struct item *const *blocks,
                                  int count, const struct stack_key *fields);
struct value *reading_take(struct stack_reading *reading, struct item *block,
                           const struct stack_key *fields);

/* The latest value that was taken for a row of that name; or null. */
struct value *reading_value(const struct stack_reading *reading, const char *name);

/* What has been given at the key; or null. */
const struct node *reading_given(const struct stack_reading *reading, const char *key);

/* These replace what was given at the key, or beneath it. `from` may be null. */
void reading_give(struct stack_reading *reading, const char *key, const char *text,
                  const struct value *from);
void reading_give_value(struct stack_reading *reading, const char *key, const struct value *value);
void reading_give_list(struct stack_reading *reading, const char *key, const char *spaced_words,
                       const struct value *from);
void reading_withdraw(struct stack_reading *reading, const char *key);

/* The value's item, or else the place where it could stand. */
const struct item *value_place(const struct value *value);

/* 1.5s, as protobuf's JSON has it. */
const char *protobuf_parse_time(const char *text, sim_time *time);
const char *protobuf_spell_time(sim_time time, struct arena *arena);

#endif
