// Rounds floats of less than 2^22 to integers, with two additions. A cast must also saturate, which
// a software driver does one lane at a time.
#ifndef COMMON_ROUNDING
#define COMMON_ROUNDING

// Floats near this lie 1 apart, so adding it rounds, and leaves the result in the mantissa.
const float ROUNDER = 12582912.0;

// To the nearest, and from halfway to the even one.
#define DEFINE_ROUND_TO_INT(Floats, Ints)                       \
    Ints round_to_int(Floats value) {                           \
        precise Floats shifted = value + ROUNDER;               \
        return floatBitsToInt(shifted) - floatBitsToInt(ROUNDER); \
    }
DEFINE_ROUND_TO_INT(float, int)
DEFINE_ROUND_TO_INT(vec2, ivec2)
DEFINE_ROUND_TO_INT(vec3, ivec3)
DEFINE_ROUND_TO_INT(vec4, ivec4)

#endif
