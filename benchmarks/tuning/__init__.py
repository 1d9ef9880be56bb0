"""Where the tuned constants come from, and what each is worth."""
