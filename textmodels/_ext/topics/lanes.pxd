"""The sampler for few topics and short pieces. Each lane of a vector has its own piece.

So a step draws for WIDTH tokens at once and without a branch: one pass over the topics weighs them, and
another searches. The counts change within the first, by comparing each lane's topic with the one at hand.
"""

from libc.stdint cimport int32_t, int64_t, uint32_t
from libc.string cimport memset

from textmodels._ext.common.bits cimport prefetch
from textmodels._ext.common.simd cimport LINE
from textmodels._ext.common.wide cimport (
    MAX_WIDTH, WIDTH, add, add_if_equal, divide, load, load_columns, load_integers, maximum, multiply, splat,
    store, subtract, where_above, where_equal, wide
)
from textmodels._ext.topics.chain cimport Chain, Change, Growth, Piece, counts_of, grow, uniform_at


cdef enum:
    MAX_STEPS = 128  # the most tokens that a piece may have
    LANE_ROWS = 7  # of scratch for each: the fields of a Topic, and a document's counts
    STEPS_AHEAD = 2  # for prefetching

ctypedef struct Topic:
    wide in_document  # n_dk
    wide in_word  # n_wk, of the last token's word
    wide alpha
    wide elsewhere  # n_k + V eta, less the document's own tokens
    wide weight  # 0 for the token's own topic
    wide running  # the sum of the weights up to this one

ctypedef struct Tokens:  # a token of each piece. Past a piece's end, the word is 0 and the topic -1.
    int32_t[MAX_WIDTH] words
    int32_t[MAX_WIDTH] topics

ctypedef struct Lanes:
    const Piece* pieces
    int count
    Topic* topics
    int32_t* counts[MAX_WIDTH]  # n_dk as rows, which change only at the end
    uint32_t[MAX_WIDTH] starts
    Tokens[1 + MAX_STEPS + STEPS_AHEAD] tokens  # The first has the word -1.


cdef inline Change* sample_in_lanes(const Piece* pieces, int count, Chain chain, float* scratch,
                                    Change* changes, Growth* growth) noexcept nogil:
    """Up to WIDTH pieces, the longest first. Returns the end of their changes."""
    cdef Lanes lanes
    cdef int n_steps = pieces.stop - pieces.start, step, i
    cdef wide topics = splat(-1)
    lanes.pieces, lanes.count, lanes.topics = pieces, count, <Topic*>scratch
    lay_out_counts(&lanes, &chain, <int32_t*>(lanes.topics + chain.width))
    lay_out_tokens(&lanes, &chain, n_steps)
    for step in range(n_steps):
        topics = draw(&lanes, &chain, step, topics)
    for i in range(count):
        changes = close_lane(&lanes, &chain, i, changes, growth)
    return changes


cdef inline void lay_out_counts(Lanes* lanes, const Chain* chain, int32_t* scratch) noexcept nogil:
    cdef const float* alpha = chain.alpha + lanes.pieces.alpha_row * chain.width
    cdef wide[4] counts
    cdef Topic* topic
    cdef int i, k
    for i in range(lanes.count):
        lanes.counts[i] = counts_of(lanes.pieces + i, chain, scratch + i * chain.width)
    for i in range(lanes.count, WIDTH):
        lanes.counts[i] = lanes.counts[0]
    for k from 0 <= k < chain.n_topics by 4:
        load_columns(<const int32_t**>lanes.counts, k, counts)
        for i in range(4):
            topic = &lanes.topics[k + i]
            topic.in_document, topic.in_word, topic.alpha = counts[i], splat(0), splat(alpha[k + i])
            topic.elsewhere = maximum(splat(0), subtract(splat(chain.totals[k + i]), counts[i]))
            topic.elsewhere = add(topic.elsewhere, splat(chain.eta_sum))
    for i in range(lanes.count):
        if lanes.pieces[i].alpha_row != lanes.pieces.alpha_row:
            for k in range(chain.n_topics):
                (<float*>&lanes.topics[k].alpha)[i] = chain.alpha[lanes.pieces[i].alpha_row * chain.width + k]


cdef inline void lay_out_tokens(Lanes* lanes, const Chain* chain, int n_steps) noexcept nogil:
    cdef Tokens* tokens = &lanes.tokens[1]
    cdef int64_t start, step
    cdef int i
    memset(lanes.tokens, -1, sizeof(Tokens))
    memset(lanes.starts, 0, sizeof(lanes.starts))
    for step in range(n_steps + STEPS_AHEAD):
        for i in range(WIDTH):
            tokens[step].words[i], tokens[step].topics[i] = 0, -1
    for i in range(lanes.count):
        start = lanes.pieces[i].start
        lanes.starts[i] = start
        for step in range(lanes.pieces[i].stop - start):
            tokens[step].words[i] = chain.words[start + step]
            tokens[step].topics[i] = chain.topics[start + step]


