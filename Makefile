# docs/install.md describes the targets and the variables.
VERSION := 0.1.0
BUILD ?= build
CFLAGS ?= -O2 -g

# ---- Debian's packages

# They are installed while this file is read, as the lines below already ask pkg-config and the
# compiler. A dry run (make -n) installs nothing.
ifeq ($(filter deps,$(MAKECMDGOALS))$(findstring n,$(firstword -$(MAKEFLAGS))),deps)
$(shell packaging/deps.sh $(filter-out deps,$(MAKECMDGOALS)) >&2)
ifneq ($(.SHELLSTATUS),0)
$(error Could not install the packages)
endif
endif

.PHONY: deps
deps:
	@:

# ---- How make runs

MAKEFLAGS += --no-builtin-rules --no-print-directory
# A sub-make shares its parent's jobs, and `clean` must not run beside a build.
ifeq ($(MAKELEVEL)$(filter clean,$(MAKECMDGOALS)),0)
MAKEFLAGS += --jobs=$(shell nproc)
endif
# Each job's output is held back until it ends, except where somebody is watching its progress.
ifeq ($(filter demo drill bench%,$(lastword $(MAKECMDGOALS))),)
MAKEFLAGS += --output-sync=target
endif
.DEFAULT_GOAL := all
.SECONDARY:
.DELETE_ON_ERROR:

# ---- Compiling

sources = $(sort $(shell find $(1) -name '$(or $(2),*.c)'))
objects = $(patsubst %.c,$(BUILD)/%.o,$(1))
PROGRAM_FOLDERS := sim breaker models lab plots cli
C_FILES := $(call sources,$(PROGRAM_FOLDERS) tests,*.[ch])

LIBRARIES := gsl yaml-0.1 jansson glib-2.0 pangocairo libpng zlib yajl libmicrohttpd
LIBRARY_CFLAGS := $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(LIBRARIES) 2>/dev/null))
LIBRARY_LDLIBS := $(shell pkg-config --libs $(LIBRARIES) 2>/dev/null) -lcsv -lm
ifeq ($(LIBRARY_CFLAGS),)
LIBRARY_CFLAGS = $(error pkg-config does not find all of $(LIBRARIES). On Debian, put `deps` \
	before the goal, as in `make deps all`)
endif

WARNINGS := -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion -Wformat=2 \
	-Wstrict-prototypes -Wmissing-prototypes -Wundef -Wwrite-strings -Wvla $(if $(WERROR),-Werror)
# Contraction into fused multiply-adds would make results depend on the compiler and the processor.
# halfopen-redis.h includes halfopen.h by the name that it is installed under.
LANGUAGE = -std=c11 -D_XOPEN_SOURCE=700 -DHALFOPEN_VERSION='"$(VERSION)"' -ffp-contract=off \
	-fopenmp -I. -I$(BUILD) $(LIBRARY_CFLAGS) -iquote breaker
LINK_LTO := -fno-lto
LINK = $(CC) -fopenmp -ffp-contract=off $(LINK_LTO) $(CFLAGS) $(LDFLAGS)

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	@echo "cc $<"
	@$(CC) $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) $(OBJECT_FLAGS) -MMD -MP -c $< -o $@

$(call objects,$(shell grep -l HALFOPEN_VERSION $(C_FILES))): Makefile

$(BUILD)/%.a:
	@rm -f $@
	@$(AR) qcs $@ $^

# Turns its input into the elements of a C array.
TO_BYTES := od -An -v -tu1 | sed 's/[0-9][0-9]*/&,/g'

# ---- The program

.PHONY: all demo clean
all: $(BUILD)/halfopen $(BUILD)/halfopen.1 $(BUILD)/libhalfopen.a $(BUILD)/libhalfopen.so

PROGRAM_OBJECTS := $(call objects,\
	$(filter-out cli/main.c breaker/redis/%,$(call sources,$(PROGRAM_FOLDERS))))
