"""A generated corpus in raw form, with planted truth."""