cdef inline wide draw(Lanes* lanes, const Chain* chain, int step, wide last) noexcept nogil:
    """`last` has the topics that the step before drew, which are not counted yet. Returns this step's."""
    cdef Tokens* tokens = &lanes.tokens[1 + step]
    cdef float[MAX_WIDTH] to_propose, to_accept, drawn
    cdef wide old = load_integers(tokens.topics), own, others, new, weight
    cdef int i
    for i in range(WIDTH):
        to_accept[i] = uniform_at(chain.seed, lanes.starts[i] + <uint32_t>step)
        to_propose[i] = uniform_at(~chain.seed, lanes.starts[i] + <uint32_t>step)
    others = weigh(lanes.topics, tokens, chain, last, old, &own)
    new = first_above(lanes.topics, chain.n_topics, multiply(load(to_propose), others), &weight)
    new = where_above(others, multiply(load(to_accept), add(subtract(others, weight), own)), new, old)
    store(drawn, new)
    for i in range(WIDTH):
        tokens.topics[i] = <int32_t>drawn[i]
    return new


cdef inline wide weigh(Topic* topics, const Tokens* tokens, const Chain* chain, wide last, wide old,
                       wide* own) noexcept nogil:
    """Returns the weight of all topics but `old`, and sets `own` to that one's."""
    cdef const Tokens* before = tokens - 1
    cdef const int32_t* rows[MAX_WIDTH]
    cdef const int32_t* table = chain.table
    cdef int32_t[MAX_WIDTH] is_new_word
    cdef wide[4] in_table
    cdef wide one = splat(1), minus_one = splat(-1), zero = splat(0), eta = splat(chain.eta)
    cdef wide number = zero, running = zero, of_old = zero, in_word, in_document, weight
    cdef Topic* topic
    cdef int64_t width = chain.width, n_topics = chain.n_topics, k, i
    for i in range(WIDTH):
        rows[i] = table + <uint32_t>tokens.words[i] * <size_t><uint32_t>width
        is_new_word[i] = tokens.words[i] != before.words[i]
    for k from 0 <= k < n_topics by 4:
        if k % LINE == 0:
            for i in range(WIDTH):
                prefetch(table + k + tokens[STEPS_AHEAD].words[i] * width)
        load_columns(rows, k, in_table)
        for i in range(4):
            topic = &topics[k + i]
            in_word = add_if_equal(last, number, one, topic.in_word)
            in_word = where_equal(load_integers(is_new_word), one, in_table[i], in_word)
            in_word = add_if_equal(old, number, minus_one, in_word)
            in_document = add_if_equal(last, number, one, topic.in_document)
            in_document = add_if_equal(old, number, minus_one, in_document)
            weight = divide(add(in_document, topic.alpha), add(in_document, topic.elsewhere))
            weight = multiply(add(in_word, eta), weight)
            of_old, weight = where_equal(old, number, weight, of_old), where_equal(old, number, zero, weight)
            running, number = add(running, weight), add(number, one)
            topic.in_word, topic.in_document = in_word, in_document
            topic.weight, topic.running = weight, running
    own[0] = of_old
    return running


cdef inline wide first_above(const Topic* topics, int n_topics, wide targets, wide* weight) noexcept nogil:
    """The first topic whose running sum is above the target, and its weight, which cannot be 0."""
    cdef wide number = splat(n_topics), found = splat(0), weights = splat(0)
    cdef int k
    for k in reversed(range(n_topics)):
        number = subtract(number, splat(1))
        found = where_above(topics[k].running, targets, number, found)
        weights = where_above(topics[k].running, targets, topics[k].weight, weights)
    weight[0] = weights
    return found


cdef inline Change* close_lane(const Lanes* lanes, const Chain* chain, int lane, Change* changes,
                               Growth* growth) noexcept nogil:
    """Write its topics back, list their changes, and count those. Returns the end of the changes."""
    cdef Piece piece = lanes.pieces[lane]
    cdef const float* alpha = chain.alpha + piece.alpha_row * chain.width
    cdef int32_t* counts = lanes.counts[lane]
    cdef const Tokens* tokens = &lanes.tokens[1]
    cdef Change* end = changes
    cdef Change change
    cdef Growth grown = growth[0]
    cdef int64_t at
    for at in range(piece.start, piece.stop):
        change = Change(tokens.words[lane], chain.topics[at], tokens.topics[lane])
        end[0], chain.topics[at] = change, change.new
        end, tokens = end + (change.old != change.new), tokens + 1
    for change in changes[:end - changes]:
        counts[change.old] -= 1
        grow(&grown, (counts[change.new] + alpha[change.new]) / (counts[change.old] + alpha[change.old]))
        counts[change.new] += 1
    growth[0] = grown
    return end
