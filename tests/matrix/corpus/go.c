#include "tests/matrix/corpus/language.h"

#define FUNCTION "//go:noinline\nfunc $name($parameters) $result {\n$body}\n"
#define CALL "$name($arguments)"

const Language GO = {
	.name = "go",
	.file = "go.go",
	.types =
		(const Type[]){
			{"int8", KIND_SIGNED, .bits = 8},
			{"int16", KIND_SIGNED, .bits = 16},
			{"int32", KIND_SIGNED, .bits = 32},
			{"int", KIND_SIGNED, .bits = 64},
			{"uint8", KIND_UNSIGNED, .bits = 8},
			{"uint16", KIND_UNSIGNED, .bits = 16},
			{"uint32", KIND_UNSIGNED, .bits = 32},
			{"uint64", KIND_UNSIGNED, .bits = 64},
			{"bool", KIND_BOOL, .bits = 8, .digest = "number($it)"},
			{"uintptr", KIND_ADDRESS, .bits = 64},
			{"string", KIND_STRING, .digest = "len($it) + int($it[1])"},
			{"float32", KIND_FLOAT, .bits = 32},
			{"float64", KIND_FLOAT, .bits = 64},
			{"complex128", KIND_OTHER, .digest = "real($it)"},
			{"[]int", KIND_OTHER, .literal = "{$value}", .digest = "$it[0]"},
			{"[1]int", KIND_OTHER, .literal = "{$value}", .digest = "$it[0]"},
			{"[3]int16", KIND_OTHER, .literal = "{$value}", .digest = "$it[0]"},
			{"interface{}", KIND_OTHER, .digest = "$it.(int)"},
			{"struct{}", KIND_OTHER, .literal = "{}", .digest = "0"},
			{"Nested", KIND_OTHER, .literal = "{held: $value}", .digest = "$it.held", .member = "held"},
			{"WithArray", KIND_OTHER, .literal = "{held: $value}", .digest = "$it.held", .member = "held"},
			{0},
		},
	.digest = "$it",
	.prelude = "package main\n"
			   "import (\"os\"; \"runtime\"; \"strconv\")\n"
			   "type Nested struct { first struct { x float32; y int8 }; held int32 }\n"
			   "type WithArray struct { first [2]int8; held int }\n"
			   "type Owner struct { own int }\n"
			   "var owner Owner\n"
			   "var checksum uint64\n"
			   "var turn int\n"
			   "func mix(number uint64) { checksum = checksum*31 + number }\n"
			   "func number(truth bool) int { if truth { return 1 }; return 0 }\n"
			   "//go:noinline\n"
			   "func elsewhere(bytes []byte) { if bytes != nil { bytes[turn] = 1; runtime.GC() } }\n",
	.mix = "\tmix(uint64($digest))\n",
	.record = "type $type struct {$members }\n",
	.member = " $name $type;",
	.record_literal = "{$members}",
	.member_literal = "$value",
	.table = "var $name = [...]$type{$values}\n",
	.element = "$name[turn]",
	.parameter = "$name $type",
	.result = "$type",
	.no_result = "",
	.functions = {FUNCTION, FUNCTION,
                  "//go:noinline\nfunc (o *Owner) $name($parameters) $result {\n\to.own++\n$body}\n"},
	.calls = {CALL, CALL, "owner." CALL},
	.bodies =
		{
			[BODY_LEAF] = "$mix$return",
			[BODY_CALLS_FIRST] = "\telsewhere(nil)\n$mix$return",
			[BODY_TAIL_CALL] = "\tdefer elsewhere(nil)\n$mix$tail_call",
			[BODY_TWO_RETURNS] = "\tif turn == 1 {\n$return\t}\n\telsewhere(nil)\n$mix$return",
			/* The stack has to grow for it, and the collector shrinks that again. */
			[BODY_BUFFER] =
				"\tvar buffer [50000]byte\n\telsewhere(buffer[:])\n\tmix(uint64(buffer[turn]))\n$mix$return",
		},
	.variable = "\t$name := $value; _ = $name\n",
	.rounds = "for turn = 0; turn < $count; turn++ {\n$body}\n",
	.driver = "func main() {\n$body"
			  "os.Stdout.WriteString(strconv.FormatUint(checksum, 10) + \"\\n\")\n}\n",
};
