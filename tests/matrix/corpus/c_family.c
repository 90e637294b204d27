#include "tests/matrix/corpus/language.h"

#define SHARED_TYPES                                                                                         \
	{"int8_t", KIND_SIGNED, .bits = 8}, {"int16_t", KIND_SIGNED, .bits = 16},                                \
		{"int", KIND_SIGNED, .bits = 32}, {"long", KIND_SIGNED, .bits = 64},                                 \
		{"uint8_t", KIND_UNSIGNED, .bits = 8}, {"uint16_t", KIND_UNSIGNED, .bits = 16},                      \
		{"unsigned", KIND_UNSIGNED, .bits = 32, .literal = "$valueu"},                                       \
		{"size_t", KIND_UNSIGNED, .bits = 64, .literal = "$valueu"}, {"bool", KIND_BOOL, .bits = 8},         \
		{"char", KIND_LETTER, .bits = 8}, {"enum Colour", KIND_ENUM, .bits = 32},                            \
		{"void *", KIND_ADDRESS, .bits = 64, .literal = "(void *)$value"},                                   \
		{"const char *", KIND_STRING, .digest = "$it[1]"}, {"float", KIND_FLOAT, .bits = 32},                \
		{"double", KIND_FLOAT, .bits = 64}, {"long double", KIND_OTHER, .literal = "$value"},                \
		{"__int128", KIND_OTHER, .literal = "$value"},                                                       \
		{"_Complex double", KIND_OTHER, .digest = "(long)__real__ $it"},                                     \
		{"_Complex long double", KIND_OTHER, .digest = "(long)__real__ $it"},                                \
		{"Vector", KIND_OTHER, .literal = "{$value}", .digest = "$it[0]"},                                   \
		{"struct Empty", KIND_OTHER, .literal = "{}", .digest = "sizeof($it)"},                              \
		HOLDER("union Either", "{$value}"), HOLDER("struct Packed", "{1, $value}"),                          \
		HOLDER("struct Bits", "{1, $value}"), HOLDER("struct Gap", "{1, $value}"),                           \
		HOLDER("struct Aligned", "{$value}"), HOLDER("struct Nested", "{{1, 2}, $value}"),                   \
	{                                                                                                        \
		"struct Floats", KIND_OTHER, .literal = "{{$value}}", .digest = "(long)$it.all[0]"                   \
	}

#define HOLDER(type, made)                                                                                   \
	{                                                                                                        \
		type, KIND_OTHER, .literal = (made), .digest = "$it.held", .member = "held"                          \
	}

#define SHARED_PRELUDE                                                                                       \
	"#include <stdbool.h>\n"                                                                                 \
	"#include <stdint.h>\n"                                                                                  \
	"#include <stdio.h>\n"                                                                                   \
	"#define APART __attribute__((noinline))\n"                                                              \
	"#define mix(number) (checksum = checksum * 31 + (number))\n"                                            \
	"enum Colour { Red, Green, Blue };\n"                                                                    \
	"typedef int Vector __attribute__((vector_size(16)));\n"                                                 \
	"struct Empty {};\n"                                                                                     \
	"union Either { int held; double other; };\n"                                                            \
	"struct __attribute__((packed)) Packed { char first; long held; };\n"                                    \
	"struct Bits { unsigned first : 3; int held : 11; };\n"                                                  \
	"struct Gap { float first; int : 8; int : 0; short held; };\n"                                           \
	"struct Aligned { long held __attribute__((aligned(16))); };\n"                                          \
	"struct Nested { struct { float x, y; } first; int held; };\n"                                           \
	"struct Floats { float all[3]; };\n"                                                                     \
	"static uint64_t checksum;\n"                                                                            \
	"static volatile int turn;\n"                                                                            \
	"APART static void elsewhere(volatile char *bytes) { if (bytes) bytes[turn] = 1; mix(fflush(stdout)); "  \
	"}\n"

