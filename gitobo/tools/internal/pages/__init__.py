"""What each page of `git oboe web` shows, and the verdicts that can be given there."""
