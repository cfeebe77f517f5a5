#include "models/measure/load.h"

#include "sim/hints.h"

struct second {
    sim_time ends;
    int64_t sent;
};

static int64_t take_sent(struct load *load) {
    int64_t before = load->sent_before;
    load->sent_before = load->sent[false] + load->sent[true];
    return load->sent_before - before;
}

/* A second may span slices, so its parts are added up for each suffix that selects them. */
static void book_part_of_second(struct load *load, struct meters *meters, int thing) {
    int64_t sent = take_sent(load);
    if (sent == 0 || !meters->counting) {
        return;
    }
    if (!load->by_suffix) {
        load->by_suffix = ARENA_NEW(meters->arena, struct second, meters->suffixes.count);
    }
    meters_by_clock(meters, thing)->totals[TOTAL_LOAD] += (double)sent;
    for (int suffix = 0; suffix < meters->suffixes.count; suffix++) {
        struct tally *tally = measurements_tally(&meters->result, thing, suffix);
        if (!tally || !meters->present[true]->selected[suffix]) {
            continue;
        }
        struct second *second = &load->by_suffix[suffix];
        second->sent = sent + (second->ends == load->second_ends ? second->sent : 0);
        second->ends = load->second_ends;
        double *peak = &tally->totals[TOTAL_PEAK_LOAD];
        *peak = (double)second->sent > *peak ? (double)second->sent : *peak;
    }
}

void load_book_calls(struct load *load, struct meter *present) {
    double *totals = present->totals;
    totals[TOTAL_CALLS_BEGUN] += (double)(load->begun[true] - load->begun_booked);
    totals[TOTAL_CALLS] += (double)(load->sent[true] - load->sent_booked);
    load->begun_booked = load->begun[true];
    load->sent_booked = load->sent[true];
}

void load_book_seconds(struct load *load, struct meters *meters, int thing) {
    if (load->in_whole_seconds > 0) {
        meters_by_clock(meters, thing)->totals[TOTAL_LOAD] += (double)load->in_whole_seconds;
        meters_raise_peak(meters, thing, TOTAL_PEAK_LOAD, (double)load->most_in_one);
        load->in_whole_seconds = load->most_in_one = 0;
    }
    book_part_of_second(load, meters, thing);
    load->is_split = true;
}

__attribute__((noinline)) static void begin_second(struct load *load, struct meters *meters,
                                                   int thing, sim_time now) {
    if (RARELY(load->is_split)) {
        book_part_of_second(load, meters, thing);
        load->is_split = false;
    } else {
        int64_t sent = take_sent(load);
        load->in_whole_seconds += sent;
        load->most_in_one = sent > load->most_in_one ? sent : load->most_in_one;
    }
    load->second_ends = time_whole_second(now) + TIME_SECOND;
}

void load_count_attempt(struct load *load, struct meters *meters, int thing, bool counted,
                        sim_time now) {
    if (RARELY(now >= load->second_ends)) {
        begin_second(load, meters, thing, now);
    }
    load->sent[counted]++;
}
