/* One vector of `real`, and the primitives that C has no operator for.
 *
 * The compiler's flags choose the width, and CYCLUST_F32 the precision. Compilers without GCC's
 * vector extension get vectors of one lane. vector.pxd says what each primitive does. */
#ifndef CYCLUST_VECTOR_H
#define CYCLUST_VECTOR_H

#include <float.h>
#include <math.h>
#include <stdint.h>

#ifdef CYCLUST_F32
typedef float real;
typedef int32_t lane_bits;
typedef uint32_t unsigned_bits;
#define REAL_BYTES 4
#define ROUNDOFF (FLT_EPSILON / 2)
#define SUFFIXED(name, tail) name##_ps##tail
#define real_sqrt sqrtf
#define FRACTION_BITS 23
#define LARGEST_EXPONENT 127
#define SMALLEST_NORMAL FLT_MIN
#else
typedef double real;
typedef int64_t lane_bits;
typedef uint64_t unsigned_bits;
#define REAL_BYTES 8
#define ROUNDOFF (DBL_EPSILON / 2)
#define SUFFIXED(name, tail) name##_pd##tail
#define real_sqrt sqrt
#define FRACTION_BITS 52
#define LARGEST_EXPONENT 1023
#define SMALLEST_NORMAL DBL_MIN
#endif

#if !defined(__GNUC__) || defined(CYCLUST_SCALAR)
#define LANES 1
#elif defined(__AVX512F__)
#define LANES (64 / REAL_BYTES)
#define X86(name) SUFFIXED(_mm512_##name, )
#elif defined(__AVX2__)
#define LANES (32 / REAL_BYTES)
#define X86(name) SUFFIXED(_mm256_##name, )
#elif defined(__SSE2__)
#define LANES (16 / REAL_BYTES)
#define X86(name) SUFFIXED(_mm_##name, )
#else
#define LANES (16 / REAL_BYTES)
#endif

/* A tile's sums and operands must fit the registers: there are 32 of them, or 16. */
#if defined(__AVX512F__) || defined(__aarch64__)
#define TILE_PANELS 4
#else
#define TILE_PANELS 3
#endif

#if LANES == 1

typedef real vec;
typedef int mask;
#define PRIMITIVE static inline
#define lane(v, i) (v)
#define splat(x) ((real)(x))
#define less(a, b) ((a) < (b))
#define equal(a, b) ((a) == (b))
#define same_bits(a, b) ((a) == (b) && !signbit(a) == !signbit(b))
#define choose(m, a, b) ((m) ? (a) : (b))
#define lanes_of(m) ((unsigned)(m))
#define vabs(a) ((real)fabs(a))
#define zip_low(a, b) (a)
#define zip_high(a, b) (b)
#define load_difference(a, b) ((real)(*(a) - *(b)))
#define load_indices(from) ((real)*(from))
#define store_indices(to, v) (*(to) = (int32_t)(v))

#else

#ifdef X86
#include <immintrin.h>
#endif
#define PRIMITIVE static inline __attribute__((always_inline))
#define VECTOR_OF(type) __attribute__((vector_size(LANES * sizeof(type)), aligned(4), may_alias))
typedef real vec VECTOR_OF(real);
typedef lane_bits bits_vec VECTOR_OF(real);
typedef int32_t index_vec VECTOR_OF(int32_t);
typedef double double_vec VECTOR_OF(double);

#define lane(v, i) ((v)[i])
PRIMITIVE vec splat(real x) { return x - (vec){0}; }
PRIMITIVE vec vabs(vec a) { return (vec)((bits_vec)a & ~(bits_vec)splat(-0.0)); }
PRIMITIVE vec load_difference(const double* a, const double* b) {
    return __builtin_convertvector(*(const double_vec*)a - *(const double_vec*)b, vec);
}
PRIMITIVE vec load_indices(const int32_t* from) {
    return __builtin_convertvector(*(const index_vec*)from, vec);
}
PRIMITIVE void store_indices(int32_t* to, vec v) {
    *(index_vec*)to = __builtin_convertvector(v, index_vec);
}

