STUDIES := $(filter-out experiments/marketplace.yaml,$(wildcard experiments/*.yaml))

.PHONY: studies evidence
studies: $(BUILD)/halfopen
	@$< run $(STUDIES) --no-plots --out $(BUILD)/studies

evidence: $(BUILD)/tests/evidence/test_figures $(BUILD)/halfopen
	@HALFOPEN=$(abspath $(BUILD)/halfopen) $< --all 2>&1
