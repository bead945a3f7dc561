"""A cohort with its settings: the stages, their cache, and the project file."""
