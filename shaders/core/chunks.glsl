// A table is bound in chunks only where it is larger than the device's range for one buffer. These
// give the element of `1 << shift` words that starts at a word, in blocks whose one member is `at`.
#ifndef CORE_CHUNKS
#define CORE_CHUNKS

#define IN_ONE_BUFFER(block, word, shift) block.at[(word) >> shift]
#define IN_CHUNKS(block, word, shift) \
    block[nonuniformEXT((word) >> BUFFER_CHUNK_BITS)].at[((word) & ((1u << BUFFER_CHUNK_BITS) - 1)) >> shift]

#endif
