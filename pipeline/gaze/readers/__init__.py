"""Eye-tracker formats. Each module turns one into GazeTrials."""
