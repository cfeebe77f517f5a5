# The optional library. Only `make redis`, the tests and the drill need hiredis.
REDIS_OBJECTS := $(call objects,$(call sources,redis))
REDIS_SONAME := libhalfopen-redis.so.0
$(REDIS_OBJECTS): override CFLAGS += -fPIC
# Its header includes halfopen.h by the name that it is installed under.
LANGUAGE += -iquote models/breaker

.PHONY: redis drill
redis: $(BUILD)/libhalfopen-redis.a $(BUILD)/libhalfopen-redis.so
$(BUILD)/libhalfopen-redis.a: $(REDIS_OBJECTS)
$(BUILD)/$(REDIS_SONAME): $(REDIS_OBJECTS) $(BUILD)/libhalfopen.so
	@$(CC) -shared -Wl,-soname,$(REDIS_SONAME) $(CFLAGS) $(LDFLAGS) $^ -lhiredis -o $@
$(BUILD)/libhalfopen-redis.so: $(BUILD)/$(REDIS_SONAME)
	@ln -sf $(REDIS_SONAME) $@

# The script as a list of bytes, without indentation and comments but with its line numbers.
$(BUILD)/redis/script.o: $(BUILD)/redis/breaker.lua.inc
$(BUILD)/redis/breaker.lua.inc: redis/breaker.lua
	@mkdir -p $(@D)
	@sed 's/^ *//; s/^--.*//' $< | od -An -v -tu1 | sed 's/[0-9][0-9]*/&,/g' >$@

REDIS_TESTS := $(filter $(BUILD)/tests/redis/%,$(TESTS))
$(REDIS_TESTS): TEST_LDLIBS := -lhiredis
$(REDIS_TESTS): $(call objects,tests/redis/fixture.c tests/redis/server.c) \
	$(BUILD)/libhalfopen-redis.a $(BUILD)/libhalfopen.a

# The example in the manual, as C++ and with the shared libraries.
$(BUILD)/tests/redis/test_connection.run: $(BUILD)/redis-example
$(BUILD)/redis-example: docs/redis.md $(BUILD)/libhalfopen-redis.so $(BUILD)/libhalfopen.so
	@sed -n '/^```c$$/,/^```$$/{/^```/!p}' $< | $(CC) -std=c++11 -x c++ - \
		-Wall -Wextra -Wpedantic -Werror -Iredis -Imodels/breaker $(CFLAGS) $(LDFLAGS) \
		-L$(BUILD) -lhalfopen-redis -lhalfopen -Wl,-rpath,'$$ORIGIN' -o $@

$(BUILD)/drill: $(call objects,$(call sources,tests/drill) tests/redis/server.c) \
	$(BUILD)/libhalfopen-redis.so $(BUILD)/libhalfopen.so
	@$(LINK) $^ -Wl,-rpath,'$$ORIGIN' -lcurl -lhiredis $(LIBRARY_LDLIBS) -o $@
# The plus lets the log out as it happens.
drill: $(BUILD)/drill $(BUILD)/halfopen
	+@$^

lint: lint-lua
.PHONY: lint-lua
lint-lua:
	@luacheck -q --std lua51 --max-line-length 100 --read-globals redis cjson KEYS ARGV -- \
		redis/breaker.lua
