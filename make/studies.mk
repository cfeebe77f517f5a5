STUDIES := $(filter-out experiments/marketplace.yaml,$(wildcard experiments/*.yaml))

.PHONY: studies evidence
studies: $(BUILD)/halfopen
	@$< run $(STUDIES) --no-plots --out $(BUILD)/studies

evidence: $(BUILD)/tests/evidence/test_figures $(BUILD)/halfopen
	@HALFOPEN=$(abspath $(BUILD)/halfopen) $< --all 2>&1

# The chart that docs/studies.md shows of each study, reduced to a palette by pngquant.
STUDY_CHARTS := timeouts/comparison breaker-and-timeout/comparison scope/comparison-default \
	threshold/comparison-default cooldown/plot-1-default retries/comparison-default \
	bulkheads/incident payment-fallback/comparison-default sms-fallback/outcomes \
	release/comparison idempotency/comparison stock-lock/incident-flash-sale \
	redis-down/comparison-both-down libraries/comparison-default

.PHONY: docs-images study-images
docs-images: study-images
study-images: $(BUILD)/halfopen
	@$< run $(STUDIES) --out $(BUILD)/studies
	@set -e; for chart in $(STUDY_CHARTS); do \
		pngquant --force --nofs --strip --output docs/images/studies/$${chart%/*}.png 48 \
			$(BUILD)/studies/$${chart%/*}/figures/$${chart#*/}.png; done
