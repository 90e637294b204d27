# The program: BPF skeletons, one archive of the three layers, and main.

PACKAGES := glib-2.0 libbpf libdw libelf ncursesw readline jansson libtraceevent zlib liblzma libzstd libmicrohttpd
LIBRARIES := -liberty -lm -pthread
LIBRARIES_x86_64 := -lZydis
PACKAGE_CFLAGS := $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(PACKAGES) 2>/dev/null))
PACKAGE_LIBS := $(shell $(PKG_CONFIG) --libs $(PACKAGES) 2>/dev/null)

SANITIZER_address := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
SANITIZER_thread := -fsanitize=thread
SANITIZER_fuzzer := $(SANITIZER_address) -fsanitize=fuzzer-no-link

WARNINGS := -Wall -Wextra -Werror -Wstrict-prototypes -Wmissing-prototypes -Wshadow
PROCESSOR := -DPROCESSOR_HEADER='"bpf/processor/$(ARCH).h"'
SOURCE_FLAGS = -std=gnu11 $(WARNINGS) -I. -isystem $(OUT)/generated -D_GNU_SOURCE $(PACKAGE_CFLAGS) $(CPPFLAGS)
COMPILE = $(CC) $(SOURCE_FLAGS) $(CFLAGS) $(SANITIZER_$(SANITIZE))
LINK = $(CC) $(CFLAGS) $(SANITIZER_$(SANITIZE)) -Wl,--as-needed $(LDFLAGS) -o $@ $(filter %.o %.a,$^) \
	$(PACKAGE_LIBS) $(LIBRARIES_$(ARCH)) $(LIBRARIES) $(LDLIBS)

SYSTEM_HEADERS ?= /usr/include/$(shell uname -m)-linux-gnu
BPF_FLAGS = -target bpf -mcpu=v3 -std=gnu11 -O2 -g -Wall -Wextra -Werror -I. $(PROCESSOR) $(SYSTEM_HEADERS:%=-idirafter %)

# A file or folder named after the other processor is left out.
OTHER_ARCH := $(filter-out $(ARCH),x86_64 arm64)
native = $(foreach file,$1,$(if $(findstring $(OTHER_ARCH),$(file)),,$(file)))

SOURCES := $(call native,$(sort $(shell find $(wildcard symbols engine tui) -name '*.c')))
OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(filter-out tui/main.c,$(SOURCES)))
SKELETONS := $(patsubst bpf/%.bpf.c,$(OUT)/generated/%.skel.h,$(wildcard bpf/*.bpf.c))

# $(call write_build_name,MORE) writes the source of BUILD_NAME beside the program that is being linked.
COMMIT = $(or $(shell git describe --always --dirty --exclude='*' 2>/dev/null),unknown commit)
write_build_name = echo 'const char BUILD_NAME[] = "$(COMMIT), $(ARCH)$1";' >$@.name.c

$(BUILD)/probetop: $(BUILD)/tui/main.o $(BUILD)/libprobetop.a
	$(call step,LINK)
	$(Q)$(write_build_name)
	$(Q)$(LINK) $@.name.c

$(BUILD)/libprobetop.a: $(OBJECTS)
	$(call step,AR)
	$(Q)rm -f $@ && $(AR) rcsT $@ $^

$(BUILD)/%.o: %.c | $(OUT)/generated/checked $(SKELETONS)
	$(call step,CC)
	$(Q)$(COMPILE) -MD -MP -c -o $@ $<

# Linux 4.19 has no jumps on 32 bits.
$(OUT)/bpf/capture.bpf.o: BPF_FLAGS += -mcpu=v2
# The basic tier compiles BPF source, and reads records out of plain words.
$(BUILD)/engine/basic/%.o: private SOURCE_FLAGS += $(PROCESSOR) -fno-strict-aliasing

$(OUT)/bpf/%.bpf.o: bpf/%.bpf.c | $(OUT)/generated/checked
	$(call step,BPF)
	$(Q)$(CLANG) $(BPF_FLAGS) -MMD -MP -c -o $@ $<

# Linking the one object drops its DWARF, which would otherwise be embedded in the program.
$(OUT)/generated/%.skel.h: $(OUT)/bpf/%.bpf.o
	$(call step,SKELETON)
	$(Q)$(BPFTOOL) gen object $(<:.o=.linked.o) $<
	$(Q)$(BPFTOOL) gen skeleton $(<:.o=.linked.o) name $*_bpf >$@
