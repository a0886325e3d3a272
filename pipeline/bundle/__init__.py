"""A folder for an archive: a study's data without voices or tracker files, which is itself a project."""
