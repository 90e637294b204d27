# MiniDebugInfo is packed with xz. libdw needs the same library, so it is always there.
LIBRARIES += -llzma
