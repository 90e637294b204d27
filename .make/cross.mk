# `make ARCH=arm64` on x86-64: clang and lld against a Debian sysroot, which is downloaded once into a cache.
# Fixtures come from Debian's cross gcc, because tests need both compilers' code. Nothing builds Rust for arm64.

ifneq ($(ARCH),arm64)
$(error only arm64 can be built on another processor)
endif
SYSROOT := $(shell .make/setup --check cross && tests/guest/sysroot)
ifeq ($(SYSROOT),)
$(error there is no sysroot for arm64)
endif

TRIPLE := aarch64-linux-gnu
CROSS_CLANG := $(CLANG) --target=$(TRIPLE) --sysroot=$(SYSROOT) --gcc-toolchain=$(SYSROOT)/usr \
	-fuse-ld=lld -Wno-unused-command-line-argument
override CC := $(CROSS_CLANG)
override PKG_CONFIG := env PKG_CONFIG_SYSROOT_DIR=$(SYSROOT) \
	PKG_CONFIG_LIBDIR=$(SYSROOT)/usr/lib/$(TRIPLE)/pkgconfig:$(SYSROOT)/usr/share/pkgconfig $(PKG_CONFIG)
SYSTEM_HEADERS := $(SYSROOT)/usr/include/$(TRIPLE)
BUILD_NEEDS := cross

FIXTURE_CC := $(TRIPLE)-gcc -idirafter $(SYSTEM_HEADERS)
FIXTURE_CXX := $(TRIPLE)-g++ -idirafter $(SYSTEM_HEADERS)
FIXTURE_CLANG := $(CROSS_CLANG)
FIXTURE_CLANGXX := $(CROSS_CLANG) --driver-mode=g++
STRIP := $(TRIPLE)-strip
OBJCOPY := $(TRIPLE)-objcopy
