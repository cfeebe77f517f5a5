VERSION := 0.1.0
BUILD ?= build
CFLAGS ?= -O2 -g

MAKEFLAGS += --no-builtin-rules --jobs=$(shell nproc) --output-sync=target --no-print-directory
.SECONDARY:
.DELETE_ON_ERROR:

# Expanded late, so that `make deps test` sees the packages that it has just installed.
LIBRARIES := gsl yaml-0.1 jansson glib-2.0 pangocairo
LIBRARY_CFLAGS = $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(LIBRARIES)))
LIBRARY_LDLIBS = $(shell pkg-config --libs $(LIBRARIES)) -lcsv -lm

WARNINGS := -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion -Wformat=2 \
	-Wstrict-prototypes -Wmissing-prototypes -Wundef -Wwrite-strings -Wvla
# Contraction into fused multiply-adds would make results depend on the compiler and the processor.
LANGUAGE = -std=c11 -D_XOPEN_SOURCE=700 -DHALFOPEN_VERSION='"$(VERSION)"' -ffp-contract=off \
	-fopenmp -I. -I$(BUILD) $(LIBRARY_CFLAGS)
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP
LINK = $(CC) -fopenmp -ffp-contract=off -fno-lto $(CFLAGS) $(LDFLAGS)

sources = $(sort $(shell find $(1) -name '$(or $(2),*.c)' 2>/dev/null))
objects = $(patsubst %.c,$(BUILD)/%.o,$(1))

PROGRAM_OBJECTS := $(call objects,$(filter-out cli/main.c,$(call sources,sim models experiments plots cli)))
SUPPORT_OBJECTS := $(call objects,$(call sources,tests/support))
TESTS := $(patsubst %.c,$(BUILD)/%,$(call sources,tests,test_*.c))

.PHONY: all test sanitize format lint clean
all: $(BUILD)/halfopen

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	@echo "cc $<"
	@$(COMPILE) -c $< -o $@

# The event loop crosses many small files, so the program has them optimised together, where the
# compiler can keep plain code beside for the tests. The breakers stay as libhalfopen has them.
LTO ?= $(shell $(CC) -Werror -flto -ffat-lto-objects -fsyntax-only -xc - </dev/null 2>/dev/null \
	&& echo -flto=auto -ffat-lto-objects)
LTO := $(LTO)
$(call objects,$(wildcard sim/*.c models/*.c)): COMPILE += $(LTO)

$(BUILD)/program.a: $(PROGRAM_OBJECTS)
$(BUILD)/support.a: $(SUPPORT_OBJECTS)
$(BUILD)/%.a:
	@rm -f $@
	@$(AR) qcs $@ $^

$(BUILD)/halfopen: $(BUILD)/cli/main.o $(PROGRAM_OBJECTS)
	@$(LINK) $(LTO) $^ $(LIBRARY_LDLIBS) -o $@

$(TESTS): %: %.o $(BUILD)/support.a $(BUILD)/program.a
	@$(LINK) $^ $(TEST_LDLIBS) $(LIBRARY_LDLIBS) -lcmocka -o $@

# `make test ONLY=tests/models` runs the tests whose path begins so.
test: $(addsuffix .run,$(filter $(BUILD)/$(ONLY)%,$(TESTS)))
$(BUILD)/%.run: $(BUILD)/% $(BUILD)/halfopen
	@HALFOPEN=$(abspath $(BUILD)/halfopen) $< 2>&1

sanitize:
	@$(MAKE) test BUILD=$(BUILD)/sanitize LTO= \
		CFLAGS='-O1 -g -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all'

C_FILES := $(filter $(ONLY)%,$(call sources,sim models experiments plots cli redis tests,*.[ch]))
format:
	@clang-format -i $(C_FILES)

lint: $(patsubst %.c,$(BUILD)/%.tidy,$(filter %.c,$(C_FILES)))
	@clang-format --dry-run -Werror $(C_FILES)
# The analyzer's default budget of paths for each function would take CI past ten minutes.
$(BUILD)/%.tidy: %.c $(BUILD)/%.o .clang-tidy
	@clang-tidy --quiet $< -- $(LANGUAGE) $(WARNINGS) \
		-Xclang -analyzer-config -Xclang max-nodes=10000 2>/dev/null
	@touch $@

clean:
	rm -rf $(BUILD)

-include $(wildcard make/*.mk)
-include $(call sources,$(BUILD),*.d)
