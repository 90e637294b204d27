# `make install`, `make uninstall` and `make deb`. PREFIX and DESTDIR have their usual meanings.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man
DOCDIR ?= $(DATADIR)/doc/probetop
UNIT_DIR ?= $(PREFIX)/lib/systemd/system
BASH_COMPLETION_DIR ?= $(DATADIR)/bash-completion/completions
# Debian's zsh looks in site-functions only under /usr/local.
ZSH_COMPLETION_DIR ?= $(DATADIR)/zsh/$(if $(filter /usr,$(PREFIX)),vendor-completions,site-functions)

VERSION = $(shell sed -n 's/.*PROBETOP_VERSION "\(.*\)"/\1/p' tui/options.h)
MANUAL ?= $(BUILD)/probetop.1
GUIDES = $(wildcard docs/*.md) .make/package/prometheus.yml

$(MANUAL): docs/probetop.1.in $(BUILD)/probetop
	$(call step,MAN)
	$(Q)$(BUILD)/probetop --manual-sections >$@.sections
	$(Q)sed -e 's/@VERSION@/$(VERSION)/' -e '/@SECTIONS@/{r $@.sections' -e 'd}' $< >$@

.PHONY: install uninstall deb
install: $(BUILD)/probetop $(MANUAL)
	install -D -m 755 $(BUILD)/probetop '$(DESTDIR)$(BINDIR)/probetop'
	install -D -m 644 $(MANUAL) '$(DESTDIR)$(MANDIR)/man1/probetop.1'
	install -D -m 644 .make/package/probetop.bash '$(DESTDIR)$(BASH_COMPLETION_DIR)/probetop'
	install -D -m 644 .make/package/_probetop '$(DESTDIR)$(ZSH_COMPLETION_DIR)/_probetop'
	install -D -m 644 -t '$(DESTDIR)$(DOCDIR)' $(GUIDES)
	sed 's,@BINDIR@,$(BINDIR),' .make/package/probetop.service | \
		install -D -m 644 /dev/stdin '$(DESTDIR)$(UNIT_DIR)/probetop.service'

uninstall:
	rm -f '$(DESTDIR)$(BINDIR)/probetop' '$(DESTDIR)$(MANDIR)/man1/probetop.1' \
		'$(DESTDIR)$(BASH_COMPLETION_DIR)/probetop' '$(DESTDIR)$(ZSH_COMPLETION_DIR)/_probetop' \
		'$(DESTDIR)$(UNIT_DIR)/probetop.service' $(patsubst %,'$(DESTDIR)$(DOCDIR)/%',$(notdir $(GUIDES)))
	if [ -d '$(DESTDIR)$(DOCDIR)' ]; then rmdir --ignore-fail-on-non-empty '$(DESTDIR)$(DOCDIR)'; fi

DEB_DIR ?= $(BUILD)
deb: $(BUILD)/probetop $(MANUAL)
	$(Q).make/setup --check deb
	$(Q)rm -rf '$(DEB_DIR)/deb'
	$(Q)$(MAKE) --silent -o $(BUILD)/probetop install DESTDIR='$(DEB_DIR)/deb' PREFIX=/usr
	$(Q).make/package/build-deb '$(DEB_DIR)/deb' $(VERSION) '$(DEB_DIR)'
