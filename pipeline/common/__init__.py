"""What all the other packages use: the error type, atomic writes, and noting which files a job reads."""
