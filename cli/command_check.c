#include "cli/progress.h"
#include "cli/publish.h"
#include "cli/summary.h"
#include "lab/spec/caps.h"
#include "lab/study/gate.h"

static void load_experiments(struct invocation *invocation) {
    for (int i = 0; i < invocation->argument_count; i++) {
        const char *file = invocation->arguments[i];
        const struct experiment *experiment = options_experiment(invocation, file);
        if (experiment && experiment->check_count == 0) {
            diagnostics_say(
                &invocation->diagnostics, file, experiment->top.line, "checks",
                "there is nothing to check; add, say, checks: [checkout.success > 99%%]");
        }
    }
}

static bool run(struct invocation *invocation) {
    int jobs = options_jobs(invocation);
    int cap = (int)option_number(invocation, "max-replications", 1, MAX_REPLICATIONS, 0);
    int count = invocation->argument_count;
    load_experiments(invocation);
    bool sound = publish_check(invocation, NULL, 0, NULL);
    for (int i = 0; sound && i < count; i++) {
        const struct experiment *experiment = invocation->experiments->pdata[i];
        int usual = MIN(GATE_GROWTH * experiment->base.scenario->replications, MAX_REPLICATIONS);
        struct progress progress;
        progress_start(&progress, invocation->arguments[i], jobs, 0);
        sound = command_keep(invocation, gate_decide(experiment, cap ? cap : usual, progress.runner,
                                                     &invocation->diagnostics));
        progress_end(&progress);
    }
    const struct results *const *results = (void *)invocation->results->pdata;
    bool passed = sound && publish_documents(invocation, results, count);
    for (int i = 0; sound && i < count; i++) {
        terminal_say(&invocation->terminal, TONE_PLAIN, "%s", i > 0 ? "\n" : "");
        summary_print(results[i], &invocation->terminal);
        passed &= results_verdict(results[i]) == VERDICT_PASSED;
    }
    return passed;
}

const struct command command_check = {
    .name = "check",
    .summary = "Decide the checks of experiments, and nothing else: the command for CI",
    .help = "Usage: halfopen check FILE... [OPTION]...\n\n"
            "Simulates only the points and conditions that the checks name, and doubles the\n"
            "replications until each check is decided. It writes no result folder.\n\n"
            "Options:\n" SET_HELP "  --max-replications N\n"
            "                     Never run more (default: 32 times the replications)\n" JOBS_HELP
                DOCUMENTS_HELP "\n"
            "Exit status: 0 all checks passed, 1 one did not, 2 bad input, 3 the system failed.\n\n"
            "Example:\n"
            "  halfopen check resilience/*.yaml --junit checks.xml\n",
    .fewest_arguments = 1,
    .most_arguments = INT_MAX,
    .arguments_hint = "name an experiment file that has checks",
    .run = run,
};
