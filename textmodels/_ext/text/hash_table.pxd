"""A hash table from byte strings to consecutive ids. Many threads may look up while none adds."""

from libc.stdint cimport INT32_MAX, int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.stdlib cimport calloc, free, realloc
from libc.string cimport memcmp, memcpy

from textmodels._ext.common.bits cimport mix


cdef enum:
    ABSENT = -1
    OVERREAD = 8  # bytes that must be readable after any word

ctypedef struct Word:
    const uint8_t* bytes
    int64_t length

ctypedef struct Slot:
    uint64_t head  # the first 8 bytes, which is the whole of most words
    uint32_t length  # 9 for any word that is longer than `head`, and 0 for a free slot
    int32_t id

ctypedef struct Table:
    Slot* slots
    uint64_t n_slots  # a power of two, at least twice n_words
    int32_t n_words
    int64_t* offsets  # word i begins at text[offsets[i]]
    uint8_t* text  # the words in order, each followed by a newline
    int64_t text_capacity


cdef inline uint64_t eight_bytes(const uint8_t* bytes, int64_t available) noexcept nogil:
    """The next 8 bytes, with zeros past `available`, which is at least 1."""
    cdef uint64_t value
    memcpy(&value, bytes, 8)
    return value & (~0ULL >> (64 - 8 * min(available, 8)))


cdef inline uint64_t hash_word(Word word) noexcept nogil:
    cdef uint64_t state = mix(eight_bytes(word.bytes, word.length) ^ 0xa0761d6478bd642fULL,
                              0x9e3779b97f4a7c15ULL)
    cdef int64_t at
    for at in range(8, word.length, 8):
        state = mix(state ^ eight_bytes(word.bytes + at, word.length - at), 0xe7037ed1a0b428dbULL)
    return state


cdef inline Word word_of(const Table* table, int32_t id) noexcept nogil:
    return Word(table.text + table.offsets[id], table.offsets[id + 1] - table.offsets[id] - 1)


cdef inline bint same_word(Word a, Word b) noexcept nogil:
    return a.length == b.length and memcmp(a.bytes, b.bytes, a.length) == 0


cdef inline Slot* slot_for(const Table* table, Word word, uint64_t hash) noexcept nogil:
    """The slot that holds `word`, or the free one where it belongs."""
    cdef uint64_t head = eight_bytes(word.bytes, word.length)
    cdef uint32_t length = <uint32_t>min(word.length, 9)
    cdef Slot* slot
    while True:
        slot = &table.slots[hash & (table.n_slots - 1)]
        if slot.head == head and slot.length == length:
            if length <= 8 or same_word(word, word_of(table, slot.id)):
                return slot
        elif slot.length == 0:
            return slot
        hash += 1


cdef inline int32_t find_word(const Table* table, Word word, uint64_t hash) noexcept nogil:
    cdef Slot* slot = slot_for(table, word, hash)
    return slot.id if slot.length else ABSENT


cdef inline void insert(Table* table, int32_t id) noexcept nogil:
    cdef Word word = word_of(table, id)
    cdef Slot filled = Slot(eight_bytes(word.bytes, word.length), <uint32_t>min(word.length, 9), id)
    slot_for(table, word, hash_word(word))[0] = filled


cdef inline int grow_table(Table* table) except -1 nogil:
    """Make a zeroed table ready for use, or a used one larger."""
    cdef uint64_t n_slots = 2 * table.n_slots if table.n_slots else 1024
    cdef int64_t* offsets = <int64_t*>realloc(table.offsets, (n_slots // 2 + 1) * sizeof(int64_t))
    cdef int32_t id
    if offsets == NULL:
        raise MemoryError("no room for the vocabulary.")
    table.offsets, offsets[0] = offsets, 0
    free(table.slots)
    table.slots, table.n_slots = <Slot*>calloc(n_slots, sizeof(Slot)), n_slots
    if table.slots == NULL:
        raise MemoryError("no room for the vocabulary.")
    for id in range(table.n_words):
        insert(table, id)
    return 0


cdef inline int32_t add_word(Table* table, Word word) except -1 nogil:
    """The id of `word`, which is the next free one if it is new."""
    cdef int32_t id = find_word(table, word, hash_word(word))
    if id != ABSENT:
        return id
    id = table.n_words
    if id == INT32_MAX:
        raise MemoryError("the text has more than 2,147,483,647 distinct words.")
    if 2 * <uint64_t>id == table.n_slots:
        grow_table(table)
    cdef int64_t end = table.offsets[id] + word.length
    cdef uint8_t* text
    if end + OVERREAD > table.text_capacity:
        text = <uint8_t*>realloc(table.text, 2 * (end + OVERREAD))
        if text == NULL:
            raise MemoryError("no room for the vocabulary.")
        table.text, table.text_capacity = text, 2 * (end + OVERREAD)
    memcpy(table.text + table.offsets[id], word.bytes, word.length)
    table.text[end] = c"\n"
    table.offsets[id + 1] = end + 1
    table.n_words += 1
    insert(table, id)
    return id


cdef inline void free_table(Table* table) noexcept nogil:
    free(table.slots)
    free(table.offsets)
    free(table.text)
