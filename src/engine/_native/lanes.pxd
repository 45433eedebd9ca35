"""Operations on 64 lanes at once, with AVX2 or as plain loops."""

from libc.stdint cimport int32_t, uint8_t, uint64_t

from engine._native.bits cimport lowest_bit

cdef extern from "lanes.h" nogil:
    # Add weight * the next byte to each lane in the mask. Reads up to eight bytes too many.
    void add_spread(uint64_t mask, const uint8_t* bytes, float weight, float* lanes)

    void clear_lanes(float* lanes)
    uint64_t lanes_at_least(const float* lanes, float floor)
    float largest_lane(const float* lanes)
    void fill_outside(uint64_t mask, float filler, float* lanes)

    # Set each lane in the mask to one more than the next value in the bit planes; the rest to 0.
    void spread_planes(uint64_t mask, const uint8_t* planes, int count, int32_t* lanes)


cdef inline int take_lane(uint64_t* mask) noexcept nogil:
    """Clear the lowest set bit of a mask that is not zero, and return its number."""
    cdef int lane = lowest_bit(mask[0])
    mask[0] &= mask[0] - 1
    return lane
