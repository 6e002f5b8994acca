"""One graph across the ranks of a job. `docs/training.md` is its manual."""
