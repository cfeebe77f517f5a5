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
