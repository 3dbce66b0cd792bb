"""The Newton step that gives a finished rule its scores."""

from libc.math cimport fabs, isnan
from libc.string cimport memset

import numpy as np

from workbench._core.boosting.objective cimport group_labels, most_unknowns, regularised, shrunk

from workbench._core.buffers import aligned_zeros

cdef double TOLERANCE = 1e-4  # of the squared residual, relative to that of a zero head
cdef int MAX_ITERATIONS = 25


cdef class NewtonSolver:
    """`iterative` solves example-wise systems by conjugate gradients, in O(K) and not O(K^2) per example."""

    def __init__(self, Gradients gradients, Objective objective, bint iterative):
        self.gradients, self.objective, self.iterative = gradients, objective, iterative
        size = max(gradients.width, most_unknowns(&objective) + 1)
        self.sums, self.product, self.residual, self.unknowns = np.zeros((4, size))
        self.floats, self.scratch = aligned_zeros(2, gradients.width)
        self.group = np.zeros(objective.padded, dtype=np.int32)
        if not gradients.surrogate.is_decomposable:
            self.system = np.zeros((most_unknowns(&objective) + 1,) * 2)

    cdef void solve(self, float* head, const int32_t* rows, int n, const float* counts) noexcept nogil:
        cdef const Objective* objective = &self.objective
        cdef const float* sums = &self.floats[0]
        cdef int k, n_unknowns
        self.gradients.add_up(&self.sums[0], rows, n, counts)
        for k in range(self.gradients.width):
            self.floats[k] = self.sums[k]
        if self.gradients.surrogate.is_decomposable:
            for k in range(objective.n_labels):
                if not isnan(head[k]):  # (6.14)
                    head[k] = -shrunk(sums[k], objective.l1) / regularised(sums[objective.padded + k], objective.l2)
            return
        for k in range(objective.n_labels):
            self.group[k] = -1 if isnan(head[k]) else 0
        n_unknowns = group_labels(objective, sums, False, &self.group[0], &self.scratch[0])
        if self.iterative and n_unknowns > 1 and not (objective.positive_bins or counts):
            solve_iteratively(self, rows, n)
        else:
            build_system(self, n_unknowns, rows, n, counts)
            solve_directly(&self.system[0, 0], self.system.shape[1], n_unknowns, &self.unknowns[0])
        for k in range(objective.n_labels):
            if not isnan(head[k]):
                head[k] = self.unknowns[self.group[k]] if self.group[k] >= 0 else 0

    cdef double quality(self, const float* step, const int32_t* rows, int n) noexcept nogil:
        cdef int k, padded = self.objective.padded
        cdef double objective = 0
        self.gradients.add_up(&self.sums[0], rows, n, NULL)
        if not self.gradients.surrogate.is_decomposable:
            self.gradients.multiply(&self.product[0], step, rows, n)
        for k in range(self.objective.n_labels):
            objective += self.objective.l1 * fabs(step[k]) + step[k] * (
                self.sums[k] + (self.product[k] + (self.sums[padded + k] + self.objective.l2) * step[k]) / 2)
        return -2 * objective


cdef void build_system(NewtonSolver solver, int m, const int32_t* rows, int n, const float* counts) noexcept nogil:
    """(8.8), (8.9) and (8.13): the lower triangle of the coefficients, and the ordinates as row m.

    An example's gradients are first added up by group, so that it costs m^2 and not K^2.
    """
    cdef const Objective* objective = &solver.objective
    cdef const int32_t* group = &solver.group[0]
    cdef const float* gradient
    cdef double* merged = &solver.residual[0] + 1  # labels of no group fall into merged[-1]
    cdef double* row
    cdef double hessian_factor, factor
    cdef int i, k, p, q
    for p in range(m + 1):
        memset(&solver.system[p, 0], 0, m * sizeof(double))
    for k in range(objective.n_labels):
        if group[k] >= 0:
            solver.system[group[k], group[k]] += max(solver.sums[objective.padded + k], 0.0) + objective.l2
            solver.system[m, group[k]] -= shrunk(solver.sums[k], objective.l1)
    for i in range(n if m > 1 else 0):
        gradient = solver.gradients.training.table + rows[i] * <size_t>solver.gradients.width
        hessian_factor = solver.gradients.training.hessian_factors[rows[i]] * (counts[rows[i]] if counts else 1)
        memset(merged - 1, 0, (m + 1) * sizeof(double))
        for k in range(objective.n_labels):
            merged[group[k]] += gradient[k]
        for p in range(1, m):
            row, factor = &solver.system[p, 0], hessian_factor * merged[p]
            for q in range(p):
                row[q] -= factor * merged[q]


cdef void solve_directly(double* system, size_t stride, int m, double* unknowns) noexcept nogil:
    """Factorise as L D L', which allows an indefinite system. An unknown whose pivot vanishes is zero.

    L overwrites the triangle row by row. Treating the ordinates as row m does the forward substitution too,
    so that only the backward one is left.
    """
    cdef double* inverse_pivots = unknowns
    cdef double* row
    cdef double entry, pivot
    cdef int i, j, k
    for i in range(m + 1):
        row = system + i * stride
        for j in range(i):
            entry = row[j]
            for k in range(j):
                entry -= row[k] * system[j * stride + k]
            row[j] = entry
        pivot = row[i]
        for j in range(i):
            entry, row[j] = row[j], row[j] * inverse_pivots[j]
            pivot -= entry * row[j]
        inverse_pivots[i] = 1 / pivot if fabs(pivot) > 1e-5 * row[i] else 0
    for i in range(m - 1, -1, -1):
        entry = system[m * stride + i]
        for k in range(i + 1, m):
            entry -= system[k * stride + i] * unknowns[k]
        unknowns[i] = entry


cdef void solve_iteratively(NewtonSolver solver, const int32_t* rows, int n) noexcept nogil:
    """Conjugate gradients, preconditioned by the diagonal, so that the first direction is (6.14).

    The Hessian is never formed: each step multiplies by it in one pass over the examples' gradients.
    """
    cdef const int32_t* group = &solver.group[0]
    cdef double* diagonal = &solver.sums[solver.objective.padded]
    cdef double* residual = &solver.residual[0]
    cdef double* product = &solver.product[0]
    cdef float* direction = &solver.scratch[0]
    cdef double size, curvature, length, previous = 1, goal = 0
    cdef int k, iteration, n_labels = solver.objective.n_labels
    memset(direction, 0, solver.objective.padded * sizeof(float))
    for k in range(n_labels):
        diagonal[k] = regularised(diagonal[k], solver.objective.l2)
        residual[k] = -shrunk(solver.sums[k], solver.objective.l1) if group[k] >= 0 else 0
        solver.unknowns[k] = 0
    for iteration in range(MAX_ITERATIONS):
        size = curvature = 0
        for k in range(n_labels):
            size += residual[k] * residual[k] / diagonal[k]
        if iteration == 0:
            goal = TOLERANCE * size
        if size <= goal:
            return
        for k in range(n_labels):
            direction[k] = residual[k] / diagonal[k] + size / previous * direction[k]
        solver.gradients.multiply(product, direction, rows, n)
        for k in range(n_labels):
            product[k] += diagonal[k] * direction[k]
            curvature += product[k] * direction[k]
        if curvature <= 0:
            return
        length, previous = size / curvature, size
        for k in range(n_labels):
            if group[k] >= 0:
                solver.unknowns[group[k]] += length * direction[k]
                residual[k] -= length * product[k]
