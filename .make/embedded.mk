# Files that the assembler embeds, and that the compiler's dependency lists therefore miss.
$(BUILD)/engine/export/svg.o: engine/export/flame.js
