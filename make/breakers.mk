# libhalfopen is made of the very objects that the simulator links. They are kept out of any
# link-time optimisation, which would compile them anew for each program.
BREAKER_OBJECTS := $(call objects,$(call sources,models/breaker))
SONAME := libhalfopen.so.0
$(BREAKER_OBJECTS): override CFLAGS += -fPIC -fno-semantic-interposition -fno-lto

all: $(BUILD)/libhalfopen.a $(BUILD)/libhalfopen.so
$(BUILD)/libhalfopen.a: $(BREAKER_OBJECTS)
$(BUILD)/$(SONAME): $(BREAKER_OBJECTS)
	@$(CC) -shared -Wl,-soname,$(SONAME) $(CFLAGS) $(LDFLAGS) $^ -o $@
$(BUILD)/libhalfopen.so: $(BUILD)/$(SONAME)
	@ln -sf $(SONAME) $@

# The example in the manual, built with nothing but the public header and the library.
EXAMPLE_FLAGS = -Wall -Wextra -Wpedantic -Werror -Imodels/breaker $(CFLAGS) $(LDFLAGS)
$(BUILD)/tests/models/breaker/test_libhalfopen.run: $(BUILD)/example/static_c $(BUILD)/example/shared_cxx
$(BUILD)/example/guard.c: docs/library.md
	@mkdir -p $(@D)
	@sed -n '/^```c$$/,/^```$$/{/^```/!p}' $< >$@
$(BUILD)/example/static_c: $(BUILD)/example/guard.c $(BUILD)/libhalfopen.a
	@$(CC) -std=c11 $(EXAMPLE_FLAGS) $^ -o $@
$(BUILD)/example/shared_cxx: $(BUILD)/example/guard.c $(BUILD)/libhalfopen.so
	@$(CC) -std=c++11 $(EXAMPLE_FLAGS) -x c++ $< -L$(BUILD) -lhalfopen '-Wl,-rpath,$$ORIGIN/..' -o $@

.PHONY: bench-breakers
bench-breakers: $(BUILD)/tests/bench/breakers
	@$<
$(BUILD)/tests/bench/breakers: $(BUILD)/tests/bench/breakers.o $(BUILD)/libhalfopen.a
	@$(CC) $(CFLAGS) $(LDFLAGS) $^ -o $@
