#include "models/load.h"

#include "models/run.h"

struct second {
    sim_time ends;
    int64_t sent;
};

__attribute__((noinline)) void load_book(struct run *run, struct actor *target) {
    struct load *load = &target->load;
    int64_t sent = load->unbooked;
    load->unbooked = 0;
    if (sent == 0 || !run->counting) {
        return;
    }
    struct meters *meters = &run->meters;
    if (!load->by_suffix) {
        load->by_suffix = ARENA_NEW(&run->arena, struct second, meters->suffixes.count);
    }
    run_meter(run, target, true)->totals[TOTAL_LOAD] += (double)sent;
    /* A second may span situations, so a peak is no sum of meters and goes straight to the result.
     */
    for (int suffix = 0; suffix < meters->suffixes.count; suffix++) {
        if (!meters->present[true]->selected[suffix]) {
            continue;
        }
        struct second *second = &load->by_suffix[suffix];
        second->sent = sent + (second->ends == load->second_ends ? second->sent : 0);
        second->ends = load->second_ends;
        double *peak =
            &measurements_tally(&meters->result, target->index, suffix)->totals[TOTAL_PEAK_LOAD];
        *peak = (double)second->sent > *peak ? (double)second->sent : *peak;
    }
}

void load_count(struct run *run, struct actor *target) {
    if (run_now(run) >= target->load.second_ends) {
        load_book(run, target);
        target->load.second_ends = time_whole_second(run_now(run)) + TIME_SECOND;
    }
    target->load.unbooked++;
}