$(BUILD)/program.a: $(PROGRAM_OBJECTS)
$(BUILD)/halfopen: $(BUILD)/cli/main.o $(PROGRAM_OBJECTS)
	@$(LINK) $^ $(LIBRARY_LDLIBS) -o $@

# The event loop crosses many small files, so the program has them optimised together, where the
# compiler can keep plain code beside for the tests. Pairing its small stores only slows it.
LTO ?= $(shell $(CC) -Werror -flto -ffat-lto-objects -fsyntax-only -xc /dev/null 2>/dev/null \
	&& echo -flto=auto -ffat-lto-objects -fno-tree-slp-vectorize)
LTO := $(LTO)
$(call objects,$(call sources,sim models)): OBJECT_FLAGS := $(LTO)
$(BUILD)/halfopen: LINK_LTO := $(LTO)

# `halfopen init` carries the shipped experiments inside the program.
EXPERIMENTS := $(sort $(wildcard experiments/*.yaml))
$(BUILD)/cli/command_init.o: $(BUILD)/cli/shipped.inc
$(BUILD)/cli/shipped.inc: $(EXPERIMENTS) experiments
	@mkdir -p $(@D)
	@for name in $(basename $(notdir $(EXPERIMENTS))); do \
		echo "{\"$$name\", (const unsigned char[]){"; \
		<experiments/$$name.yaml $(TO_BYTES); \
		echo '0}},'; \
	done >$@

# And `halfopen explore` its page.
PAGE := cli/explore/page
PAGE_FILES := $(sort $(wildcard $(PAGE)/*.html $(PAGE)/*.css $(PAGE)/*.js))
$(BUILD)/cli/explore/site.o: $(BUILD)/$(PAGE).inc
$(BUILD)/$(PAGE).inc: $(PAGE_FILES) $(PAGE)
	@mkdir -p $(@D)
	@for name in $(notdir $(PAGE_FILES)); do \
		echo "{\"$$name\", TYPE_$${name##*.}, (const unsigned char[]){"; \
		<$(PAGE)/$$name $(TO_BYTES); \
		echo '0}},'; \
	done >$@

$(BUILD)/halfopen.1: packaging/manual.sh $(BUILD)/halfopen
	@$^ >$@

demo: $(BUILD)/halfopen
	$< run experiments/marketplace.yaml
	@echo "Open out/marketplace/report.html. Each chart is also in out/marketplace/figures/."

clean:
	rm -rf $(BUILD)

# ---- libhalfopen, and the optional libhalfopen-redis

# libhalfopen is made of the very objects that the simulator links. They are kept out of any
# link-time optimisation, which would compile them anew for each program.
BREAKER_OBJECTS := $(call objects,$(wildcard breaker/*.c))
REDIS_OBJECTS := $(call objects,$(call sources,breaker/redis))
$(BREAKER_OBJECTS) $(REDIS_OBJECTS): OBJECT_FLAGS := -fPIC -fno-semantic-interposition -fno-lto
$(BREAKER_OBJECTS) $(REDIS_OBJECTS): LIBRARY_CFLAGS :=

.PHONY: redis
redis: $(BUILD)/libhalfopen-redis.a $(BUILD)/libhalfopen-redis.so

$(BUILD)/libhalfopen.a: $(BREAKER_OBJECTS)
$(BUILD)/libhalfopen.so.0: $(BREAKER_OBJECTS)
	@$(CC) -shared -Wl,-soname,$(@F) $(CFLAGS) $(LDFLAGS) $^ -o $@
$(BUILD)/libhalfopen-redis.a: $(REDIS_OBJECTS)
$(BUILD)/libhalfopen-redis.so.0: $(REDIS_OBJECTS) $(BUILD)/libhalfopen.so
	@$(CC) -shared -Wl,-soname,$(@F) $(CFLAGS) $(LDFLAGS) $^ -lhiredis -o $@
$(BUILD)/%.so: $(BUILD)/%.so.0
	@ln -sf $(<F) $@

# The script, without indentation and comments but with its line numbers.
$(BUILD)/breaker/redis/script.o: $(BUILD)/breaker/redis/breaker.lua.inc
$(BUILD)/breaker/redis/breaker.lua.inc: breaker/redis/breaker.lua
	@mkdir -p $(@D)
	@sed 's/^ *//; s/^--.*//' $< | $(TO_BYTES) >$@

# ---- Installing

# The scripts find PREFIX, LIBDIR and DESTDIR in their environment.
PACKAGING := VERSION=$(VERSION) BUILD=$(BUILD) packaging
WITH_REDIS := $(if $(filter redis,$(MAKECMDGOALS))$(wildcard $(BUILD)/libhalfopen-redis.so),redis)

.PHONY: install uninstall deb
install: all $(WITH_REDIS)
	@$(PACKAGING)/install.sh install $(WITH_REDIS)
uninstall:
	@$(PACKAGING)/install.sh uninstall redis
deb: all
	@$(PACKAGING)/deb.sh

# ---- Tests

TESTS := $(patsubst %.c,$(BUILD)/%,$(call sources,tests,test_*.c))
$(BUILD)/support.a: $(call objects,$(call sources,tests/support))
$(TESTS): %: %.o $(BUILD)/support.a $(BUILD)/program.a
	@$(LINK) $^ $(TEST_LDLIBS) $(LIBRARY_LDLIBS) -lcmocka -o $@

# ONLY keeps the tests whose path begins so, and EXCEPT drops those that match its patterns.
.PHONY: test
test: $(addsuffix .run,$(or $(filter-out $(EXCEPT),$(filter $(BUILD)/$(ONLY)%,$(TESTS))),no-such-test))
$(BUILD)/%.run: $(BUILD)/% $(BUILD)/halfopen
	@HALFOPEN=$(abspath $(BUILD)/halfopen) $< 2>&1

$(BUILD)/tests/cli/test_install.run: all redis

REDIS_TESTS := $(filter $(BUILD)/tests/breaker/redis/%,$(TESTS))
$(REDIS_TESTS): TEST_LDLIBS := -lhiredis
$(REDIS_TESTS): $(call objects,tests/breaker/redis/fixture.c tests/breaker/redis/server.c) \
	$(BUILD)/libhalfopen-redis.a $(BUILD)/libhalfopen.a

# The C examples in the manual, built with nothing but the public headers and the libraries.
EXAMPLE_FLAGS = -Wall -Wextra -Wpedantic -Werror -Ibreaker -Ibreaker/redis $(CFLAGS) $(LDFLAGS)
EXAMPLE_CXX = $(CXX) -std=c++11 $(EXAMPLE_FLAGS) -L$(BUILD) '-Wl,-rpath,$$ORIGIN/..' -x c++
$(BUILD)/tests/breaker/test_libhalfopen.run: $(BUILD)/example/static_c $(BUILD)/example/shared_cxx
$(BUILD)/tests/breaker/redis/test_connection.run: $(BUILD)/example/redis_cxx
$(BUILD)/example/%.c: docs/%.md
	@mkdir -p $(@D)
	@sed -n '/^```c$$/,/^```$$/{/^```/!p}' $< >$@
$(BUILD)/example/static_c: $(BUILD)/example/library.c $(BUILD)/libhalfopen.a
	@$(CC) -std=c11 $(EXAMPLE_FLAGS) $^ -o $@
$(BUILD)/example/shared_cxx: $(BUILD)/example/library.c $(BUILD)/libhalfopen.so
	@$(EXAMPLE_CXX) $< -lhalfopen -o $@
$(BUILD)/example/redis_cxx: $(BUILD)/example/redis.c $(BUILD)/libhalfopen-redis.so
	@$(EXAMPLE_CXX) $< -lhalfopen-redis -lhalfopen -o $@

# ---- Longer checks

.PHONY: studies evidence drill determinism FORCE
STUDIES := $(filter-out %/marketplace.yaml %/starter.yaml,$(EXPERIMENTS))
studies: $(BUILD)/halfopen
	@$< run $(STUDIES) --no-plots --out $(BUILD)/studies

evidence: $(BUILD)/tests/evidence/test_figures $(BUILD)/halfopen
	@HALFOPEN=$(abspath $(BUILD)/halfopen) $< --all 2>&1

drill: $(BUILD)/drill $(BUILD)/halfopen
	@$^
$(BUILD)/drill: $(call objects,$(call sources,tests/drill) tests/breaker/redis/server.c) \
	$(BUILD)/libhalfopen-redis.so $(BUILD)/libhalfopen.so
	@$(LINK) $^ '-Wl,-rpath,$$ORIGIN' -lcurl -lhiredis $(LIBRARY_LDLIBS) -o $@

# Compares the program's results with those of these other builds, each a folder in $(BUILD).
COMPARED ?= gcc-O0 gcc-O2 clang-O0 clang-O2
determinism: $(BUILD)/halfopen $(COMPARED:%=$(BUILD)/%/halfopen)
	@tests/determinism $^
$(BUILD)/gcc-%/halfopen: FORCE
	@$(MAKE) --silent $@ BUILD=$(@D) CC=gcc CFLAGS=-$*
$(BUILD)/clang-%/halfopen: FORCE
	@$(MAKE) --silent $@ BUILD=$(@D) CC=clang CFLAGS=-$*

# ---- Sanitizers and fuzzers

# One build serves both. Only the code that reads input tells the fuzzers what it covered, since
# that would slow the simulation in every test.
SANITIZERS := -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all
SANITIZED := BUILD=$(BUILD)/sanitize CC=clang CXX=clang++ COVERAGE=-fsanitize=fuzzer-no-link \
	CFLAGS='-O1 -gline-tables-only -DCHECK_HOT_PATHS $(SANITIZERS)'
$(call objects,$(call sources,lab tests/fuzz)): OBJECT_FLAGS := $(COVERAGE)
# Their usual exit status, 1, would pass for a missed check. clang 14's leak check misreads the
# thread-local storage of a newer glibc, and then crashes now and again, unless told not to track it.
export ASAN_OPTIONS ?= exitcode=99:intercept_tls_get_addr=0
export UBSAN_OPTIONS ?= exitcode=99:print_stacktrace=1

.PHONY: sanitize fuzz run-fuzzers
$(BUILD)/sanitize/halfopen: FORCE
	@$(MAKE) --silent $@ $(@D)/program.a $(SANITIZED)
sanitize: $(BUILD)/sanitize/halfopen
	@HALFOPEN_SEEDS=$${HALFOPEN_SEEDS:-30} $(MAKE) test $(SANITIZED) EXCEPT='%/test_docs %/test_install'
fuzz: $(BUILD)/sanitize/halfopen
	@$(MAKE) run-fuzzers $(SANITIZED)

FUZZ_SECONDS ?= 60
FUZZ ?= $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZERS := $(FUZZ:%=$(BUILD)/tests/fuzz/fuzz_%)
run-fuzzers: $(FUZZERS:=.fuzz)
$(FUZZERS:=.fuzz): %.fuzz: %
	@tests/fuzz/run $< $(FUZZ_SECONDS)
$(FUZZERS): %: %.o $(BUILD)/program.a
	@$(LINK) -fsanitize=fuzzer $^ $(LIBRARY_LDLIBS) -o $@

# ---- Benchmarks

.PHONY: bench bench-breakers bench-tune
YARDSTICKS := $(addprefix $(BUILD)/tests/bench/yardsticks/,shop mm1 mesh)
bench: $(BUILD)/halfopen $(YARDSTICKS)
	@tests/bench/speed $(BUILD) $(PARTS)
$(YARDSTICKS): %: %.o
	@$(CC) $(CFLAGS) $(LDFLAGS) $< $(shell pkg-config --libs gsl) -o $@

bench-breakers: $(BUILD)/tests/bench/breakers
	@$<
$(BUILD)/tests/bench/breakers: $(BUILD)/tests/bench/breakers.o $(BUILD)/libhalfopen.a
	@$(CC) $(CFLAGS) $(LDFLAGS) $^ -o $@

# Holds `tune` against the exhaustive best, which takes a few CPU-minutes.
bench-tune: $(BUILD)/tests/bench/tune-bench
	@$< $(sort $(wildcard tests/bench/tune/*.yaml)) \
	    --without-sweep $(sort $(wildcard tests/bench/tune/unswept/*.yaml))
$(BUILD)/tests/bench/tune-bench: $(BUILD)/tests/bench/tune.o $(BUILD)/support.a $(BUILD)/program.a
	@$(LINK) $^ $(LIBRARY_LDLIBS) -o $@

# ---- The manual's output and pictures

.PHONY: docs-output
docs-output: $(BUILD)/tests/cli/test_docs $(BUILD)/halfopen
	@$(BUILD)/halfopen schema --markdown >docs/reference.md
	@HALFOPEN=$(abspath $(BUILD)/halfopen) $< --rewrite >$(BUILD)/docs-output.log 2>&1 || \
		{ cat $(BUILD)/docs-output.log; exit 1; }
	@sed -n '/^Rewrote/p' $(BUILD)/docs-output.log

# The chart that docs/studies.md shows of each study. pngquant reduces it to a palette.
STUDY_CHARTS := cache-flush/incident-default spike/incident \
	timeouts/comparison breaker-and-timeout/comparison scope/comparison-default \
	threshold/conditions cooldown/plot-1-default retries/comparison-default \
	bulkheads/incident payment-fallback/comparison-default sms-fallback/outcomes \
	release/comparison idempotency/comparison stock-lock/incident-flash-sale \
	redis-down/conditions libraries/comparison-default hedging/conditions \
	supervisor/incident-default retry-storm/incident quota/comparison \
	bad-pod/conditions deep-health-check/incident-default

.PHONY: docs-images
docs-images: $(BUILD)/halfopen
	@$< run $(STUDIES) --out $(BUILD)/charts
	@set -e; for chart in $(STUDY_CHARTS); do \
		pngquant --force --nofs --strip --output docs/images/studies/$${chart%/*}.png 48 \
			$(BUILD)/charts/$${chart%/*}/figures/$${chart#*/}.png; \
	done

# ---- Style

STYLED := $(filter $(ONLY)%,$(C_FILES))
SCRIPTS := $(wildcard .ci/run packaging/*sh tests/determinism tests/bench/speed tests/fuzz/run \
	tests/includes docs/recipes/*.sh)

.PHONY: format lint lint-format lint-includes lint-scripts lint-page
format:
	@clang-format -i $(STYLED)

lint: lint-format lint-includes lint-scripts lint-page \
	$(patsubst %.c,$(BUILD)/%.tidy,$(filter %.c,$(STYLED)))
lint-format:
	@clang-format --dry-run -Werror $(STYLED) </dev/null
lint-includes:
	@tests/includes $(PROGRAM_FOLDERS)
lint-page:
	@tsc --project $(PAGE)
	@NODE_PATH=/usr/share/nodejs eslint --format unix $(PAGE)
lint-scripts:
	@shellcheck $(SCRIPTS)
	@luacheck -q --std lua51 --max-line-length 100 --read-globals redis cjson KEYS ARGV -- \
		breaker/redis/breaker.lua
	@phpcs -q --standard=PSR12 breaker/redis/php tests/breaker/redis/*.php
	@flake8 --max-line-length 100 tests/explore tests/bench tests/traces
	@mypy --ignore-missing-imports --cache-dir $(BUILD)/mypy --no-error-summary \
		tests/explore tests/bench tests/traces
# The object stands for the headers that the file includes. The analyzer's default budget of paths
# for each function would take CI past ten minutes.
$(BUILD)/%.tidy: %.c $(BUILD)/%.o .clang-tidy
	@clang-tidy --quiet $< -- $(LANGUAGE) $(WARNINGS) \
		-Xclang -analyzer-config -Xclang max-nodes=10000 2>/dev/null
	@touch $@

-include $(wildcard $(patsubst %.c,$(BUILD)/%.d,$(filter %.c,$(C_FILES))))
