"""New patients, and validation in another cohort."""
