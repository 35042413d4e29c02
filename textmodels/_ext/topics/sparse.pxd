"""The sampler for many topics, which splits the conditional as SparseLDA does (Yao et al., 2009).

With weight_k = (n_dk + alpha_k) / (n_k + V eta), the conditional is n_wk * weight_k + eta * weight_k. The
first term is zero for all but the few topics that the word has. The second is small, so it is seldom drawn
from. For each word the table has a list of its topics and then a list of their counts, both padded.
"""

from libc.stdint cimport UINT32_MAX, int32_t, int64_t, uint32_t
from libc.string cimport memset

from textmodels._ext.common.bits cimport lowest_bit, prefetch, prefetch_to_write
from textmodels._ext.common.simd cimport LINE
from textmodels._ext.common.wide cimport (
    WIDTH, add, fma, gather, lanes_holding, load, load_integers, load_unless, splat, store, total, wide
)
from textmodels._ext.topics.chain cimport Chain, Change, Entries
from textmodels._ext.topics.cursor cimport Choice, Cursor, copy_vector, either
from textmodels._ext.topics.search cimport search


cdef inline int32_t* size_of(const Chain* chain, int32_t word) noexcept nogil:
    return chain.sizes + <int64_t>word * LINE


cdef inline Entries entries_of(const Chain* chain, int32_t word) noexcept nogil:
    cdef int64_t start = chain.word_offsets[word], stop = chain.word_offsets[word + 1]
    return Entries(chain.table + 2 * start, chain.table + start + stop, size_of(chain, word)[0])


cdef inline void expect_entries(const Chain* chain, int32_t word) noexcept nogil:
    cdef Entries entries = entries_of(chain, word)
    cdef int second = LINE * (entries.counts - entries.topics > LINE)
    prefetch(size_of(chain, word))
    prefetch(entries.topics)
    prefetch(entries.counts)
    prefetch(entries.topics + second)
    prefetch(entries.counts + second)


cdef inline int find(const int32_t* topics, int size, int topic) noexcept nogil:
    """The topic's index, or `size` if it is not there."""
    cdef int at, matches
    for at from 0 <= at < size by WIDTH:
        matches = lanes_holding(topics + at, topic)
        if matches:
            return min(at + lowest_bit(matches), size)
    return size


cdef inline wide weigh_sparsely(Cursor* cursor, int64_t step, int32_t old, const Chain* chain,
                                int32_t* of_old) noexcept nogil:
    """Write the running sums of the first term, without `old`. The result's total is that of both terms."""
    cdef int32_t word = cursor.words[step]
    cdef Entries entries = entries_of(chain, word)
    cdef bint is_repeat = word == cursor.word
    cdef float* weights = cursor.weights
    cdef float* running = cursor.running
    cdef float weight_of_old = weights[old]
    cdef wide sums = splat(0)
    cdef uint32_t place = UINT32_MAX, matches
    cdef Py_ssize_t at
    entries.topics = <int32_t*>either(is_repeat, cursor.entries.topics, entries.topics)
    entries.counts = <int32_t*>either(is_repeat, cursor.entries.counts, entries.counts)
    entries.size = max(entries.size, cursor.entries.size * is_repeat)
    cursor.word, cursor.entries, weights[old] = word, entries, 0
    prefetch(chain.word_offsets + cursor.words[step + 2])
    expect_entries(chain, cursor.words[step + 1])
    for at from 0 <= at < entries.size by WIDTH:
        sums = fma(load_integers(entries.counts + at), gather(weights, entries.topics + at), sums)
        store(running + at, sums)
        matches = lanes_holding(entries.topics + at, old)
        place = min(place, <uint32_t>(at + lowest_bit(matches | 1 << WIDTH)) | -<uint32_t>(not matches))
    weights[old], of_old[0], cursor.place = weight_of_old, entries.counts[place], place
    return add(sums, splat(<float>(cursor.all_weights - weight_of_old) * (chain.eta / WIDTH)))


cdef inline Choice propose_sparsely(Cursor* cursor, int old, float target, const Chain* chain) noexcept nogil:
    cdef Entries entries = cursor.entries
    cdef int n_vectors = (entries.size + WIDTH - 1) // WIDTH, topic, place
    cdef float first_term = total(load(cursor.running + (n_vectors - 1) * WIDTH))
    if target < first_term:
        place = min(search(cursor.running, n_vectors, target), entries.size - 1)
        return Choice(entries.topics[place], place, entries.counts[place])
    topic = draw_by_weight(cursor, old, (target - first_term) / chain.eta, chain)
    place = find(entries.topics, entries.size, topic)
    return Choice(topic, place, entries.counts[place] if place < entries.size else 0)


cdef inline int draw_by_weight(Cursor* cursor, int old, float target, const Chain* chain) noexcept nogil:
    cdef const float* weights = cursor.weights
    cdef float* running = cursor.running
    cdef wide sums = splat(0)
    cdef int at
    for at from 0 <= at < chain.width by WIDTH:
        sums = add(sums, load_unless(weights + at, chain.all_topics + at, old))
        store(running + at, sums)
    return min(search(running, chain.width // WIDTH, target), chain.n_topics - 1)


cdef inline void copy_sparsely(Cursor* cursor, Choice new) noexcept nogil:
    """Count a move for the word's next repeat."""
    cdef Entries entries = cursor.entries, copy = cursor.copy
    cdef int32_t of_old = entries.counts[cursor.place]
    cdef int at = 0
    while at < entries.size:
        copy_vector(copy.topics + at, entries.topics + at)
        copy_vector(copy.counts + at, entries.counts + at)
        at += WIDTH
    if new.place == at:  # It starts another vector.
        memset(copy.topics + at, 0, sizeof(wide))
        memset(copy.counts + at, 0, sizeof(wide))
    copy.topics[new.place], copy.counts[new.place] = new.topic, new.count + 1
    copy.counts[cursor.place] = of_old - 1
    cursor.entries = Entries(copy.topics, copy.counts, max(entries.size, new.place + 1))


cdef inline float apply_sparsely(Change change, const Change* coming, const Chain* chain) noexcept nogil:
    """Returns the factor by which the joint probability grows."""
    cdef Entries entries = entries_of(chain, coming.word)
    prefetch_to_write(size_of(chain, coming.word))
    prefetch_to_write(entries.topics)
    prefetch_to_write(entries.counts)
    entries = entries_of(chain, change.word)
    cdef int old = find(entries.topics, entries.size, change.old), last
    cdef int new = find(entries.topics, entries.size, change.new)
    cdef int32_t of_old = entries.counts[old] - 1, of_new = entries.counts[new] if new < entries.size else 0
    entries.counts[old] = of_old
    if new == entries.size:
        if of_old:
            size_of(chain, change.word)[0] += 1
        else:
            new = old
        entries.topics[new] = change.new
    entries.counts[new] = of_new + 1
    if not entries.counts[old]:  # The last entry fills the gap.
        last = size_of(chain, change.word)[0] = entries.size - 1
        entries.topics[old], entries.counts[old] = entries.topics[last], entries.counts[last]
        entries.topics[last] = entries.counts[last] = 0
    elif entries.counts[new // 4] < of_new:  # Large counts move to the front, where `find` looks first.
        entries.topics[new], entries.topics[new // 4] = entries.topics[new // 4], change.new
        entries.counts[new], entries.counts[new // 4] = entries.counts[new // 4], of_new + 1
    return (of_new + chain.eta) / (of_old + chain.eta)
