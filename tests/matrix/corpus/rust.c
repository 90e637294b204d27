#include "tests/matrix/corpus/language.h"

#define FUNCTION "fn $name($parameters) $result {\n$body}\n"
#define CALL "$name($arguments)"

const Language RUST = {
	.name = "rust",
	.file = "rust.rs",
	.types =
		(const Type[]){
			{"i8", KIND_SIGNED, .bits = 8},
			{"i16", KIND_SIGNED, .bits = 16},
			{"i32", KIND_SIGNED, .bits = 32},
			{"i64", KIND_SIGNED, .bits = 64},
			{"u8", KIND_UNSIGNED, .bits = 8},
			{"u16", KIND_UNSIGNED, .bits = 16},
			{"u32", KIND_UNSIGNED, .bits = 32},
			{"usize", KIND_UNSIGNED, .bits = 64},
			{"bool", KIND_BOOL, .bits = 8},
			{"Colour", KIND_ENUM, .bits = 8, .literal = "Colour::$value"},
			{"*const u32", KIND_ADDRESS, .bits = 64, .literal = "$valueusize as *const u32"},
			{"&'static str", KIND_STRING, .digest = "$it.len() + $it.as_bytes()[1] as usize"},
			{"f32", KIND_FLOAT, .bits = 32},
			{"f64", KIND_FLOAT, .bits = 64},
			{"i128", KIND_OTHER, .literal = "$value"},
			{"()", KIND_OTHER, .literal = "()", .digest = "0"},
			{"Empty", KIND_OTHER, .literal = "Empty", .digest = "0"},
			{"(u8, i64)", KIND_OTHER, .literal = "(1, $value)", .digest = "$it.1"},
			{"[u16; 3]", KIND_OTHER, .literal = "[$value, 1, 2]", .digest = "$it[0]"},
			{"&'static [u32]", KIND_OTHER, .literal = "&[$value]", .digest = "$it[0]"},
			{"Option<u32>", KIND_OTHER, .literal = "Some($value)", .digest = "$it.unwrap_or(0)"},
			{"Wrapper", KIND_OTHER, .literal = "Wrapper { held: $value }", .digest = "$it.held",
             .member = "held"},
			{0},
		},
	.digest = "$it",
	.prelude = "#![allow(warnings)]\n"
			   "#[derive(Clone, Copy)] pub enum Colour { Red, Green, Blue }\n"
			   "#[derive(Clone, Copy)] pub struct Empty;\n"
			   "#[derive(Clone, Copy)] pub struct Wrapper { held: i32 }\n"
			   "struct Owner { own: u64 }\n"
			   "static mut OWNER: Owner = Owner { own: 0 };\n"
			   "static mut CHECKSUM: u64 = 0;\n"
			   "static mut TURN: usize = 0;\n"
			   "#[inline(always)] unsafe fn turn() -> usize { std::ptr::read_volatile(&TURN) }\n"
			   "#[inline(always)] unsafe fn mix(number: u64) { CHECKSUM = "
			   "CHECKSUM.wrapping_mul(31).wrapping_add(number); }\n"
			   "#[inline(never)] unsafe fn elsewhere(bytes: &mut [u8]) {\n"
			   "\tif let Some(byte) = bytes.get_mut(turn()) { std::ptr::write_volatile(byte, 1); }\n"
			   "\tstd::thread::yield_now();\n}\n",
	.mix = "\tmix(($digest) as u64);\n",
	.record = "#[derive(Clone, Copy)] pub struct $type {$members }\n",
	.member = " $name: $type,",
	.record_literal = "$type { $members }",
	.member_literal = "$name: $value",
	.table = "static mut $name: &[$type] = &[$values];\n",
	.element = "$name[turn()]",
	.parameter = "$name: $type",
	.result = "-> $type",
	.no_result = "",
	.functions = {"#[inline(never)] #[no_mangle] pub unsafe extern \"C\" " FUNCTION,
                  "#[inline(never)] unsafe " FUNCTION,
                  "impl Owner { #[inline(never)] unsafe fn $name(&mut self, $parameters) $result {\n"
                  "\tself.own += 1;\n\tmix(self.own);\n$body} }\n"},
	.calls = {CALL, CALL, "OWNER." CALL},
	.bodies =
		{
			[BODY_LEAF] = "$mix$return",
			[BODY_CALLS_FIRST] = "\telsewhere(&mut []);\n$mix$return",
			[BODY_TAIL_CALL] = "$mix$tail_call",
			[BODY_TWO_RETURNS] = "\tif turn() == 1 {\n$return\t}\n\telsewhere(&mut []);\n$mix$return",
			[BODY_BUFFER] = "\tlet mut buffer = [0u8; 5000];\n\telsewhere(&mut "
							"buffer);\n\tmix(buffer[turn()] as u64);\n$mix$return",
		},
	.variable = "\tlet $name = $value;\n",
	.rounds = "for next in 0..$count {\n\tstd::ptr::write_volatile(&mut TURN, next);\n$body}\n",
	.driver = "fn main() { unsafe {\n$body"
			  "println!(\"{}\", CHECKSUM);\n} }\n",
};