#define SHARED_SYNTAX                                                                                        \
	.digest = "(uint64_t)$it", .mix = "\tmix($digest);\n", .record = "typedef struct {$members } $type;\n",  \
	.member = " $type $name;", .record_literal = "{$members}", .member_literal = "$value",                   \
	.table = "static $type $name[] = {$values};\n", .element = "$name[turn]", .parameter = "$type $name",    \
	.result = "$type", .no_result = "void",                                                                  \
	.bodies =                                                                                                \
		{                                                                                                    \
			[BODY_LEAF] = "$mix$return",                                                                     \
			[BODY_CALLS_FIRST] = "\telsewhere(0);\n$mix$return",                                             \
			[BODY_TAIL_CALL] = "$mix$tail_call",                                                             \
			[BODY_TWO_RETURNS] = "\tif (turn == 1) {\n$return\t}\n\telsewhere(0);\n$mix$return",             \
			[BODY_BUFFER] = "\tchar buffer[5000];\n\telsewhere(buffer);\n\tmix(buffer[turn]);\n$mix$return", \
	},                                                                                                       \
	.variable = "\t$type $name = $value;\n",                                                                 \
	.rounds = "for (turn = 0; turn < $count; turn = turn + 1) {\n$body}\n"

#define EXPORTED "APART $result $name($parameters)\n{\n$body}\n"
#define CALL "$name($arguments)"

const Language C = {
	.name = "c",
	.file = "c.c",
	.types = (const Type[]){SHARED_TYPES, {0}},
	.prelude = SHARED_PRELUDE,
	SHARED_SYNTAX,
	.functions = {EXPORTED, "static " EXPORTED, EXPORTED},
	.calls = {CALL, CALL, CALL},
	.driver = "void run_c(void)\n{\n$body"
			  "printf(\"%lu\\n\", checksum);\nfflush(stdout);\n}\n",
};

const Language CXX = {
	.name = "cxx",
	.file = "cxx.cc",
	.types =
		(const Type[]){
			SHARED_TYPES,
			{"const long &", KIND_SIGNED, .bits = 64, .storage = "long"},
			{"const std::string &", KIND_STRING, .digest = "$it.size()", .storage = "std::string"},
			{"std::string", KIND_STRING, .digest = "$it.size()"},
			{"std::string_view", KIND_STRING, .digest = "$it.size() + $it[1]"},
			{"std::optional<int>", KIND_OTHER, .digest = "*$it"},
			{"std::pair<long, double>", KIND_OTHER, .literal = "{$value, 1}", .digest = "$it.first",
             .member = "first"},
			HOLDER("Destroyed", "{$value}"),
			HOLDER("Copied", "{$value}"),
			HOLDER("Defaulted", "{$value}"),
			HOLDER("Derived", "{{}, $value}"),
			{0},
		},
	.prelude =
		"#include <optional>\n#include <string>\n#include <string_view>\n" SHARED_PRELUDE
		"struct Destroyed { long held; ~Destroyed() { mix(1); } };\n"
		"struct Copied { int held; Copied(int n) : held(n) {} Copied(const Copied &o) : held(o.held) {} };\n"
		"struct Defaulted { int held; Defaulted(int n) : held(n) {} Defaulted(const Defaulted &) = default; "
		"};\n"
		"struct Derived : Empty { long held; };\n"
		"extern \"C\" void run_c();\n",
	SHARED_SYNTAX,
	.functions = {EXPORTED, "static " EXPORTED,
                  "struct Owner_$name { long own; $result $name($parameters); } owner_$name;\n"
                  "APART $result Owner_$name::$name($parameters)\n{\n\tmix(own++);\n$body}\n"},
	.calls = {CALL, CALL, "owner_$name." CALL},
	.driver = "int main()\n{\nrun_c();\n$body"
			  "printf(\"%lu\\n\", checksum);\n}\n",
};
