"""A lab's own study: its sample sheet, transcripts and areas of interest."""
