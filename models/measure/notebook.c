#include "models/measure/notebook.h"

#include <stdlib.h>
#include <string.h>

static inline struct note *place_of(const struct notebook *book, struct note_key key) {
    const uint64_t odd = UINT64_C(0x9e3779b97f4a7c15);
    uint64_t words[2];
    memcpy(words, &key, sizeof words);
    for (uint64_t place = __builtin_bswap64((words[0] * odd + words[1]) * odd);; place++) {
        struct note *note = &book->places[place & (uint64_t)(book->size - 1)];
        if (memcmp(&note->key, words, sizeof words) == 0 || !note->count) {
            return note;
        }
    }
}

__attribute__((noinline)) static void grow(struct notebook *book) {
    const struct note *old = book->places;
    int old_size = book->size;
    book->size = old_size ? 4 * old_size : 32;
    book->places = ARENA_NEW(&book->arena, struct note, book->size);
    for (int i = 0; i < old_size; i++) {
        if (old[i].count) {
            *place_of(book, old[i].key) = old[i];
        }
    }
}

struct note *notebook_add(struct notebook *book, struct note_key key, int64_t count) {
    if (2 * book->used >= book->size) {
        grow(book);
    }
    struct note *note = place_of(book, key);
    if (!note->count) {
        *note = (struct note){key, .example.flow = NO_THING};
        book->used++;
    }
    note->count += count;
    return note;
}

void notebook_add_run(struct notebook *book, struct note_list notes, int replication) {
    for (int i = 0; i < notes.count; i++) {
        struct note *note = notebook_add(book, notes.items[i].key, notes.items[i].count);
        if (note->replications++ == 0) {
            note->replication = replication;
            note->example = notes.items[i].example;
        }
    }
}

static uint64_t rank_of(struct note_key key) {
    return (uint64_t)key.subject << 48 | (uint64_t)key.kind << 40 | (uint64_t)key.detail << 32 |
           key.number;
}

static int compare_notes(const void *first, const void *second) {
    struct note_key a = ((const struct note *)first)->key, b = ((const struct note *)second)->key;
    if (rank_of(a) != rank_of(b)) {
        return rank_of(a) < rank_of(b) ? -1 : 1;
    }
    return (a.cause > b.cause) - (a.cause < b.cause);
}

struct note_list notebook_close(struct notebook *book, struct arena *arena) {
    struct note *notes = ARENA_NEW(arena, struct note, book->used + 1);
    int count = 0;
    for (int i = 0; i < book->size; i++) {
        if (book->places[i].count) {
            notes[count++] = book->places[i];
        }
    }
    qsort(notes, count, sizeof *notes, compare_notes);
    arena_release(&book->arena);
    return (struct note_list){count, notes};
}