#ifdef __AVX512F__
#ifdef CYCLUST_F32
typedef __mmask16 mask;
#define EQUAL_INTEGERS _mm512_cmpeq_epi32_mask
#else
typedef __mmask8 mask;
#define EQUAL_INTEGERS _mm512_cmpeq_epi64_mask
#endif
PRIMITIVE mask less(vec a, vec b) { return SUFFIXED(_mm512_cmp, _mask)(a, b, _CMP_LT_OQ); }
PRIMITIVE mask equal(vec a, vec b) { return SUFFIXED(_mm512_cmp, _mask)(a, b, _CMP_EQ_OQ); }
PRIMITIVE mask same_bits(vec a, vec b) { return EQUAL_INTEGERS((__m512i)a, (__m512i)b); }
PRIMITIVE vec choose(mask m, vec a, vec b) { return X86(mask_mov)(b, m, a); }
PRIMITIVE unsigned lanes_of(mask m) { return m; }
#else
typedef bits_vec mask;
PRIMITIVE mask less(vec a, vec b) { return (mask)(a < b); }
PRIMITIVE mask equal(vec a, vec b) { return (mask)(a == b); }
PRIMITIVE mask same_bits(vec a, vec b) { return (mask)((bits_vec)a == (bits_vec)b); }
PRIMITIVE vec choose(mask m, vec a, vec b) { return (vec)((m & (mask)a) | (~m & (mask)b)); }
PRIMITIVE unsigned lanes_of(mask m) {
#ifdef X86
    return X86(movemask)((vec)m);
#else
    unsigned set = 0;
    for (int i = 0; i < LANES; i++) set |= m[i] & (1u << i);
    return set;
#endif
}
#endif

#define ZIP2(i) (i), (i) + LANES
#define ZIP4(i) ZIP2(i), ZIP2((i) + 1)
#define ZIP8(i) ZIP4(i), ZIP4((i) + 2)
#define ZIP16(i) ZIP8(i), ZIP8((i) + 4)
#if LANES == 2
#define ZIP ZIP2
#elif LANES == 4
#define ZIP ZIP4
#elif LANES == 8
#define ZIP ZIP8
#else
#define ZIP ZIP16
#endif
#ifdef __clang__
#define SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (bits_vec){__VA_ARGS__})
#endif
PRIMITIVE vec zip_low(vec a, vec b) { return SHUFFLE(a, b, ZIP(0)); }
PRIMITIVE vec zip_high(vec a, vec b) { return SHUFFLE(a, b, ZIP(LANES / 2)); }

#endif /* LANES */

PRIMITIVE vec load(const real* from) { return *(const vec*)from; }
PRIMITIVE void store(real* to, vec v) { *(vec*)to = v; }
PRIMITIVE mask both(mask a, mask b) { return a & b; }
PRIMITIVE mask either(mask a, mask b) { return a | b; }

#ifdef X86
PRIMITIVE vec vmin(vec a, vec b) { return X86(min)(a, b); }
PRIMITIVE vec vmax(vec a, vec b) { return X86(max)(a, b); }
PRIMITIVE vec vsqrt(vec a) { return X86(sqrt)(a); }
#else
PRIMITIVE vec vmin(vec a, vec b) { return choose(less(a, b), a, b); }
PRIMITIVE vec vmax(vec a, vec b) { return choose(less(b, a), a, b); }
PRIMITIVE vec vsqrt(vec a) {
    for (int i = 0; i < LANES; i++) lane(a, i) = real_sqrt(lane(a, i));
    return a;
}
#endif

