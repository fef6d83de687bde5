"""What a job reads: frames, files and tables."""
