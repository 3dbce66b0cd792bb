"""What single studies compute with: their own learners, grids, timings and worked examples."""
