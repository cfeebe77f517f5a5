.PHONY: bench lint-python
YARDSTICKS := $(BUILD)/tests/bench/yardsticks/shop $(BUILD)/tests/bench/yardsticks/mm1
$(YARDSTICKS): %: %.o
	@$(CC) $(CFLAGS) $(LDFLAGS) $< $(shell pkg-config --libs gsl) -o $@

# `make bench PARTS=collapse` runs some of it. The plus lets the figures out as they come.
bench: $(BUILD)/halfopen $(YARDSTICKS)
	+@tests/bench/speed $(BUILD) $(PARTS)

lint-python:
	@flake8 --max-line-length 100 tests/bench/yardsticks
	@mypy --ignore-missing-imports --cache-dir $(BUILD)/mypy --no-error-summary tests/bench/yardsticks