#if LANES == 1
PRIMITIVE vec vround(vec a) { return (real)rint(a); }
PRIMITIVE vec exponent_of(vec a) { return (real)logb(a); }
PRIMITIVE vec times_two_to(vec a, vec n) { return (real)ldexp(a, fabs(n) < 4096 ? (int)n : 0); }
#elif defined(__AVX512F__)
PRIMITIVE vec vround(vec a) { return X86(roundscale)(a, _MM_FROUND_NO_EXC); }
PRIMITIVE vec exponent_of(vec a) { return X86(getexp)(a); }
PRIMITIVE vec times_two_to(vec a, vec n) { return X86(scalef)(a, n); }
#else
/* Added to a small number, this rounds it and leaves it as an integer in the lowest bits. */
#define ROUNDER splat((real)((lane_bits)3 << (FRACTION_BITS - 1)))
typedef unsigned_bits unsigned_vec VECTOR_OF(real);
PRIMITIVE vec vround(vec a) { return (a + ROUNDER) - ROUNDER; }
PRIMITIVE vec exponent_of(vec a) {
    vec biased = (vec)((unsigned_vec)a >> FRACTION_BITS | (unsigned_vec)ROUNDER);
    return biased - (ROUNDER + LARGEST_EXPONENT);
}
PRIMITIVE vec times_two_to(vec a, vec n) {
    return a * (vec)((unsigned_vec)(n + (ROUNDER + LARGEST_EXPONENT)) << FRACTION_BITS);
}
#endif

PRIMITIVE mask only_first(int count) {
#if LANES == 1 || defined(__AVX512F__)
    return (mask)((1u << count) - 1);
#else
    static const lane_bits place[8] = {0, 1, 2, 3, 4, 5, 6, 7};
    return (mask)(*(const bits_vec*)place < (lane_bits)count);
#endif
}

PRIMITIVE vec load_first(const real* from, int count) {
#if LANES > 1 && defined(__AVX512F__)
    return X86(maskz_loadu)(only_first(count), from);
#elif LANES > 1 && defined(__AVX2__)
    if (count == LANES) return load(from);
    return X86(maskload)(from, (__m256i)only_first(count));
#else
    if (count == LANES) return load(from);
    vec v = splat(0);
    for (int i = 0; i < LANES; i++) lane(v, i) = i < count ? from[i] : 0;
    return v;
#endif
}

PRIMITIVE void store_first(real* to, vec v, int count) {
    if (count == LANES) store(to, v);
    else for (int i = 0; i < count; i++) to[i] = lane(v, i);
}

PRIMITIVE vec look_up(const real* table, const int32_t* places, int count) {
    vec v = splat(0);
    if (count == LANES) for (int i = 0; i < LANES; i++) lane(v, i) = table[places[i]];
    else for (int i = 0; i < count; i++) lane(v, i) = table[places[i]];
    return v;
}

PRIMITIVE int list_lanes(int32_t* to, unsigned lanes, int32_t base) {
#if LANES == 16
    index_vec all = (index_vec){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15} + base;
    *(index_vec*)to = (index_vec)_mm512_maskz_compress_epi32(lanes, (__m512i)all);
    return __builtin_popcount(lanes);
#else
    int count = 0;
    for (int i = 0; i < LANES; i++) {
        to[count] = base + i;
        count += lanes >> i & 1;
    }
    return count;
#endif
}

PRIMITIVE int lowest_bit(uint64_t bits) {
#ifdef __GNUC__
    return __builtin_ctzll(bits);
#else
    int i = 0;
    while (!(bits >> i & 1)) i++;
    return i;
#endif
}

PRIMITIVE vec permute(vec v, const int32_t* places) {
#if LANES > 1 && !defined(__clang__)
    return __builtin_shuffle(v, __builtin_convertvector(*(const index_vec*)places, bits_vec));
#else
    vec out = v;
    for (int i = 0; i < LANES; i++) lane(out, i) = lane(v, places[i] & (LANES - 1));
    return out;
#endif
}

PRIMITIVE real total(vec v) {
    for (int width = LANES; width > 1; width /= 2) v = zip_low(v, v) + zip_high(v, v);
    return lane(v, 0);
}

#endif
