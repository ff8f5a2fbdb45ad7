from libc.math cimport INFINITY, log


cdef enum Measure:  # In the order of `MEASURES`.
    BIAS, WRACC, BINOMIAL, LENGTH, COVERAGE, SUPPORT, CONFIDENCE, PRECISION
    SIGNIFICANCE, SENSITIVITY, FALSE_ALARM, INTEREST, LIFT, CHI2, RESIDUAL


cdef struct Sums:
    double trials
    double positives
    double extra  # A numeric target's squares, or the positives that a scorecard expects.


cdef struct Scoring:
    int measure
    double trials
    double positives
    double variance  # A numeric target's; zero for a binary one.
    double precision_cost
    double min_coverage
    double min_bias
    bint high
    bint low


cdef inline double surprise(double observed, double expected) noexcept nogil:
    """Give one cell's term of a log likelihood ratio."""
    return observed * log(observed / max(expected, 1e-300)) if observed > 0 else 0


cdef inline double merit(const Scoring* s, Sums sums, bint high, int length, double score) noexcept nogil:
    """Give a rule's quality on its own class, negated if the measure is minimised. `score` sums its conditions' scores."""
    cdef double n = sums.trials, total = s.trials
    cdef double hits = sums.positives if high else n - sums.positives
    cdef double all_hits = s.positives if high else total - s.positives
    cdef double excess = sums.positives - n * s.positives / total
    if s.measure == RESIDUAL:
        return likelihood_ratio(n, sums.positives, sums.extra, s.variance) - score
    if not high:
        excess = -excess
    # Squared measures keep the sign, for covering can leave a rule with a bias against its direction.
    cdef double sign = 1 if excess >= 0 else -1
    if s.measure == WRACC:
        return excess / total
    elif s.measure == BIAS:
        return excess / n
    elif s.measure == BINOMIAL:
        return sign * excess * excess / (n * total)
    elif s.measure == LENGTH:
        return -length
    elif s.measure == COVERAGE:
        return n / total
    elif s.measure == SUPPORT:
        return hits / total
    elif s.measure == CONFIDENCE:
        return hits / n
    elif s.measure == PRECISION:
        return hits - s.precision_cost * (n - hits)
    elif s.measure == SIGNIFICANCE:
        return sign * 2 * likelihood_ratio(n, sums.positives, n * s.positives / total, s.variance)
    elif s.measure == SENSITIVITY:
        return hits / all_hits
    elif s.measure == FALSE_ALARM:
        return -(n - hits) / (total - all_hits)
    elif s.measure == INTEREST:
        return score / length
    elif s.measure == LIFT:
        return hits / n / (all_hits / total)
    if n >= total:
        return 0
    if s.variance > 0:
        return sign * excess * excess * total / (n * (total - n) * s.variance)
    return sign * excess * excess * total / (n * (total - n) * all_hits * (total - all_hits)) * total * total


cdef inline double likelihood_ratio(double n, double observed, double expected, double variance) noexcept nogil:
    if variance > 0:
        return (observed - expected) * (observed - expected) / (2 * n * variance)
    return surprise(observed, expected) + surprise(n - observed, n - expected)


cdef inline bint falls_short(const Scoring* s, Sums sums, double score, double least) noexcept nogil:
    """Tell, without taking logs, that a rule's merit is less than `least`: χ² bounds a rate's log likelihood ratio."""
    if s.measure != RESIDUAL or s.variance > 0 or least + score <= 0:
        return False
    cdef double excess = sums.positives - sums.extra
    return excess * excess * sums.trials < (least + score) * sums.extra * (sums.trials - sums.extra)


cdef inline int direction(const Scoring* s, Sums sums) noexcept nogil:
    """Give 1 for a high rule, -1 for a low one, and 0 if its bias is too small or in an unwanted direction."""
    cdef double expected = sums.extra if s.measure == RESIDUAL else sums.trials * s.positives / s.trials
    cdef double excess = sums.positives - expected
    # Rounding must not decide: a bias of exactly the minimum counts, and one of exactly zero does not.
    cdef double noise = 1e-12 * (expected if expected > 0 else -expected)
    cdef double least = max(s.min_bias * sums.trials * (1 - 1e-12) - noise, noise)
    if excess > least:
        return s.high
    return -s.low if -excess > least else 0


cdef inline double best_below(const Scoring* s, Sums sums, int length) noexcept nogil:
    """Give the optimistic estimate: no rule of this length or more, within these rows, has greater merit."""
    if s.measure == LENGTH:
        return -length
    if s.variance > 0 or s.measure == RESIDUAL or s.measure == INTEREST:
        return INFINITY
    cdef double best = -INFINITY, negatives = sums.trials - sums.positives
    cdef Sums purest = sums
    # The other measures peak where a subset keeps all of its own class and only what coverage needs of the other.
    if s.high and sums.positives > 0:
        purest.trials = sums.trials if s.measure == COVERAGE else max(sums.positives, s.min_coverage)
        best = merit(s, purest, True, length, 0)
    if s.low and negatives > 0:
        purest.trials = sums.trials if s.measure == COVERAGE else max(negatives, s.min_coverage)
        purest.positives = purest.trials - negatives
        best = max(best, merit(s, purest, False, length, 0))
    return best
