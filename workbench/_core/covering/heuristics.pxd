cdef extern from "heuristics.h" nogil:
    ctypedef struct Confusion:
        double tp, fp, fn, tn

    ctypedef struct Heuristic:
        const char* name
        double (*of_one)(Confusion, double parameter) noexcept nogil
        void (*of_many)(double* out, const double* cells, size_t stride, int n, double parameter) noexcept nogil
        const char* parameter
        double default_value
        int properties

    double ratio(double a, double b)
    double everything(Confusion)


cdef const Heuristic* heuristic_by_name(str name) except NULL
