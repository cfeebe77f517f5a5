# Holds `tune` against the exhaustive best, which takes a few CPU-minutes.
.PHONY: bench-tune
bench-tune: $(BUILD)/tests/bench/tune-bench
	@$< $(sort $(wildcard tests/bench/tune/*.yaml))
$(BUILD)/tests/bench/tune-bench: $(BUILD)/tests/bench/tune.o $(BUILD)/support.a $(BUILD)/program.a
	@$(LINK) $^ $(LIBRARY_LDLIBS) -o $@
