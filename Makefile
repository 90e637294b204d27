BUILD ?= build
CFLAGS ?= -O2 -g
CLANG ?= clang
BPFTOOL ?= $(shell PATH="$$PATH:/usr/sbin:/sbin" command -v bpftool)
ARCH ?= x86_64

PACKAGES := glib-2.0 libbpf libdw libelf ncursesw readline jansson libtraceevent zlib
WARNINGS := -Wall -Wextra -Werror -Wstrict-prototypes -Wmissing-prototypes -Wshadow
CPPFLAGS += -I. -isystem $(BUILD)/generated -D_GNU_SOURCE \
	$(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(PACKAGES)))
LDLIBS += $(shell pkg-config --libs $(PACKAGES)) -lZydis -liberty -lm -pthread

SOURCES := $(wildcard symbols/*.c symbols/*/*.c engine/*.c engine/*/*.c tui/*.c tui/*/*.c)
OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(filter-out tui/main.c,$(SOURCES)))
SKELETONS := $(patsubst bpf/%.bpf.c,$(BUILD)/generated/%.skel.h,$(wildcard bpf/*.bpf.c))

.SECONDARY:
.DELETE_ON_ERROR:

$(BUILD)/probetop: $(BUILD)/tui/main.o $(BUILD)/libprobetop.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS)

$(BUILD)/libprobetop.a: $(OBJECTS)
	rm -f $@ && $(AR) rcsT $@ $^

$(BUILD)/tests/unit/%: $(BUILD)/tests/unit/%.o $(BUILD)/libprobetop.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS) -lcmocka

$(BUILD)/%.o: %.c | $(SKELETONS)
	@mkdir -p $(@D)
	$(CC) -std=gnu11 $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -MD -MP -c -o $@ $<

$(BUILD)/bpf/%.bpf.o: bpf/%.bpf.c
	@mkdir -p $(@D)
	$(CLANG) -target bpf -mcpu=v3 -std=gnu11 -O2 -g -Wall -Wextra -Werror -I. \
		-DPROCESSOR_HEADER='"bpf/processor/$(ARCH).h"' -idirafter /usr/include/$(shell $(CC) -dumpmachine) \
		-MMD -MP -c -o $@ $<

$(BUILD)/generated/%.skel.h: $(BUILD)/bpf/%.bpf.o
	@mkdir -p $(@D)
	$(BPFTOOL) gen object $(<:.o=.linked.o) $<
	$(BPFTOOL) gen skeleton $(<:.o=.linked.o) name $*_bpf >$@

-include $(shell find $(BUILD) -name '*.d' 2>/dev/null)
