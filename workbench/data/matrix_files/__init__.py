"""Files that hold a matrix of features and one of labels, and no named columns: MATLAB and LIBSVM."""
