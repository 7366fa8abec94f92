// Rounds floats of less than 2^22 to integers: to the nearest, and from halfway to the even one.
#ifndef CORE_ROUNDING
#define CORE_ROUNDING

#if SOFTWARE_IDIOMS
// A cast must also saturate, which a software driver does one lane at a time. Floats near this
// constant lie 1 apart, so adding it leaves a whole number in the mantissa.
#define WHOLE_TO_INT(Ints, whole) (floatBitsToInt(whole + 12582912.0) - floatBitsToInt(12582912.0))
#else
#define WHOLE_TO_INT(Ints, whole) Ints(whole)
#endif

int round_to_int(float value) { return WHOLE_TO_INT(int, roundEven(value)); }
ivec2 round_to_int(vec2 value) { return WHOLE_TO_INT(ivec2, roundEven(value)); }
ivec3 round_to_int(vec3 value) { return WHOLE_TO_INT(ivec3, roundEven(value)); }
ivec4 round_to_int(vec4 value) { return WHOLE_TO_INT(ivec4, roundEven(value)); }

#endif
